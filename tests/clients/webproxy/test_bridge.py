"""The bridge page in real Chromium, over TLS: each carrier behind each boundary."""

import http.server
import random
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest
from bridge_app import CLOSE, DATA, HELLO, INIT, OPEN, WINDOW, App, frame
from playwright.sync_api import Browser, Page, Request, Route, WebSocketRoute, sync_playwright
from relays import MODES, Relay, relay, serving

NONCE = "n" * 42 + "A"
BASE_PATHS = {"https-lanes": "a/B", "websocket": "app"}
BOUNDARIES = ["injected", "parent"]
Start = Callable[..., App]


class Parent(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<iframe></iframe><iframe name=sibling srcdoc=''></iframe>")

    def log_message(self, format: str, *args: Any) -> None:
        pass


@pytest.fixture(scope="module")
def relays(tmp_path_factory: pytest.TempPathFactory) -> Iterator[dict[str, Relay]]:
    folder = tmp_path_factory.mktemp("relays")
    with ExitStack() as stack:
        yield {
            mode: stack.enter_context(
                relay(folder, mode, f"{mode}.test", base_path=BASE_PATHS.get(mode, ""))
            )
            for mode in MODES
        }


@pytest.fixture(scope="module")
def parent_port() -> Iterator[int]:
    with serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Parent)) as port:
        yield port


@pytest.fixture(scope="module")
def browser(relays: dict[str, Relay]) -> Iterator[Browser]:
    """Each relay's name leads to its port, and no other name leads anywhere."""
    rules = [f"MAP {it.host} 127.0.0.1:{it.port}" for it in relays.values()]
    rules += ["MAP localhost 127.0.0.1", "MAP * ~NOTFOUND", "EXCLUDE 127.0.0.1"]
    args = [f"--host-resolver-rules={','.join(rules)}", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=args)


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    with browser.new_context(ignore_https_errors=True) as context:
        context.add_init_script(path=Path(__file__).with_name("app.js"))
        page = context.new_page()
        errors: list[Exception] = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        assert errors == []


def embed(page: Page, parent: str, url: str) -> None:
    page.goto(parent)
    page.evaluate(
        "src => new Promise(onload => Object.assign(document.body.firstChild, {onload, src}))", url
    )


@pytest.fixture
def start(page: Page, relays: dict[str, Relay], parent_port: int) -> Start:
    def start(mode: str, boundary: str = "injected", hello: bool = True) -> App:
        if boundary == "injected":
            page.goto(f"{relays[mode].bridge_url}#android={NONCE}")
        else:
            embed(page, f"http://127.0.0.1:{parent_port}", relays[mode].bridge_url)
            page.evaluate("app.offer", {"message": INIT, "ports": 1})
        app = App(page, boundary == "injected")
        if hello:
            app.hello()
        return app

    return start


def is_delete(request: Request) -> bool:
    return request.method == "DELETE"


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("mode", MODES)
def test_streams_echo_and_close(mode: str, boundary: str, page: Page, start: Start) -> None:
    requests: list[Request] = []
    page.on("request", lambda request: requests.append(request))
    page.context.add_cookies([{"name": "a", "value": "1", "url": f"https://{mode}.test"}])
    app = start(mode, boundary)
    base = f"{BASE_PATHS[mode]}/" if mode in BASE_PATHS else ""
    assert f"https://{mode}.test/{base}" in [it.url for it in page.frames]

    # More lanes than HTTP/1.1 would get connections for, and a stream of more than one batch.
    sent = {id: random.Random(id).randbytes(2_500_000 if id == 1 else 999) for id in range(1, 11)}
    app.send(*(frame(OPEN, id) for id in sent))
    for id, data in sent.items():
        app.send(*(frame(DATA, id, data[at : at + 65536]) for at in range(0, len(data), 65536)))
    app.until(lambda: all(len(app.data[id]) == app.credit[id] == len(sent[id]) for id in sent))
    assert {id: app.data.pop(id) for id in sent} == sent

    app.send(frame(DATA, 2, b"bye"), frame(CLOSE, 3))
    app.until(lambda: 2 in app.closed)
    app.echo(4, b"the others go on")
    app.send(frame(WINDOW, 2, b"\0\0\0\1"), frame(DATA, 2, b"late"), frame(CLOSE, 2))
    app.echo(4, b"late frames harm nothing")
    assert app.closed == [2]

    traffic = [control for control in app.controls if control["t"] == "traffic"]
    assert min(sum(it[way] for it in traffic) for way in ("up", "down")) > 2_500_000
    assert app.states == ["connecting", "connected"]
    creation = next(it for it in requests if it.url.endswith("/api/v1/session"))
    assert not {"cookie", "referer"} & creation.all_headers().keys()
    elsewhere = [it.url for it in requests if not it.url.startswith(f"https://{mode}.test/")]
    assert len(elsewhere) == (boundary == "parent")

    with page.expect_response(lambda response: is_delete(response.request)) as deleted:
        app.control({"t": "close"})
    assert deleted.value.status == 204


def test_the_injected_object_hears_the_nonce(start: Start) -> None:
    app = start("https", hello=False)
    app.until(lambda: len(app.controls) == 2)
    assert app.controls == [
        {"t": "status", "state": "connecting"},
        {"t": "tproxy-android-init", "v": 1, "nonce": NONCE},
    ]


