#!/usr/bin/env bash
# `tabtape run` around test suites on the official SDKs, in Python and Node. The SDKs keep their
# makers' hosts, so all runs in a namespace that has only loopback, where those names lead to it.
set -euo pipefail

# Node reads the proxy variables from versions 22.21 and 24.5 on.
if [[ -x .tools/node24/bin/node ]]; then export NODE="$PWD/.tools/node24/bin/node"; fi

hosts=$(mktemp)
trap 'rm "$hosts"' EXIT
echo "127.0.0.1 localhost api.openai.com api.anthropic.com" >"$hosts"

isolate=(unshare --net --mount)
((EUID == 0)) || isolate+=(--map-root-user)
"${isolate[@]}" bash -s "$hosts" <<'INSIDE'
set -e
ip link set lo up
mount --bind "$1" /etc/hosts
pytest --quiet tests/clients/run </dev/null
INSIDE
