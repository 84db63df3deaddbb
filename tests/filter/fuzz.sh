#!/bin/sh
# fuzz.sh FUZZER WORK_DIR [FLAG...]: fuzz, starting afresh from the filters that Linux was asked about.
set -eu
fuzzer=$1 work=$2
shift 2
rm -rf "$work/corpus"
mkdir -p "$work/corpus"
tail -n +2 "$(dirname "$0")/../linux/filters/cases.tsv" | cut -f 5 |
	split -l 1 -a 3 - "$work/corpus/"
exec "$fuzzer" -max_len=4400 -timeout=20 -artifact_prefix="$work/" "$@" "$work/corpus"
