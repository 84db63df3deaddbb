/*
 * The sequences for software events and tracepoints.
 *
 * The generator keeps a rough idea of what is open, so that most steps do something. Each sequence
 * has a few themes and leaves the other features alone, so that rare ones meet each other.
 */
#include "software.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

enum theme {
	GROUPS = 1 << 0,
	TASKS = 1 << 1,
	EXECS = 1 << 2,
	CPUS = 1 << 3,
	SHARED_RINGS = 1 << 4,
	FULL_RINGS = 1 << 5,
	SIDE_BAND = 1 << 6,
	SIGNALLING = 1 << 7,
	PERIODS = 1 << 8,
	OTHER_PMUS = 1 << 9,
	MISTAKES = 1 << 10,
	INHERIT_ALL = 1 << 11,
	ONE_LAYOUT = 1 << 12,
};

#define NEVER (1LL << 50) /* a period that no clock reaches */

struct generator {
	struct sequence *sequence;
	struct random *random;
	unsigned int themes;
	int events, rings, tasks, current;
	int parents[MAX_TASKS], targets[MAX_EVENTS];
	bool has_ring[MAX_EVENTS];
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

static uint64_t some_bits(struct generator *g, uint64_t bits, int chance)
{
	uint64_t some = 0;

	for (; bits; bits &= bits - 1)
		if (percent(g->random, chance))
			some |= bits & -bits;
	return some;
}

/*
 * Page faults and context switches are left out: under a tracer their number is the host's. A whole
 * CPU would count the migrations of Linux's own threads.
 */
static void choose_source(struct generator *g, struct opening *opening)
{
	struct perf_event_attr *attr = &opening->whole.attr;

	attr->type = PERF_TYPE_SOFTWARE;
	if (opening->task != NONE && sometimes(g, CPUS, 25)) {
		attr->config = PERF_COUNT_SW_CPU_MIGRATIONS;
	} else if (sometimes(g, OTHER_PMUS, 45)) {
		attr->config = ONE_OF(g->random, PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_TASK_CLOCK,
				      PERF_COUNT_SW_DUMMY, PERF_COUNT_SW_DUMMY,
				      PERF_COUNT_SW_BPF_OUTPUT, PERF_COUNT_SW_EMULATION_FAULTS);
	} else {
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = ONE_OF(g->random, ENTER_LSEEK, ENTER_LSEEK, ENTER_LSEEK, ENTER_LSEEK,
				      EXIT_LSEEK, ENTER_GETPPID);
	}
	if (percent(g->random, 70))
		attr->sample_period = is_clock(attr)	    ? NEVER
				      : g->themes & PERIODS ? ONE_OF(g->random, 1, 2, 3, 5, 7)
							    : 1;
	/* What a frequency does to an event that fires depends on the time. */
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY)
		attr->freq = percent(g->random, 30);
}

static void choose_layout(struct generator *g, struct perf_event_attr *attr)
{
	const uint64_t common = PERF_SAMPLE_TID | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				PERF_SAMPLE_RAW | PERF_SAMPLE_READ | PERF_SAMPLE_CPU;
	const uint64_t never = PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_STRUCT;

	attr->sample_type = some_bits(g, common, 35);
	attr->sample_type |= some_bits(g, (PERF_SAMPLE_MAX - 1) & ~common & ~never, 8);
	if (sometimes(g, FULL_RINGS, 70))
		attr->sample_type |= PERF_SAMPLE_STACK_USER;
	if ((attr->sample_type & PERF_SAMPLE_READ) && percent(g->random, 90))
		attr->sample_type |= PERF_SAMPLE_TID;
	attr->sample_stack_user =
		g->themes & FULL_RINGS ? ONE_OF(g->random, 400, 976, 1000, 2000, 4096) : 8;
	attr->sample_regs_user = 1 + below(g->random, 255);
	attr->sample_regs_intr = 1 + below(g->random, 255);
	attr->read_format = below(g->random, 32);
	attr->sample_id_all = percent(g->random, 50);
}

