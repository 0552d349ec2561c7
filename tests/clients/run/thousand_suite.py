"""A suite of streamed chats, one to a test, for the benchmark beside vcrpy."""

import os
from collections.abc import Iterator

import openai
import pytest

WORDS = int(os.environ["WORDS"])


@pytest.fixture(scope="session")
def client() -> openai.OpenAI:
    return openai.OpenAI(max_retries=0)


@pytest.fixture
def cassette(number: int) -> Iterator[None]:
    """Under vcrpy each test has a cassette of its own, as its pytest plugins arrange."""
    folder = os.environ.get("VCRPY_FOLDER")
    if folder is None:
        yield
        return
    import vcr  # type: ignore[import-untyped]

    with vcr.use_cassette(f"{folder}/{number}.yaml"):
        yield


@pytest.mark.usefixtures("cassette")
@pytest.mark.parametrize("number", range(int(os.environ["REQUESTS"])))
def test_a_chat_streams(client: openai.OpenAI, number: int) -> None:
    prompt = f"chat-{number} " * WORDS
    stream = client.chat.completions.create(
        model="small", messages=[{"role": "user", "content": prompt}], stream=True
    )
    assert "".join(chunk.choices[0].delta.content or "" for chunk in stream) == prompt.upper()
