/*
 * An event on a counter: placing it there, loading its period, and handling its overflows.
 * Linux: the add, del, start and stop of x86_pmu and armpmu, and their interrupt handlers.
 */
#include "src/kernel/hardware/driver.h"
#include "sim/local.h"
#include "src/kernel/events/event.h"

static const struct perfsim_machine_options *options_of(const struct counted_event *event)
{
	return &event->event->kernel->sim.options;
}

static void pass(const struct counted_event *event, const char *name, uint64_t value)
{
	point(&event->event->kernel->sim, name, event->event, event->event->id, value);
}

static bool is_counting(const struct counted_event *event)
{
	return event->bank && counter_is_enabled(event->bank, event->slot);
}

/* An NMI may do the same at any moment: whoever moves prev_count adds the difference. */
static void update_count(struct counted_event *event)
{
	struct perfsim_hw_event *hw = event->hw;
	uint64_t before = READ_ONCE(hw->prev_count), now;

	do
		now = counter_value(&event->bank->counters[event->slot]);
	while (!local_try_cmpxchg(&hw->prev_count, &before, now));
	if (event->slot != BRANCH_STORE)
		perfsim_event_add_count(event->event, now - before);
	if (hw->sample_period)
		local_add((uint64_t *)&hw->period_left, before - now);
}

/* Start the next period, if one has ended. What it overshot comes off, unless that is a whole one.
 */
static bool renew_period(struct perfsim_hw_event *hw)
{
	const int64_t period = (int64_t)hw->sample_period;

	if (!period || hw->period_left > 0)
		return false;
	hw->period_left = hw->period_left <= -period ? period : hw->period_left + period;
	hw->last_period = period;
	return true;
}

/* Load the counter so that it overflows when the period ends, or half its range is used. */
static void resume(struct counted_event *event)
{
	struct perfsim_hw_event *hw = event->hw;
	int64_t left = (int64_t)(event->saved.mask >> 1);

	if (hw->sample_period && hw->period_left < left)
		left = hw->period_left;
	if (left > 0 && left < event->request.shortest)
		left = event->request.shortest;
	hw->prev_count = event->saved.value = -(uint64_t)left;
	hw->stopped = false;
	if (event->request.offers_rdpmc && !options_of(event)->no_rdpmc &&
	    event->slot != BRANCH_STORE)
		hw->index = 1 + (event->slot < FIRST_FIXED_COUNTER
					 ? event->slot
					 : RDPMC_FIXED | (event->slot - FIRST_FIXED_COUNTER));
	event->bank->counters[event->slot] = event->saved;
	counter_set_enabled(event->bank, event->slot, true);
	perfsim_event_update_page(event->event);
}

static void suspend(struct counted_event *event)
{
	counter_set_enabled(event->bank, event->slot, false);
	update_count(event);
	event->saved = event->bank->counters[event->slot];
}

void hardware_start(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	if (is_counting(event))
		return;
	/* An NMI that was on its way still comes, and it must find the period over. */
	if (!event->saved.skid_left)
		renew_period(event->hw);
	resume(event);
}

/* The page keeps its index: the counter holds still, so a reader gets the right count from it. */
void hardware_stop(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	if (is_counting(event))
		suspend(event);
	event->bank->overflowed &= ~(1U << event->slot);
	event->hw->stopped = true;
}

void hardware_read(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	if (!is_counting(event))
		return;
	update_count(event);
	pass(event, "counter.read", READ_ONCE(handle->count));
}

static void take_slot(struct counted_event *event, struct counter_bank *bank, unsigned int slot)
{
	event->slot = slot;
	barrier();
	event->bank = bank;
	bank->taken |= counters_held(&event->request, slot);
}

static void leave_slot(struct counted_event *event)
{
	event->bank->taken &= ~counters_held(&event->request, event->slot);
	event->bank = NULL;
}

/* Work out a counter for each of the bank's users. Returns false if they do not fit. */
static bool plan(const struct counter_bank *bank, struct placing *placings)
{
	const struct counted_event *event = NULL;

	for (size_t i = 0; i < bank->user_count; i++) {
		event = bank->users[i];
		placings[i] = (struct placing){ &event->request, event->slot, !event->bank };
	}
	return event && event->architecture->assign(placings, bank->user_count);
}