/* Linux corrupts the ring if two samples of one software event have fields of different sizes. */
static const struct perf_event_attr *layout_to_copy(const struct generator *g,
						    const struct perf_event_attr *attr)
{
	for (int event = 0; counts_migrations(attr) && event < g->events; event++)
		if (counts_migrations(&g->sequence->events[event].whole.attr))
			return &g->sequence->events[event].whole.attr;
	return g->events && (g->themes & ONE_LAYOUT) ? &g->sequence->events[0].whole.attr : NULL;
}

static void settle_layout(struct generator *g, struct perf_event_attr *attr)
{
	const struct perf_event_attr *model = layout_to_copy(g, attr);

	if (model) {
		attr->sample_type = model->sample_type;
		attr->sample_stack_user = model->sample_stack_user;
		attr->sample_regs_user = model->sample_regs_user;
		attr->sample_regs_intr = model->sample_regs_intr;
		attr->read_format = model->read_format;
		attr->sample_id_all = model->sample_id_all;
	} else {
		choose_layout(g, attr);
	}
	if (!(g->themes & ONE_LAYOUT)) {
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
		attr->sample_id_all = 1;
	}
	/* How deep a stack is depends on the compiler, and in the kernel on Linux's code. */
	attr->sample_max_stack = attr->type == PERF_TYPE_TRACEPOINT ? 1 + below(g->random, 2) : 1;
	attr->exclude_callchain_kernel = percent(g->random, 20);
	attr->exclude_callchain_user = percent(g->random, 20);
	if (model && counts_migrations(attr) && counts_migrations(model)) {
		attr->exclude_callchain_kernel = model->exclude_callchain_kernel;
		attr->exclude_callchain_user = model->exclude_callchain_user;
	}
}

static void choose_flags(struct generator *g, struct perf_event_attr *attr)
{
	attr->disabled = percent(g->random, 25);
	attr->inherit = (g->themes & INHERIT_ALL) || sometimes(g, TASKS, 55);
	attr->inherit_thread = attr->inherit && percent(g->random, 10);
	attr->inherit_stat = sometimes(g, TASKS, 25);
	attr->pinned = percent(g->random, 12);
	attr->exclusive = percent(g->random, 5);
	attr->exclude_user = percent(g->random, 5);
	attr->exclude_kernel = percent(g->random, 10);
	attr->exclude_idle = percent(g->random, 5);
	attr->precise_ip = percent(g->random, 3);
	attr->enable_on_exec = sometimes(g, EXECS, 35);
	attr->disabled |= attr->enable_on_exec && percent(g->random, 70);
	attr->remove_on_exec = !attr->enable_on_exec && sometimes(g, EXECS, 35);
	attr->write_backward = sometimes(g, FULL_RINGS, 25);
	attr->watermark = percent(g->random, 20);
	attr->wakeup_events = attr->watermark ? ONE_OF(g->random, 0, 1, 64, 200, 1000, 100000)
					      : ONE_OF(g->random, 0, 0, 1, 1, 2, 3);
	if (attr->type == PERF_TYPE_TRACEPOINT && !attr->enable_on_exec &&
	    sometimes(g, SIGNALLING, 20)) {
		attr->sigtrap = attr->remove_on_exec = 1;
		attr->sig_data = g->events + 1;
	}
	if (percent(g->random, 4)) {
		attr->use_clockid = 1;
		attr->clockid = ONE_OF(g->random, CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
				       CLOCK_REALTIME, CLOCK_BOOTTIME, CLOCK_TAI);
	}
}

/* What a new program maps for its data depends on the libc. */
static void choose_side_band(struct generator *g, struct perf_event_attr *attr)
{
	attr->task = sometimes(g, SIDE_BAND, 35);
	attr->comm = sometimes(g, SIDE_BAND, 35);
	attr->comm_exec = sometimes(g, SIDE_BAND, 20);
	attr->mmap = sometimes(g, SIDE_BAND, 25);
	attr->mmap2 = sometimes(g, SIDE_BAND, 25);
	attr->mmap_data = !(g->themes & EXECS) && sometimes(g, SIDE_BAND, 20);
	attr->namespaces = sometimes(g, SIDE_BAND, 15);
	attr->ksymbol = sometimes(g, SIDE_BAND, 5);
	attr->cgroup = sometimes(g, SIDE_BAND, 5);
}

