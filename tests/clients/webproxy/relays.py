"""Starts `tabtape webproxy relay` over TLS, in front of an echo backend."""

import os
import socket
import socketserver
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

SECRET = "dd000102030405060708090a0b0c0d0e0f"
MODES = ["https", "https-lanes", "websocket", "websocket-lanes"]


@dataclass(frozen=True)
class Relay:
    mode: str
    host: str
    port: int
    bridge_url: str
    certificate: Path


class Echo(socketserver.BaseRequestHandler):
    """Echoes until it is sent `bye`."""

    def handle(self) -> None:
        with suppress(ConnectionError):
            while (data := self.request.recv(1 << 16)) not in (b"", b"bye"):
                self.request.sendall(data)


class Backend(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128


@contextmanager
def serving(server: socketserver.TCPServer) -> Iterator[int]:
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with server:
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def relay(
    folder: Path, mode: str, host: str, port: int = 0, base_path: str = ""
) -> Iterator[Relay]:
    certificate, key = folder / f"{mode}.crt", folder / f"{mode}.key"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        + ["-nodes", "-subj", "/CN=relay", "-addext", "subjectAltName=IP:127.0.0.1"]
        + ["-out", str(certificate), "-keyout", str(key)],
        check=True,
        capture_output=True,
    )
    env = os.environ | {"TABTAPE_WEBPROXY_SECRET": SECRET, "TABTAPE_HOME": str(folder)}
    webproxy = [os.environ["TABTAPE"], "webproxy"]
    identity = ["--host", host, "--base-path", base_path]
    url = subprocess.check_output([*webproxy, "url", *identity], env=env, text=True).strip()
    with serving(Backend(("127.0.0.1", 0), Echo)) as backend:
        command = [*webproxy, "relay", *identity, "--mode", mode]
        command += ["--backend", f"127.0.0.1:{backend}", "--listen", f"127.0.0.1:{port}"]
        command += ["--tls-cert", str(certificate), "--tls-key", str(key)]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                port = int(process.stdout.readline().rpartition(":")[2])
                yield Relay(mode, host, port, url, certificate)
            finally:
                process.terminate()
