#!/bin/bash
# Try a change: build the library without it and with it, and say whether it is faster and whether
# it is still right. docs/trying.md is the guide.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

usage() {
	cat <<'END'
Usage: bench/try.sh [OPTION]... PATCH        the working tree, without and with PATCH
       bench/try.sh [OPTION]... REV REV      the first revision, and the second
       bench/try.sh [OPTION]... [REV]        REV (default HEAD), and the working tree

Options:
  --json           print JSON in place of text
  --plot FILE      also draw the changes in time, as SVG
  --only WHAT      speed or checks
  --pairs N        time N pairs of processes (32); more narrow the intervals
  --keep DIR       keep the builds in DIR, so that the next try builds only what changed

To time your own question in place of the standard hits, give any of --format,
--filter, --sample, --clock, --threads, --design, --events and --unrelated, as
for perfsim-bench. With PERFSIM_REPLAY=TOKEN it repeats only the run that failed.

The exit status is 0 if the change is right, 1 if it is wrong, and 2 if it cannot
be tried: it does not apply or build, or the command line is bad.
END
}

give_up() {
	echo "try.sh: $*" >&2
	exit 2
}
trap 'give_up "a command failed, at line $LINENO"' ERR
set -E

options=() names=() work=''
while (($#)); do
	[[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
	case $1 in
	-h | --help) usage && exit ;;
	--json) options+=("$1") ;;
	--keep | --plot | --only | --pairs | --format | --filter | --sample | --clock | --threads | \
		--design | --events | --unrelated)
		(($# > 1)) || give_up "$1 needs a value"
		if [ "$1" = --keep ]; then work=$2; else options+=("$1" "$2"); fi
		shift
		;;
	-?*) give_up "unknown option $1; --help shows them" ;;
	*) names+=("$1") ;;
	esac
	shift
done
((${#names[@]} <= 2)) || give_up "name one patch, or up to two revisions"

. "$root/tests/packages.sh"
need_packages "${library_packages[@]}" git ninja-build

if [ -z "$work" ]; then
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
elif [ -n "$(ls -A "$work" 2>/dev/null)" ] && [ ! -e "$work/perfsim-try" ]; then
	give_up "$work has other files in it: --keep needs a folder of its own"
fi
mkdir -p "$work/tree"
work=$(cd "$work" && pwd -P)
exec 9>"$work/perfsim-try"
flock -n 9 || give_up "another try is using $work"
echo '*' >"$work/.gitignore"

# Both sides are trees in a repository of our own, so nothing is written to the checkout's.
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
git init --quiet --bare "$work/git"
if objects=$(git -C "$root" rev-parse --path-format=absolute --git-path objects 2>/dev/null); then
	echo "$objects" >"$work/git/objects/info/alternates"
fi

# own INDEX FOLDER COMMAND...: run git on FOLDER.
own() {
	GIT_INDEX_FILE=$work/git/$1 git -C "$2" --git-dir="$work/git" --work-tree=. \
		-c core.autocrlf=false "${@:3}"
}

working_tree() {
	own checkout "$root" add --all && own checkout "$root" write-tree
}

revision() {
	git -C "$root" rev-parse --quiet --verify "$1^{tree}" 2>/dev/null ||
		give_up "'$1' is neither a patch nor a revision"
}

# patched TREE FILE. A mailer may have changed the line ends and the blanks, or added a byte order mark.
patched() {
	sed -e '1s/^\xef\xbb\xbf//; s/\r$//' -e "\$a\\" -- "$2" >"$work/patch" || give_up "cannot read $2"
	own patched "$work/tree" read-tree "$1"
	if grep -q '[^[:space:]]' "$work/patch"; then
		own patched "$work/tree" apply --cached --ignore-whitespace --whitespace=nowarn \
			"$work/patch" >&2 || give_up "$2 does not apply"
	fi
	own patched "$work/tree" write-tree
}

trap - ERR
if ((${#names[@]} == 2)); then
	before=$(revision "${names[0]}") && after=$(revision "${names[1]}")
elif ((${#names[@]})) && { [ "${names[0]}" = - ] || [[ -e ${names[0]} && ! -d ${names[0]} ]]; }; then
	before=$(working_tree) && after=$(patched "$before" "${names[0]}")
else
	before=$(revision "${names[0]:-HEAD}") && after=$(working_tree)
fi || exit 2
trap 'give_up "a command failed, at line $LINENO"' ERR
[ "$before" != "$after" ] || echo "try.sh: the two sides are the same" >&2

# build SIDE TREE TARGET...: the sides share one build, so the second compiles only what differs.
build() {
	echo "try.sh: building the side $1 the change" >&2
	own tree "$work/tree" read-tree --reset -u "$2"
	{
		cmake -S "$root/bench/try" -B "$work/build" -G Ninja -DTREE="$work/tree" &&
			cmake --build "$work/build" --parallel "$(nproc)" --target "${@:3}"
	} >"$work/log" 2>&1 || {
		grep -v '^\[[0-9/]*\] \|^-- ' "$work/log" | cut -c -300 | head -n 40 >&2 || true
		give_up "the side $1 the change does not build"
	}
	rm -rf "${work:?}/$1"
	cp -a "$work/build/side" "$work/$1"
}

# A kept side is good for as long as its tree and our own programs are the same.
stamp="$before $(working_tree)"
if [ "$(cat "$work/before/stamp" 2>/dev/null)" != "$stamp" ]; then
	build before "$before" perfsim-try
	echo "$stamp" >"$work/before/stamp"
fi
build after "$after" perfsim-try perfsim-trials

echo "try.sh: trying it" >&2
status=0
"$work/after/perfsim-try" compare "$work/before" "$work/after" "${options[@]}" || status=$?
exit $((status > 1 ? 2 : status))
