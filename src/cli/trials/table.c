/*
 * The trials. None says where to interrupt or to switch. The shortest come first.
 */
#include "src/cli/trials/trials.h"

#define PERF_RECORDS                                                                    \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW)
#define WITH_ID (PERF_SAMPLE_ID | PERF_SAMPLE_RAW)
#define WITH_CALLCHAIN (PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)
#define WITH_ADDRESS (PERF_SAMPLE_ID | PERF_SAMPLE_ADDR)

/* clang-format off */
#define SWEEP(context, ...) \
	.is_sweep = true, .interrupts = { PERFSIM_##context }, .bodies = { { __VA_ARGS__ } }
#define HIT { FIRE, 0 }
#define WATCH(who, ...) { .kind = (who), __VA_ARGS__ }

static const struct trial trials[] = {
	{ "nmi-sample", "an NMI in a sampled hit", SWEEP(NMI, HIT), .is_quick = true,
	  .watchers = { WATCH(SAMPLER) } },
	{ "nmi-count", "an NMI in a hit with two counters, one of them filtered", SWEEP(NMI, HIT),
	  .watchers = { WATCH(COUNTER), WATCH(COUNTER, .filtered = true) } },
	{ "nmi-filtered", "an NMI in hits of which a filter rejects some", SWEEP(NMI, HIT, HIT),
	  .watchers = { WATCH(COUNTER, .filtered = true) } },
	{ "nmi-wakeup", "an NMI in a sample that wakes its reader", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .wakes = true },
	{ "nmi-shared-ring", "an NMI in a hit of two events that share a ring", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER), WATCH(SHARER) }, .sample_type = PERF_RECORDS },
	{ "nmi-wrap", "an NMI in a record that goes round the end", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .ring = RING_WRAPPING },
	{ "nmi-callchain", "an NMI in a sample with a callchain, in a ring that overwrites",
	  SWEEP(NMI, HIT), .watchers = { WATCH(SAMPLER) }, .sample_type = WITH_CALLCHAIN,
	  .overwrite = true },
	{ "nmi-backward", "an NMI in a record of a backward ring", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .backward = true, .overwrite = true,
	  .ring = RING_WRAPPING },
	{ "nmi-last-room", "an NMI that wants the last room in a ring too", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .ring = RING_NEARLY_FULL },
	{ "nmi-backward-room", "the same in a backward ring", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .backward = true, .ring = RING_NEARLY_FULL },
	{ "nmi-full", "an NMI in a hit that finds its ring full", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .ring = RING_FULL },
	{ "nmi-after-loss", "an NMI in a hit that reports a loss", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER) }, .ring = RING_AFTER_LOSS },
	{ "nmi-period", "an NMI in hits of an event that samples every second one",
	  SWEEP(NMI, HIT, HIT), .watchers = { WATCH(SAMPLER, .period = 2) } },
	{ "nmi-recursion", "an NMI in a hit inside a hit", SWEEP(NMI, HIT),
	  .watchers = { WATCH(COUNTER), WATCH(RECURSER) } },
	{ "nmi-software", "an NMI in a software event, and in another inside it", SWEEP(NMI, HIT),
	  .watchers = { WATCH(SAMPLER, .source = PAGE_FAULT),
			WATCH(RECURSER, .source = PAGE_FAULT) }, .sample_type = WITH_ADDRESS },
	{ "nmi-probes", "an NMI in a hit with a second probe", SWEEP(NMI, HIT),
	  .watchers = { WATCH(COUNTER), WATCH(PROBE) } },
	{ "irq-sample", "an IRQ in a sampled hit", SWEEP(HARDIRQ, HIT),
	  .watchers = { WATCH(SAMPLER) } },
	{ "softirq-sample", "a softirq in a sampled hit", SWEEP(SOFTIRQ, HIT),
	  .watchers = { WATCH(SAMPLER) } },
	{ "nmi-disable", "an NMI as the middle one of three events leaves the list and comes back",
	  SWEEP(NMI, { DISABLE, 1 }, { ENABLE, 1 }),
	  .watchers = { WATCH(COUNTER), WATCH(COUNTER), WATCH(COUNTER) } },
	{ "nmi-switch", "an NMI as a task's event joins a CPU's on the list, and leaves",
	  SWEEP(NMI, { SWITCH, 1 }, { SWITCH, 1 }),
	  .watchers = { WATCH(COUNTER), WATCH(COUNTER, .on_guest = true) } },
	{ "nmi-first-open", "an NMI in a tracepoint's first open", SWEEP(NMI, { OPEN, 0 }),
	  .watchers = { WATCH(COUNTER, .later = true) } },
	{ "nmi-last-close", "an NMI in the unmapping and close of a tracepoint's last event",
	  SWEEP(NMI, { CLOSE, 0 }), .watchers = { WATCH(SAMPLER) } },
	{ "nmi-probe-change", "an NMI as a second probe comes and goes",
	  SWEEP(NMI, { OPEN, 1 }, { CLOSE, 1 }),
	  .watchers = { WATCH(COUNTER), WATCH(PROBE, .later = true) } },

	{ "four-contexts", "a hit under a softirq, an IRQ and an NMI",
	  .watchers = { WATCH(SAMPLER) }, .bodies = { { HIT } },
	  .interrupts = { PERFSIM_SOFTIRQ, PERFSIM_HARDIRQ, PERFSIM_NMI } },
	{ "two-nmis", "a hit under two NMIs", .watchers = { WATCH(SAMPLER) },
	  .bodies = { { HIT } }, .interrupts = { PERFSIM_NMI, PERFSIM_NMI } },
	{ "two-cpus", "a hit on each of two CPUs, and an NMI",
	  .watchers = { WATCH(SAMPLER), WATCH(SAMPLER, .cpu = 1) }, .bodies = { { HIT }, { HIT } },
	  .interrupts = { PERFSIM_NMI } },
	{ "reader", "hits on a ring that is nearly full, against its reader",
	  .watchers = { WATCH(SAMPLER) }, .ring = RING_NEARLY_FULL,
	  .bodies = { { HIT, HIT }, { { READ, 0 } } }, .interrupts = { PERFSIM_NMI } },
	{ "last-close", "a hit against the unmapping and close of its only event",
	  .watchers = { WATCH(SAMPLER) }, .bodies = { { HIT }, { { CLOSE, 0 } } } },
	{ "close-elsewhere", "a hit against the close of the only event, which is on another CPU",
	  .watchers = { WATCH(COUNTER, .cpu = 1) }, .bodies = { { HIT }, { { CLOSE, 0 } } } },
	{ "close-neighbours", "a hit against the close of two of its three events",
	  .watchers = { WATCH(SAMPLER), WATCH(SHARER), WATCH(SHARER, .filtered = true) },
	  .sample_type = WITH_ID, .bodies = { { HIT }, { { CLOSE, 2 }, { CLOSE, 1 } } } },
	{ "unmap-neighbour", "a hit against the unmapping and close of one of its two events",
	  .watchers = { WATCH(COUNTER), WATCH(SAMPLER) },
	  .bodies = { { HIT }, { { CLOSE, 1 } } } },
	{ "close-other", "a hit against the last close of another tracepoint",
	  .watchers = { WATCH(SAMPLER), WATCH(COUNTER, .source = OTHER_MARK) },
	  .bodies = { { HIT }, { { CLOSE, 1 } } } },
	{ "close-software", "a software event against its close",
	  .watchers = { WATCH(COUNTER, .source = PAGE_FAULT),
			WATCH(SAMPLER, .source = PAGE_FAULT) }, .sample_type = WITH_ADDRESS,
	  .bodies = { { HIT }, { { CLOSE, 1 } } } },
	{ "close-and-open", "a tracepoint's last close against an open and a hit",
	  .watchers = { WATCH(COUNTER, .later = true), WATCH(COUNTER, .cpu = 1) },
	  .bodies = { { { OPEN, 0 }, HIT }, { { CLOSE, 1 } } } },
	{ "two-closes", "the last closes of two tracepoints, against each other and an NMI",
	  .watchers = { WATCH(COUNTER), WATCH(COUNTER, .source = OTHER_MARK, .cpu = 1) },
	  .bodies = { { { CLOSE, 0 } }, { { CLOSE, 1 } } }, .interrupts = { PERFSIM_NMI } },
	{ "first-open", "a hit against a tracepoint's first open and mapping",
	  .watchers = { WATCH(SAMPLER, .later = true) }, .bodies = { { HIT }, { { OPEN, 0 } } } },
	{ "disable", "a hit against disabling and enabling one of its events",
	  .watchers = { WATCH(COUNTER), WATCH(SAMPLER) },
	  .bodies = { { HIT }, { { DISABLE, 1 }, { ENABLE, 1 } } } },
	{ "switch-off", "hits against setting a filter, and disabling",
	  .watchers = { WATCH(SAMPLER) },
	  .bodies = { { HIT, HIT }, { { FILTER, 0 }, { DISABLE, 0 } } } },
	{ "pause", "hits against pausing their ring", .watchers = { WATCH(SAMPLER) },
	  .bodies = { { HIT }, { { PAUSE, 0 } } }, .interrupts = { PERFSIM_NMI } },
	{ "remove-probe", "a hit against the removal of the first of its probes",
	  .watchers = { WATCH(PROBE), WATCH(COUNTER), WATCH(PROBE) },
	  .bodies = { { HIT }, { { CLOSE, 0 } } } },
	{ "close-between-probes", "a hit against the removal of perf's probe from between others",
	  .watchers = { WATCH(PROBE), WATCH(COUNTER), WATCH(PROBE) },
	  .bodies = { { HIT }, { { CLOSE, 1 } } } },
};
/* clang-format on */

const struct trial *trial_at(size_t index)
{
	return index < ARRAY_SIZE(trials) ? &trials[index] : NULL;
}
