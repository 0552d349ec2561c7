"""A small HTTPS service that speaks OpenAI's and Anthropic's chat APIs, and shares no code with us.

It answers a prompt with the prompt's words in upper case, and refuses any key but KEY.
"""

import gzip
import json
import ssl
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

KEY = "sk-made-up-7Qx2Lm9Vt4Rb8Nc1Zw6Hy3Kd"
HOSTS = ["api.openai.com", "api.anthropic.com", "localhost"]

Json = dict[str, Any]


@contextmanager
def https_service(certificate: Path, port: int) -> Iterator[int]:
    """Serves on loopback under a new certificate, written to `certificate`. Yields the port."""
    key = certificate.with_suffix(".key")
    names = ",".join(f"DNS:{host}" for host in HOSTS)
    subprocess.run(
        ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=test service"]
        + ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        + ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
        + ["-keyout", str(key), "-out", str(certificate)],
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        bearer = self.headers.get("authorization", "").removeprefix("Bearer ")
        if self.headers.get("x-api-key", bearer) != KEY:
            return self.send_json(401, {"error": {"message": "wrong key"}})
        if request["model"] != "small":
            return self.send_json(404, {"error": {"message": "no such model"}})

        words = [f"{word} " for word in request["messages"][-1]["content"].upper().split()]
        if self.path == "/v1/messages":
            return self.send_events(anthropic_events(words))
        if request.get("stream"):
            return self.send_events(openai_events(words))
        message = {"role": "assistant", "content": "".join(words)}
        return self.send_json(200, completion("chat.completion", {"message": message}, "stop"))

    def send_json(self, status: int, value: Json) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        if "gzip" in self.headers.get("accept-encoding", ""):
            body = gzip.compress(body)
            self.send_header("content-encoding", "gzip")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def send_events(self, events: Iterator[str]) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for event in events:
            chunk = f"{event}\n\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: Any) -> None:
        pass


def completion(kind: str, choice: Json, finish_reason: str | None) -> Json:
    choices = [{"index": 0, "finish_reason": finish_reason, **choice}]
    return {"id": "chat-1", "object": kind, "created": 1, "model": "small", "choices": choices}


def openai_events(words: list[str]) -> Iterator[str]:
    kind = "chat.completion.chunk"
    for word in words:
        yield "data: " + json.dumps(completion(kind, {"delta": {"content": word}}, None))
    yield "data: " + json.dumps(completion(kind, {"delta": {}}, "stop"))
    yield "data: [DONE]"


def anthropic_events(words: list[str]) -> Iterator[str]:
    def event(name: str, **fields: Any) -> str:
        return f"event: {name}\ndata: {json.dumps({'type': name, **fields})}"

    usage = {"input_tokens": 1, "output_tokens": len(words)}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "small"}
    yield event("message_start", message={**message, "content": [], "usage": usage})
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for word in words:
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": word})
    yield event("content_block_stop", index=0)
    yield event("message_delta", delta={"stop_reason": "end_turn"}, usage=usage)
    yield event("message_stop")


if __name__ == "__main__":
    # For the benchmark: prints the base URL and the key, and serves until standard input ends.
    with https_service(Path(sys.argv[1]), 0) as free_port:
        print(f"https://localhost:{free_port}/v1", KEY, flush=True)
        sys.stdin.read()
