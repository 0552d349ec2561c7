"""Runs the binary that $TABTAPE names, with none of the user's own settings."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

TABTAPE = str(Path(os.environ["TABTAPE"]).resolve())


def environment(folder: Path, **more: str) -> dict[str, str]:
    """This process's variables, with tabtape's state in `folder`."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("TABBIT_", "TABTAPE_"))}
    return {**kept, "TABTAPE_HOME": str(folder / "home"), **more}


@contextmanager
def server(env: dict[str, str], *arguments: str) -> Iterator[tuple[str, IO[str]]]:
    """Starts a server on a free port, and gives its URL and the rest of its output."""
    command = [TABTAPE, *arguments, "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process.stdout.readline().split()[-1], process.stdout
        finally:
            process.terminate()
