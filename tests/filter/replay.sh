#!/bin/sh
# replay.sh TABLE REPLAY...: the filters of TABLE, alone, must bring back all of its rows.
set -eu
table=$1
shift
rows=$(mktemp)
trap 'rm -f "$rows"' EXIT
tail -n +2 "$table" >"$rows"
test -s "$rows"
cut -f 5 "$rows" | "$@" "$(dirname "$table")" | diff "$rows" -
echo "$(wc -l <"$rows") rows are identical"
