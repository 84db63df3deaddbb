#!/usr/bin/env bash
# Run each program through perfsim::intercept, and compare what it prints with Linux's transcript.
#
#   recorded.sh SOURCE... -- COMMAND...
set -u
sources=()
while [ "$1" != -- ]; do
	sources+=("$1")
	shift
done
shift
failed=0
for source in "${sources[@]}"; do
	name=$(basename "$source" .c)
	if ! { timeout 30 "$@" "$name" </dev/null || echo "exit status $?"; } |
		diff -u --label "$name.expected" --label "$name" "${source%.c}.expected" -; then
		failed=$((failed + 1))
	fi
done
echo "$((${#sources[@]} - failed)) passed, $failed failed"
[ $failed = 0 ]
