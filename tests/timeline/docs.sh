#!/usr/bin/env bash
# Hold the lessons' pages and docs/points.md against the product: docs.sh PART BUILD_DIR
#
#   outputs      each command on a lesson's page prints what the page shows, and none is left out
#   questions    each run has a question on its page, and the first has the words of the program's
#   update       not a test: rewrite those outputs
#   our-names    each function of ours that a lesson names is defined where it says
#   linux-names  likewise for Linux's, in the 6.12 source tree at $PERFSIM_LINUX_SOURCE
#   points       the source, the timeline's sentences and docs/points.md have the same points
set -euo pipefail
export LC_ALL=C PATH=$2:$PATH
unset PERFSIM_REPLAY
pages=(docs/lessons/*.md)

fail() {
	echo "$*" >&2
	exit 1
}

# The page, with what its commands print now in place of what it shows.
with_fresh_outputs() {
	local line in_console=false

	while IFS= read -r line; do
		case $line in
		'```console') in_console=true ;;
		'```') in_console=false ;;
		'$ '*) ;;
		*) ! $in_console || continue ;;
		esac
		printf '%s\n' "$line"
		if $in_console && [[ $line == '$ '* ]]; then
			bash -o pipefail -c "${line#\$ }" </dev/null || fail "$1: '$line' failed"
		fi
	done <"$1"
}

variations_of() {
	perfsim lesson "$1" | sed '1,/^Now try/d' | awk '{print $1}'
}

check_outputs() {
	local page number variation

	for page in "${pages[@]}"; do
		with_fresh_outputs "$page" | diff -u "$page" -
	done
	for number in $(perfsim lesson | cut -d' ' -f1); do
		for variation in $(variations_of "$number"); do
			grep -q "^\$ perfsim lesson $number $variation\b" docs/lessons/"$number"-*.md ||
				fail "the page of lesson $number does not show '$variation'"
		done
	done
}

# The first paragraph that starts with "Predict:", as one line in lower case.
question_in() {
	tr -d '\r' | sed -n '/^Predict:/,$p' | sed '/^$/,$d' | tr '\n' ' ' | tr '[:upper:]' '[:lower:]'
}

# on_terminal KEYS ARGUMENT...
on_terminal() {
	printf '%b' "$1" | script -qec "perfsim lesson ${*:2}" /dev/null
}

check_questions() {
	local number variation

	for number in $(perfsim lesson | cut -d' ' -f1); do
		diff <(perfsim lesson "$number" | question_in) <(on_terminal '\n' "$number" | question_in) ||
			fail "lesson $number's program (<) and its page (>) ask different questions"
		for variation in $(variations_of "$number"); do
			on_terminal 'a\n' "$number" "$variation" | grep 'The steps show why' >/dev/null ||
				fail "the page of lesson $number has no question on '$variation'"
		done
	done
}

# shellcheck disable=SC2016
readonly place='`([A-Za-z_0-9]+)\(\)` in `([^`]+)`'

# check_names COLUMN ROOT: a definition starts in a line's first column, and does not end in ';'.
check_names() {
	local name file count=0

	while read -r name file; do
		grep -Eq "^([A-Za-z#].*[ *])?$name\((.*[^;])?\$" "$2/$file" ||
			fail "$file does not define $name()"
		count=$((count + 1))
	done < <(grep -h '^|' "${pages[@]}" | cut -d'|' -f"$1" | grep -Eo "$place" | sed -E "s/$place/\1 \2/")
	[ "$count" -ge 32 ] || fail "the lessons name only $count functions"
}

# Outside those two columns, a page may name only functions that the lessons' programs use.
check_other_names() {
	local name

	for name in $(sed -E "/^\|/s/$place//g" "${pages[@]}" | grep -Eo '`\w+\(' | tr -d '`('); do
		grep -qw "$name" examples/lesson* || fail "no lesson uses $name()"
	done
}

check_linux_names() {
	if [ -z "${PERFSIM_LINUX_SOURCE:-}" ]; then
		echo "skipped: PERFSIM_LINUX_SOURCE does not name a source tree of Linux 6.12"
		exit 77
	fi
	check_names 4 "$PERFSIM_LINUX_SOURCE"
}

# Every string that looks like a point's name, where there are points, and is not a file's.
points_in() {
	grep -rhEo --include='*.[ch]' --exclude-dir=jemalloc '"[a-z_]+\.[a-z_]{2,}"' "$@" | tr -d '"' | sort -u
}

check_points() {
	local passed

	passed=$( (points_in sim src/kernel && points_in examples | grep '^reader\.') | sort -u)
	echo "Points in the source (<) and in src/user/timeline/phrases.c (>):"
	diff <(echo "$passed") <(points_in src/user/timeline/phrases.c)
	echo "Points in the source (<) and in docs/points.md (>):"
	# shellcheck disable=SC2016
	diff <(echo "$passed") <(sed -n 's/^| `\([a-z_.]*\)` |.*/\1/p' docs/points.md | sort)
	echo "Points that the page or a lesson waits for, and that nothing passes:"
	! { points_in src/user/timeline examples/lesson* && grep -hEo '"[a-z_]+\.[a-z_]+"' src/user/timeline/page/*.js | tr -d '"'; } |
		grep -vxF "$passed" | grep -v '\.\(inc\|html\)$'
}

case $1 in
outputs) check_outputs ;;
questions) check_questions ;;
update)
	for page in "${pages[@]}"; do
		fresh=$(with_fresh_outputs "$page")
		echo "$fresh" >"$page"
	done
	;;
our-names)
	check_names 3 .
	check_other_names
	;;
linux-names) check_linux_names ;;
points) check_points ;;
*) fail "there is no part '$1'" ;;
esac
