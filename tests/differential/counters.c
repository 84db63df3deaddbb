/*
 * The family of sequences for counters, on an Arm PMU with six general counters and one for cycles:
 * its generator.
 *
 * A period is either so short that the event is throttled within any slot in which it runs, or so
 * long that it never ends. Then the records do not depend on how many instructions ran.
 */
#include "counters.h"

#include <time.h>

enum theme {
	GROUPS = 1 << 0,
	PINNING = 1 << 1,
	EXCLUSIVE = 1 << 2,
	WHOLE_CPU = 1 << 3,
	CHILDREN = 1 << 4,
	SAMPLING = 1 << 5,
	PAGES = 1 << 6,
	SOFTWARE = 1 << 7,
	WIDE = 1 << 8,
	MISTAKES = 1 << 9,
};

enum {
	CYCLES = 0x11,
	INSTRUCTIONS = 0x08,
	CHAIN = 0x1e,
	LONG = 1 << 0, /* these are in config1 */
	RDPMC = 1 << 1,
	THRESHOLD = 1 << 5,
	MAX_REFRESHES = 8, /* in all: fewer than the guest allows samples in a tick */
	RING_PAGES = 1 + 16,
};

#define NEVER (1LL << 40)

struct generator {
	struct sequence *sequence;
	struct random *random;
	unsigned int themes;
	int events, rings, tasks, current, refreshes;
	int parents[MAX_TASKS], targets[MAX_EVENTS];
	bool has_ring[MAX_EVENTS];
	/* How many samples a sibling takes before its leader reaches a limit depends on the counts.
	 */
	bool has_limit[MAX_EVENTS], leads_sampler[MAX_EVENTS];
};

static bool sometimes(struct generator *g, enum theme theme, int chance)
{
	return (g->themes & theme) && percent(g->random, chance);
}

static void add(struct generator *g, struct step step)
{
	if (g->sequence->length < MAX_STEPS)
		g->sequence->steps[g->sequence->length++] = step;
}

static struct perf_event_attr *attr_of(const struct generator *g, int event)
{
	return &g->sequence->events[event].whole.attr;
}

/* QEMU counts nothing else. */
static void choose_source(struct generator *g, struct perf_event_attr *attr)
{
	const bool is_cycles = percent(g->random, 30);

	if (sometimes(g, SOFTWARE, 25)) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = ONE_OF(g->random, PERF_COUNT_SW_DUMMY, PERF_COUNT_SW_TASK_CLOCK,
				      PERF_COUNT_SW_CPU_CLOCK);
	} else if (percent(g->random, 15)) {
		attr->type = PERF_TYPE_RAW;
		attr->config = is_cycles ? CYCLES : INSTRUCTIONS;
	} else {
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = is_cycles ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS;
	}
}

static uint64_t choose_period(struct generator *g)
{
	return ONE_OF(g->random, 5, 10, 20, NEVER);
}

/*
 * A sampler leaves the kernel out, or it would overflow in the middle of Linux's calls. One with a
 * frequency counts nothing at all, which leaves what the tick does to it. QEMU does not carry from
 * one counter to the next, so a long event does not sample.
 */
static void choose_mode(struct generator *g, struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_SOFTWARE && sometimes(g, SAMPLING, 45)) {
		attr->exclude_kernel = 1;
		attr->exclude_user = attr->freq = percent(g->random, 15);
		attr->sample_period = attr->freq ? 1000 : choose_period(g);
		attr->sample_type = SAMPLE_TYPE;
	} else {
		attr->exclude_kernel = percent(g->random, 25);
		attr->exclude_user = percent(g->random, 6);
		attr->config1 = sometimes(g, WIDE, 55) ? LONG : 0;
	}
	attr->exclude_host = percent(g->random, 3);
	attr->exclude_guest = percent(g->random, 10);
	attr->precise_ip = percent(g->random, 5);
	attr->config1 |= sometimes(g, PAGES, 15) ? RDPMC : 0;
}