static void choose_target(struct generator *g, struct opening *opening)
{
	opening->task = sometimes(g, TASKS, 25) ? below(g->random, g->tasks) : CALLER;
	opening->cpu = sometimes(g, CPUS, 50)	 ? below(g->random, 2)
		       : sometimes(g, TASKS, 60) ? 0
		       : percent(g->random, 15)	 ? 0
						 : NONE;
	if (opening->cpu != NONE && percent(g->random, 15))
		opening->task = NONE;
	opening->group = NONE;
	opening->flags = sometimes(g, EXECS, 20) ? PERF_FLAG_FD_CLOEXEC : 0;
}

static void share_target(struct generator *g, struct opening *opening, int event)
{
	opening->task = g->targets[event] == g->current ? CALLER : g->targets[event];
	opening->cpu = g->sequence->events[event].cpu;
}

static void make_mistake(struct generator *g, struct opening *opening)
{
	struct perf_event_attr *attr = &opening->whole.attr;

	switch (below(g->random, 16)) {
	case 0:
		attr->size = ONE_OF(g->random, 8, 63, 136, 144, 160, 4097);
		opening->whole.words[17] = percent(g->random, 50);
		break;
	case 1:
		opening->whole.words[FLAGS_WORD] |=
			1ULL << ONE_OF(g->random, 1, 2, 3, 12, 31, 35, 36, 38, 63);
		break;
	case 2:
		attr->sample_type |= 1ULL << ONE_OF(g->random, 11, 25, 63);
		attr->branch_sample_type = ONE_OF(g->random, 0, 1, 8, 1 << 20);
		break;
	case 3:
		attr->read_format |= 32;
		break;
	case 4:
		attr->config = attr->type == PERF_TYPE_SOFTWARE ? 12 : 65000;
		break;
	case 5:
		attr->type = 1000;
		break;
	case 6:
		attr->freq = percent(g->random, 50);
		attr->sample_period = 1ULL << 63;
		break;
	case 7:
		opening->task = ONE_OF(g->random, NONE, NO_SUCH_TASK);
		opening->cpu = opening->task == NONE ? NONE : opening->cpu;
		break;
	case 8:
		opening->cpu = ONE_OF(g->random, -2, 100000);
		break;
	case 9:
		opening->group = ONE_OF(g->random, NOT_OPEN, NOT_AN_EVENT);
		break;
	case 10:
		opening->flags |= ONE_OF(g->random, PERF_FLAG_FD_NO_GROUP, PERF_FLAG_FD_OUTPUT, 16);
		break;
	case 11:
		attr->use_clockid = 1;
		attr->clockid = ONE_OF(g->random, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, 99);
		break;
	case 12:
		attr->sample_stack_user = attr->sample_type & PERF_SAMPLE_STACK_USER ? 65535 : 12;
		break;
	case 13:
		attr->sample_max_stack = 1000;
		break;
	case 14:
		attr->aux_sample_size = ONE_OF(g->random, 0, 64);
		opening->whole.words[14] |= (uint64_t)ONE_OF(g->random, 0, 0, 1, 2, 4, 6, 8) << 32;
		break;
	default:
		opening->group = below(g->random, g->events + 1);
	}
}

static void add_map(struct generator *g, int event)
{
	struct step step = { MAP, event, g->rings % MAX_RINGS, 0, 2 };

	if (percent(g->random, 15))
		step.value = ONE_OF(g->random, 1, 3, 5);
	if (percent(g->random, g->themes & FULL_RINGS ? 30 : 8))
		step.flags = READ_ONLY;
	if (sometimes(g, MISTAKES, 10))
		step.value = ONE_OF(g->random, 0, 4);
	if (sometimes(g, MISTAKES, 10))
		step.flags |= ONE_OF(g->random, PRIVATE, AT_OFFSET);
	g->rings++;
	g->has_ring[event] = true;
	add(g, step);
}

static int leader_of(const struct generator *g, int event)
{
	const struct opening *opening = &g->sequence->events[event];

	return opening->group >= 0 && !(opening->flags & PERF_FLAG_FD_NO_GROUP) ? opening->group
										: event;
}

