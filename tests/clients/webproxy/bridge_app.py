"""Plays the app, on either boundary of a bridge page that runs in Chromium."""

import base64
import json
import struct
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from playwright.sync_api import Page

OPEN, DATA, CLOSE, WINDOW, HELLO, WELCOME = 0x01, 0x02, 0x03, 0x04, 0x10, 0x11
INIT = {"t": "tproxy-init", "v": 1}


def frame(kind: int, stream: int, payload: bytes = b"") -> bytes:
    return struct.pack(">II", kind << 24 | stream, len(payload)) + payload


@dataclass
class App:
    page: Page
    is_injected: bool
    controls: list[dict[str, Any]] = field(default_factory=list)
    data: dict[int, bytearray] = field(default_factory=lambda: defaultdict(bytearray))
    credit: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    closed: list[int] = field(default_factory=list)
    is_welcome: bool = False

    @property
    def states(self) -> list[str]:
        return [control["state"] for control in self.controls if control["t"] == "status"]

    def send(self, *frames: bytes) -> None:
        batches = frames if self.is_injected else [b"".join(frames)]
        values = [{"base64": base64.b64encode(batch).decode()} for batch in batches]
        self.page.evaluate("values => values.forEach(app.send)", values)

    def control(self, value: dict[str, Any]) -> None:
        self.page.evaluate("app.send", json.dumps(value) if self.is_injected else value)

    def hello(self) -> None:
        self.until(lambda: self.states == ["connecting"])
        self.send(frame(HELLO, 0, b"\x01"))
        self.until(lambda: "connected" in self.states)
        assert self.is_welcome

    def echo(self, stream: int, data: bytes) -> None:
        self.send(frame(DATA, stream, data))
        self.until(lambda: len(self.data[stream]) >= len(data))
        assert self.data.pop(stream) == data

    def fails(self) -> None:
        self.until(lambda: {"t": "close"} in self.controls, may_fail=True)
        assert self.controls[-2:] == [{"t": "status", "state": "failed"}, {"t": "close"}]

    def until(self, holds: Callable[[], object], may_fail: bool = False) -> None:
        while not holds():
            for value in self.page.evaluate("app.take()"):
                self.accept(value)
            assert may_fail or "failed" not in self.states

    def accept(self, value: Any) -> None:
        if isinstance(value, str) or "base64" not in value:
            assert isinstance(value, str) == self.is_injected
            self.controls.append(json.loads(value) if isinstance(value, str) else value)
            return
        batch = base64.b64decode(value["base64"])
        while batch:
            head, length = struct.unpack_from(">II", batch)
            kind, stream = divmod(head, 1 << 24)
            payload, batch = batch[8 : 8 + length], batch[8 + length :]
            assert len(payload) == length, "a frame is cut"
            assert not (self.is_injected and batch), "one message holds several frames"
            if kind == DATA:
                self.data[stream] += payload
            elif kind == WINDOW:
                self.credit[stream] += int.from_bytes(payload)
            elif kind == CLOSE:
                self.closed.append(stream)
            else:
                assert kind == WELCOME
                self.is_welcome = True
