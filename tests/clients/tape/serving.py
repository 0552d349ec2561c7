"""Runs the servers of the binary that $TABTAPE names."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TABTAPE = os.environ["TABTAPE"]


@contextmanager
def tabtape(folder: Path, *arguments: str, **settings: str) -> Iterator[str]:
    """Yields a server's URL. It must then end cleanly."""
    command = [TABTAPE, *arguments, "--listen", "127.0.0.1:0"]
    settings["TABTAPE_HOME"] = str(folder)
    with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().decode().split()[-1]
        finally:
            server.terminate()
    assert server.returncode == 0