static void choose_flags(struct generator *g, struct perf_event_attr *attr)
{
	attr->disabled = percent(g->random, 22);
	attr->enable_on_exec = attr->disabled && percent(g->random, 15);
	attr->pinned = sometimes(g, PINNING, 35);
	attr->exclusive = sometimes(g, EXCLUSIVE, 30);
	attr->inherit = sometimes(g, CHILDREN, 70);
	/* Either kind of wakeup comes with the first record or sample, not after so many bytes. */
	attr->watermark = percent(g->random, 50);
	attr->wakeup_events = 1;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr->read_format |= ONE_OF(g->random, 0, 0, 0, 0, 0, PERF_FORMAT_LOST, PERF_FORMAT_ID,
				    PERF_FORMAT_GROUP | PERF_FORMAT_ID);
}

static void choose_target(struct generator *g, struct opening *opening)
{
	opening->task = sometimes(g, CHILDREN, 20) ? below(g->random, g->tasks) : CALLER;
	opening->cpu = percent(g->random, g->themes & CHILDREN ? 50 : 20) ? 0 : NONE;
	opening->group = NONE;
	if (sometimes(g, WHOLE_CPU, 40)) {
		opening->task = NONE;
		opening->cpu = 0;
	}
}

static void join(struct generator *g, struct opening *opening, int other)
{
	const struct opening *theirs = &g->sequence->events[other];
	struct perf_event_attr *attr = &opening->whole.attr;

	opening->task = g->targets[other] == g->current ? CALLER : g->targets[other];
	opening->cpu = theirs->cpu;
	opening->group = theirs->group == NONE || percent(g->random, 10) ? other : theirs->group;
	if (sometimes(g, MISTAKES, 15))
		return;
	attr->inherit = theirs->whole.attr.inherit;
	attr->pinned = attr->exclusive = 0;
}

/* These may come several at once, to see which errno wins. */
static void make_mistake(struct generator *g, struct perf_event_attr *attr)
{
	switch (below(g->random, 7)) {
	case 0:
		attr->type = PERF_TYPE_RAW;
		attr->config = CHAIN;
		break;
	case 1:
		attr->type = PERF_TYPE_HARDWARE;
		attr->config = ONE_OF(g->random, PERF_COUNT_HW_REF_CPU_CYCLES, PERF_COUNT_HW_MAX,
				      1LL << 32, 4LL << 32, 999LL << 32);
		break;
	case 2:
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = ONE_OF(g->random, 7, 3 << 8, 2 << 16, 2 << 8);
		break;
	case 3:
		attr->exclude_idle = 1;
		break;
	case 4:
		attr->config1 |= attr->sample_period ? THRESHOLD
						     : ONE_OF(g->random, THRESHOLD, LONG | RDPMC);
		break;
	case 5:
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
		break;
	default:
		attr->use_clockid = 1;
		attr->clockid = CLOCK_REALTIME;
	}
}

/* An event gets one ring at most: Linux would sleep before it gave it a second. */
static void add_ring(struct generator *g, int event)
{
	const int other = below(g->random, g->events);

	if (g->has_ring[event])
		return;
	if (g->has_ring[other] && !attr_of(g, event)->sample_period && percent(g->random, 20))
		add(g, (struct step){ .action = SET_OUTPUT, .event = event, .other = other });
	else if (g->rings < MAX_RINGS)
		add(g, (struct step){ MAP, event, g->rings++, 0, RING_PAGES });
	g->has_ring[event] = true;
}

