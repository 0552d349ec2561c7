"""`login` and renewal, with real Chromium and a loopback site that sets an HttpOnly cookie."""

import base64
import json
import os
import pty
import shutil
import signal
import subprocess
import termios
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from running import TABTAPE, environment
from websockets.sync.client import connect

# The sandbox cannot start as root, and no name may resolve: the test stays on loopback.
WRAPPER = """#!/bin/sh
echo $$ >> "$0.pids"
exec {chromium} --no-sandbox --password-store=basic --no-proxy-server \\
    --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' "$@"
"""


def token(account: str, serial: int) -> str:
    claims = json.dumps({"sub": account, "exp": 4_102_444_800 + serial}).encode()
    return f"eyJhbGciOiJub25lIn0.{base64.urlsafe_b64encode(claims).decode().rstrip('=')}.c2ln"


class Site(ThreadingHTTPServer):
    """Accepts one token of one account. While `signs_in`, its front page sets that token."""

    account, serial, signs_in = "ann", 1, True
    cookies: list[str]

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Page)
        self.url, self.cookies = f"http://127.0.0.1:{self.server_port}", []

    def token(self) -> str:
        return token(self.account, self.serial)


class Page(BaseHTTPRequestHandler):
    server: Site

    def do_GET(self) -> None:
        site, cookie = self.server, self.headers.get("Cookie", "")
        is_api = self.path.startswith("/api/")
        if is_api:
            site.cookies.append(cookie)
        self.send_response(401 if is_api and f"token={site.token()}" not in cookie else 200)
        if self.path == "/" and site.signs_in:
            self.send_header("Set-Cookie", f"token={site.token()}; HttpOnly; Max-Age=86400; Path=/")
            self.send_header("Set-Cookie", "elsewhere=1; Max-Age=86400; Path=/other")
        self.end_headers()
        reply = {"success": True, "user_info": {"id": site.account}, "usage_percentage": "0.00%"}
        self.wfile.write(json.dumps(reply).encode())


@dataclass
class User:
    folder: Path
    site: Site
    env: dict[str, str]

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            [TABTAPE, *arguments],
            env=self.env,
            stdin=pipe,
            stdout=pipe,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments: str, code: int = 0, pasted: str = "") -> str:
        process = self.start(*arguments)
        output = process.communicate(pasted)[0]
        assert process.returncode == code, output
        return output

    def login(self, *more: str, code: int = 0) -> str:
        return self.run("login", "--browser", "--upstream", self.site.url, *more, code=code)

    def stored(self) -> str:
        return (self.folder / "home/profiles/default/login.yaml").read_text()

    def launched(self) -> list[int]:
        return [int(pid) for pid in (self.folder / "browser.pids").read_text().split()]

    @contextmanager
    def browser(self, *flags: str, data: str = "User Data") -> Iterator[subprocess.Popen[bytes]]:
        """The user opens the browser, and it has loaded the site."""
        folder = self.folder / data
        command = [self.env["TABBIT_EXE"], "--headless=new", f"--user-data-dir={folder}", *flags]
        command.append(f"{self.site.url}/api/page")
        seen = len(self.site.cookies)
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: len(self.site.cookies) > seen or process.poll() is not None)
                yield process
            finally:
                process.terminate()

    def debugger(self) -> str:
        port, path = (self.folder / "User Data/DevToolsActivePort").read_text().split()
        return f"ws://127.0.0.1:{port}{path}"


