"""A relay that shows what a client was sent, without touching the client."""

import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


@contextmanager
def wiretap(url: str) -> Iterator[tuple[str, bytearray]]:
    """Yields an address that leads to `url`, and the bytes that have come back from there."""
    heard = bytearray()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server:
                requests = (self.request, server, bytearray())
                threading.Thread(target=pump, args=requests, daemon=True).start()
                pump(server, self.request, heard)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}", heard
        finally:
            relay.shutdown()


def pump(source: socket.socket, sink: socket.socket, copy: bytearray) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            copy += data
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