static void add_open(struct generator *g)
{
	const int event = g->events, other = below(g->random, event);
	struct opening *opening = &g->sequence->events[event];
	struct perf_event_attr *attr = &opening->whole.attr;

	attr->size = PERF_ATTR_SIZE_VER7;
	choose_target(g, opening);
	choose_source(g, attr);
	choose_mode(g, attr);
	choose_flags(g, attr);
	if (event && sometimes(g, GROUPS, 55))
		join(g, opening, other);
	if (opening->group != NONE && attr->sample_period) {
		g->leads_sampler[opening->group] = true;
		attr->exclude_user |= g->has_limit[opening->group];
	}
	while (sometimes(g, MISTAKES, 25))
		make_mistake(g, attr);
	g->targets[event] = opening->task == CALLER ? g->current : opening->task;
	g->events++;
	add(g, (struct step){ .action = OPEN, .event = event });
	if (percent(g->random, attr->sample_period ? 75 : g->themes & PAGES ? 45 : 0))
		add_ring(g, event);
}

static void add_child_step(struct generator *g)
{
	if (g->current && percent(g->random, 65)) {
		g->current = g->parents[g->current];
		add(g, (struct step){ .action = CUSTOM, .value = LEAVE_CHILD });
	} else if (g->tasks < MAX_TASKS) {
		g->parents[g->tasks] = g->current;
		g->current = g->tasks++;
		add(g,
		    (struct step){ .action = CUSTOM, .other = g->current, .value = ENTER_CHILD });
	}
}

static void add_sampler_step(struct generator *g, int event)
{
	struct step step = { .action = ONE_OF(g->random, REFRESH, REFRESH, PERIOD, PERIOD, POLL),
			     .event = event };

	if (step.action == PERIOD) {
		step.value = attr_of(g, event)->freq ? 2000 : choose_period(g);
		if (sometimes(g, MISTAKES, 20))
			step.value = ONE_OF(g->random, 0, INT64_MIN);
	} else if (step.action == REFRESH) {
		const int overflows = (int)ONE_OF(g->random, 1, 1, 2, 3, 0, -1);

		g->refreshes += overflows > 0 ? overflows : 0;
		step.value =
			g->refreshes <= MAX_REFRESHES && !g->leads_sampler[event] ? overflows : 0;
		g->has_limit[event] |= step.value != 0;
	}
	add(g, step);
}

static int choose_sampler(struct generator *g)
{
	int event = 0;

	for (int tries = 0; tries < 6 && (!tries || !attr_of(g, event)->sample_period); tries++)
		event = below(g->random, g->events);
	return event;
}

static void add_step(struct generator *g)
{
	struct step step = { .event = below(g->random, g->events) };

	if (sometimes(g, CHILDREN, 16)) {
		add_child_step(g);
	} else if (sometimes(g, SAMPLING, 25)) {
		add_sampler_step(g, choose_sampler(g));
	} else if (sometimes(g, PAGES, 8)) {
		if (percent(g->random, 60))
			add_ring(g, step.event);
		else
			add(g,
			    (struct step){ .action = UNMAP, .other = below(g->random, g->rings) });
	} else if (g->events < MAX_EVENTS && percent(g->random, 25)) {
		add_open(g);
	} else if (percent(g->random, 8)) {
		add(g, (struct step){ .action = CUSTOM, .value = AWAIT_TICK });
	} else {
		step.action = ONE_OF(g->random, ENABLE, ENABLE, ENABLE, ENABLE, ENABLE, DISABLE,
				     DISABLE, DISABLE, CLOSE, CLOSE, RESET, PRCTL);
		step.value = percent(g->random, step.action == PRCTL ? 65 : 30);
		add(g, step);
	}
}

void counters_generate(struct sequence *sequence, struct random *random)
{
	struct generator g = { .sequence = sequence, .random = random, .tasks = 1 };

	for (unsigned int theme = GROUPS; theme <= MISTAKES; theme <<= 1)
		if (percent(random, theme == GROUPS ? 70 : theme == MISTAKES ? 12 : 45))
			g.themes |= theme;
	for (int first_events = 2 + below(random, 8); first_events; first_events--)
		add_open(&g);

	const int length = sequence->length + 10 + below(random, 14);

	while (sequence->length < length)
		add_step(&g);
}
