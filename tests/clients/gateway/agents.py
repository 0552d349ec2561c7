"""Real coding agents, set up as docs/clients.md says, and the calls that drive their tools."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from .rig import KEY, MODEL, PATIENCE, call, running


class Agent(ABC):
    """An agent with a home and a working folder of its own."""

    # What `serve` needs for this agent.
    flags: tuple[str, ...] = ()

    def __init__(self, folder: Path) -> None:
        self.home, self.work, temporary = folder / "home", folder / "work", folder / "tmp"
        for path in (self.home, self.work, temporary):
            path.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(temporary)}
        self.env["TABBIT_API_KEY"] = KEY

    def run(self, command: list[str]) -> str:
        """Runs the agent to its end, and returns its answer."""
        done = subprocess.run(
            command,
            cwd=self.work,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout.strip()

    def configure(self, name: str, text: str) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    @abstractmethod
    def ask(self, url: str, prompt: str) -> str: ...

    @abstractmethod
    def read(self, name: str) -> str: ...

    def look(self, name: str) -> str:
        return self.read(name)

    @abstractmethod
    def write(self, name: str, line: str) -> str: ...

    @abstractmethod
    def edit(self, name: str, old: str, new: str) -> str: ...


class Pi(Agent):
    def ask(self, url: str, prompt: str) -> str:
        provider = {
            "baseUrl": f"{url}/v1",
            "api": "openai-completions",
            "apiKey": "TABBIT_API_KEY",
            "models": [{"id": MODEL, "input": ["text", "image"]}],
        }
        self.configure(".pi/agent/models.json", json.dumps({"providers": {"tabtape": provider}}))
        # With --print, pi exits before the turn that follows a compaction.
        command = ["pi", "--offline", "--model", f"tabtape/{MODEL}", "--mode", "rpc"]
        with running(["timeout", str(PATIENCE), *command], self.env, self.work) as pi:
            assert pi.stdin and pi.stdout
            print(json.dumps({"type": "prompt", "message": prompt}), file=pi.stdin, flush=True)
            for event in map(json.loads, pi.stdout):
                last = event["messages"][-1] if event["type"] == "agent_end" else {}
                if last.get("stopReason") == "stop":
                    return "".join(part["text"] for part in last["content"])
        raise EOFError("pi gave no answer")

    def read(self, name: str) -> str:
        return call("read", path=name)

    def write(self, name: str, line: str) -> str:
        return call("write", path=name, content=f"{line}\n")

    def edit(self, name: str, old: str, new: str) -> str:
        return call("edit", path=name, edits=[{"oldText": old, "newText": new}])


class Codex(Agent):
    # Codex offers `apply_patch` only to a model that it knows.
    flags = ("--alias", f"gpt-5.5={MODEL}")

    compact_at = 200_000
    # With `OpenAI`, Codex asks the server to compact.
    provider_name = "tabtape"
    features = ""

    def ask(self, url: str, prompt: str) -> str:
        settings = f"""
            model = "gpt-5.5"
            model_provider = "tabtape"
            model_auto_compact_token_limit = {self.compact_at}

            [model_providers.tabtape]
            name = "{self.provider_name}"
            base_url = "{url}/v1"
            env_key = "TABBIT_API_KEY"

            [features]
            {self.features}
        """
        self.configure(".codex/config.toml", settings)
        flags = ["--skip-git-repo-check", "--sandbox", "workspace-write"]
        return self.run(["codex", "exec", *flags, prompt])

    def read(self, name: str) -> str:
        return call("exec_command", cmd=f"cat {name}", login=False, yield_time_ms=30_000)

    def look(self, name: str) -> str:
        return call("view_image", path=name)

    def write(self, name: str, line: str) -> str:
        return self.patch(f"*** Add File: {name}\n+{line}")

    def edit(self, name: str, old: str, new: str) -> str:
        return self.patch(f"*** Update File: {name}\n@@\n-{old}\n+{new}")

    def patch(self, change: str) -> str:
        return call("apply_patch", input=f"*** Begin Patch\n{change}\n*** End Patch\n")


class ClaudeCode(Agent):
    flags = ("--alias", f"claude-*={MODEL}")

    def ask(self, url: str, prompt: str) -> str:
        self.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_AUTH_TOKEN": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return self.run(["claude", "--permission-mode", "acceptEdits", "--print", prompt])

    def read(self, name: str) -> str:
        return call("Read", file_path=str(self.work / name))

    def write(self, name: str, line: str) -> str:
        return call("Write", file_path=str(self.work / name), content=f"{line}\n")

    def edit(self, name: str, old: str, new: str) -> str:
        return call("Edit", file_path=str(self.work / name), old_string=old, new_string=new)


class OpenCode(Agent):
    def ask(self, url: str, prompt: str) -> str:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{url}/v1", "apiKey": "{env:TABBIT_API_KEY}"},
            "models": {MODEL: {}},
        }
        settings = {"model": f"tabtape/{MODEL}", "provider": {"tabtape": provider}}
        self.configure(".config/opencode/opencode.json", json.dumps(settings))
        self.env |= {"OPENCODE_DISABLE_MODELS_FETCH": "1", "PWD": str(self.work)}
        # Without a title it would spend a turn on writing one.
        return self.run(["opencode", "run", "--pure", "--title", "A test", prompt])

    def read(self, name: str) -> str:
        return call("read", filePath=str(self.work / name))

    def write(self, name: str, line: str) -> str:
        return call("write", filePath=str(self.work / name), content=f"{line}\n")

    def edit(self, name: str, old: str, new: str) -> str:
        return call("edit", filePath=str(self.work / name), oldString=old, newString=new)
