# The other ways to name the same files.
. ./common

links=$(mktemp -d)
grep -E '^(tracefs|debugfs) ' /proc/mounts | cut -d ' ' -f 1-3 | sort -u | grep -v debug/tracing
stat -f -c '%t %n' $tracefs /sys/kernel/debug /sys/kernel/debug/tracing/.
ln -s $tracefs "$links/folder"
ln -s $tracefs/tracing_on "$links/file"
ln -s folder/events/../tracing_on "$links/relative"
ln -s /sys/kernel "$links/above"
ln -s $tracefs/new "$links/dangling"
ln -s loop "$links/loop"
exec 3<$tracefs 4</sys/kernel 5<tracing_on
cd "$links"
for path in /sys/kernel/debug/tracing/tracing_on //sys/./kernel/../kernel/tracing//tracing_on folder/tracing_on \
	file relative above/tracing/tracing_on folder/../tracing/tracing_on above/debug/tracing/tracing_on \
	/proc/self/fd/3/tracing_on /proc/self/fd/4/tracing/tracing_on /proc/self/fd/5 /proc/self/root$tracefs/tracing_on \
	/proc/self/cwd/file dangling loop file/; do
	echo 1 >$tracefs/tracing_on
	put $path 0
	echo "  $(<$tracefs/tracing_on)"
done
try mkdir mkdir folder/instances/linked
ls $tracefs/instances
try rmdir rmdir above/tracing/instances/linked
stat -c '%F' file folder/ folder
stat -L -c '%F' file folder
readlink file
cd -P folder/events/sched
pwd -P
put /proc/self/cwd/../../tracing_on 0
show ../../tracing_on
cd /sys/kernel
put tracing/tracing_on 1
show tracing/tracing_on
rm -r "$links"
ls -d $tracefs/tracing_on
