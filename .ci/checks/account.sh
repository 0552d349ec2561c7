#!/usr/bin/env bash
# Brain under the official MCP client, `login` with real Chromium, and the guide's own commands.
set -euo pipefail
pytest --quiet --capture=no tests/clients/account
