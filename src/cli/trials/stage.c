/*
 * Doing what a trial says, and writing it in the ledger.
 */
#include "src/cli/trials/stage.h"

#include <sys/mman.h>

#define USUAL_SAMPLE (PERF_SAMPLE_RAW | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

/* An interrupt cannot split these, and only one thread of a search runs at a time. */
static uint32_t take_next(uint32_t *counter)
{
	return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static uint32_t tick(struct stage *stage)
{
	return take_next(&stage->clock) + 1;
}

/* Neighbours differ in every byte but the last, and all are as long, so all samples are too. */
const char *mark_text(uint32_t serial)
{
	static const char texts[][44] = {
		"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaz",
		"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbz",
		"cccccccccccccccccccccccccccccccccccccccccz",
		"dddddddddddddddddddddddddddddddddddddddddz",
	};

	return texts[serial % ARRAY_SIZE(texts)];
}

/* Only its events are held to their times, and each reading makes a sweep longer. */
static bool has_tracer(const struct stage *stage)
{
	return stage->trial->watchers->kind == TRACER;
}

static void fire(struct stage *stage, enum trial_source source, bool is_nested)
{
	const uint32_t serial = take_next(&stage->hit_count);
	struct hit *hit = &stage->hits[serial % MAX_HITS];

	PERFSIM_EXPECT(serial < MAX_HITS);
	*hit = (struct hit){ .span = { tick(stage), UINT32_MAX },
			     .latest = UINT64_MAX,
			     .source = source,
			     .cpu = perfsim_current_cpu(),
			     .context = perfsim_current_context(),
			     .is_nested = is_nested };
	if (has_tracer(stage))
		hit->earliest = perfsim_now();
	if (source == MARK)
		trace_trial_mark(serial, mark_text(serial), mark_seal(serial));
	else if (source == OTHER_MARK)
		trace_trial_other(serial, mark_text(serial), mark_seal(serial));
	else
		PERFSIM_EXPECT_OK(perfsim_software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, serial));
	if (has_tracer(stage))
		hit->latest = perfsim_now();
	hit->span.ended = tick(stage);
}

static void fire_again(struct perfsim_event *event UNUSED,
		       const struct perfsim_overflow *overflow UNUSED, void *data)
{
	struct watcher_state *watcher = data;

	fire(watcher->stage, watcher->plan->source, true);
}

static void probe(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		  size_t size UNUSED, void *data)
{
	struct watcher_state *watcher = data;

	__atomic_add_fetch(&watcher->calls, 1, __ATOMIC_RELAXED);
	perfsim_pass_point("trial.probe", NULL, 0, 0);
	if (watcher->is_silent)
		perfsim_fail("a probe is running after its removal has returned");
}

static void note_wakeup(struct perfsim_event *event UNUSED, void *data)
{
	struct watcher_state *watcher = data;

	watcher->woken_at = watcher->page->data_head;
	perfsim_pass_point("trial.woken", watcher->event, 0, 0);
}

struct perf_event_attr stage_attr(const struct stage *stage, const struct watcher_plan *plan)
{
	const bool is_software = plan->source == PAGE_FAULT;

	return *PERFSIM_ATTR(.type = is_software ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
			     .config = is_software ? PERF_COUNT_SW_PAGE_FAULTS
						   : stage->ids[plan->source],
			     .sample_period = plan->kind == COUNTER ? 0 : plan->period ?: 1,
			     .sample_type = stage->trial->sample_type ?: USUAL_SAMPLE,
			     .write_backward = stage->trial->backward, .disabled = plan->disabled,
			     .wakeup_events = trial_wakeup_events(stage->trial));
}

static struct perfsim_tracepoint *tracepoint_of(const struct watcher_state *watcher)
{
	return watcher->plan->source == MARK ? &tracepoint_trial_mark : &tracepoint_trial_other;
}

static void map_ring(struct stage *stage, struct watcher_state *watcher,
		     const struct perf_event_attr *attr)
{
	static struct perfsim_reader readers[TRIAL_WATCHERS];
	const bool overwrite = stage->trial->overwrite;
	void *page = NULL;

	PERFSIM_EXPECT_OK(perfsim_event_mmap(watcher->event, 2UL * PERFSIM_PAGE_SIZE,
					     PROT_READ | (overwrite ? 0 : PROT_WRITE), MAP_SHARED,
					     0, &page));
	watcher->page = page;
	watcher->reader = &readers[watcher - stage->watchers];
	PERFSIM_EXPECT_OK(perfsim_reader_init(watcher->reader, page, attr,
					      overwrite ? PERFSIM_READER_OVERWRITE : 0));
	PERFSIM_EXPECT_OK(perfsim_event_on_wakeup(watcher->event, note_wakeup, watcher));
}

