"""LangChain's OpenAI model runs a tool round trip on both of OpenAI's APIs."""

import pytest
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from .rig import KEY, MODEL, Rig, call


@tool
def forecast(city: str, days: int) -> str:
    """The weather in a city."""
    return f"{days + 1} days of hail in {city}"


@pytest.mark.parametrize("use_responses_api", [False, True])
@pytest.mark.parametrize("streaming", [False, True])
def test_a_tool_round_trip(rig: Rig, use_responses_api: bool, streaming: bool) -> None:
    rig.script(call("forecast", city="Oslo", days="2"), "Take a coat.")
    model = ChatOpenAI(
        model=MODEL,
        base_url=f"{rig.serve()}/v1",
        api_key=SecretStr(KEY),
        use_responses_api=use_responses_api,
        streaming=streaming,
    ).bind_tools([forecast])
    messages: list[BaseMessage] = [HumanMessage("What should I wear? tape:script")]

    asked = model.invoke(messages)
    (wanted,) = asked.tool_calls
    assert wanted["args"] == {"city": "Oslo", "days": 2}
    assert model.invoke([*messages, asked, forecast.invoke(wanted)]).text == "Take a coat."
    assert "3 days of hail in Oslo" in rig.prompts()[1]
