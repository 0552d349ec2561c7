#!/usr/bin/env bash
# Other people's SDKs, schemas and coding agents against the gateway. They default to their makers'
# hosts, so they run in a network namespace that has only loopback. Arguments go to pytest.
set -euo pipefail

isolate=(unshare --net)
((EUID == 0)) || isolate+=(--map-root-user)
exec "${isolate[@]}" sh -c 'ip link set lo up && exec pytest -q -rs "$@"' - "${@:-tests/clients/gateway}"
