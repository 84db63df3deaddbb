#!/usr/bin/env bash
# Hold the manual against the tree: pages.sh PART PERFSIM
#
#   generated  docs/api.md and docs/perfsim.1 are what docs/generate.sh writes now
#   links      each relative link leads to a file, and the README links to each page
#   readme     each command in the README's table runs
set -euo pipefail
shopt -s inherit_errexit
top=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$top"

fail() {
	echo "$*" >&2
	exit 1
}

# shellcheck disable=SC2016
links_in() {
	sed -E '/^```/,/^```/d; s/`[^`]*`//g' "$1" | { grep -Eo '\]\([^):#]+' || true; } | cut -c3-
}

case $1 in
generated)
	docs/generate.sh "$2" "$scratch"
	for file in api.md perfsim.1; do
		diff -u "docs/$file" "$scratch/$file" || fail "run docs/generate.sh"
	done
	;;
links)
	for page in README.md docs/*.md docs/*/*.md; do
		for link in $(links_in "$page"); do
			[ -e "$(dirname "$page")/$link" ] || fail "$page links to $link, which is not there"
		done
	done
	links_in README.md >"$scratch/links"
	for page in docs/*.md; do
		grep -qxF "$page" "$scratch/links" || fail "the README does not link to $page"
	done
	;;
readme)
	# shellcheck disable=SC2016
	grep -Eo '`build/perfsim [^`]*`' README.md | tr -d '`' >"$scratch/commands"
	cd "$scratch"
	while read -ra words; do
		"$2" "${words[@]:1}" </dev/null && continue
		[ $? = 125 ] || fail "'${words[*]}' failed"
		echo "skipped: perfsim run cannot trace a program here"
		status=77
	done <commands
	exit "${status:-0}"
	;;
*) fail "there is no part '$1'" ;;
esac
