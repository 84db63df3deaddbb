/*
 * Seeded random sequences of forks, execs, migrations and gates, against a plain model, under each
 * design in turn.
 */
#include "tests/support/counters.h"

#include <sys/prctl.h>

enum {
	CPUS = 3,
	TASKS = 12,
	WATCHERS = 9, /* a third of them need a counter, so none has to wait for one */
	DESIGNS = PERFSIM_DESIGN_UNMASKED + 1,
	STEPS = 400,
	SEQUENCES = 200,
};

enum kind {
	KIND_INSTRUCTIONS,
	KIND_MARKS,
	KIND_FAULTS,
	KINDS,
};

static struct model {
	struct watcher {
		struct perfsim_event *event;
		int cpu; /* or -1 if it watches tasks */
		bool enabled, inherits;
		uint64_t count;
	} watchers[WATCHERS];
	struct task {
		struct perfsim_task *handle;
		bool gated, exited;
		unsigned int watched_by, asked_by; /* a bit for each watcher */
	} tasks[TASKS];
	int task_count;
} model;

static uint64_t seed, gated_work, counted_work, gates_at_exec;

static int below(int limit)
{
	return (int)(test_random(&seed) % limit);
}

static struct task *current(void)
{
	for (int i = 0; i < model.task_count; i++)
		if (model.tasks[i].handle == perfsim_current_task())
			return &model.tasks[i];
	return NULL;
}

static void account(const struct task *task, enum kind kind, uint64_t amount, bool in_interrupt)
{
	const bool is_dropped = task->gated && kind != KIND_INSTRUCTIONS && !in_interrupt;

	for (int i = 0; i < WATCHERS; i++) {
		struct watcher *watcher = &model.watchers[i];
		const bool is_on = watcher->cpu < 0 ? !task->gated && (task->watched_by >> i & 1)
						    : watcher->cpu == perfsim_current_cpu();

		if (watcher->enabled && is_on && i % KINDS == (int)kind && !is_dropped)
			watcher->count += amount;
	}
}

static void raise_both(void *data UNUSED)
{
	trace_test_mark(0);
	assert_ok(perfsim_page_fault(0, false));
}

static void work(struct task *task)
{
	const uint64_t amount = 1 + below(1000);
	const bool in_interrupt = !below(3);

	RUN(.instructions = amount);
	assert_ok(
		perfsim_interrupt(in_interrupt ? PERFSIM_HARDIRQ : PERFSIM_TASK, raise_both, NULL));
	account(task, KIND_INSTRUCTIONS, amount, false);
	account(task, KIND_MARKS, 1, in_interrupt);
	account(task, KIND_FAULTS, 1, in_interrupt);
	*(task->gated ? &gated_work : &counted_work) += 1;
}

static void toggle_gate(struct task *task)
{
	task->gated = below(2);
	assert_ok(perfsim_task_prctl(task->gated ? PR_TASK_PERF_EVENTS_DISABLE
						 : PR_TASK_PERF_EVENTS_ENABLE));
}

static void fork_child(struct task *task)
{
	if (model.task_count == TASKS)
		return;

	struct task *child = &model.tasks[model.task_count++];

	*child = *task;
	child->handle = below(2) ? fork_process(NULL) : fork_thread(NULL);
	for (int i = 0; i < WATCHERS; i++)
		if (!model.watchers[i].inherits)
			child->watched_by &= ~(1U << i);
	child->asked_by &= child->watched_by;
}

static void exec(struct task *task)
{
	assert_ok(perfsim_task_exec("program"));
	gates_at_exec += task->asked_by && !task->gated;
	task->gated |= task->asked_by != 0;
	task->asked_by = 0;
}

static void migrate(struct task *task UNUSED)
{
	assert_ok(perfsim_task_migrate(below(CPUS)));
}

static void switch_away(struct task *task UNUSED)
{
	const struct task *next = &model.tasks[below(model.task_count)];

	if (!next->exited && perfsim_task_cpu(next->handle) < 0)
		assert_ok(perfsim_task_switch(next->handle));
}

static void sometimes_exit(struct task *task)
{
	task->exited = task != model.tasks && !below(4);
	if (task->exited)
		assert_ok(perfsim_task_exit());
}

static void open_watcher(int number)
{
	struct perf_event_attr *const attrs[KINDS] = {
		INSTRUCTIONS(),
		COUNTER(.type = PERF_TYPE_TRACEPOINT, .config = MARK_ID),
		COUNTER(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS),
	};
	struct perf_event_attr *attr = attrs[number % KINDS];
	struct task *task = &model.tasks[below(model.task_count)];
	const int cpu = task->exited || !below(3) ? below(CPUS) : -1;

	attr->inherit = cpu < 0 && below(4);
	attr->pinned = below(2);
	model.watchers[number] = (struct watcher){
		.event = open_on(attr, cpu < 0 ? perfsim_task_tid(task->handle) : -1, cpu),
		.cpu = cpu,
		.enabled = true,
		.inherits = attr->inherit,
	};
	if (cpu < 0)
		task->watched_by |= 1U << number;
}

static void change_watcher(struct task *task UNUSED)
{
	const int number = below(WATCHERS);
	struct watcher *watcher = &model.watchers[number];

	if (!watcher->event) {
		open_watcher(number);
	} else if (watcher->cpu < 0 && below(2)) {
		assert_ok(perfsim_event_gate_after_exec(watcher->event));
		for (int i = 0; i < model.task_count; i++)
			model.tasks[i].asked_by |= model.tasks[i].watched_by & 1U << number;
	} else {
		watcher->enabled = below(4);
		assert_ok((watcher->enabled ? perfsim_event_enable
					    : perfsim_event_disable)(watcher->event));
	}
}

static void compare(void)
{
	for (int i = 0; i < model.task_count; i++)
		assert_that(perfsim_task_is_gated(model.tasks[i].handle) == model.tasks[i].gated);
	for (const struct watcher *watcher = model.watchers; watcher < model.watchers + WATCHERS;
	     watcher++) {
		if (!watcher->event)
			continue;

		const struct reading got = read_times(watcher->event);

		assert_that(got.value == watcher->count);
		assert_that(got.running == got.enabled);
	}
}

TEST(every_count_is_the_models)
{
	static void (*const actions[])(struct task * task) = {
		work,	 work,	      work,	   toggle_gate,	   fork_child,	   exec,
		migrate, switch_away, switch_away, sometimes_exit, change_watcher, change_watcher,
	};

	for (int sequence = 0; sequence < SEQUENCES; sequence++) {
		struct perfsim_machine *machine =
			RIG(.cpus = CPUS, .task_gating = true, .design = sequence % DESIGNS);

		model = (struct model){ .tasks = { { .handle = perfsim_current_task() } },
					.task_count = 1 };
		for (int step = 1; step <= STEPS; step++) {
			if (!below(10))
				assert_ok(perfsim_cpu_enter(machine, below(CPUS)));
			(current() ? actions[below(ARRAY_SIZE(actions))] : switch_away)(current());
			if (step % 20 == 0)
				compare();
		}
	}
	ck_assert_uint_gt(gated_work, 10 * SEQUENCES);
	ck_assert_uint_gt(counted_work, 10 * SEQUENCES);
	ck_assert_uint_gt(gates_at_exec, SEQUENCES);
}
