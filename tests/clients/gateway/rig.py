"""Runs `tabtape serve` over the fake, scripts the model's turns, and reads what it was sent."""

import hashlib
import itertools
import json
import os
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import yaml

ROOT = Path(__file__).resolve().parents[3]
KEY = "made-up-key"
MODEL = "Default"
PNG = Path(__file__).with_name("red.png").read_bytes()
# What the built-in cassettes answer.
COUNT = " ".join(map(str, range(1, 31)))
# Far above any wait that is not a hang.
PATIENCE = 180


@dataclass(frozen=True)
class Turn:
    """What the model says, in the frames of a built-in cassette: `cut` breaks off after it."""

    text: str
    frames: Literal["plain", "thinking", "cut"] = "plain"

    def recipe(self) -> dict[str, object]:
        """The turn as the fake takes it, in five pieces."""
        edges = (len(self.text) * n // 5 for n in range(6))
        turn: dict[str, object] = {"say": [self.text[a:b] for a, b in itertools.pairwise(edges)]}
        if self.frames == "thinking":
            turn["thinking"] = ["The user wants a count.", " I will list the numbers in order."]
        if self.frames == "cut":
            turn["interrupt"] = {"at": "after-text", "end": "finished"}
        return turn


def call(name: str, /, **arguments: object) -> str:
    """A tool call, as the model writes it."""
    written = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
    return f"<dsh_function_call>{written}</dsh_function_call>"


class Rig:
    """One gateway and its fake. A prompt that holds `tape:script` gets the scripted turns."""

    def __init__(self, folder: Path, protocol: str) -> None:
        self.protocol = protocol
        self.home = folder / "tabtape"
        self.home.mkdir()
        self.overlay: list[str] = []
        self.processes = ExitStack()

    def script(self, *turns: Turn | str, child: str | None = None) -> None:
        """Writes the recipe `script`, whose nth turn answers the nth prompt.

        `child` answers a prompt that holds `tape:child`.
        """
        scripted = [(Turn(turn) if isinstance(turn, str) else turn).recipe() for turn in turns]
        folder = self.home / "cassettes"
        folder.mkdir()
        recipes = {"chats": {"script": {"turns": scripted}}}
        if child is not None:
            recipes["chats"]["child"] = {"turns": [Turn(child).recipe()]}
        (folder / "variants.yaml").write_text(json.dumps(recipes))
        self.overlay = ["--cassettes", str(folder)]

    def serve(self, *flags: str) -> str:
        """Starts the gateway, and returns its address."""
        return self._serve(["--fake", *self.overlay, *flags], {})

    def serve_slowly(self, *flags: str) -> str:
        """Starts a gateway whose keep-alives fall due in every gap between upstream chunks."""
        fake = self._start(["fake", *self.overlay, "--timing", "recorded"], {})
        slow = ["--upstream", read(fake, r"http://\S+"), "--keepalive-ms", "2"]
        return self._serve([*slow, *flags], {"TABBIT_COOKIE": read(fake, r"token=[\w.-]+")})

    def upstream(self) -> list[dict[str, Any]]:
        """Stops the gateway, and returns the requests that it sent."""
        self.processes.close()
        return [exchange["request"] for exchange in load(self.home / "sent.yaml")["exchanges"]]

    def prompts(self) -> list[str]:
        """Stops the gateway, and returns the prompt of each upstream turn."""
        submits = (r for r in self.upstream() if r["url"].endswith(("/completion", "/runs")))
        bodies = (json.loads(submit["json"]) for submit in submits)
        return [body.get("input_payload", body)["content"] for body in bodies]

    def uploaded(self, file: bytes) -> bool:
        """Stops the gateway, and says whether it uploaded exactly these bytes."""
        recorded = f"<file: {len(file)} bytes, sha256 {hashlib.sha256(file).hexdigest()}>"
        return any(request.get("body") == recorded for request in self.upstream())

    def _serve(self, flags: list[str], env: Mapping[str, str]) -> str:
        flags += ["--protocol", self.protocol, "--record", str(self.home / "sent.yaml")]
        return read(self._start(["serve", *flags], {"TABBIT_API_KEY": KEY, **env}), r"http://\S+")

    def _start(self, arguments: list[str], env: Mapping[str, str]) -> IO[str]:
        command = [os.environ["TABTAPE"], *arguments, "--listen", "127.0.0.1:0"]
        process = self.processes.enter_context(
            running(command, {"TABTAPE_HOME": str(self.home), **env})
        )
        assert process.stdout
        return process.stdout


@contextmanager
def running(
    command: list[str], env: Mapping[str, str], folder: Path = ROOT
) -> Iterator[subprocess.Popen[str]]:
    """A process that sees only `env` and PATH, so no real key or proxy can reach it."""
    env, pipe = {"PATH": os.environ["PATH"], **env}, subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=env, stdin=pipe, stdout=pipe, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def read(output: IO[str], pattern: str) -> str:
    """The next text in `output` that matches."""
    for line in output:
        if found := re.search(pattern, line):
            return found[0]
    raise EOFError(f"the process ended without printing {pattern}")


def load(path: Path) -> dict[str, Any]:
    cassette: dict[str, Any] = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    return cassette
