#!/usr/bin/env bash
# Each feature of the library compiles alone, and leaves its user's serde_json as it was. With no
# feature, the library stays light. The tests share the binary's build.
set -euo pipefail

most_crates=111

for feature in "" record wiremock fake tools schema compression; do
  echo "features: ${feature:-none}"
  selection=(--locked --no-default-features --features "$feature")
  cargo clippy --quiet --lib "${selection[@]}" -- -D warnings
  used=$(cargo tree "${selection[@]}" --edges normal --invert serde_json --depth 0 --format '{f}')
  if [[ $used == *preserve_order* || $used == *arbitrary_precision* ]]; then
    echo "this changes how the user's own JSON behaves: serde_json has $used"
    exit 1
  fi
done

# features EDGES: each crate that is built along those edges, with its features.
features() {
  cargo tree --locked --edges "$1" --prefix none --no-dedupe --format '{p} {f}' | sort -u
}
rebuilt=$(comm -23 <(features normal,build) <(features normal,build,dev))
if [[ -n $rebuilt ]]; then
  echo "a test dependency changes these crates' features, so cargo test builds them again:"
  echo "$rebuilt"
  exit 1
fi

crates=$(cargo tree --locked --no-default-features --edges normal,build --prefix none |
  cut -d ' ' -f 1,2 | sort -u | wc -l)
echo "with no feature, tabtape is $crates crates, of at most $most_crates"
((crates <= most_crates))
