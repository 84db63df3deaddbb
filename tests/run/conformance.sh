#!/usr/bin/env bash
# Run the programs in FOLDER under PERFSIM run, and compare them with Linux's transcripts.
#
#   conformance.sh PERFSIM FOLDER [OPTION...]
set -u

"$1" run -- true
if [ $? = 125 ]; then
	echo "skipped: perfsim run cannot trace a program here"
	exit 77
fi
exec "$(dirname "$0")/../linux/abi/check" -d "$2" "$1" run "${@:3}" --
