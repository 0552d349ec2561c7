"""Every test runs on both of Tabbit's chat protocols, and on no network but loopback."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from .rig import Rig


@pytest.fixture(scope="session", autouse=True)
def offline() -> None:
    """These clients default to their makers' hosts, so they run only where none is reachable."""
    _heading, *routes = Path("/proc/net/route").read_text().splitlines()
    if routes:
        pytest.exit("this network has routes: run the tests through .ci/checks/clients.sh")


@pytest.fixture(params=["v1", "v3"])
def rig(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Rig]:
    rig = Rig(tmp_path, request.param)
    with rig.processes:
        yield rig
