"""Real coding agents work on real files through the gateway, with a scripted model."""

from pathlib import Path

import pytest

from .agents import Agent, ClaudeCode, Codex, Pi
from .rig import PNG, Rig, Turn, call
from .wiretap import wiretap

PROMPT = "Do the job. tape:script"
# Quotes, a backslash, a closing tag and wide characters, which must all arrive as they are.
AWKWARD = 'state: "done" \\n </dsh_function_call> 完成 🎉'
# About 8,000 tokens, and alone more than Tabbit takes in one prompt. The marker outlives a trim.
LOG = "".join(f"entry {n:03} of a long and rather dull log, as they are\n" for n in range(600))
LOG += "end of log, tape:script\n"


@pytest.fixture(params=[Pi, Codex, ClaudeCode])
def agent(request: pytest.FixtureRequest, tmp_path: Path) -> Agent:
    agent: Agent = request.param(tmp_path)
    return agent


def test_a_task_with_a_cut_stream_a_broken_call_and_a_long_history(rig: Rig, agent: Agent) -> None:
    (agent.work / "notes.txt").write_text("state: draft\nword: quince\n")
    (agent.work / "log.txt").write_text(LOG)
    write = agent.write("copy.txt", "quince")
    rig.script(
        Turn(agent.read("notes.txt"), "thinking"),
        Turn("That is the word. " + write[:-30], "cut"),
        write[:-30],
        write,
        agent.read("log.txt"),
        agent.edit("notes.txt", "state: draft", AWKWARD),
        agent.read("notes.txt"),
        "All done.",
    )
    assert agent.ask(rig.serve(*agent.flags), PROMPT) == "All done."

    assert (agent.work / "copy.txt").read_text() == "quince\n"
    assert (agent.work / "notes.txt").read_text() == f"{AWKWARD}\nword: quince\n"
    first, read, retry, repair, _written, long, _edited, read_again = rig.prompts()
    assert ["word: quince" in prompt for prompt in (first, read, retry)] == [False, True, True]
    assert "a tool call could not be run" in repair
    assert "entry 599" in long and "entry 300" not in long
    assert AWKWARD in read_again


def test_an_image_and_parallel_calls_amid_keep_alives(rig: Rig, agent: Agent) -> None:
    (agent.work / "red.png").write_bytes(PNG)
    (agent.work / "notes.txt").write_text("word: quince\n")
    rig.script(agent.look("red.png") + agent.read("notes.txt"), "It is red.")
    assert agent.ask(rig.serve_slowly(*agent.flags), PROMPT) == "It is red."
    assert "word: quince" in rig.prompts()[1]
    assert rig.uploaded(PNG)


@pytest.mark.parametrize(
    ("agent", "logs", "limit"),
    [(Pi, 4, 28_000), (Codex, 3, 28_000), (ClaudeCode, 3, 34_000)],
    indirect=["agent"],
)
def test_an_over_long_prompt_is_compacted(rig: Rig, agent: Agent, logs: int, limit: int) -> None:
    if isinstance(agent, Codex):
        # Codex compacts by reported usage alone. The refusal makes it trim what it summarises.
        agent.compact_at = limit - 2_000
    names = [f"{n}.log" for n in range(logs)]
    for name in names:
        (agent.work / name).write_text(LOG)
    summary = "<summary>I read dull logs for tape:script\nNext, I will write the report.</summary>"
    rig.script(*map(agent.read, names), summary, "All done.")
    with wiretap(rig.serve(*agent.flags, "--max-prompt-tokens", str(limit))) as (url, heard):
        assert agent.ask(url, PROMPT) == "All done."
    assert b"prompt is too long" in heard
    *_, summarise, _go_on = prompts = rig.prompts()
    assert len(prompts) == logs + 2
    assert "summar" in summarise.lower()


@pytest.mark.parametrize("agent", [ClaudeCode], indirect=True)
def test_claude_code_finds_a_deferred_tool(rig: Rig, agent: Agent) -> None:
    rig.script(call("ToolSearch", query="select:CronList"), call("CronList"), "All done.")
    assert agent.ask(rig.serve(*agent.flags), PROMPT) == "All done."
    _, found, used = rig.prompts()
    assert "CronList" in found.rpartition("[Result of ToolSearch")[2]
    assert "[Result of CronList" in used


@pytest.mark.parametrize("agent", [Codex], indirect=True)
def test_codex_finds_a_deferred_tool(rig: Rig, agent: Agent) -> None:
    close = call("multi_agent_v1.close_agent", target="nobody")
    rig.script(call("tool_search", query="close_agent"), close, "All done.")
    assert agent.ask(rig.serve(*agent.flags), PROMPT) == "All done."
    _, found, used = rig.prompts()
    assert "close_agent" in found.rpartition("[Result of tool_search")[2]
    assert "invalid agent id nobody" in used