def wait_until(is_ready: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not is_ready():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@contextmanager
def devtools(url: str) -> Iterator[Callable[..., Any]]:
    with connect(url, proxy=None) as socket:

        def call(method: str, session: str | None = None, **params: object) -> Any:
            command = {"id": 1, "method": method, "params": params}
            socket.send(json.dumps(command | ({"sessionId": session} if session else {})))
            return next(reply for reply in map(json.loads, socket) if "id" in reply)["result"]

        yield call


@pytest.fixture
def user(tmp_path: Path) -> Iterator[User]:
    folder = tmp_path / "a 用户"
    (folder / "User Data").mkdir(parents=True)
    program = folder / "browser"
    program.write_text(WRAPPER.format(chromium=shutil.which("chromium")))
    program.chmod(0o755)
    env = environment(
        folder, TABBIT_EXE=str(program), TABBIT_USER_DATA_DIR=str(folder / "User Data")
    )
    with Site() as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield User(folder, site, env)
        site.shutdown()


def test_a_login_is_read_from_disk_and_renewed_by_one_short_lived_browser(user: User) -> None:
    user.login()
    # Now the cookie can come only from the browser's own store, and the paths from the profile.
    user.site.signs_in = False
    program = user.env.pop("TABBIT_EXE")
    del user.env["TABBIT_USER_DATA_DIR"]
    assert "renews itself" in user.login()
    assert user.site.cookies == [f"token={user.site.token()}"] * 2

    user.env["TABBIT_EXE"] = program
    with user.browser(data="Bystander") as bystander:
        user.site.serial, user.site.signs_in = 2, True
        for process in [user.start("account", "usage") for _ in range(4)]:
            assert "0.00%" in process.communicate()[0]
        assert user.site.token() in user.stored()
        assert [pid for pid in user.launched() if is_running(pid)] == [bystander.pid]
        assert len(user.launched()) == 4, "two logins, the bystander and one renewal"


def test_a_different_account_or_a_signed_out_browser_changes_nothing(user: User) -> None:
    user.login()
    before = user.stored()
    user.site.serial, user.site.signs_in = 2, False
    assert "open it and sign in" in user.run("account", "usage", code=2)
    user.site.account, user.site.signs_in = "bob", True
    assert "different account" in user.run("account", "usage", code=2)
    assert user.stored() == before
    assert not any(map(is_running, user.launched()))


def test_an_open_browser_without_cdp_is_left_alone(user: User) -> None:
    user.login()
    before = user.stored()
    user.site.serial = 2
    with user.browser() as own:
        assert "quit it and try again" in user.run("account", "usage", code=2)
        assert "a renewal would fail" in user.run("doctor")
        assert (user.stored(), own.poll(), len(user.launched())) == (before, None, 2)
        own.kill()
    # The crash has left its lock behind.
    user.run("account", "usage")


def test_an_open_browser_with_cdp_is_read_and_keeps_its_tabs(user: User) -> None:
    with user.browser("--remote-debugging-port=0") as own, devtools(user.debugger()) as call:

        def tabs() -> list[str]:
            return [
                it["targetId"]
                for it in call("Target.getTargets")["targetInfos"]
                if it["type"] == "page"
            ]

        before = tabs()
        user.login()
        port = user.debugger().split(":")[2].split("/")[0]
        (user.folder / "User Data/DevToolsActivePort").unlink()
        user.site.serial = 2
        user.login("--cdp-port", port)
        assert user.site.token() in user.stored()
        wait_until(lambda: tabs() == before)
        assert (own.poll(), user.launched()) == (None, [own.pid])


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_login_leaves_no_browser(user: User, how: signal.Signals) -> None:
    user.site.signs_in = False
    process = user.start("login", "--browser", "--upstream", user.site.url)
    wait_until(
        lambda: (
            (user.folder / "User Data/DevToolsActivePort").exists() or process.poll() is not None
        )
    )
    process.send_signal(how)
    process.communicate()
    wait_until(lambda: not any(map(is_running, user.launched())))


@pytest.mark.parametrize("shell", ["unix", "win"])
def test_chromiums_own_copy_as_curl_is_read_from_a_hidden_prompt(user: User, shell: str) -> None:
    cookie = f'next=%2F%a; token={user.site.token()}; odd="it\'s"!^&|$x\\'
    request = {"url": f"{user.site.url}/chat?a=1&b={{2}}", "cookie": cookie, "shell": shell}
    script = """(async ({url, cookie, shell}) => {
        const {NetworkLogView} = (await import('./panels/network/network.js')).NetworkLogView;
        return NetworkLogView.generateCurlCommand({
            url: () => url, requestMethod: 'POST', requestContentType: () => 'text/plain',
            requestFormData: async () => `curl -b 'token=no'\\n\\n"^`,
            securityState: () => 'secure',
            requestHeaders: () => [
                {name: 'x-req-ctx', value: btoa('1.9.22(10109022)')},
                {name: 'cookie', value: cookie},
            ],
        }, shell);
    })"""
    with user.browser("--remote-debugging-port=0"), devtools(user.debugger()) as call:
        tab = call("Target.createTarget", url="devtools://devtools/bundled/inspector.html")
        page = call("Target.attachToTarget", **tab, flatten=True)["sessionId"]

        def evaluate(expression: str) -> Any:
            return call("Runtime.evaluate", page, expression=expression, awaitPromise=True)[
                "result"
            ]

        wait_until(lambda: evaluate("!!document.querySelector('.root-view')").get("value", False))
        copied = evaluate(f"{script}({json.dumps(request)})")
    assert "value" in copied, copied

    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", "--wait", TABTAPE, "login", "--upstream", user.site.url]
    with subprocess.Popen(
        command, env=user.env, stdin=terminal, stdout=terminal, stderr=terminal
    ) as login:
        wait_until(lambda: not termios.tcgetattr(keyboard)[3] & termios.ECHO)
        os.write(keyboard, copied["value"].replace("\n", "\r").encode() + b"\r")
    screen = os.read(keyboard, 65536).decode()
    assert login.returncode == 0 and "token=" not in screen, screen
    assert user.site.cookies[-1] == cookie
    assert "1.9.22(10109022)" in user.stored()
