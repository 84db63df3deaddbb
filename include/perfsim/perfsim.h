/*
 * All of perfsim: the kernel side of Linux perf and tracepoints, on simulated CPUs.
 */
#ifndef PERFSIM_PERFSIM_H
#define PERFSIM_PERFSIM_H

#include <perfsim/aux.h>
#include <perfsim/base.h>
#include <perfsim/cpu.h>
#include <perfsim/errors.h>
#include <perfsim/event.h>
#include <perfsim/explore.h>
#include <perfsim/files.h>
#include <perfsim/filter.h>
#include <perfsim/format.h>
#include <perfsim/gallery.h>
#include <perfsim/gate.h>
#include <perfsim/intercept.h>
#include <perfsim/kprobe.h>
#include <perfsim/machine.h>
#include <perfsim/memory.h>
#include <perfsim/module.h>
#include <perfsim/oprofile.h>
#include <perfsim/perf_data.h>
#include <perfsim/playback.h>
#include <perfsim/pmu.h>
#include <perfsim/point.h>
#include <perfsim/reader.h>
#include <perfsim/report.h>
#include <perfsim/schedule.h>
#include <perfsim/snapshot.h>
#include <perfsim/storm.h>
#include <perfsim/sweep.h>
#include <perfsim/sync.h>
#include <perfsim/syscall.h>
#include <perfsim/task.h>
#include <perfsim/timeline.h>
#include <perfsim/trace_unit.h>
#include <perfsim/tracefs.h>
#include <perfsim/tracepoint.h>
#include <perfsim/work.h>

#endif