static void join(struct generator *g, struct opening *opening, int leader)
{
	const struct perf_event_attr *theirs = &g->sequence->events[leader].whole.attr;
	struct perf_event_attr *attr = &opening->whole.attr;

	opening->group = leader;
	if (sometimes(g, MISTAKES, 20))
		return;
	attr->inherit = theirs->inherit;
	attr->inherit_thread &= attr->inherit;
	attr->pinned = attr->exclusive = 0;
	attr->use_clockid = theirs->use_clockid;
	attr->clockid = theirs->clockid;
}

static void add_open(struct generator *g)
{
	const int event = g->events, other = below(g->random, event);
	struct opening *opening = &g->sequence->events[event];
	struct perf_event_attr *attr = &opening->whole.attr;
	const bool joins = event && sometimes(g, GROUPS, 65);
	const bool shares = event && g->has_ring[other] && sometimes(g, SHARED_RINGS, 70);

	attr->size = PERF_ATTR_SIZE_VER7;
	choose_target(g, opening);
	if (joins || shares)
		share_target(g, opening, other);
	choose_source(g, opening);
	settle_layout(g, attr);
	choose_flags(g, attr);
	choose_side_band(g, attr);
	if (joins)
		join(g, opening, percent(g->random, 90) ? leader_of(g, other) : other);
	if (shares)
		attr->write_backward = g->sequence->events[other].whole.attr.write_backward;
	if (shares && !joins && percent(g->random, 25)) {
		opening->group = other;
		opening->flags |= PERF_FLAG_FD_OUTPUT | PERF_FLAG_FD_NO_GROUP;
	}
	while (sometimes(g, MISTAKES, 30))
		make_mistake(g, opening);
	g->targets[event] = opening->task == CALLER ? g->current : opening->task;
	g->events++;
	add(g, (struct step){ .action = OPEN, .event = event });
	if (shares && !(opening->flags & PERF_FLAG_FD_OUTPUT))
		add(g, (struct step){ .action = SET_OUTPUT, .event = event, .other = other });
	else if (!shares && percent(g->random, attr->inherit && opening->cpu == NONE ? 5 : 60))
		add_map(g, event);
}

static const struct {
	enum action action;
	int weight, themed_weight;
	enum theme theme;
} menu[] = {
	{ OPEN, 5, 9, GROUPS },
	{ CLOSE, 2, 5, GROUPS },
	{ READ, 10, 10, 0 },
	{ POLL, 4, 4, 0 },
	{ ENABLE, 7, 7, 0 },
	{ DISABLE, 5, 5, 0 },
	{ RESET, 2, 2, 0 },
	{ REFRESH, 1, 4, PERIODS | SIGNALLING },
	{ PERIOD, 0, 6, PERIODS },
	{ PAUSE, 1, 3, FULL_RINGS },
	{ SET_OUTPUT, 0, 3, SHARED_RINGS },
	{ SET_FILTER, 2, 2, 0 },
	{ MODIFY, 0, 1, MISTAKES },
	{ BAD_IOCTL, 0, 2, MISTAKES },
	{ ASYNC, 0, 6, SIGNALLING },
	{ SIGNALS, 0, 3, SIGNALLING },
	{ MAP, 1, 3, SHARED_RINGS },
	{ UNMAP, 1, 3, SHARED_RINGS },
	{ DRAIN, 5, 8, FULL_RINGS },
	{ LSEEK, 20, 20, 0 },
	{ GETPPID, 2, 2, 0 },
	{ PRCTL, 2, 2, 0 },
	{ RENAME, 0, 4, SIDE_BAND },
	{ MAP_MEMORY, 0, 3, SIDE_BAND },
	{ FORK, 0, 6, TASKS },
	{ SWITCH, 0, 9, TASKS },
	{ EXEC, 0, 5, EXECS },
	{ EXIT, 0, 4, TASKS },
	{ MIGRATE, 0, 7, CPUS },
	{ SLEEP, 1, 1, 0 },
};

static enum action choose_action(struct generator *g)
{
	int weights[LENGTH(menu)], total = 0;

