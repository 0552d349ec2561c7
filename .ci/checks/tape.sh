#!/usr/bin/env bash
# The shipped cassettes hold no secret, and what Chromium and an official SDK produce replays.
set -euo pipefail

"$TABTAPE" cassette scan cassettes
pytest --quiet tests/clients/tape

if [[ -v TABTAPE_REFERENCE_DATA ]]; then
  TABTAPE_CORPUS="$TABTAPE_REFERENCE_DATA/har" cargo test --locked --test it -- --ignored tape::
fi
