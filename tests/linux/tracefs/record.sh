#!/usr/bin/env bash
# Record what Linux prints for each script, or for those named, each on a kernel that has just booted.
#
#   record.sh [NAME...]
#
# $ON_LINUX boots it, as docs/differential.md describes.
set -eu
cd "$(dirname "$0")"
[ $# != 0 ] || set -- $(basename -s .expected ./*.expected)
tools=()
for tool in bash dd head ln mv stat; do
	tools+=(-f "$(command -v $tool)")
done
for name; do
	"$ON_LINUX" -c 2 -t 900 "${tools[@]}" -f common -f "$name.sh" -- "bash $name.sh 2>&1" >"$name.expected"
done
