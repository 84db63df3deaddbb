#!/bin/sh
# fuzz.sh FUZZER WORK_DIR [FLAG...]: fuzz, starting afresh from the recordings.
set -eu
fuzzer=$1 work=$2
shift 2
rm -rf "$work/corpus"
mkdir -p "$work/corpus"
exec "$fuzzer" -timeout=20 -artifact_prefix="$work/" "$@" "$work/corpus" "$(dirname "$0")/recordings"
