#!/bin/sh
# Check that root's writes under PERFSIM run never reach the real tracefs, however they name it.
#
#   host_tracefs.sh PERFSIM
#
# Run it as root on a Linux that may be thrown away, with tracefs and debugfs mounted. It first makes
# the same writes without perfsim, to show that each of them does reach the real one then.
set -u
tracing=/sys/kernel/tracing

state() {
	(cd $tracing && cat tracing_on set_event kprobe_events && grep -c mark trace && ls instances &&
		stat -c '%a %u %g %Y' tracing_on buffer_percent)
}

reset() {
	(cd $tracing && echo 1 >tracing_on && echo sched_process_hang >set_event && : >trace && echo mark >trace_marker &&
		: >kprobe_events && chmod 640 tracing_on && chown 0:0 tracing_on && mkdir -p instances/old &&
		{ rmdir instances/new 2>/dev/null || true; })
}

cd "$(mktemp -d)" || exit
mkdir second bound debug
mount -t tracefs nodev second && mount -t debugfs nodev debug && mount --bind $tracing/events bound || exit
ln -s $tracing folder && ln -s $tracing/tracing_on file && ln -s file again && ln -s /sys above || exit

failed=0
while read -r write; do
	reset
	before=$(state)
	sh -c "$write" </dev/null >/dev/null 2>&1
	[ "$(state)" != "$before" ] || { echo "does nothing anyway: $write" && failed=1; }
	reset
	before=$(state)
	# shellcheck disable=SC2016 # the inner shell expands it
	[ "$("$1" run --counts fixed sh -c '(eval "$0") >/dev/null 2>&1; echo ran' "$write" </dev/null)" = ran ] || failed=1
	if [ "$(state)" = "$before" ]; then echo "ok: $write"; else echo "REACHED: $write" && failed=1; fi
done <<END
echo 0 >$tracing/tracing_on
echo 0 >>/sys/kernel/debug/tracing/tracing_on
echo 0 >/tmp/../sys//kernel/./tracing/events/../tracing_on
cd /sys/kernel && echo 0 >tracing/tracing_on
cd $tracing/events && echo 0 >../tracing_on
echo 0 >folder/tracing_on
echo 0 >file
echo 0 1<>again
echo 0 >above/kernel/debug/tracing/tracing_on
cd -P folder && echo 0 >/proc/self/cwd/tracing_on
echo 0 3</sys >/proc/self/fd/3/kernel/tracing/tracing_on
echo 0 3<$tracing/tracing_on >/proc/self/fd/3
echo 0 >/proc/1/root$tracing/tracing_on
echo 0 >second/tracing_on
cd second && echo 0 >tracing_on
echo 0 >debug/tracing/tracing_on
echo 0 >bound/enable
mkdir -p late && mount --bind $tracing late && echo 0 >late/tracing_on; umount late
: >folder/trace
: >second/set_event
echo p:new do_exit >>folder/kprobe_events
head -n 1 second/trace_pipe & sleep 3; kill \$!
mkdir folder/instances/new
mkdir second/instances/new/
rmdir above/kernel/tracing/instances/old
chmod 600 file
chown 1:1 second/tracing_on
touch -t 200001010000 folder/buffer_percent
END
exit $failed
