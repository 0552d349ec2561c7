"""A user's test suite. It knows nothing of tabtape, and its clients have their default hosts."""

import asyncio

import anthropic
import openai
import pytest


def test_openai_answers() -> None:
    reply = openai.OpenAI().chat.completions.create(
        model="small", messages=[{"role": "user", "content": "good morning"}]
    )
    assert reply.choices[0].message.content == "GOOD MORNING "


def test_openai_streams_several_answers_at_once() -> None:
    async def ask(client: openai.AsyncOpenAI, prompt: str) -> list[str | None]:
        stream = await client.chat.completions.create(
            model="small", messages=[{"role": "user", "content": prompt}], stream=True
        )
        return [chunk.choices[0].delta.content async for chunk in stream]

    async def ask_all() -> list[list[str | None]]:
        async with openai.AsyncOpenAI() as client:
            return await asyncio.gather(*(ask(client, f"雨 day {day}") for day in range(4)))

    assert asyncio.run(ask_all()) == [["雨 ", "DAY ", f"{day} ", None] for day in range(4)]


def test_openai_refuses_an_unknown_model() -> None:
    with pytest.raises(openai.NotFoundError, match="no such model"):
        openai.OpenAI().chat.completions.create(
            model="large", messages=[{"role": "user", "content": "hello"}]
        )


def test_anthropic_streams() -> None:
    with anthropic.Anthropic().messages.stream(
        model="small", max_tokens=16, messages=[{"role": "user", "content": "good night"}]
    ) as stream:
        assert list(stream.text_stream) == ["GOOD ", "NIGHT "]
        assert stream.get_final_message().stop_reason == "end_turn"
