"""Unchanged programs are recorded over HTTPS, and pass again with the service gone.

.ci/checks/run.sh runs this where there is only loopback, and the SDKs' hosts resolve to it.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from https_service import KEY, https_service

HERE = Path(__file__).parent
PYTEST = [sys.executable, "-m", "pytest", "-q", str(HERE / "sdk_suite.py")]
NODE = [os.environ.get("NODE", "node"), "--test", str(HERE / "sdk_suite.js")]


@pytest.fixture(autouse=True)
def only_loopback() -> None:
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run .ci/checks/run.sh"


def run(folder: Path, key: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    environment = {
        "PATH": os.environ["PATH"],
        "OPENAI_API_KEY": key,
        "ANTHROPIC_API_KEY": key,
        "SSL_CERT_FILE": str(folder / "service.pem"),
    }
    command = [os.environ["TABTAPE"], "run", "tape.yaml", *arguments]
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(("suite", "requests"), [(PYTEST, 7), (NODE, 3)], ids=["pytest", "node"])
def test_a_suite_passes_again_offline(tmp_path: Path, suite: list[str], requests: int) -> None:
    with https_service(tmp_path / "service.pem", 443):
        recorded = run(tmp_path, KEY, "--", *suite)
        assert recorded.returncode == 0, recorded.stdout + recorded.stderr
        assert f"{requests} exchanges recorded" in recorded.stderr
        assert KEY not in (tmp_path / "tape.yaml").read_text()

    replayed = run(tmp_path, "no-key", "--fail-unused", "--", *suite)
    assert replayed.returncode == 0, replayed.stdout + replayed.stderr
    assert f"{requests} requests replayed, 0 missed" in replayed.stderr


def test_recording_the_same_traffic_again_changes_nothing(tmp_path: Path) -> None:
    texts = []
    with https_service(tmp_path / "service.pem", 443):
        for _ in range(2):
            assert run(tmp_path, KEY, "--mode", "all", "--", *NODE).returncode == 0
            texts.append((tmp_path / "tape.yaml").read_text())
    assert texts[0] == texts[1]


def test_a_client_with_roots_of_its_own_is_told_why_it_failed(tmp_path: Path) -> None:
    with https_service(tmp_path / "service.pem", 443):
        curl = ["curl", "--cacert", "service.pem", "https://api.openai.com/"]
        node = [
            "env",
            "-u",
            "NODE_EXTRA_CA_CERTS",
            NODE[0],
            "-e",
            "fetch('https://api.openai.com')",
        ]
        for client in [curl, node]:
            failed = run(tmp_path, KEY, "--", *client)
            assert failed.returncode != 0
            assert "no request followed TLS to api.openai.com" in failed.stderr


def test_https_on_loopback_passes_by_and_is_still_trusted(tmp_path: Path) -> None:
    with https_service(tmp_path / "service.pem", 0) as port:
        script = (
            "import http.client\n"
            f"connection = http.client.HTTPSConnection('localhost', {port})\n"
            "connection.request('POST', '/', '{}')\n"
            "print(connection.getresponse().status)"
        )
        passed = run(tmp_path, KEY, "--", sys.executable, "-c", script)
    assert passed.stdout == "401\n", passed.stderr
    assert "nothing came through the proxy" in passed.stderr
    assert not (tmp_path / "tape.yaml").exists()
