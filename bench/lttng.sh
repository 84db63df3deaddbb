#!/bin/bash
# The benchmark's own LTTng session daemon, which keeps all that it has in $LTTNG_HOME.
#
#   daemon   become the daemon
#   ready    succeed if it answers
#   start    start a session, with the filter in $PERFSIM_LTTNG_FILTER if that is not empty
#   finish   end the session, and print the number of events in its snapshot
set -euo pipefail
cd "$LTTNG_HOME"

# Root's daemon and client ignore LTTNG_HOME and use the system's sockets, so root runs neither.
as_user=()
if ((EUID == 0)); then
	chown 65534:65534 .
	as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi

# A member of the tracing group would reach the system's daemon too, so name no real group.
client() {
	"${as_user[@]}" lttng --no-sessiond --group=perfsim-none "$@" >/dev/null
}

case $1 in
daemon)
	exec "${as_user[@]}" lttng-sessiond --no-kernel --quiet --group=perfsim-none >&2
	;;
ready)
	client list 2>/dev/null
	;;
start)
	client create bench --snapshot --output="$LTTNG_HOME/snapshot"
	client enable-channel --userspace --subbuf-size=256k --num-subbuf=4 ring
	client add-context --userspace --channel=ring --type=vtid
	client enable-event --userspace --channel=ring bench:event \
		${PERFSIM_LTTNG_FILTER:+"--filter=$PERFSIM_LTTNG_FILTER"}
	client start
	;;
finish)
	client snapshot record
	client destroy bench
	babeltrace2 snapshot --component=sink.utils.counter --params=step=+0 |
		awk '/Event message/ { print $1 }'
	rm -r snapshot
	;;
esac
