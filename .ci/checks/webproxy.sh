#!/usr/bin/env bash
# The relay as others meet it: its bridge page in Chromium, the client telethon-webproxy, and the
# suite aimed at the built binary through a target file, as it would be at any other relay.
set -euo pipefail

pytest --quiet tests/clients/webproxy

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
target=$PWD/conformance/webproxy/example-target.yaml
cd "$folder"
PATH="$(dirname "$TABTAPE"):$PATH" "$TABTAPE" check --strict --target "$target"
