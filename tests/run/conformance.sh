#!/usr/bin/env bash
# Run the programs in FOLDER under PERFSIM run, and compare them with Linux's transcripts.
#
#   conformance.sh PERFSIM FOLDER [OPTION...]
#
# With LINUX_VERSION, the machine is that Linux, and its transcripts are beside FOLDER.
set -u

"$1" run -- true
if [ $? = 125 ]; then
	echo "skipped: perfsim run cannot trace a program here"
	exit 77
fi
check=$(dirname "$0")/../linux/abi/check
[ -n "${LINUX_VERSION-}" ] || exec "$check" -d "$2" "$1" run "${@:3}" --
exec "$check" -d "$2" -e "$2/../$LINUX_VERSION" "$1" run --linux "$LINUX_VERSION" "${@:3}" --
