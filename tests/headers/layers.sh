#!/usr/bin/env bash
# Each layer, and each folder of the kernel, includes only what docs/architecture.md allows it.
# Usage: layers.sh [TREE]
set -euo pipefail
cd "${1:-$(dirname "$0")/../..}"
status=0

# The kernel's folders, a row to a line. "." is src/kernel itself, where booting is.
rows='filter ring ftrace_ring fs
events
trace hardware trace_unit oprofile
sched
history invariants playback
sys .'

fail() {
	echo "$*"
	status=1
}

# includes FOLDER: a line "FILE HEADER" for each private header that a file in FOLDER includes.
includes() {
	[ -d "$1" ] || return 0
	{ grep -rE '^\s*#\s*include\s*("|<(src|sim)/)' "$1" || true; } |
		sed -E 's/:[^"<]*["<]([^">]*).*/ \1/'
}

# only FOLDER PATTERN: every header that FOLDER includes starts with PATTERN, and none climbs out.
only() {
	while read -r file header; do
		[[ $header =~ ^($2) && $header != *../* ]] || fail "$file may not include $header"
	done < <(includes "$1")
}

# A folder includes only those of earlier rows. Those of the last row may use each other one way.
check_kernel_order() {
	includes src/kernel | awk -v rows="$rows" '
		function folder(path, parts) { return split(path, parts, "/") > 3 ? parts[3] : "." }
		BEGIN {
			last = split(rows, lines, "\n")
			for (i = 1; i <= last; i++)
				for (n = split(lines[i], names, " "); n; n--)
					row[names[n]] = i
		}
		{ from = folder($1); to = folder($2) }
		!(from in row) { print $1 " is in a folder that has no place in the order"; next }
		$2 !~ /^src\/kernel\// || from == to { next }
		!(to in row) || row[to] > row[from] || (row[to] == row[from] && row[to] != last) {
			print $1 " may not include " $2 ", which is not in an earlier folder"
		}
		{ edge[from, to] = 1 }
		(to, from) in edge { print $1 " closes a cycle between " from " and " to }'
}

helpers='sim/(alloc|cancel|compiler|error|frontend|index|list|options|perf_file|text|trace_unit/stream)\.h'
front_end='sim/|src/kernel/(sys|fs)/'

only include '$'
only sim 'sim/'
only src/kernel 'sim/|src/kernel/'
only src/user "src/user/|$helpers|[^/]*\$"
only src/intercept "src/intercept/|$front_end"
only src/run "src/run/|$front_end"
only src/cli 'src/cli/|src/user/write_file\.h|src/run/run\.h|sim/compiler\.h|examples/|labs/|[a-z_]*\.inc$'

problems=$(check_kernel_order)
[ -z "$problems" ] || fail "$problems"

# The production code does not know that there are older designs and faults.
while read -r line; do
	fail "$line: only history/, sys/ and booting may name that"
done < <(grep -rnE --exclude-dir={history,sys} 'history/|\b(design|gallery)_[a-z]|struct (design|fault)\b' src/kernel |
	grep -E '^src/kernel/[^/:]+/')

exit $status
