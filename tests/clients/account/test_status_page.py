"""The gateway's status page, in Chromium, before a Tabbit whose words try to be markup.

Set TABTAPE_SCREENSHOTS to a folder to keep a picture of each language at each width.
"""

import json
import os
import shutil
import subprocess
import threading
import urllib.error
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright
from running import environment, server

KEY = "the-gateways-key"
TOKEN = "a-token-that-no-page-may-hold"
ODD_MODEL = "<img src=x onerror=alert(1)> it's $(odd)"
MODELS = [("默认", "free_unlimited", 0), (ODD_MODEL, "premium_only", 2.5)]
PROBE = {
    "date": "2026-12-24",
    "calls_tools": True,
    "attachment_read_bytes": 50_000,
    "recalls_turns": True,
    "recalls_attachments": False,
}


class Tabbit(ThreadingHTTPServer):
    """It has an account and a catalogue, and refuses every chat as too many."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.signed: list[str] = []

    def answer(self, target: str, body: bytes) -> tuple[int, Any]:
        url = urlsplit(target)
        match url.path.rsplit("/", 1)[-1]:
            case "sign-key":
                return 200, "a-made-up-key"
            case "models":
                fields = ("display_name", "model_access_type", "display_multiplier")
                return 200, {"models": [dict(zip(fields, row, strict=True)) for row in MODELS]}
            case "base-info":
                return 200, {"user_info": {"id": "ann"}}
            case "usage":
                return 200, {"usage_percentage": "62.50%", "remaining_reset_hours": "28.50"}
            case "session":
                return 200, {"chat_session_id": "a-session"}
            case "status":
                [scene] = parse_qs(url.query)["scene_codes"]
                row = {"scene_code": scene, "signed_today": scene in self.signed}
                return 200, {"results": [row]}
            case "sign-in":
                self.signed += json.loads(body)["scene_codes"]
                return 200, {}
            case _:
                return 429, {"code": 492, "message": "Welcome to <b>Tabbit</b> Browser!"}


class Handler(BaseHTTPRequestHandler):
    server: Tabbit

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, reply = self.server.answer(self.path, body)
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def do_GET(self) -> None:
        self.do_POST()


@dataclass
class Gateway:
    url: str
    tabbit: Tabbit

    def refuse_a_chat(self, model: str) -> None:
        body = {"model": model, "messages": [{"role": "user", "content": "Hi"}]}
        headers = {"authorization": f"Bearer {KEY}"}
        request = urllib.request.Request(
            f"{self.url}/v1/chat/completions", json.dumps(body).encode(), headers
        )
        with pytest.raises(urllib.error.HTTPError):
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)


@pytest.fixture
def gateway(tmp_path: Path) -> Iterator[Gateway]:
    with Tabbit() as tabbit:
        threading.Thread(target=tabbit.serve_forever, args=[0.05], daemon=True).start()
        profile = tmp_path / "home/profiles/default"
        profile.mkdir(parents=True)
        probes = {"version": 1, "origins": {tabbit.url: {"默认": PROBE}}}
        (profile / "probe.yaml").write_text(json.dumps(probes))
        env = environment(tmp_path, TABBIT_API_KEY=KEY, TABBIT_COOKIE=f"token={TOKEN}")
        with server(env, "serve", "--upstream", tabbit.url, "--protocol", "v1") as (url, _):
            yield Gateway(url, tabbit)
        tabbit.shutdown()


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    args = ["--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=args)


@pytest.fixture
def page(browser: Browser, gateway: Gateway) -> Iterator[Page]:
    """The page, which must raise no error, ask no other origin and store nothing."""
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(locale="en-GB", permissions=permissions) as context:
        page = context.new_page()
        errors: list[Exception] = []
        urls: list[str] = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto(gateway.url)
        yield page
        assert errors == []
        assert [url for url in urls if not url.startswith(gateway.url) or KEY in url] == []
        assert page.evaluate("localStorage.length + sessionStorage.length") == 0
        assert context.cookies() == []
        assert KEY not in page.content()
        assert TOKEN not in page.content()


def unlock(page: Page, key: str = KEY) -> None:
    page.locator("#key").fill(key)
    page.keyboard.press("Enter")


def test_it_shows_nothing_without_the_key(page: Page) -> None:
    for wrong in ["wrong", "密钥"]:
        page.reload()
        unlock(page, wrong)
        expect(page.get_by_role("alert")).to_have_text("That is not the gateway's key.")
        expect(page.get_by_role("main")).to_be_hidden()
    unlock(page)
    expect(page.get_by_role("main")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    page.reload()
    expect(page.get_by_role("main")).to_be_hidden()


def test_it_shows_the_account_and_checks_in_only_when_asked(page: Page, gateway: Gateway) -> None:
    unlock(page)
    expect(page.locator("#login")).to_contain_text(gateway.tabbit.url)
    expect(page.locator("#quota")).to_contain_text("62.5%")
    expect(page.locator("#models td")).to_have_text(
        [
            "默认",
            "free, unlimited",
            "0×",
            "calls tools · reads 50 KB · recalls turns · forgets attachments · 2026-12-24",
            ODD_MODEL,
            "premium only",
            "2.5×",
            "not measured",
        ]
    )
    assert gateway.tabbit.signed == []
    page.get_by_role("button", name="Check in").click()
    expect(page.locator("#checked-in dd")).to_have_text(["checked in", "checked in"])
    assert gateway.tabbit.signed == ["daily_sign_in", "desktop_pet"]


def test_it_shows_a_hold_and_errors_with_their_fixes(page: Page, gateway: Gateway) -> None:
    unlock(page)
    expect(page.locator("#errors")).to_have_text("None since the gateway started.")
    expect(page.locator("#hold")).to_be_hidden()
    for _ in range(2):
        gateway.refuse_a_chat("Default")
    page.get_by_role("button", name="Refresh").click()
    expect(page.locator("#hold")).to_contain_text("Tabbit is limiting this account")
    expect(page.locator("#errors")).to_contain_text("Welcome to <b>Tabbit</b> Browser!")
    expect(page.locator("#errors")).to_contain_text("Fix: Wait some minutes")
    expect(page.locator("#totals dd").first).to_have_text("2")


def test_a_copied_command_keeps_a_models_name_as_one_word(page: Page) -> None:
    unlock(page)
    page.locator("#model").select_option(ODD_MODEL)
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    script = f'tabtape() {{ printf "%s\\n" "$@"; }}; {command}'
    words = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert words == ["serve", "--alias", f"claude-*={ODD_MODEL}"]


@pytest.mark.parametrize("width", [1280, 360])
def test_it_fits_the_screen_in_both_languages(page: Page, gateway: Gateway, width: int) -> None:
    for model in ["No such model", "Default", "Default"]:
        gateway.refuse_a_chat(model)
    page.set_viewport_size({"width": width, "height": 800})
    unlock(page)
    expect(page.locator("#quota")).to_contain_text("62.5%")
    for language, heading in [("en", "Recent errors"), ("zh-CN", "最近的错误")]:
        expect(page.locator("html")).to_have_attribute("lang", language)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        for index in reversed(range(page.locator("#client option").count())):
            page.locator("#client").select_option(index=index)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("TABTAPE_SCREENSHOTS"):
            page.screenshot(path=f"{folder}/status-{language}-{width}.png", full_page=True)
        page.locator("#language").click()
