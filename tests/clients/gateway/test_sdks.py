"""The official SDKs and Vercel's AI SDK, on each API, streamed and whole."""

import base64
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from subprocess import Popen

import pytest

from .rig import COUNT, MODEL, PNG, Rig, Turn, call, running
from .sdks import (
    NAMES,
    PYTHON,
    Raised,
    Sdk,
    Task,
    anthropic_client,
    in_node,
    in_python,
    openai_client,
)
from .wiretap import wiretap

streamed_and_whole = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])

CITIES = ["Paris", '北京 "🌧"\\\n']
# Text before the calls makes the AI SDK refer to a stored item in its second request.
TOOL_TURNS = ["Two lookups." + "".join(call("get_weather", city=c) for c in CITIES), " Take a hat."]
KEEP_ALIVES = {
    "chat": b'"delta":{},"finish_reason":null',
    "responses": b"event: keepalive\n",
    "messages": b"event: ping\n",
}


@pytest.fixture(scope="module")
def node() -> Iterator[Popen[str]]:
    with running(["node", str(Path(__file__).with_name("sdks.js"))], {}) as process:
        yield process


@pytest.fixture(params=NAMES)
def name(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def sdk(name: str, node: Popen[str]) -> Sdk:
    return partial(in_python, name) if name in PYTHON else partial(in_node, node, name)


@streamed_and_whole
def test_text_reasoning_and_usage(rig: Rig, name: str, sdk: Sdk, stream: bool) -> None:
    outcome = sdk(Task(rig.serve(), "tape:thinking", stream))
    assert (outcome.text, outcome.deltas) == (COUNT, COUNT if stream else "")
    # The AI SDK's own OpenAI provider does not read `reasoning_content`.
    thought = "The user wants a count. I will list the numbers in order."
    assert outcome.reasoning == ("" if name == "ai-chat" else thought)
    assert [tokens > 0 for tokens in outcome.usage] == [True, True]


def test_an_image_is_uploaded_byte_for_byte(rig: Rig, sdk: Sdk) -> None:
    outcome = sdk(Task(rig.serve(), "tape:image", True, image=base64.b64encode(PNG).decode()))
    assert outcome.text == COUNT
    assert rig.uploaded(PNG)


@streamed_and_whole
def test_a_tool_conversation(rig: Rig, sdk: Sdk, stream: bool) -> None:
    rig.script(*TOOL_TURNS)
    outcome = sdk(Task(rig.serve(), "tape:script", stream, weather="Sleet"))
    assert (outcome.cities, outcome.text) == (CITIES, "Two lookups. Take a hat.")
    _, second = rig.prompts()
    assert "Two lookups." in second
    assert [second.count(f"Sleet in {city.strip()}") for city in CITIES] == [1, 1]


@streamed_and_whole
def test_structured_output(rig: Rig, sdk: Sdk, stream: bool) -> None:
    forecast = {"city": "Zürich", "degrees": [-3, 4]}
    rig.script(f"```json\n{json.dumps(forecast)}\n```")
    assert sdk(Task(rig.serve(), "tape:script", stream, structured=True)).parsed == forecast
    assert '"degrees"' in rig.prompts()[0]


def test_keep_alives_change_nothing(rig: Rig, name: str, sdk: Sdk) -> None:
    rig.script(*TOOL_TURNS)
    with wiretap(rig.serve_slowly()) as (url, heard):
        outcome = sdk(Task(url, "tape:script", True, weather="Sleet"))
    assert KEEP_ALIVES[name.rpartition("-")[2]] in heard
    assert outcome.cities == CITIES
    assert outcome.text == outcome.deltas == "Two lookups. Take a hat."


@streamed_and_whole
@pytest.mark.parametrize(
    ("tape", "cause"), [("cut", "cut short"), ("empty", "no text"), ("error-492", "492")]
)
def test_a_failure_is_raised(rig: Rig, sdk: Sdk, stream: bool, tape: str, cause: str) -> None:
    with pytest.raises(Raised, match=cause):
        sdk(Task(rig.serve(), f"tape:{tape}", stream))


def test_a_failure_after_only_keep_alives_is_raised(rig: Rig, sdk: Sdk) -> None:
    rig.script(Turn(call("get_weather", city="Paris")[:-30], "cut"))
    with pytest.raises(Raised, match="cut short"):
        sdk(Task(rig.serve_slowly(), "tape:script", True, weather="Sleet"))


def test_models_and_token_counts(rig: Rig) -> None:
    url = rig.serve("--alias", f"claude-alias={MODEL}")
    openai, anthropic = openai_client(url), anthropic_client(url)
    ids = [model.id for model in openai.models.list()]
    assert {MODEL, "claude-alias"} < set(ids)
    assert [model.id for model in anthropic.models.list()] == ids
    assert [openai.models.retrieve(name).id for name in ids] == ids
    count = anthropic.messages.count_tokens(
        model=MODEL, messages=[{"role": "user", "content": COUNT}]
    )
    reply = anthropic.messages.create(
        model=MODEL, messages=[{"role": "user", "content": COUNT}], max_tokens=100
    )
    assert count.input_tokens == reply.usage.input_tokens
