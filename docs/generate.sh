#!/usr/bin/env bash
# Write api.md from the public headers, and perfsim.1 from the command's own help.
#
#   docs/generate.sh PERFSIM [FOLDER]      FOLDER is docs/ by default
set -euo pipefail
export LC_ALL=C
perfsim=$1
docs=$(cd "$(dirname "$0")" && pwd)
out=${2:-$docs}

# What a first test needs, in the order in which it does: a name, then what it is for.
first_calls() {
	cat <<-EOF
		PERFSIM_TRACEPOINT defines a tracepoint, and the function that fires it
		perfsim_machine_create makes a machine, and puts this thread on its CPU 0
		perfsim_tracepoint_register gives the tracepoint its id on that machine
		PERFSIM_ATTR makes an attr
		perfsim_event_open opens an event
		perfsim_event_set_filter filters its hits
		perfsim_event_count reads its count
		perfsim_event_map maps its ring
		perfsim_reader_init starts to read the ring
		perfsim_reader_next_sample takes the next sample, decoded
		perfsim_error says why a call failed
		perfsim_machine_destroy releases the machine, and all that is open on it
	EOF
}

first_test() {
	local name purpose header

	printf '## For a first test\n\n%s\n\n' \
		"These are all that [a first test](../examples/first.c) needs, even one that reads samples. Each is marked below."
	printf '| call | what it does | in |\n| --- | --- | --- |\n'
	first_calls | while read -r name purpose; do
		header=$(grep -lE "^(PERFSIM_API .*|#define )\b$name\(" "$docs"/../include/perfsim/*.h)
		header=$(basename "$header" .h)
		echo "| \`$name()\` | $purpose | [$header.h](#${header}h) |"
	done
	printf '\n## Headers\n\n'
}

api() {
	local header headers=()

	printf '# API reference\n\n%s\n\n' \
		"Made from the headers by \`docs/generate.sh\`. Include \`<perfsim/perfsim.h>\`, or one topic."
	first_test
	printf '| header | about |\n| --- | --- |\n'
	for header in "$docs"/../include/perfsim/*.h; do
		case ${header##*/} in perfsim.h | tracepoint_macro.h) continue ;; esac
		headers+=("$header")
		printf '| [%s](#%sh) | %s |\n' "${header##*/}" "$(basename "$header" .h)" \
			"$(sed -n '2,/^ \*\/\?$/s/^ \* //p' "$header" | tr '\n' ' ' | sed 's/\. .*/./; s/: $/./; s/</\&lt;/')"
	done
	echo
	awk -v first="$(first_calls | cut -d' ' -f1 | paste -sd'|')" -f "$docs/api.awk" "${headers[@]}" | sed '$d'
}

# Text stays text: no backslash, hyphen, quote or leading dot means anything to roff.
as_roff() {
	sed -e 's/\\/\\e/g; s/-/\\-/g' -e "s/'/\\\\(aq/g" -e 's/^\./\\\&./'
}

man_page() {
	local command summary

	cat <<-EOF
		.TH PERFSIM 1 "" "$("$perfsim" --version)"
		.SH NAME
		perfsim \\- Linux perf and tracepoints on a simulated machine
		.SH SYNOPSIS
		.B perfsim
		.I command
		.RI [ option ]...
		.SH DESCRIPTION
		.B perfsim
		runs workloads and whole programs on simulated CPUs with a simulated PMU.
		It gives the answers of Linux 6.12, and needs no privilege.
		.SH COMMANDS
	EOF
	"$perfsim" --help | grep '^  [a-z]' | while read -r command summary; do
		printf '.SS %s \\- %s\n.nf\n' "$command" "$(as_roff <<<"$summary")"
		"$perfsim" help "$command" | as_roff
		echo .fi
	done
	cat <<-EOF
		.SH EXIT STATUS
		0 on success, 2 for a mistake in the command line, and 1 for any other failure.
		.B run
		ends as its program does.
		.SH EXAMPLES
		.nf
		$(as_roff <<<"perfsim record -e sched:sched_switch --filter 'next_pid != 0' -o perf.data demo
		perf script -i perf.data")
		.fi
		.SH SEE ALSO
		.BR perf (1),
		.BR perf_event_open (2),
		and the manual in share/doc/perfsim.
	EOF
}

api >"$out/api.md"
man_page >"$out/perfsim.1"
