# tracing_on stops the recording, and leaves the events enabled.
. ./common

echo 1 >$enter/enable
for text in 0 1 0 7 00 -1 x '' '0 ' 0x0 99999999999999999999 1; do
	put tracing_on "$text"
	: >trace
	umask 022
	echo "  $(<tracing_on) $(<$enter/enable) $(grep -c sys_umask trace)"
done
echo 0 >tracing_on
bodies