def test_only_the_parents_first_exact_offer_is_taken(
    page: Page, relays: dict[str, Relay], parent_port: int
) -> None:
    embed(page, f"http://127.0.0.1:{parent_port}", relays["https"].bridge_url)
    sibling = page.frame("sibling")
    assert sibling
    sibling.evaluate(
        """message => {
            const {port1, port2} = new MessageChannel();
            port1.onmessage = () => parent.accepted = true;
            parent.frames[0].postMessage(message, "*", [port2]);
        }""",
        INIT,
    )
    wrong = [(INIT, 0), (INIT, 2), (INIT | {"v": 2}, 1), (INIT | {"x": 1}, 1), ("tproxy-init", 1)]
    for message, ports in wrong:
        page.evaluate("app.offer", {"message": message, "ports": ports, "label": str(message)})
    page.evaluate("app.offer", {"message": INIT, "ports": 1})
    page.evaluate("app.offer", {"message": INIT, "ports": 1, "label": "second"})
    app = App(page, is_injected=False)
    app.hello()
    assert {control["t"] for control in app.controls} == {"status"}
    assert page.evaluate("window.accepted") is None


@pytest.mark.parametrize("has_policy", [True, False])
def test_a_parent_on_another_origin_gets_no_bridge(
    has_policy: bool, page: Page, relays: dict[str, Relay], parent_port: int
) -> None:
    """The policy stops the framing. Where a WebView ignores it, the script checks the origin."""
    url = relays["https"].bridge_url
    if not has_policy:
        loaded = page.goto(url)
        assert loaded
        html = loaded.text()
        page.route(url, lambda route: route.fulfill(body=html, content_type="text/html"))
    embed(page, f"http://localhost:{parent_port}", url)
    bridges = [it for it in page.frames if it.url == "https://https.test/"]
    assert len(bridges) == (not has_policy)
    for bridge in bridges:
        # Listeners run in order, so this one comes after the page's own.
        bridge.evaluate("() => { window.heard = new Promise(go => onmessage = go) }")
        page.evaluate("app.offer", {"message": INIT, "ports": 1})
        assert bridge.evaluate("async () => (await heard).ports[0].onmessage === null")


@pytest.mark.parametrize("mode", ["https", "https-lanes"])
def test_network_errors_and_503_are_retried_with_the_same_request(
    mode: str, page: Page, start: Start
) -> None:
    tries: list[tuple[str, bytes | None]] = []

    def hinder(route: Route) -> None:
        tries.append((route.request.headers["x-up-seq"], route.request.post_data_buffer))
        if len(tries) == 1:
            route.abort()
        elif len(tries) == 2:
            route.fulfill(status=503, headers={"Retry-After": "1"})
        else:
            route.continue_()

    page.route("**/api/v1/down", lambda route: route.abort(), times=1)
    page.route("**/api/v1/up", hinder)
    app = start(mode)
    app.send(frame(OPEN, 1))
    app.echo(1, b"once")
    assert tries[0] == tries[1] == tries[2] and tries[0][0] == "1"
    assert "reconnecting" in app.states


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 404},
        {"status": 200, "body": frame(DATA, 1, b"no cursor")},
        {"status": 200, "body": b"", "headers": {"X-Down-Cursor": "1"}},
        {"status": 200, "body": frame(DATA, 1, b"cut")[:-1], "headers": {"X-Down-Cursor": "1"}},
        {"status": 200, "body": frame(DATA, 2, b"astray"), "headers": {"X-Down-Cursor": "1"}},
    ],
)
def test_a_bad_poll_answer_fails_the_session(answer: Any, page: Page, start: Start) -> None:
    def spoil(route: Route) -> None:
        if route.request.headers["x-lane-id"] == "1":
            route.fulfill(**answer)

    page.route("**/api/v1/down", spoil)
    app = start("https-lanes")
    with page.expect_request(is_delete):
        app.send(frame(OPEN, 1))
        app.fails()
    assert not app.data


def test_a_wrong_acknowledgement_fails_the_session(page: Page, start: Start) -> None:
    page.route("**/api/v1/up", lambda route: route.fulfill(status=204, headers={"X-Up-Ack": "2"}))
    app = start("https")
    app.send(frame(OPEN, 1))
    app.fails()


def test_a_refused_creation_fails(start: Start) -> None:
    app = start("websocket", hello=False)
    app.send(frame(HELLO, 0, b"\x02"))
    app.fails()
    assert not app.is_welcome


def test_a_full_lane_fails_the_session(start: Start) -> None:
    app = start("https-lanes", "parent")
    app.send(frame(OPEN, 1), *[frame(DATA, 1, b".")] * 1024)
    app.fails()


def test_losing_the_shared_socket_fails_the_session(start: Start) -> None:
    app = start("websocket")
    app.send(frame(DATA, 1, b"the relay hangs up on a stream that was never opened"))
    app.fails()


def test_losing_a_lanes_socket_closes_its_stream_alone(start: Start) -> None:
    app = start("websocket-lanes")
    app.send(frame(OPEN, 1), frame(OPEN, 2), frame(WINDOW, 1, b"the relay hangs up on this"))
    app.until(lambda: app.closed == [1])
    app.echo(2, b"alive")


def test_a_lane_closed_while_it_connects_is_only_cancelled(start: Start) -> None:
    app = start("websocket-lanes", "parent")
    app.send(frame(OPEN, 1), frame(CLOSE, 1), frame(OPEN, 2))
    app.echo(2, b"alive")
    assert app.closed == []


def test_a_lane_that_cannot_be_established_fails_the_session(start: Start) -> None:
    app = start("websocket-lanes")
    app.send(*(frame(OPEN, id) for id in range(1, 130)))
    app.fails()


def test_a_text_message_from_the_relay_fails_the_session(page: Page, start: Start) -> None:
    def babble(socket: WebSocketRoute) -> None:
        socket.on_message(lambda _: socket.send("text"))

    page.route_web_socket("**/api/v1/ws", babble)
    app = start("websocket-lanes")
    app.send(frame(OPEN, 1))
    app.fails()
