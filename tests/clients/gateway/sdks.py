"""Gives one task to any of the SDKs, each used as its own manual shows. Node's are in sdks.js."""

import json
import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import anthropic
import openai
from pydantic import BaseModel

from .rig import KEY, MODEL, PATIENCE


@dataclass(frozen=True)
class Task:
    url: str
    prompt: str
    stream: bool
    # A PNG file, in base64.
    image: str | None = None
    # Offers the tool `get_weather`, which returns this and the city.
    weather: str | None = None
    # Asks for a `Forecast`.
    structured: bool = False


@dataclass
class Outcome:
    # The text of every turn, as the SDK's final messages hold it and as its deltas gave it.
    text: str = ""
    deltas: str = ""
    reasoning: str = ""
    # The cities for which the tool ran.
    cities: list[str] = field(default_factory=list)
    parsed: object = None
    # The last turn's input and output tokens.
    usage: list[int] = field(default_factory=list)

    def run_tool(self, task: Task, city: str) -> str:
        self.cities.append(city)
        return f"{task.weather} in {city}"


class Raised(Exception):
    """The SDK raised one of its own errors."""


class Place(BaseModel):
    city: str


class Forecast(BaseModel):
    city: str
    degrees: list[int]


Sdk = Callable[[Task], Outcome]


def openai_client(url: str) -> openai.OpenAI:
    return openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, max_retries=0, timeout=PATIENCE)


def anthropic_client(url: str) -> anthropic.Anthropic:
    return anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0, timeout=PATIENCE)


def chat(task: Task) -> Outcome:
    completions, outcome = openai_client(task.url).chat.completions, Outcome()
    content: list[Any] = [{"type": "text", "text": task.prompt}]
    if task.image:
        url = f"data:image/png;base64,{task.image}"
        content.append({"type": "image_url", "image_url": {"url": url}})
    request: dict[str, Any] = {"model": MODEL, "messages": [{"role": "user", "content": content}]}
    if task.weather:
        request["tools"] = [openai.pydantic_function_tool(Place, name="get_weather")]
    if task.structured:
        request["response_format"] = Forecast
    while True:
        if task.stream:
            with completions.stream(**request, stream_options={"include_usage": True}) as events:
                outcome.deltas += "".join(e.delta for e in events if e.type == "content.delta")
                completion = events.get_final_completion()
        else:
            completion = completions.parse(**request)
        message = completion.choices[0].message
        outcome.text += message.content or ""
        outcome.reasoning += getattr(message, "reasoning_content", "")
        if completion.choices[0].finish_reason != "tool_calls":
            break
        request["messages"].append(message)
        for call in message.tool_calls or []:
            assert isinstance(call.function.parsed_arguments, Place)
            result = outcome.run_tool(task, call.function.parsed_arguments.city)
            request["messages"].append({"role": "tool", "tool_call_id": call.id, "content": result})
    assert completion.usage
    outcome.usage = [completion.usage.prompt_tokens, completion.usage.completion_tokens]
    outcome.parsed = message.parsed and message.parsed.model_dump()
    return outcome


def responses(task: Task) -> Outcome:
    """Goes on by `previous_response_id`, where the Node SDK sends the history again."""
    api, outcome = openai_client(task.url).responses, Outcome()
    content: list[Any] = [{"type": "input_text", "text": task.prompt}]
    if task.image:
        content.append({"type": "input_image", "image_url": f"data:image/png;base64,{task.image}"})
    request: dict[str, Any] = {"model": MODEL, "input": [{"role": "user", "content": content}]}
    if task.weather:
        request["tools"] = [openai.pydantic_function_tool(Place, name="get_weather")]
    if task.structured:
        request["text_format"] = Forecast
    while request["input"]:
        if task.stream:
            with api.stream(**request) as events:
                outcome.deltas += "".join(
                    event.delta for event in events if event.type == "response.output_text.delta"
                )
                response = events.get_final_response()
        else:
            response = api.parse(**request)
        outcome.text += response.output_text
        request |= {"previous_response_id": response.id, "input": []}
        for item in response.output:
            if item.type == "reasoning":
                outcome.reasoning += "".join(part.text for part in item.summary)
            elif item.type == "function_call":
                assert isinstance(item.parsed_arguments, Place)
                result = outcome.run_tool(task, item.parsed_arguments.city)
                request["input"].append(
                    {"type": "function_call_output", "call_id": item.call_id, "output": result}
                )
    assert response.usage
    outcome.usage = [response.usage.input_tokens, response.usage.output_tokens]
    outcome.parsed = response.output_parsed and response.output_parsed.model_dump()
    return outcome


def messages(task: Task) -> Outcome:
    api, outcome = anthropic_client(task.url).messages, Outcome()
    content: list[Any] = [{"type": "text", "text": task.prompt}]
    if task.image:
        source = {"type": "base64", "media_type": "image/png", "data": task.image}
        content.append({"type": "image", "source": source})
    request: dict[str, Any] = {"model": MODEL, "messages": [], "max_tokens": 4096}
    request["thinking"] = {"type": "adaptive"}
    if task.weather:
        request["tools"] = [{"name": "get_weather", "input_schema": Place.model_json_schema()}]
    if task.structured:
        request["output_format"] = Forecast
    while content:
        request["messages"].append({"role": "user", "content": content})
        if task.stream:
            with api.stream(**request) as events:
                outcome.deltas += "".join(events.text_stream)
                message = events.get_final_message()
        else:
            message = api.parse(**request)
        request["messages"].append({"role": "assistant", "content": message.content})
        content = []
        for block in message.content:
            if block.type == "text":
                outcome.text += block.text
            elif block.type == "thinking":
                outcome.reasoning += block.thinking
            elif block.type == "tool_use" and message.stop_reason == "tool_use":
                result = outcome.run_tool(task, Place.model_validate(block.input).city)
                content.append({"type": "tool_result", "tool_use_id": block.id, "content": result})
    outcome.usage = [message.usage.input_tokens, message.usage.output_tokens]
    outcome.parsed = message.parsed_output and message.parsed_output.model_dump()
    return outcome


PYTHON = {"python-chat": chat, "python-responses": responses, "python-messages": messages}
NAMES = [
    *PYTHON,
    *(f"{sdk}-{api}" for sdk in ["node", "ai"] for api in ["chat", "responses", "messages"]),
    "ai-compatible-chat",
]


def in_python(name: str, task: Task) -> Outcome:
    try:
        return PYTHON[name](task)
    except (openai.APIError, anthropic.APIError) as error:
        raise Raised(error.message) from error


def in_node(node: subprocess.Popen[str], name: str, task: Task) -> Outcome:
    """Hands the task to the running sdks.js, as one line of JSON each way."""
    assert node.stdin and node.stdout
    settings = {"sdk": name, "apiKey": KEY, "model": MODEL}
    print(json.dumps(asdict(task) | settings), file=node.stdin, flush=True)
    reply = json.loads(node.stdout.readline())
    assert "crashed" not in reply, reply["crashed"]
    if "raised" in reply:
        raise Raised(reply["raised"])
    return Outcome(**reply)
