#!/bin/sh
# replay.sh REPLAY TABLE: the filters of TABLE, alone, must bring back all of its rows.
set -eu
rows=$(mktemp)
trap 'rm -f "$rows"' EXIT
tail -n +2 "$2" >"$rows"
test -s "$rows"
cut -f 5 "$rows" | "$1" "$(dirname "$2")" | diff "$rows" -
echo "$(wc -l <"$rows") rows are identical"
