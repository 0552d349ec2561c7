"""The official MCP client drives `tabtape brain`, through `tabtape serve`, to the fake."""

import json
import os
import random
import signal
import sqlite3
import statistics
import subprocess
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from running import TABTAPE, environment, server

pytestmark = pytest.mark.anyio

COUNT = " ".join(str(number) for number in range(1, 31))
MODEL = "DeepSeek-V4.1-Flash"


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def env(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[dict[str, str]]:
    """The variables of a Brain whose gateway is running."""
    protocol = getattr(request, "param", "v3")
    with server(environment(tmp_path), "serve", "--fake", "--protocol", protocol) as (url, _):
        yield environment(tmp_path, TABBIT_GATEWAY_URL=url)


@dataclass
class Brain:
    client: Client
    pid: int

    async def call(self, suffix: str, **arguments: object) -> Any:
        result = await self.client.call_tool(f"tabbit_brain{suffix}", arguments)
        assert not result.is_error, result.content
        return result.structured_content

    async def refusal(self, suffix: str, **arguments: object) -> str:
        result = await self.client.call_tool(f"tabbit_brain{suffix}", arguments)
        assert result.is_error, result.content
        return str(result.content)

    async def ask(self, label: str, prompt: str, **more: object) -> Any:
        return await self.call("", description="test", conversation=label, prompt=prompt, **more)

    async def ended(self, job: Any) -> Any:
        while not (status := await self.call("_status", jobId=job["jobId"], waitSeconds=50))[
            "endedAt"
        ]:
            pass
        return status

    async def messages(self, label: str, limit: int = 200) -> list[Any]:
        """A whole history, read a page at a time."""
        page = await self.call("_read", conversation=label, limit=limit)
        messages: list[Any] = page["messages"]
        while page["nextBefore"]:
            page = await self.call(
                "_read", conversation=label, limit=limit, before=page["nextBefore"]
            )
            messages = page["messages"] + messages
        return messages


@asynccontextmanager
async def start(
    env: dict[str, str], owner: str = "ann", mode: str = "auto"
) -> AsyncIterator[Brain]:
    pid = anyio.Path(env["TABTAPE_HOME"], "pid")
    script = 'echo $$ > "$0"; exec "$@"'
    arguments = ["-c", script, str(pid), TABTAPE, "brain", "--owner", owner]
    transport = stdio_client(StdioServerParameters(command="sh", args=arguments, env=env))
    async with Client(transport, mode=mode) as client:
        yield Brain(client, int(await pid.read_text()))


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_foreground_call_reports_progress(env: dict[str, str], mode: str) -> None:
    ask = {"description": "test", "prompt": "tape:stall", "run_in_background": False}
    async with start(env, mode=mode) as brain:
        with anyio.fail_after(60), anyio.CancelScope() as call:

            async def note(progress: float, total: float | None, message: str | None) -> None:
                if progress > 0:
                    call.cancel()

            await brain.client.call_tool("tabbit_brain", ask, progress_callback=note)
        assert call.cancelled_caught


@pytest.mark.parametrize(("env", "mode"), [("v1", "legacy"), ("v3", "auto")], indirect=["env"])
async def test_every_tool(env: dict[str, str], mode: str) -> None:
    async with start(env, mode=mode) as brain:
        assert "reads no files or skills" in (brain.client.instructions or "")
        tools = {
            tool.name: tool.description or "" for tool in (await brain.client.list_tools()).tools
        }
        suffixes = ["", "_status", "_cancel", "_list", "_read", "_archive", "_delete", "_reset"]
        assert tools.keys() == {f"tabbit_brain{suffix}" for suffix in suffixes}
        for name in ["tabbit_brain_archive", "tabbit_brain_delete"]:
            assert "remote memory at Tabbit is not deleted" in tools[name]

        first = await brain.ask("a", "tape:unicode", run_in_background=False)
        assert (first["kind"], first["model"], first["content"]) == (
            "foreground",
            MODEL,
            "你好,世界 🐇 é",
        )
        # The fake repeats a session's last marker, so a shared session or history would show here.
        job = await brain.ask("b", "Count.", model="Example Lite")
        assert (job["kind"], job["content"]) == ("background", None)
        second = (await brain.ended(job))["result"]
        assert (second["model"], second["content"].strip()) == ("Example Lite", COUNT)
        assert second["conversationId"] != first["conversationId"]

        stalled, queued = await brain.ask("b", "tape:stall"), await brain.ask("b", "tape:plain")
        assert (await brain.call("_status", jobId=stalled["jobId"], waitSeconds=1))[
            "state"
        ] == "running"
        assert (await brain.call("_status", jobId=queued["jobId"]))["state"] == "queued"
        assert (await brain.call("_cancel", jobId=stalled["jobId"]))["state"] == "cancelled"
        # The fake refuses a turn while its session runs one, so this shows that the cancel arrived.
        assert (await brain.ended(queued))["state"] == "completed"

        waiting = {"description": "test", "conversation": "c", "run_in_background": False}
        assert "cut short" in await brain.refusal("", **waiting, prompt="tape:cut")
        assert "404" in await brain.refusal("", **waiting, prompt="Hi", model="No such model")
        unfinished = await brain.ask("c", "tape:stall")

    async with start(env, owner="bob", mode=mode) as stranger:
        assert (await stranger.call("_list"))["conversations"] == []
        assert "no job" in await stranger.refusal("_status", jobId=job["jobId"])

    async with start(env, mode=mode) as brain:
        assert (await brain.ended(job))["result"] == second
        assert (await brain.ended(unfinished))["state"] == "interrupted"
        assert await brain.messages("c") == []
        history = [(it["seq"], it["content"].strip()) for it in await brain.messages("b", limit=3)]
        assert history == [(1, "Count."), (2, COUNT), (3, "tape:plain"), (4, COUNT)]

        assert (await brain.call("_reset", conversation="a"))["removedMessages"] == 2
        remembered = await brain.ask("a", "Again.", run_in_background=False)
        assert remembered["content"] == first["content"], "the remote context is kept"
        await brain.call("_delete", conversationId=first["conversationId"])
        assert (await brain.ask("a", "Again.", run_in_background=False))["content"].strip() == COUNT

        await brain.call("_archive", conversation="b")
        assert [it["conversation"] for it in (await brain.call("_list"))["conversations"]] == [
            "a",
            "c",
        ]


async def test_100_kills_lose_no_finished_turn_and_store_no_half(env: dict[str, str]) -> None:
    chance = random.Random(1)
    labels = ["a", "b", "c"]
    accepted: dict[str, str] = {}
    finished: set[str] = set()

    async def work(brain: Brain, label: str, progress: anyio.Event) -> None:
        with pytest.raises(MCPError):
            while True:
                prompt = f"turn {chance.random()}"
                job = await brain.ask(label, prompt)
                accepted[job["jobId"]] = prompt
                status = await brain.ended(job)
                if status["state"] == "completed":
                    finished.add(job["jobId"])
                progress.set()

    for _ in range(100):
        async with start(env) as brain, anyio.create_task_group() as group:
            progress = anyio.Event()
            for label in labels:
                group.start_soon(work, brain, label, progress)
            await progress.wait()
            await anyio.sleep(chance.uniform(0, 0.05))
            os.kill(brain.pid, signal.SIGKILL)

    async with start(env) as brain:
        stored: dict[str, str] = {}
        for label in labels:
            messages = await brain.messages(label)
            assert [it["seq"] for it in messages] == list(range(1, len(messages) + 1))
            for question, answer in zip(messages[::2], messages[1::2], strict=True):
                assert (question["role"], answer["role"]) == ("user", "assistant")
                assert (answer["requestId"], answer["content"].strip()) == (
                    question["requestId"],
                    COUNT,
                )
                stored[question["requestId"]] = question["content"]
        states = {job: (await brain.call("_status", jobId=job))["state"] for job in accepted}

    assert finished <= stored.keys()
    for job, state in states.items():
        assert (state, stored.get(job)) in [("completed", accepted[job]), ("interrupted", None)]
    interrupted = list(states.values()).count("interrupted")
    assert len(finished) >= 100 and interrupted >= 10, "the kills must fall among real work"
    print(f"\n100 kills: {len(stored)} turns stored, {interrupted} jobs interrupted, none lost")


def test_a_page_read_at_100_000_messages(env: dict[str, str]) -> None:
    async def first_turn() -> None:
        async with start(env) as brain:
            await brain.ask("long", "Count.", run_in_background=False)

    anyio.run(first_turn)
    with (
        closing(sqlite3.connect(Path(env["TABTAPE_HOME"], "brain/history.sqlite"))) as history,
        history,
    ):
        history.executescript("""
            WITH RECURSIVE n(seq) AS (SELECT 3 UNION ALL SELECT seq + 1 FROM n WHERE seq < 100000)
            INSERT INTO messages SELECT id, seq, iif(seq % 2, 'user', 'assistant'), seq, 'm',
                created_at, hex(randomblob(500)) FROM n, conversations;
            UPDATE conversations SET messages = 100000, last_seq = 100000;
        """)

    # Plain JSON-RPC, so that the time is Brain's and not the client's schema validation.
    command, pipe = [TABTAPE, "brain", "--owner", "ann"], subprocess.PIPE
    with subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe) as process:

        def request(method: str, **params: object) -> tuple[Any, float]:
            assert process.stdin and process.stdout
            message = json.dumps(
                {"jsonrpc": "2.0", "id": time.monotonic_ns(), "method": method, "params": params}
            )
            started = time.perf_counter()
            process.stdin.write(f"{message}\n".encode())
            process.stdin.flush()
            reply = process.stdout.readline()
            milliseconds = (time.perf_counter() - started) * 1000
            return json.loads(reply)["result"], milliseconds

        request(
            "initialize",
            protocolVersion="2025-06-18",
            capabilities={},
            clientInfo={"name": "t", "version": "0"},
        )
        times = []
        for before in random.Random(1).sample(range(21, 100_002), 500):
            arguments = {"conversation": "long", "before": before}
            result, milliseconds = request(
                "tools/call", name="tabbit_brain_read", arguments=arguments
            )
            assert [it["seq"] for it in result["structuredContent"]["messages"]] == list(
                range(before - 20, before)
            )
            times.append(milliseconds)
        threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
        cpu = sum(int(thread.read_text().split()[0]) for thread in threads) / 1e6 / len(times)

    print(f"\npage read: median {statistics.median(times):.2f} ms, {cpu:.2f} ms of CPU")
    # A busy machine stretches the wait for a read, but not the work in it.
    assert 0 < cpu < 5
