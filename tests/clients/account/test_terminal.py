"""The commands as a person meets them: in a terminal, and through each shell's completion."""

import os
import pty
import re
import shutil
import signal
import subprocess
import termios
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

import pytest
from running import TABTAPE, environment, server

SERVE = ["serve", "--fake", "--listen", "127.0.0.1:0"]
COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
# Each loads the script from the file `script`, and completes `tabtape account che`.
COMPLETE = {
    "bash": (
        ["bash", "-c"],
        """source ./script; COMP_WORDS=(tabtape account che); COMP_CWORD=2
        _tabtape tabtape che account; echo ${COMPREPLY[@]}""",
    ),
    "fish": (["fish", "--no-config", "-c"], "source script; complete -C 'tabtape account che'"),
    "powershell": (
        ["pwsh", "-NoProfile", "-Command"],
        """Get-Content script | Out-String | Invoke-Expression
        (TabExpansion2 'tabtape account che' 19).CompletionMatches.CompletionText""",
    ),
}


@contextmanager
def terminal(
    folder: Path, command: list[str], **settings: str
) -> Iterator[tuple[subprocess.Popen[bytes], FileIO]]:
    """Runs `command` in a new terminal, and gives its process and the screen."""
    env = environment(folder, TERM="xterm", NO_COLOR="", CLICOLOR_FORCE="") | settings
    screen, device = pty.openpty()
    command = ["setsid", "--ctty", *command]
    with (
        subprocess.Popen(
            command, cwd=folder, env=env, stdin=device, stdout=device, stderr=device
        ) as process,
        FileIO(screen, "r+") as output,
    ):
        os.close(device)
        try:
            yield process, output
        finally:
            process.terminate()


def read_until(screen: FileIO, end: bytes) -> bytes:
    """What is shown up to `end`, or up to the end of the process."""
    shown = b""
    with suppress(OSError):
        while end not in shown:
            shown += screen.read(4096)
    return shown


@pytest.mark.parametrize(
    "arguments", [["--help"], ["no-such-command"], ["check", "--suite", "vectors"], SERVE]
)
def test_no_color_is_obeyed(tmp_path: Path, arguments: list[str]) -> None:
    for no_color in ["", "1"]:
        with terminal(tmp_path, [TABTAPE, *arguments], NO_COLOR=no_color) as (_, screen):
            shown = read_until(screen, b"prints the API key")
        assert bool(COLOUR.search(shown)) == (not no_color), shown


@pytest.mark.parametrize(
    "text",
    [
        "{cookie}; long={filler}\r",
        "GET / HTTP/1.1\rReferer: {url}/\rCookie: {cookie}\rAccept: */*\r\r",
        "curl '{url}' " + "-H 'a: {filler:.50}' \\\r" * 500 + "-b '{cookie}; c={filler}'\r",
    ],
    ids=["long-line", "headers", "long-curl"],
)
def test_all_of_a_paste_is_read_and_none_is_shown(tmp_path: Path, text: str) -> None:
    with server(environment(tmp_path), "fake") as (url, output):
        cookie = output.readline().split()[-1]
        with terminal(tmp_path, [TABTAPE, "login", "--upstream", url]) as (_, screen):
            read_until(screen, b"hidden")
            paste = text.format(cookie=cookie, url=url, filler="z" * 5000).encode()
            threading.Thread(target=screen.write, args=[paste], daemon=True).start()
            shown = read_until(screen, b"Next, run")
    assert b"Logged in" in shown and b"token=" not in shown and b"zz" not in shown, shown


def test_ctrl_c_at_the_prompt_gives_the_echo_back(tmp_path: Path) -> None:
    with terminal(tmp_path, [TABTAPE, "login"]) as (login, screen):
        read_until(screen, b"hidden")
        screen.write(b"\x03")
        assert login.wait() == 2
        assert termios.tcgetattr(screen)[3] & termios.ECHO


def test_closing_the_terminal_is_a_clean_stop(tmp_path: Path) -> None:
    with terminal(tmp_path, [TABTAPE, *SERVE]) as (gateway, screen):
        read_until(screen, b"prints the API key")
        screen.close()
        assert gateway.wait() == 0


def test_under_nohup_a_hang_up_stays_ignored(tmp_path: Path) -> None:
    command, env = ["nohup", TABTAPE, *SERVE], environment(tmp_path)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as it:
        assert it.stdout and any(b"listening" in line for line in it.stdout)
        status = Path(f"/proc/{it.pid}/status").read_text()
        it.terminate()
    ignored = int(status.split("SigIgn:")[1].split()[0], 16)
    assert ignored >> (signal.SIGHUP - 1) & 1


@pytest.mark.parametrize("shell", COMPLETE)
def test_a_subcommand_is_completed(tmp_path: Path, shell: str) -> None:
    program, script = COMPLETE[shell]
    if not shutil.which(program[0]):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "script").write_bytes(subprocess.check_output([TABTAPE, "completions", shell]))
    env = environment(tmp_path, POWERSHELL_TELEMETRY_OPTOUT="1")
    offered = subprocess.check_output([*program, script], cwd=tmp_path, env=env, text=True)
    assert offered.split()[0] == "check-in"
