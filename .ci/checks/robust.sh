#!/usr/bin/env bash
# A denser fault sweep than `cargo test` has time for, and the limits and load of the real binary.
set -euo pipefail

TABTAPE_SWEEP=401 cargo test --locked --test it robust::cuts
cargo bench --locked -- limits growth load
