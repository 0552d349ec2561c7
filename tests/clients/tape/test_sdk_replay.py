"""The official OpenAI client cannot tell a replay from the service that was recorded."""

from pathlib import Path

import openai
from serving import tabtape

KEY = "a-key-0f-the-client"


def converse(url: str, key: str) -> list[str]:
    http = openai.DefaultHttpxClient(trust_env=False)
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, http_client=http)
    model = next(iter(client.models.list())).id
    stream = client.chat.completions.create(
        model=model, messages=[{"role": "user", "content": "Count."}], stream=True
    )
    return [chunk.model_dump_json() for chunk in stream]


def test_a_recorded_chat_replays_the_same(tmp_path: Path) -> None:
    with (
        tabtape(tmp_path, "serve", "--fake", TABBIT_API_KEY=KEY) as gateway,
        tabtape(tmp_path, "record", "--upstream", gateway, "--out", "chat.yaml") as recorder,
    ):
        live = converse(recorder, KEY)
    assert len(live) > 2
    assert KEY not in (tmp_path / "chat.yaml").read_text()
    with tabtape(tmp_path, "replay", "chat.yaml") as replay:
        assert converse(replay, "any other key") == live
