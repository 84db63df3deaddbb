# trace_clock, and how each clock's times are printed.
. ./common

echo 1 >$enter/enable
for name in global counter uptime perf mono mono_raw boot x86-tsc local; do
	put trace_clock $name
	show trace_clock
	umask 022
	events | sed -E 's/ +[0-9]+: / COUNT: /'
done
for text in tai ' mono ' 'boot\r' '[local]' LOCAL nothing '' 'local global' "$(printf %-70s local)"; do
	put trace_clock "$text"
	grep -o '\[.*\]' trace_clock
done
echo counter >trace_clock
umask 1 && umask 2 && umask 022
sed -nE 's/^[^#]* ([0-9]+): .*/\1/p' trace | {
	read -r first && read -r second && read -r third
	echo "steps: $((second - first)) $((third - second))"
}
