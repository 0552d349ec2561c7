"""Event streams that real Chromium fetched, and its own DevTools exported, import and replay."""

import json
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
import yaml
from serving import TABTAPE, tabtape
from websockets.sync.client import connect

SECRET = "c00kie-4f9a27"
# Chromium misreads these unless their charset is named, and then the emoji makes it use base64.
EVENTS = [
    ': hello\n\nevent: delta\ndata: {"text": "雨"}\n\n',
    f'event: delta\r\ndata: {{"text": "😀", "token": "{SECRET}"}}\r\n\r\n',
    "id: 3\nevent: done\ndata: {}\n\n",
]
STREAMS = {"/finished": EVENTS, "/labelled": EVENTS, "/cut": EVENTS[:2], "/open": EVENTS}
# The service sends each event, and the end of each stream, when the test releases this.
TURN = threading.Semaphore(0)

FETCH_SCRIPT = """void fetch('%s', {method: 'POST', body: '{"prompt":"Hi"}'})
  .then((reply) => reply.text()).catch(() => {})"""

# Asks DevTools whether the page has made a request of which a condition holds.
SEEN_SCRIPT = """import('./models/logs/logs.js')
  .then((logs) => logs.NetworkLog.NetworkLog.instance().requests().some((it) => %s))
  .catch(() => false)"""

# What "Export HAR" in the Network panel does, but for the file dialog.
EXPORT_SCRIPT = """(async () => {
  const {NetworkLog} = await import('./models/logs/logs.js');
  const {Writer} = await import('./models/har/har.js');
  const {Progress} = await import('./core/common/common.js');
  const requests = NetworkLog.NetworkLog.instance().requests();
  let har = '';
  const file = {write: async (text) => { har += text; }, close: async () => {}};
  await Writer.Writer.write(file, requests, {sanitize: %s}, new Progress.Progress());
  return har;
})()"""


class Service(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self.send_response(200)
        if self.path not in STREAMS:
            self.send_header("Set-Cookie", f"sid={SECRET}; HttpOnly")
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", "0")
            self.end_headers()
            return
        charset = "; charset=utf-8" if self.path == "/labelled" else ""
        self.send_header("Content-Type", f"text/event-stream{charset}")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for event in STREAMS[self.path]:
            TURN.acquire()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(event.encode()), event.encode()))
        TURN.acquire()
        if self.path in ("/finished", "/labelled"):
            self.wfile.write(b"0\r\n\r\n")
        self.close_connection = self.path == "/cut"

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()


def send(address: str, method: str, path: str, body: str | None = None) -> bytes:
    connection = HTTPConnection(address, timeout=60)
    connection.request(method, path, body)
    return connection.getresponse().read()


def evaluate(tab: dict[str, str], script: str) -> Any:
    with connect(tab["webSocketDebuggerUrl"], max_size=None, proxy=None) as socket:
        params = {"expression": script, "awaitPromise": True, "returnByValue": True}
        socket.send(json.dumps({"id": 1, "method": "Runtime.evaluate", "params": params}))
        result = json.loads(socket.recv(timeout=60)).get("result", {})
    return None if "exceptionDetails" in result else result.get("result", {}).get("value")


