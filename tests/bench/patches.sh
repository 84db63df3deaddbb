#!/bin/bash
# The example patches still apply to today's code. With PERFSIM_TEST_FULL=1 each is also tried,
# which takes a few minutes, and must get its verdict.
set -euo pipefail
cd "$(dirname "$0")/../.."
kept=$(mktemp -d)
trap 'rm -rf "$kept"' EXIT

# check NAME STATUS WORDS
check() {
	local patch=bench/patches/$1.patch output status=0

	GIT_CEILING_DIRECTORIES=$(dirname "$PWD") git apply --check "$patch" || {
		echo "$patch needs porting to the code that it changes"
		exit 1
	}
	[ -n "${PERFSIM_TEST_FULL:-}" ] || return 0
	output=$(sed 's/$/\r/' "$patch" | bench/try.sh --keep "$kept" -) || status=$?
	echo "$output"
	[[ $status == "$2" && $output == *"$3"* ]]
}

check bitmask-guard 0 'It is still right'
check no-cmpxchg 1 'unaccounted: '
check head-goes-back 1 'head-fell: '
check one-stamp 1 'and its event says'
