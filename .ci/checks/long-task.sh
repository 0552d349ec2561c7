#!/usr/bin/env bash
# Claude Code and Codex each do a task of 30 turns after a probe, within a budget of chats, requests
# and bytes. They default to their makers' hosts, so they run where there is only loopback.
set -euo pipefail

cargo test --locked --test it --no-run
isolate=(unshare --net)
((EUID == 0)) || isolate+=(--map-root-user)
exec "${isolate[@]}" sh -c 'ip link set lo up &&
  exec cargo test --offline --test it turns::probed::a_long_task -- --ignored --nocapture'