static void open_event(struct stage *stage, struct watcher_state *watcher)
{
	const struct watcher_plan *plan = watcher->plan;
	struct perf_event_attr attr = stage_attr(stage, plan);
	struct perfsim_machine *machine = perfsim_current_machine();

	if (plan->kind == RECURSER)
		PERFSIM_EXPECT_OK(perfsim_counter_create(machine, &attr, NULL, plan->cpu,
							 fire_again, watcher, &watcher->event));
	else
		PERFSIM_EXPECT_OK(perfsim_event_open(
			machine, &attr, plan->on_guest ? perfsim_task_tid(stage->guest) : -1,
			plan->cpu, NULL, 0, &watcher->event));
	PERFSIM_EXPECT_OK(
		perfsim_event_ioctl(watcher->event, PERF_EVENT_IOC_ID, (uintptr_t)&watcher->id));
	if (plan->filtered)
		PERFSIM_EXPECT_OK(perfsim_event_set_filter(watcher->event, MARK_FILTER));
	if (plan->kind == SAMPLER)
		map_ring(stage, watcher, &attr);
	if (plan->kind == SHARER)
		PERFSIM_EXPECT_OK(perfsim_event_set_output(watcher->event, stage->watchers->event));
}

static void open_watcher(struct stage *stage, struct watcher_state *watcher)
{
	if (watcher->plan->kind == PROBE)
		PERFSIM_EXPECT_OK(perfsim_probe_add(perfsim_current_machine(),
						    tracepoint_of(watcher), probe, watcher));
	else
		open_event(stage, watcher);
	watcher->is_open = true;
}

/* Once the call that switches an event off has returned, no more of its samples may arrive. */
static void expect_silence(struct stage *stage, struct watcher_state *watcher)
{
	struct watcher_state *owner = watcher->plan->kind == SHARER ? stage->watchers : watcher;

	if (owner->page && owner->is_open)
		audit_ring(stage, owner);
	watcher->is_silent = true;
}

static void close_watcher(struct stage *stage, struct watcher_state *watcher)
{
	watcher->is_open = false;
	if (watcher->plan->kind == PROBE)
		PERFSIM_EXPECT_OK(perfsim_probe_remove(perfsim_current_machine(),
						       tracepoint_of(watcher), probe, watcher));
	if (watcher->plan->unmaps_last)
		PERFSIM_EXPECT_OK(perfsim_event_close(watcher->event));
	if (watcher->page)
		PERFSIM_EXPECT_OK(perfsim_event_munmap(watcher->event, watcher->page));
	if (!watcher->plan->unmaps_last)
		PERFSIM_EXPECT_OK(perfsim_event_close(watcher->event));
	expect_silence(stage, watcher);
}

static void begin_change(struct stage *stage, uint32_t begun, struct change change)
{
	change.span = (struct span){ begun, UINT32_MAX };
	change.unsure |= change.set | change.cleared;
	stage->changes[take_next(&stage->change_count) % MAX_CHANGES] = change;
}

/* As on Linux, an event that is scheduled in takes its neighbours out and in again. */
static void disturb_neighbours(struct stage *stage, uint32_t begun, const struct watcher_plan *plan)
{
	for (int i = 0; i < TRIAL_WATCHERS && plan->kind != PROBE; i++)
		if (stage->watchers[i].plan->kind != PROBE &&
		    stage->watchers[i].plan->cpu == plan->cpu)
			begin_change(stage, begun, (struct change){ .watcher = i, .unsure = AWAY });
}

/* Write down what @act is about to change. Returns the time, which its changes have in common. */
static uint32_t announce(struct stage *stage, const struct act *act)
{
	static const struct change effects[] = {
		[OPEN] = { .cleared = CLOSED },	    [CLOSE] = { .set = CLOSED },
		[ENABLE] = { .cleared = DISABLED }, [DISABLE] = { .set = DISABLED },
		[FILTER] = { .set = FILTERING },    [PAUSE] = { .set = PAUSED },
		[RESIZE] = { .unsure = PAUSED },    [SWITCH] = { .cleared = AWAY },
	};
	struct change change = effects[act->verb];
	const uint32_t begun = tick(stage);

	change.watcher = act->watcher;
	if (act->verb == SWITCH && perfsim_current_task() == stage->guest)
		change = (struct change){ .watcher = act->watcher, .set = AWAY };
	if (act->verb == OPEN)
		change.unsure = FILTERING;
	begin_change(stage, begun, change);
	if (act->verb == OPEN || act->verb == ENABLE)
		disturb_neighbours(stage, begun, stage->watchers[act->watcher].plan);
	return begun;
}

