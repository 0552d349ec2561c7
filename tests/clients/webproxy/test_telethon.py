"""A client that we did not write, telethon-webproxy, carries data through the relay.

It has no carrier for https-lanes.
"""

import asyncio
import random
import ssl
from pathlib import Path
from typing import Any

import pytest
import telethon_webproxy as third_party
from relays import SECRET, free_port, relay

CARRIERS: dict[str, Any] = {
    "https": third_party.HTTPSCarrier,
    "websocket": third_party.WebSocketCarrier,
    "websocket-lanes": third_party.WebSocketLanesCarrier,
}
PIECE = 1 << 16


async def echo(carrier: Any, size: int) -> None:
    stream = await carrier.open_stream()
    data = random.Random(stream).randbytes(size)

    async def write() -> None:
        for start in range(0, size, PIECE):
            await carrier.send_data(stream, data[start : start + PIECE])

    async def read() -> None:
        received = bytearray()
        while len(received) < size:
            received += await carrier.recv_data(stream)
        assert received == data

    await asyncio.gather(write(), read())
    await carrier.send_data(stream, b"bye")
    with pytest.raises(third_party.StreamClosedError):
        await carrier.recv_data(stream)


async def session(carrier: Any) -> str:
    await carrier.connect()
    try:
        # The first is longer than a window, so credit has to come back both ways.
        await asyncio.gather(*(echo(carrier, size) for size in [6 << 20, 100_000, 1]))
        return str(carrier.carrier_mode)
    finally:
        await carrier.disconnect()


@pytest.mark.parametrize("mode", CARRIERS)
def test_three_streams_echo_and_close(mode: str, tmp_path: Path) -> None:
    port = free_port()
    with relay(tmp_path, mode, f"127.0.0.1:{port}", port) as running:
        trust = ssl.create_default_context(cafile=running.certificate)
        carrier = CARRIERS[mode](running.host, SECRET, ssl_context=trust)
        assert asyncio.run(asyncio.wait_for(session(carrier), 120)) == mode
