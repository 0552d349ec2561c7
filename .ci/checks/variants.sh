#!/usr/bin/env bash
# Each flow that the first release had as a file is still the same flow, and that folder still loads.
set -euo pipefail

release=a9bb00a
if ! git cat-file -e "$release" 2>/dev/null; then
    echo "skipped: this clone does not have the first release, $release"
    exit
fi
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
git archive "$release" cassettes | tar -x -C "$folder"
TABTAPE_OLD_CASSETTES="$folder/cassettes" cargo test --locked --test it fake::variants -- --ignored
