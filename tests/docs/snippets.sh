#!/usr/bin/env bash
# Build and run the C blocks of the README and of docs/, against a build's shared libraries.
#
#   snippets.sh BUILD_DIR COMPILER [FLAG...]
set -euo pipefail
build=$1
shift
top=$(cd "$(dirname "$0")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

awk -v out=. -f "$top/tests/docs/snippets.awk" "$top/README.md" "$top"/docs/*.md
read -ra check < <(pkg-config --cflags --libs check)
status=0
for source in *.c; do
	libraries=(-lperfsim "${check[@]}")
	if grep -q '<perfsim/intercept.h>' "$source"; then
		libraries=("-Wl,--no-as-needed" -lperfsim-intercept "${libraries[@]}")
	fi
	echo "== ${source%.c}"
	if ! "$@" -Wall -Werror -I"$top/include" "$source" -o snippet -L"$build" \
		-Wl,-rpath,"$build" "${libraries[@]}" || ! ./snippet; then
		echo "FAILED: ${source%.c}"
		status=1
	fi
done
exit $status
