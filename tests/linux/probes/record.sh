#!/bin/sh
# Record Linux's format file and one sample for each line of "definitions", into the folder $1.
# Run it as root on a Linux 6.12 that may be thrown away, beside capture, built from capture.c.
set -eu
tracing=/sys/kernel/tracing
names=$(sed 's/^.:\([a-z_]*\) .*/\1/' definitions)

cat definitions >>$tracing/kprobe_events
for name in $names; do
	cat "$tracing/events/kprobes/$name/format" >"$1/$name.format"
done
# shellcheck disable=SC2086 # one argument for each name
./capture $names >"$1/samples"