static void change_watcher(struct stage *stage, enum verb verb, struct watcher_state *watcher)
{
	switch (verb) {
	case OPEN:
		open_watcher(stage, watcher);
		break;
	case CLOSE:
		close_watcher(stage, watcher);
		break;
	case ENABLE:
		watcher->is_silent = false;
		PERFSIM_EXPECT_OK(perfsim_event_enable(watcher->event));
		break;
	case DISABLE:
		PERFSIM_EXPECT_OK(perfsim_event_disable(watcher->event));
		expect_silence(stage, watcher);
		break;
	case FILTER:
		PERFSIM_EXPECT_OK(perfsim_event_set_filter(watcher->event, MARK_FILTER));
		break;
	case PAUSE:
		PERFSIM_EXPECT_OK(
			perfsim_event_ioctl(watcher->event, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
		break;
	default:
		PERFSIM_EXPECT_OK(perfsim_task_switch(
			perfsim_current_task() == stage->guest ? stage->host : stage->guest));
	}
}

static void perform(struct stage *stage, const struct act *act)
{
	const uint32_t begun = announce(stage, act);

	if (stage->watchers[act->watcher].plan->kind == TRACER)
		tracer_change(stage, act->verb);
	else
		change_watcher(stage, act->verb, &stage->watchers[act->watcher]);

	const uint32_t ended = tick(stage);

	for (uint32_t i = 0; i < stage->change_count; i++)
		if (stage->changes[i].span.begun == begun)
			stage->changes[i].span.ended = ended;
}

void stage_play(struct stage *stage, const struct act *acts)
{
	for (const struct act *act = acts; act < acts + TRIAL_ACTS && act->verb != END; act++) {
		if (act->verb == FIRE)
			fire(stage, stage->watchers[act->watcher].plan->source, false);
		else if (act->verb == READ)
			audit_ring(stage, &stage->watchers[act->watcher]);
		else
			perform(stage, act);
	}
}

void stage_interrupt(void *data)
{
	struct stage *stage = data;

	if (has_tracer(stage))
		PERFSIM_EXPECT_OK(perfsim_delay(10));
	fire(stage, stage->watchers->plan->source, false);
}

/* How many bytes the first ring has had, in whichever direction. */
static uint64_t written(const struct stage *stage)
{
	const uint64_t head = stage->watchers->page->data_head;

	return stage->trial->backward ? -head : head;
}

static void prepare_ring(struct stage *stage, enum ring_start start)
{
	stage_interrupt(stage);

	const uint64_t size = written(stage), left = start == RING_NEARLY_FULL ? 2 * size : size;

	while (written(stage) + left < PERFSIM_PAGE_SIZE)
		stage_interrupt(stage);
	if (start == RING_FULL || start == RING_AFTER_LOSS)
		stage_interrupt(stage);
	if (start == RING_WRAPPING || start == RING_AFTER_LOSS)
		audit_ring(stage, stage->watchers);
}

void stage_set_up(void *data)
{
	struct stage *stage = data;
	struct perfsim_machine *machine = perfsim_current_machine();
	const struct trial *trial = stage->trial;

	*stage = (struct stage){ .trial = trial, .host = perfsim_current_task() };
	stage->ids[MARK] = perfsim_tracepoint_register(machine, &tracepoint_trial_mark);
	stage->ids[OTHER_MARK] = perfsim_tracepoint_register(machine, &tracepoint_trial_other);
	PERFSIM_EXPECT_OK(perfsim_task_fork(NULL, &stage->guest));
	for (int i = 0; i < TRIAL_WATCHERS; i++) {
		stage->watchers[i].plan = &trial->watchers[i];
		stage->watchers[i].stage = stage;
	}
	for (int i = 0; i < TRIAL_WATCHERS; i++)
		if (trial->watchers[i].kind != NOBODY && !trial->watchers[i].later)
			perform(stage, &(struct act){ OPEN, i });
	if (trial->ring != RING_EMPTY)
		(has_tracer(stage) ? tracer_prepare : prepare_ring)(stage, trial->ring);
	PERFSIM_EXPECT_OK(perfsim_watch_invariants());
}

static void fire_each_source(void *data)
{
	struct stage *stage = data;
	unsigned int fired = 0;

	for (int i = 0; i < TRIAL_WATCHERS; i++) {
		const enum trial_source source = stage->watchers[i].plan->source;

		if (!(fired >> source & 1))
			fire(stage, source, false);
		fired |= 1U << source;
	}
}

static void audit(struct stage *stage)
{
	for (int i = 0; i < TRIAL_WATCHERS; i++)
		if ((stage->watchers[i].page && stage->watchers[i].is_open) ||
		    stage->watchers[i].plan->kind == TRACER)
			audit_ring(stage, &stage->watchers[i]);
	for (int i = 0; i < TRIAL_WATCHERS; i++)
		if (stage->watchers[i].plan->kind != NOBODY)
			audit_watcher(stage, i);
}

/* Then one more hit in each context shows any guard, count or link that was left wrong. */
void stage_check(void *data)
{
	struct stage *stage = data;
	struct perfsim_machine *machine = perfsim_current_machine();

	audit(stage);
	stage->is_settled = true;
	for (int cpu = perfsim_machine_cpus(machine); cpu--;) {
		PERFSIM_EXPECT_OK(perfsim_cpu_enter(machine, cpu));
		for (int context = PERFSIM_TASK; context <= PERFSIM_NMI; context++)
			PERFSIM_EXPECT_OK(perfsim_interrupt(context, fire_each_source, stage));
	}
	audit(stage);
}
