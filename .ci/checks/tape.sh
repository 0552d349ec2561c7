#!/usr/bin/env bash
# The shipped cassettes hold no secret, and what Chromium and an official SDK produce replays.
set -euo pipefail

"$TABTAPE" cassette scan cassettes
pytest --quiet tests/clients/tape
