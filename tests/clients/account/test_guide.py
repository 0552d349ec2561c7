"""The commands in docs/account.md take a new user from `login` to a first answer."""

import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from running import TABTAPE, environment, server

GUIDE = Path(__file__).parents[3] / "docs/account.md"
SHELLS = {"sh": ["sh", "-c"], "powershell": ["pwsh", "-NoProfile", "-Command"]}


@pytest.mark.parametrize("language", SHELLS)
def test_the_rehearsal_gets_an_answer(tmp_path: Path, language: str) -> None:
    if not shutil.which(SHELLS[language][0]):
        pytest.skip(f"{language} is not installed")
    blocks = re.findall(rf"```{language}\n(.*?)```", GUIDE.read_text(), re.DOTALL)
    question = textwrap.dedent(next(block for block in blocks if "/v1/chat" in block))
    login = next(line for line in "".join(blocks).splitlines() if "login --upstream" in line)
    env = environment(tmp_path, no_proxy="127.0.0.1", POWERSHELL_TELEMETRY_OPTOUT="1")
    env["PATH"] = f"{Path(TABTAPE).parent}:{env['PATH']}"

    def run(script: str, url: str, pasted: str = "") -> str:
        command = [*SHELLS[language], re.sub(r"http://127\.0\.0\.1:\d+", url, script)]
        return subprocess.check_output(command, env=env, input=pasted, text=True)

    with server(env, "fake") as (fake, output), server(env, "serve") as (gateway, _):
        assert "Logged in" in run(login, fake, pasted=output.readline())
        assert "1 2 3 4 5" in run(question, gateway)