	for (size_t i = 0; i < LENGTH(menu); i++)
		total += weights[i] =
			g->themes & menu[i].theme ? menu[i].themed_weight : menu[i].weight;

	size_t chosen = 0;

	for (int left = below(g->random, total); left >= weights[chosen]; chosen++)
		left -= weights[chosen];
	return menu[chosen].action;
}

static uint64_t choose_value(struct generator *g, const struct step *step)
{
	switch (step->action) {
	case READ:
		return sometimes(g, MISTAKES, 30) ? ONE_OF(g->random, 1, 8, 16, 24, 40) : 0;
	case ENABLE:
	case DISABLE:
	case RESET:
		return percent(g->random, 30) ? PERF_IOC_FLAG_GROUP : 0;
	case REFRESH:
		return ONE_OF(g->random, 0, 1, 1, 2, 3, -1);
	case PERIOD:
		if (sometimes(g, MISTAKES, 30))
			return ONE_OF(g->random, 0, INT64_MIN);
		return is_clock(&g->sequence->events[step->event].whole.attr)
			       ? NEVER
			       : (uint64_t)ONE_OF(g->random, 1, 2, 3, 4, 9);
	case SET_FILTER:
		return below(g->random, 1000);
	case BAD_IOCTL:
		return ONE_OF(g->random, PERF_EVENT_IOC_PERIOD, PERF_EVENT_IOC_ID,
			      PERF_EVENT_IOC_SET_FILTER, PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
			      _IO('$', 99));
	case ASYNC:
	case DRAIN:
		return percent(g->random, 80);
	case LSEEK:
		return ONE_OF(g->random, 1, 1, 1, 2, 2, 3, 4);
	case GETPPID:
		return 1;
	case RENAME:
		return ONE_OF(g->random, 0, 1, 7, 8, 15, 20);
	case MAP_MEMORY:
		return ONE_OF(g->random, PROT_READ | PROT_EXEC, PROT_READ | PROT_WRITE, PROT_NONE);
	default:
		return below(g->random, 2);
	}
}

static void add_step(struct generator *g)
{
	struct step step = { .action = choose_action(g) };

	step.event = below(g->random, g->events);
	step.value = choose_value(g, &step);
	switch (step.action) {
	case OPEN:
		if (g->events < MAX_EVENTS)
			add_open(g);
		return;
	case MAP:
		add_map(g, step.event);
		return;
	case SET_OUTPUT:
		step.other = sometimes(g, MISTAKES, 20) ? ONE_OF(g->random, NOT_OPEN, NOT_AN_EVENT)
							: below(g->random, g->events + 1) - 1;
		break;
	case MODIFY:
		step.other = below(g->random, g->events);
		break;
	case UNMAP:
	case DRAIN:
		step.other = below(g->random, g->rings) % MAX_RINGS;
		break;
	case FORK:
		if (g->tasks == MAX_TASKS)
			return;
		step.value = percent(g->random, g->themes & EXECS ? 15 : 65);
		g->parents[g->tasks] = g->current;
		step.other = g->current = g->tasks++;
		break;
	case SWITCH:
		step.other = g->current = below(g->random, g->tasks);
		break;
	case EXIT:
		g->current = g->parents[g->current];
		break;
	default:
		break;
	}
	add(g, step);
}

void software_generate(struct sequence *sequence, struct random *random)
{
	struct generator g = { .sequence = sequence, .random = random, .tasks = 1 };

	g.themes = some_bits(&g, GROUPS | ONE_LAYOUT | OTHER_PMUS, 55);
	g.themes |= some_bits(&g, TASKS | SHARED_RINGS | FULL_RINGS | PERIODS | SIDE_BAND, 33);
	g.themes |= some_bits(&g, CPUS | SIGNALLING | MISTAKES, 18);
	if (g.themes & TASKS)
		g.themes |= some_bits(&g, EXECS | INHERIT_ALL, 30);

	const int length = 12 + below(random, 30);

	for (int first_events = 1 + below(random, 3); first_events; first_events--)
		add_open(&g);
	while (sequence->length < length)
		add_step(&g);
}
