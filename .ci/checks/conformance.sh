#!/usr/bin/env bash
# The built binary passes in an empty folder, REPORT.md is current, and the seeded faults that
# show only as a timeout are caught too.
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

(cd "$folder" && "$TABTAPE" check)
diff -u REPORT.md "$folder/REPORT.md" || {
  echo "REPORT.md is stale: run 'cargo run -- check' and commit it" >&2
  exit 1
}

echo "# Someone's own report" >"$folder/REPORT.md"
(cd "$folder" && "$TABTAPE" check)
grep -qx "# Someone's own report" "$folder/REPORT.md"

TABTAPE_SEEDED=timeouts cargo test --test conformance seeded/

if [[ -v TABTAPE_REFERENCE_DATA ]]; then
  cargo test --locked --test it check::data -- --ignored
fi
