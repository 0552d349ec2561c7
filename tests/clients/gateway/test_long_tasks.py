"""Real agents on long or delegated tasks. They are slow, so they run on one protocol."""

from pathlib import Path

import pytest

from .agents import ClaudeCode, Codex, OpenCode
from .rig import Rig, call
from .wiretap import wiretap

pytestmark = pytest.mark.parametrize("rig", ["v3"], indirect=True)

TASK = "Read each step's file in turn. tape:script"
RULES = "Indent with three spaces, and never touch the folder called attic."


def filler(lines: int) -> str:
    return "".join(f"entry {n:03} of a long and rather dull log\n" for n in range(lines))


@pytest.mark.parametrize(
    ("kind", "rules_file", "signature"),
    [(ClaudeCode, "CLAUDE.md", "Read(file_path"), (Codex, "AGENTS.md", "exec_command(cmd")],
)
def test_content_alone_is_enough_at_each_of_30_turns(
    rig: Rig, tmp_path: Path, kind: type[ClaudeCode | Codex], rules_file: str, signature: str
) -> None:
    agent = kind(tmp_path)
    (agent.work / rules_file).write_text(f"{filler(30)}{RULES}\n{filler(30)}")
    names = [f"step-{n:02}.txt" for n in range(29)]
    for n, name in enumerate(names):
        # The longest is more than all of `content`.
        (agent.work / name).write_text(f"found-{n:02}\n{filler([3, 60, 650][n % 3])}")
    rig.script(*map(agent.read, names), "All done.")
    assert agent.ask(rig.serve(*agent.flags), TASK) == "All done."

    prompts = rig.prompts()
    assert len(prompts) == 30
    for turn, content in enumerate(prompts):
        steps = range(max(turn - 3, 0), turn)
        needed = [TASK, RULES, signature]
        needed += [names[n] for n in steps] + [f"found-{n:02}" for n in steps]
        assert [text for text in needed if text not in content] == [], f"turn {turn}"


def test_codex_finishes_a_task_through_a_sub_agent(rig: Rig, tmp_path: Path) -> None:
    agent = Codex(tmp_path)
    agent.features = "multi_agent_v2 = true"
    task = "Name a fruit. tape:child"
    spawn = call("spawn_agent", task_name="fruit", message=task, fork_turns="none")
    # The fake follows the last marker, so the parent's own must come after the child's.
    own_marker = call("exec_command", cmd="echo tape:script", login=False)
    wait = call("wait_agent", timeout_ms=60_000)
    rig.script(spawn + own_marker, wait, "All done.", child="A quince. tape:script")
    assert agent.ask(rig.serve(*agent.flags), TASK) == "All done."

    prompts = rig.prompts()
    (child,) = (prompt for prompt in prompts if TASK not in prompt)
    assert task in child
    assert "A quince." in prompts[-1]


def test_codex_finishes_a_task_through_the_servers_compaction(rig: Rig, tmp_path: Path) -> None:
    agent = Codex(tmp_path)
    agent.provider_name = "OpenAI"
    agent.compact_at = 16_000
    (agent.work / "log.txt").write_text(filler(900))
    summary = "The log held the word quince. tape:script"
    rig.script(agent.read("log.txt"), summary, agent.write("word.txt", "quince"), "All done.")
    with wiretap(rig.serve(*agent.flags)) as (url, heard):
        assert agent.ask(url, TASK) == "All done."

    assert b'"type":"compaction"' in heard
    assert (agent.work / "word.txt").read_text() == "quince\n"
    _, _, compacted, _ = rig.prompts()
    assert summary in compacted and "entry 899" not in compacted


def test_opencode_runs_tools_and_its_rules_stay_in_content(rig: Rig, tmp_path: Path) -> None:
    agent = OpenCode(tmp_path)
    (agent.work / "AGENTS.md").write_text(RULES)
    (agent.work / "notes.txt").write_text(f"word: quince\n{filler(650)}")
    rig.script(agent.read("notes.txt"), agent.write("copy.txt", "quince"), "All done.")
    assert agent.ask(rig.serve(), TASK) == "All done."

    assert (agent.work / "copy.txt").read_text() == "quince\n"
    _, read, _ = rig.prompts()
    assert "word: quince" in read and RULES in read
