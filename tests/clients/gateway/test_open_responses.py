"""One request of each kind that the Open Responses acceptance tests send, judged by its schema."""

import base64
import json
import typing
from typing import Any

import openai.types.responses
import pytest
from openresponses_types import types
from pydantic import BaseModel, TypeAdapter

from .rig import MODEL, PNG, Rig, call
from .test_schemas import fetch

Json = dict[str, Any]


def message(role: str, content: object) -> Json:
    return {"type": "message", "role": role, "content": content}


HELLO = message("user", "Hello.")
IMAGE = {
    "type": "input_image",
    "image_url": f"data:image/png;base64,{base64.b64encode(PNG).decode()}",
}
WEATHER = {"type": "function", "name": "weather", "parameters": {"type": "object"}}
REQUESTS: dict[str, Json] = {
    "basic": {"input": [HELLO]},
    "system prompt": {"input": [message("system", "Be brief."), HELLO]},
    "tool call": {"input": "tape:script", "tools": [WEATHER]},
    "image": {"input": [message("user", [{"type": "input_text", "text": "See."}, IMAGE])]},
    "several turns": {"input": [HELLO, message("assistant", "Hi."), HELLO]},
    "reasoning": {"input": "tape:thinking", "reasoning": {"effort": "minimal"}},
    "output limit": {"input": [HELLO], "max_output_tokens": 16},
    "json": {
        "input": "tape:child",
        "text": {"format": {"type": "json_schema", "name": "any", "schema": {"type": "object"}}},
    },
}


def event_types() -> dict[str, type[BaseModel]]:
    """Each streaming event's model, by the name in its `type`."""
    models = {}
    for name, model in vars(types).items():
        if name.endswith("StreamingEvent"):
            field = model.model_fields["type"].annotation
            (kind,) = typing.get_args(field) or [member.value for member in field]
            models[kind] = model
    return models


def test_bodies_and_events_fit_the_schema(rig: Rig) -> None:
    rig.script(call("weather"), child="{}")
    url = rig.serve()
    models = event_types()
    for name, request in REQUESTS.items():
        status, body = fetch(url, "responses", request | {"model": MODEL})
        assert status == 200, body
        types.ResponseResource.model_validate_json(body, strict=True)
        response = json.loads(body)
        assert response["status"] == ("incomplete" if name == "output limit" else "completed")
        last = "function_call" if name == "tool call" else "message"
        assert response["output"][-1]["type"] == last

        _, stream = fetch(url, "responses", request | {"model": MODEL, "stream": True})
        events = [line[6:] for line in stream.split("\n") if line.startswith("data: ")]
        assert len(events) > 4
        for event in events:
            models[json.loads(event)["type"]].model_validate_json(event, strict=True)


def test_compaction_fits_the_schema(rig: Rig) -> None:
    url = rig.serve()
    request = {"input": [HELLO, message("assistant", "Hi.")], "prompt_cache_key": "a"}
    _, body = fetch(url, "responses/compact", request | {"model": MODEL})
    types.CompactResource.model_validate_json(body, strict=True)
    assert json.loads(body)["output"][-1]["type"] == "compaction"
    assert fetch(url, "responses/compact", request)[0] == 400


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("shell", {"commands": ["ls"]}),
        ("local_shell", {"command": ["ls"]}),
        ("apply_patch", {"type": "create_file", "path": "a", "diff": "+b\n"}),
    ],
)
def test_openais_own_tools_are_called_as_its_sdk_types_them(
    rig: Rig, tool: str, arguments: Json
) -> None:
    rig.script(call(tool, **arguments))
    request = {"model": MODEL, "input": "tape:script", "tools": [{"type": tool}]}
    _, body = fetch(rig.serve(), "responses", request)
    response = TypeAdapter(openai.types.responses.Response).validate_json(body, strict=True)
    assert [item.type for item in response.output] == [f"{tool}_call"]
