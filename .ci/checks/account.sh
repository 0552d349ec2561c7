#!/usr/bin/env bash
# Brain under the official MCP client, `login` and the status page with real Chromium, the guide's
# own commands, and the commands in a terminal.
set -euo pipefail
pytest --quiet --capture=no tests/clients/account

if [[ -v TABTAPE_REFERENCE_DATA ]]; then
  cargo test --locked --test it -- --ignored account::paste
fi