@contextmanager
def chromium(profile: Path) -> Iterator[str]:
    """A headless browser that can reach only this machine. Yields its debugging address."""
    flags = ["--headless", "--no-sandbox", "--no-proxy-server", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += ["--remote-debugging-port=0", "--remote-allow-origins=*", f"--user-data-dir={profile}"]
    with subprocess.Popen(["chromium", *flags], stderr=subprocess.PIPE, text=True) as browser:
        assert browser.stderr
        try:
            line = next(line for line in browser.stderr if "DevTools listening on" in line)
            threading.Thread(target=browser.stderr.read, daemon=True).start()
            yield line.split("/")[2]
        finally:
            browser.terminate()


def browse(page: dict[str, str], devtools: dict[str, str]) -> None:
    """Has the page read each stream, one event at a time, while DevTools watches."""

    def wait_for(condition: str, nudge: str = "0") -> None:
        deadline = time.monotonic() + 180
        while not evaluate(devtools, SEEN_SCRIPT % condition):
            assert time.monotonic() < deadline, condition
            evaluate(page, f"{nudge}; new Promise((wake) => setTimeout(wake, 50))")

    wait_for("true", nudge="fetch('/ping')")
    for path, events in STREAMS.items():
        evaluate(page, "void new EventSource('/open')" if path == "/open" else FETCH_SCRIPT % path)
        this = f"it.url().endsWith('{path}')"
        for count in range(1, len(events) + 1):
            TURN.release()
            wait_for(f"{this} && it.eventSourceMessages().length == {count}")
        if path != "/open":
            TURN.release()
            wait_for(f"{this} && it.finished")


@pytest.fixture(scope="module")
def exports(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A folder with `sanitised.har` and `sensitive.har`."""
    folder = tmp_path_factory.mktemp("har")
    service = ThreadingHTTPServer(("127.0.0.1", 0), Service)
    threading.Thread(target=service.serve_forever, daemon=True).start()
    with chromium(folder / "profile") as browser:
        url = f"http://127.0.0.1:{service.server_port}/"
        page = json.loads(send(browser, "PUT", f"/json/new?{url}"))
        url = f"http://{browser}/devtools/inspector.html?ws={browser}/devtools/page/{page['id']}"
        devtools = json.loads(send(browser, "PUT", f"/json/new?{url}"))
        browse(page, devtools)
        for name, sanitise in (("sanitised", "true"), ("sensitive", "false")):
            (folder / f"{name}.har").write_text(evaluate(devtools, EXPORT_SCRIPT % sanitise))
    service.shutdown()
    return folder


def imported(har: Path) -> tuple[str, dict[str, Any]]:
    """What the import printed, and its replies by path."""
    out = har.with_suffix(".yaml")
    command = [TABTAPE, "cassette", "import", str(har), "--out", str(out), "--force"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert SECRET in har.read_text() or har.stem == "sanitised"
    assert SECRET not in out.read_text() + printed
    subprocess.run([TABTAPE, "cassette", "scan", str(out)], check=True)
    exchanges = yaml.safe_load(out.read_text())["exchanges"]
    return printed, {it["request"]["url"].rsplit("/")[-1]: it["response"] for it in exchanges}


@pytest.mark.parametrize("export", ["sanitised", "sensitive"])
@pytest.mark.parametrize("path", ["finished", "labelled"])
def test_a_finished_stream_keeps_its_bytes_and_gaps(exports: Path, export: str, path: str) -> None:
    reply = imported(exports / f"{export}.har")[1][path]
    expected = [event.replace(SECRET, "xxxxxx-xxxxx1") for event in EVENTS]
    assert [chunk["text"] for chunk in reply["chunks"]] == expected
    assert reply["end"] == "finished"
    entries = json.loads((exports / f"{export}.har").read_text())["log"]["entries"]
    first, *_, last = next(
        it["_eventSourceMessages"] for it in entries if it["request"]["url"].endswith(path)
    )
    gaps = sum(chunk.get("after_ms", 0) for chunk in reply["chunks"])
    assert gaps == pytest.approx((last["time"] - first["time"]) * 1000, abs=1)

    with tabtape(exports, "replay", f"{export}.yaml") as url:
        body = send(url.removeprefix("http://"), "POST", f"/{path}", '{"prompt": "Hi"}')
    assert body.decode() == "".join(expected)


def test_unfinished_streams_are_rebuilt_and_marked(exports: Path) -> None:
    replies = imported(exports / "sensitive.har")[1]
    assert (replies["open"]["end"], replies["cut"]["end"]) == ("open", "cut")
    assert replies["open"]["chunks"][-1]["text"] == EVENTS[-1]
    assert "😀" in replies["cut"]["chunks"][-1]["text"]


def test_a_sanitised_export_of_an_open_stream_is_skipped_with_advice(exports: Path) -> None:
    printed, replies = imported(exports / "sanitised.har")
    assert "open" not in replies
    assert "with sensitive data" in printed
