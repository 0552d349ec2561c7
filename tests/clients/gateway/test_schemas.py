"""What is on the wire, against OpenAI's published schema and the SDKs' own types.

The SDKs build their objects without validating them, so their tests alone would miss a wrong type.
"""

import json
import os
from collections.abc import Iterator
from functools import cache
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import anthropic.types
import openai.types.chat
import openai.types.responses
import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, TypeAdapter

from .rig import KEY, MODEL, PATIENCE, Rig, call

Json = dict[str, Any]
SCHEMA = {"type": "object", "properties": {"input": {"type": "string"}}}
TOOLS = ["get_weather", "patch", "tool_search"]
CALLS = "Looking." + "".join(call(name, input="Paris") for name in TOOLS)
# Fields that we add: usage says whether it is an estimate, and thinking has no standard field.
ADDED = {"estimated", "reasoning_content"}


def chat(tape: str, limit: int) -> Json:
    functions = [{"name": name, "parameters": SCHEMA} for name in TOOLS]
    return {
        "messages": [{"role": "user", "content": f"tape:{tape}"}],
        "tools": [{"type": "function", "function": function} for function in functions],
        "max_completion_tokens": limit,
        "stream_options": {"include_usage": True},
    }


def responses(tape: str, limit: int) -> Json:
    function = {"type": "function", "name": "get_weather", "parameters": SCHEMA}
    search = {"type": "tool_search", "execution": "client", "parameters": SCHEMA}
    tools = [function, {"type": "custom", "name": "patch"}, search]
    return {"input": f"tape:{tape}", "tools": tools, "max_output_tokens": limit}


def messages(tape: str, limit: int) -> Json:
    return {
        "messages": [{"role": "user", "content": f"tape:{tape}"}],
        "tools": [{"name": name, "input_schema": SCHEMA} for name in TOOLS],
        "max_tokens": limit,
        "thinking": {"type": "adaptive"},
    }


class Traffic:
    """All that one API sends for text, thinking, calls, an output limit and three failures."""

    def __init__(self, rig: Rig, route: str) -> None:
        rig.script(CALLS)
        self.url = rig.serve()
        self.bodies: list[Json] = []
        self.events: list[Json] = []
        self.refusals: list[Json] = []
        ask = {"chat/completions": chat, "responses": responses, "messages": messages}[route]
        tapes = ["unicode", "thinking", "script", "cut", "empty", "error-492"]
        for request in [*(ask(tape, 4096) for tape in tapes), ask("plain", 16)]:
            for stream in [False, True]:
                self.send(route, request | {"model": MODEL, "stream": stream})
        assert (len(self.bodies), len(self.refusals)) == (4, 5)

    def send(self, route: str, request: Json) -> None:
        status, text = fetch(self.url, route, request)
        if status == 200 and request["stream"]:
            data = (line[6:] for line in text.split("\n") if line.startswith("data: "))
            self.events += [json.loads(event) for event in data if event != "[DONE]"]
        else:
            (self.bodies if status == 200 else self.refusals).append(json.loads(text))


def fetch(url: str, route: str, body: Json | None = None) -> tuple[int, str]:
    connection = HTTPConnection(url.removeprefix("http://"), timeout=PATIENCE)
    method, data = ("POST", json.dumps(body)) if body else ("GET", None)
    connection.request(method, f"/v1/{route}", data, {"x-api-key": KEY})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


@cache
def published(name: str) -> Draft202012Validator:
    if not (folder := os.environ.get("TABTAPE_REFERENCE_DATA")):
        pytest.skip("TABTAPE_REFERENCE_DATA does not name a folder with OpenAI's schema")
    schema = json.loads((Path(folder) / "openai-chat.schema.json").read_bytes())
    return Draft202012Validator({"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"})


def undeclared(kind: Any, values: list[Json]) -> set[str]:
    """Validates each value with no coercion, and returns the fields that `kind` does not know."""

    def extras(value: object) -> Iterator[str]:
        if isinstance(value, BaseModel):
            yield from value.model_extra or {}
            yield from extras(list(vars(value).values()))
        elif isinstance(value, list):
            for item in value:
                yield from extras(item)

    assert values
    adapter = TypeAdapter(kind)
    return set(extras([adapter.validate_json(json.dumps(v), strict=True) for v in values]))


def test_chat_fits_the_published_schema(rig: Rig) -> None:
    traffic = Traffic(rig, "chat/completions")
    for body in traffic.bodies:
        published("CreateChatCompletionResponse").validate(body)
    for body in traffic.refusals:
        published("ErrorResponse").validate(body)
    for event in traffic.events:
        name = "ErrorResponse" if "error" in event else "CreateChatCompletionStreamResponse"
        published(name).validate(event)
    reasons = {c["finish_reason"] for event in traffic.events for c in event.get("choices", [])}
    assert reasons == {None, "stop", "tool_calls", "length"}


def test_models_fit_the_published_schema(rig: Rig) -> None:
    url = rig.serve()
    published("ListModelsResponse").validate(json.loads(fetch(url, "models")[1]))
    published("Model").validate(json.loads(fetch(url, f"models/{MODEL}")[1]))
    published("ErrorResponse").validate(json.loads(fetch(url, "models/unknown")[1]))


def test_models_fit_both_sdks_types(rig: Rig) -> None:
    models = json.loads(fetch(rig.serve(), "models")[1])["data"]
    kinds = [openai.types.Model, anthropic.types.ModelInfo]
    ours = {"access_type", "multiplier"}
    assert set.intersection(*(undeclared(kind, models) for kind in kinds)) == ours


def test_chat_fits_the_sdks_types(rig: Rig) -> None:
    traffic = Traffic(rig, "chat/completions")
    chunks = [event for event in traffic.events if "error" not in event]
    assert undeclared(openai.types.chat.ChatCompletion, traffic.bodies) == ADDED
    assert undeclared(openai.types.chat.ChatCompletionChunk, chunks) == ADDED


def test_responses_fit_the_sdks_types(rig: Rig) -> None:
    traffic, types = Traffic(rig, "responses"), openai.types.responses
    # The SDK's types omit a custom call's `status`, and three fields that Open Responses requires.
    added = {"estimated", "status", "store", "presence_penalty", "frequency_penalty"}
    assert undeclared(types.Response, traffic.bodies) == added
    # An error event repeats itself under `error`, and a call's last event has the tool's `name`.
    assert undeclared(types.ResponseStreamEvent, traffic.events) == added | {"error", "name"}
    assert undeclared(openai.types.ErrorObject, [r["error"] for r in traffic.refusals]) == set()
    ends = ["completed", "incomplete", "failed", "custom_tool_call_input.done"]
    assert {event["type"] for event in traffic.events} > {f"response.{end}" for end in ends}


def test_messages_fit_the_sdks_types(rig: Rig) -> None:
    traffic, types = Traffic(rig, "messages"), anthropic.types
    (error,) = (event for event in traffic.events if event["type"] == "error")
    events = [event for event in traffic.events if event is not error]
    assert undeclared(types.Message, traffic.bodies) == {"estimated"}
    assert undeclared(types.RawMessageStreamEvent, events) == {"estimated"}
    assert undeclared(types.ErrorResponse, [error, *traffic.refusals]) == set()
    assert {body["stop_reason"] for body in traffic.bodies} == {
        "end_turn",
        "tool_use",
        "max_tokens",
    }
