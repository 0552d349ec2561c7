#!/usr/bin/env bash
# The built-in cassettes hold no secret, and every suite passes on a capture, unedited, of an
# upstream whose ids, words, models and chunks are not the built-in ones.
set -euo pipefail

"$TABTAPE" cassette scan cassettes

folder=$(mktemp -d)
cp -r cassettes "$folder/upstream"
cd "$folder"
perl -pi -e '
  s/11111111-1111-4111-8111-111111111111/ses_Zk3q/g; s/\be-0/1790812800000-/g;
  s/"1 2 3 4 5 6/"Sure! 1, 2, 3, 4, 5, 6,/g; s/Default/Best/g; s/Example/Sample/g' upstream/*

exec 3< <(exec "$TABTAPE" fake --cassettes upstream --fault chunk:97 --listen 127.0.0.1:0)
fake=$!
trap 'kill "$fake"; rm -rf "$folder"' EXIT
read -r _ _ url <&3
read -r _ cookie <&3

export TABTAPE_HOME="$folder/home"
TABBIT_COOKIE=$cookie "$TABTAPE" capture --out captured --upstream "$url" --yes
"$TABTAPE" diff builtin captured
"$TABTAPE" check --cassettes captured
