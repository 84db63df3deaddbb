#!/bin/sh
# How the recordings were made: as root on Linux 6.12 with three CPUs, by perf 6.1.
#
#   record.sh WORKLOAD FOLDER      WORKLOAD is workload.c, built static and with frame pointers
set -eu
workload=$1 out=$2
clock=cpu-clock/period=4000000/

# perf would copy the kernel's printk formats, which no sample here needs.
: >/tmp/empty
mount --bind /tmp/empty /sys/kernel/tracing/printk_formats
perf record -q -a -g -o "$out/wide.data" -e $clock -e sched:sched_switch -e sched:sched_process_exec \
	-e syscalls:sys_enter_openat "$workload"
perf record -q -g --sample-cpu -o - -e $clock -e sched:sched_switch -e sched:sched_stat_runtime \
	"$workload" >"$out/task.pipe"
umount /sys/kernel/tracing/printk_formats
perf record -q -z -o "$out/zstd.data" "$workload"

# recordings/kallsyms has the lines of /proc/kallsyms that the callchains need.
# The release-0.1 files are from that release of perfsim:
#   perfsim record -C 1 -g -e irq:softirq_entry -e cycles -F 1000 demo
#   perfsim record --machine arm -e arm_spe_0// branches
