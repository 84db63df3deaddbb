#!/usr/bin/env bash
# Each layer includes only the private headers that docs/architecture.md allows it.
set -euo pipefail
cd "$(dirname "$0")/../.."
status=0

# only FOLDER PATTERN: every quoted include in FOLDER starts with PATTERN.
only() {
	if grep -rn '^#include "' "$1" | grep -Ev "#include \"($2)"; then
		status=1
	fi
}

only include '"'
only sim 'sim/'
only src/kernel 'sim/|src/kernel/'
only src/user 'src/user/|sim/(alloc|compiler|error|frontend|list|options|text|trace_unit/stream)\.h|[^/]*"'
only src/cli 'src/cli/|sim/compiler\.h|examples/'
exit $status
