# Turns public headers into docs/api.md: each header's opening comment, then each run of
# declarations followed by the comment that stands above it. The variable "first" is a pattern
# of the names to mark as those of a first test.

function prose(line) {
	if (line ~ /^    /)
		return line
	sub(/^ +/, "", line)
	sub(/@return /, "Returns ", line)
	while (match(line, /@[a-z_]+(->[a-z_]+)?/))
		line = substr(line, 1, RSTART - 1) "`" substr(line, RSTART + 1, RLENGTH - 1) "`" \
		       substr(line, RSTART + RLENGTH)
	gsub(/</, "\\&lt;", line)
	return line
}

function flush() {
	if (code != "")
		printf "```h\n%s```\n\n", code
	if (match(code, "[ *](" first ")\\("))
		printf "**For a first test:** `%s)`\n\n", substr(code, RSTART + 1, RLENGTH - 1)
	if (text != "")
		printf "%s\n", text
	code = text = ""
}

FNR == 1 {
	flush()
	name = FILENAME
	sub(/.*\//, "", name)
	printf "## %s\n\n", name
}

depth == 0 && /^\/\* clang-format/ { hidden = /off/; next }
hidden || /^#(include|ifn?def|endif|else)|^#define PERFSIM_[A-Z_]*_H$|^PERFSIM_(BEGIN|END)_DECLS/ { next }

depth == 0 && /^\/\*/ { flush(); in_comment = 1 }
in_comment {
	in_comment = !/\*\/$/
	is_edge = /^\/\*\*?$|^ \*\/$/
	sub(/ ?\*\/$/, "")
	sub(/^(\/\*\*?| \*) ?/, "")
	if (!is_edge) {
		is_example = /^    /
		text = text (is_example ? $0 : prose($0)) "\n"
	}
	next
}

depth == 0 && /^$/ { flush(); next }

# The body of an inline function or of a long macro is no part of its contract.
/^{/ { in_body = 1 }
in_body { in_body = !/^}/; next }
continued { continued = /\\$/; next }
/^#define.*\\$/ { continued = 1; sub(/[ \t]*\\$/, "") }

{
	depth += /{$/ - /^}/
	sub(/^PERFSIM_API /, "")
	if (depth == 0)
		sub(/^[ \t]+/, "\t")
	code = code $0 "\n"
}

END { flush() }