/* Start the events that have been added. All that move are off before any is on its new counter. */
void hardware_commit(void)
{
	struct counter_bank *bank = counter_bank(this_thread.cpu);
	struct placing placings[ARRAY_SIZE(bank->users)];
	const size_t count = plan(bank, placings) ? bank->user_count : 0;

	for (size_t i = 0; i < count; i++) {
		struct counted_event *event = bank->users[i];

		if (!event->bank || event->slot == placings[i].slot)
			continue;
		if (is_counting(event))
			suspend(event);
		leave_slot(event);
	}
	for (size_t i = 0; i < count; i++) {
		struct counted_event *event = bank->users[i];

		if (event->bank)
			continue;
		take_slot(event, bank, placings[i].slot);
		if (placings[i].is_new || !event->hw->stopped)
			hardware_start(event->event);
		pass(event, "counter.assigned", event->slot);
	}
}

int hardware_add(struct perfsim_event *handle)
{
	struct counter_bank *bank = counter_bank(this_thread.cpu);
	struct placing placings[ARRAY_SIZE(bank->users)];

	bank->users[bank->user_count++] = counted(handle);
	if (!plan(bank, placings)) {
		bank->user_count--;
		return -EAGAIN;
	}
	if (!handle->commit)
		hardware_commit();
	return 0;
}

void hardware_del(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);
	struct counter_bank *bank = counter_bank(this_thread.cpu);
	size_t kept = 0;

	for (size_t i = 0; i < bank->user_count; i++)
		if (bank->users[i] != event)
			bank->users[kept++] = bank->users[i];
	bank->user_count = kept;
	if (!event->bank)
		return; /* the rest of its group did not fit, so it never started */
	hardware_stop(handle);
	leave_slot(event);
	perfsim_event_update_page(handle);
	pass(event, "counter.released", READ_ONCE(handle->count));
}

/* The store's records become samples without an overflow, so nothing throttles or limits them. */
static void write_stored_branch(struct perfsim_event *event, struct perfsim_overflow *overflow)
{
	const struct perfsim_frame *frame = overflow->frame;
	const struct perfsim_access target = { .addr = frame->branch_count ? frame->branches->to
									   : 0 };

	overflow->access = &target;
	rcu_read_begin(&event->kernel->sim);
	event->handler(event, overflow, event->handler_data);
	rcu_read_end(&event->kernel->sim);
}

/* Returns whether the event must stop. */
static bool take_sample(const struct counted_event *event, uint64_t period)
{
	const struct perf_event_attr *attr = event->hw->attr;
	struct perf_branch_entry branches[PERFSIM_MAX_BRANCH_DEPTH];
	struct perfsim_frame frame = *task_frame(this_thread.cpu->current);
	struct perfsim_overflow overflow = {
		.frame = &frame,
		.period = period,
		.access = event->request.precise ? event->bank->access : NULL,
	};

	if (event->request.shows_next_ip)
		frame.ip = event->bank->next_ip;
	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		frame.branch_count = branches_select(&frame, attr->branch_sample_type,
						     options_of(event)->branch_depth, branches);
		frame.branches = branches;
	}
	if (event->slot != BRANCH_STORE)
		return perfsim_event_overflow(event->event, &overflow);
	write_stored_branch(event->event, &overflow);
	return false;
}

/*
 * A counter also overflows because it is narrow, which only extends the count. It is loaded again
 * before the sample is taken, so what frequency mode decides there holds from the period after
 * next.
 */
static void handle_overflow(struct counted_event *event)
{
	const uint64_t ended = event->hw->last_period;

	suspend(event);

	const bool is_due = renew_period(event->hw);

	resume(event);
	if (is_due &&
	    take_sample(event,
			event->architecture->samples_next_period ? event->hw->last_period : ended))
		hardware_stop(event->event);
}

void hardware_interrupt(void *data)
{
	struct counter_bank *bank = data;
	const uint32_t overflowed = bank->overflowed;

	bank->overflowed = 0;
	for_each_slot(slot, overflowed)
		if (counter_is_enabled(bank, slot))
			handle_overflow(bank->counters[slot].owner);
}
