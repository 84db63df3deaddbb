#!/usr/bin/env bash
# A lab's right answers pass. Its skeleton fails, and so does each wrong answer: with the words of
# its "Expect:" line, a timeline, and an explanation that no other of them gets.
#
#   answers.sh PERFSIM LAB [IS_CROSS_COMPILED [IS_SANITIZED]]
set -euo pipefail
perfsim=$1 lab=$2
answers=$(cd "$(dirname "$0")" && pwd)/answers
if [ "${3:-0}" = 1 ]; then
	echo "SKIPPED: the host's gcc does not build for this processor"
	exit 77
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
	cat output
	echo "FAILED: $*"
	exit 1
}

# check NAME STATUS
check() {
	local status=0

	"$perfsim" lab "$lab" check work >output 2>&1 || status=$?
	[ "$status" = "$2" ] || fail "$1 ends with status $status"
	! grep -q '^The compiler says' output || fail "the compiler has something to say of $1"
	[ "$2" = 0 ] || grep -q '^The timeline' output || fail "$1 gets no timeline"
	echo "$1: $(grep '^PASS\|^FAIL' output)"
}

"$perfsim" lab "$lab" start work >output
check skeleton 1

right=("$answers/lab$lab"-right-*.c) wrong=("$answers/lab$lab"-wrong-*.c)
[[ ${#right[@]} -ge 2 && ${#wrong[@]} -ge 4 ]] || fail "too few answers"
# A right answer meets every attack, so one is enough for a sanitizer, under which they are slow.
[ "${4:-0}" = 0 ] || right=("${right[0]}")
for answer in "${right[@]}"; do
	cp "$answer" "work/lab$lab.c"
	check "${answer##*/}" 0
done
for answer in "${wrong[@]}"; do
	cp "$answer" "work/lab$lab.c"
	check "${answer##*/}" 1
	expected=$(sed -n 's/^ \* Expect: //p' "$answer")
	[ -n "$expected" ] || fail "${answer##*/} expects nothing"
	grep -qF -- "$expected" output || fail "${answer##*/} does not get: $expected"
	grep '^FAIL' output | sed 's/[Ll]ine [0-9]*/line/g' >>explanations
done
[ -z "$(sort explanations | uniq -d)" ] || fail "two answers get: $(sort explanations | uniq -d)"
