#!/bin/sh
# replay.sh TABLE LINUX REPLAY...: on that version of Linux, the filters of TABLE, alone, must bring
# back all of its rows. The exceptions are exactly the filters of differing-LINUX.txt, if there is one.
set -eu
table=$1 version=$2
shift 2
listed=$(dirname "$0")/differing-$version.txt
[ -e "$listed" ] || listed=/dev/null
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
tail -n +2 "$table" >"$scratch/linux"
test -s "$scratch/linux"
cut -f 5 "$scratch/linux" | "$@" "$(dirname "$table")" "$version" >"$scratch/perfsim"
diff "$scratch/linux" "$scratch/perfsim" >"$scratch/diff" || [ $? = 1 ]
if ! grep '^<' "$scratch/diff" | cut -f 5 | diff "$listed" -; then
	cat "$scratch/diff"
	exit 1
fi
echo "$(wc -l <"$scratch/linux") rows are identical, but for $(wc -l <"$listed") that are listed"
