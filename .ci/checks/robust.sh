#!/usr/bin/env bash
# A denser fault sweep than `cargo test` has time for.
set -euo pipefail

TABTAPE_SWEEP=401 cargo test --locked --test it robust::cuts
