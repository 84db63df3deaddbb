/*
 * The driver of the CPUs' counters: hardware, cache and raw events.
 * Linux: the struct pmu of arch/x86/events/core.c, and its NMI handler.
 */
#include "src/kernel/hardware/driver.h"
#include "sim/alloc.h"
#include "sim/local.h"
#include "sim/profile.h"
#include "src/kernel/events/event.h"

#include <stdio.h>

enum {
	MAX_FILES = 32,
	MAX_OPTION_FILES = 3,
};

/* The PMU of one kind of core. */
struct core_pmu {
	struct perfsim_machine *machine;
	const struct architecture *architecture;
	uint32_t type;
	bool small;
	struct perfsim_pmu_file files[MAX_FILES];
	char numbers[MAX_OPTION_FILES][8]; /* the text of the files that show an option */
};

struct counted_event {
	struct perfsim_event *event;
	struct perfsim_hw_event *hw;
	struct counter_request request;
	struct counter saved;	   /* the registers, while the event is stopped or has none */
	struct counter_bank *bank; /* while it is added */
	unsigned int slot;
};

static struct counted_event *counted(struct perfsim_event *event)
{
	return perfsim_event_hw(event)->data;
}

static const struct perfsim_machine_options *options_of(const struct counted_event *event)
{
	return &((const struct core_pmu *)event->hw->pmu_data)->machine->options;
}

static void pass(const struct counted_event *event, const char *name, uint64_t value)
{
	point(&event->event->kernel->sim, name, event->event, event->event->id, value);
}

/* An NMI may do the same at any moment: whoever moves prev_count adds the difference. */
static void update_count(struct counted_event *event)
{
	struct perfsim_hw_event *hw = event->hw;
	uint64_t before = READ_ONCE(hw->prev_count), now;

	do
		now = counter_value(&event->bank->counters[event->slot]);
	while (!local_try_cmpxchg(&hw->prev_count, &before, now));
	perfsim_event_add_count(event->event, now - before);
	if (hw->sample_period)
		local_add((uint64_t *)&hw->period_left, before - now);
}

static bool period_is_over(const struct perfsim_hw_event *hw)
{
	return hw->sample_period && hw->period_left <= 0;
}

/* What a skid overshot comes off the next period, unless it is a whole one. */
static void renew_period(struct perfsim_hw_event *hw)
{
	const int64_t period = (int64_t)hw->sample_period;

	hw->period_left = hw->period_left <= -period ? period : hw->period_left + period;
	hw->last_period = period;
}

/* Load the counter so that it overflows when the period ends, or half its range is used. */
static void resume(struct counted_event *event)
{
	struct perfsim_hw_event *hw = event->hw;
	const struct perfsim_machine_options *options = options_of(event);
	int64_t left = (int64_t)(counter_mask(options) >> 1);

	if (hw->sample_period && hw->period_left < left)
		left = hw->period_left;
	hw->prev_count = event->saved.value = -(uint64_t)left;
	hw->stopped = false;
	if (!options->no_rdpmc)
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

static void hardware_start(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	if (counter_is_enabled(event->bank, event->slot))
		return;
	/* An NMI that was on its way still comes, and it must find the period over. */
	if (period_is_over(event->hw) && !event->saved.skid_left)
		renew_period(event->hw);
	resume(event);
}

static void hardware_stop(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	if (counter_is_enabled(event->bank, event->slot))
		suspend(event);
	event->hw->stopped = true;
	event->hw->index = 0;
	perfsim_event_update_page(handle);
}

static void hardware_read(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	if (!event->bank || !counter_is_enabled(event->bank, event->slot))
		return;
	update_count(event);
	pass(event, "counter.read", READ_ONCE(handle->count));
}

static void take_slot(struct counted_event *event, struct counter_bank *bank, unsigned int slot)
{
	event->slot = slot;
	barrier();
	event->bank = bank;
	bank->counters[slot].owner = event;
	bank->taken |= 1U << slot;
}

/* Move @bank's events about, so that @newcomer finds a counter. Returns its slot or -EAGAIN. */
static int make_room(struct counter_bank *bank, const struct counted_event *newcomer)
{
	struct counted_event *events[COUNTER_SLOTS];
	uint32_t allowed[COUNTER_SLOTS + 1];
	uint8_t slots[COUNTER_SLOTS + 1];
	size_t count = 0;

	for_each_slot(slot, bank->taken) {
		events[count] = bank->counters[slot].owner;
		allowed[count] = events[count]->request.allowed;
		count++;
	}
	allowed[count] = newcomer->request.allowed;
	if (!hardware_assign(allowed, count + 1, slots))
		return -EAGAIN;

	for_each_slot(slot, bank->enabled)
		suspend(bank->counters[slot].owner);
	bank->taken = 0;
	for (size_t i = 0; i < count; i++)
		take_slot(events[i], bank, slots[i]);
	for (size_t i = 0; i < count; i++)
		if (!events[i]->hw->stopped)
			resume(events[i]);
	for (size_t i = 0; i < count; i++)
		pass(events[i], "counter.assigned", slots[i]);
	return slots[count];
}

static int hardware_add(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);
	struct counter_bank *bank = counter_bank(this_thread.cpu);
	const uint32_t vacant = event->request.allowed & ~bank->taken;
	const int slot = vacant ? (int)hardware_best_slot(vacant) : make_room(bank, event);

	if (slot < 0)
		return slot;
	take_slot(event, bank, slot);
	hardware_start(handle);
	pass(event, "counter.assigned", slot);
	return 0;
}

static void hardware_del(struct perfsim_event *handle)
{
	struct counted_event *event = counted(handle);

	hardware_stop(handle);
	event->bank->taken &= ~(1U << event->slot);
	event->bank = NULL;
	pass(event, "counter.released", READ_ONCE(handle->count));
}

static bool take_sample(const struct counted_event *event)
{
	const struct perf_event_attr *attr = event->hw->attr;
	struct perf_branch_entry branches[PERFSIM_MAX_BRANCH_DEPTH];
	struct perfsim_frame frame = *task_frame(this_thread.cpu->current);
	const struct perfsim_overflow overflow = {
		.frame = &frame,
		.period = event->hw->last_period,
		.access = event->request.precise ? event->bank->access : NULL,
	};

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) {
		frame.branch_count = branches_select(&frame, attr->branch_sample_type,
						     options_of(event)->branch_depth, branches);
		frame.branches = branches;
	}
	return perfsim_event_overflow(event->event, &overflow);
}

/*
 * A counter also overflows because it is narrow, which only extends the count. The sample comes
 * before the reload, so that it and the frequency's steering see the period that has just ended.
 */
static void handle_nmi(void *data)
{
	struct counter_bank *bank = data;

	for_each_slot(slot, bank->overflowed) {
		struct counted_event *event = bank->counters[slot].owner;

		if (!counter_is_enabled(bank, slot))
			continue;
		suspend(event);
		if (period_is_over(event->hw) && take_sample(event))
			hardware_stop(event->event);
		else
			hardware_start(event->event);
	}
}

/* Try the group that @handle is joining on an empty CPU. */
static int check_group(const struct core_pmu *pmu, struct perfsim_event *handle,
		       const struct counter_request *request)
{
	const struct perf_event_attr *attr = perfsim_event_hw(handle)->attr;
	struct perfsim_event *leader = perfsim_event_next_member(handle, NULL);
	uint32_t allowed[COUNTER_SLOTS + 2];
	uint8_t slots[COUNTER_SLOTS + 2];
	size_t count = 0;

	for (struct perfsim_event *member = leader; member && count <= COUNTER_SLOTS;
	     member = perfsim_event_next_member(handle, member)) {
		const struct perfsim_hw_event *hw = perfsim_event_hw(member);
		const bool is_off = perfsim_event_get_state(member) <= PERFSIM_EVENT_OFF;

		if (hw->pmu_data == pmu &&
		    pmu->architecture->needs_room(hw->attr, is_off, member != leader))
			allowed[count++] = counted(member)->request.allowed;
	}
	if (pmu->architecture->needs_room(attr, attr->disabled, false))
		allowed[count++] = request->allowed;

	if (!request->allowed)
		return refuse(EINVAL, "the event's constraint leaves it no counter");
	if (!hardware_assign(allowed, count, slots))
		return refuse(EINVAL, "the group's %zu hardware events do not fit on the counters",
			      count);
	return 0;
}

static bool hardware_covers(int cpu, void *data)
{
	const struct core_pmu *pmu = data;

	return profile_is_small_core(&pmu->machine->options, cpu) == pmu->small;
}

static int hardware_event_init(struct perfsim_event *handle)
{
	struct perfsim_hw_event *hw = perfsim_event_hw(handle);
	const struct perf_event_attr *attr = hw->attr;
	const struct core_pmu *pmu = hw->pmu_data;
	const struct perfsim_machine_options *options = &pmu->machine->options;
	struct counter_request request = { 0 };

	if (attr->type != pmu->type && attr->type != PERF_TYPE_HARDWARE &&
	    attr->type != PERF_TYPE_HW_CACHE &&
	    !(attr->type == PERF_TYPE_RAW && profile_is_arm(options)))
		return -ENOENT;
	if (hw->cpu >= 0 && !hardware_covers(hw->cpu, hw->pmu_data))
		return refuse(ENOENT, "CPU %d is not a %s core", hw->cpu,
			      pmu->small ? "small" : "big");

	int error = hardware_read_attr(pmu->architecture, options, attr, &request);

	request.allowed &= counters_present(options, pmu->small);
	error = error ?: check_group(pmu, handle, &request) ?:
		counters_power_on(pmu->machine, handle_nmi);
	if (error)
		return error;

	struct counted_event *event = sim_alloc(sizeof(*event));

	if (!event)
		return -ENOMEM;
	*event = (struct counted_event){ .event = handle, .hw = hw, .request = request };
	event->saved = (struct counter){
		.code = request.code,
		.source = counter_source(options, request.code),
		.skid = request.precise ? 0 : options->skid,
		/* No guest ever runs, so without the host there is nothing to count. */
		.user = !attr->exclude_user && !attr->exclude_host,
		.kernel = !attr->exclude_kernel && !attr->exclude_host,
		.owner = event,
	};
	hw->misc = request.precise ? PERF_RECORD_MISC_EXACT_IP : 0;
	hw->config = request.code;
	hw->data = event;
	return 0;
}

static void hardware_event_destroy(struct perfsim_event *handle)
{
	sim_free(counted(handle));
}

static void hardware_release(void *pmu)
{
	sim_free(pmu);
}

static void list_files(struct core_pmu *pmu)
{
	const struct perfsim_machine_options *options = &pmu->machine->options;
	const struct {
		const char *name;
		int value;
		bool exists;
	} shown[MAX_OPTION_FILES] = {
		{ "caps/branches", options->branch_depth, options->branch_depth },
		{ "caps/max_precise", options->max_precise, !profile_is_arm(options) },
		{ "rdpmc", !options->no_rdpmc, !profile_is_arm(options) },
	};
	struct perfsim_pmu_file *next = pmu->files;

	for (const struct perfsim_pmu_file *file = pmu->architecture->files; file->name; file++)
		*next++ = *file;
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (!shown[i].exists)
			continue;
		snprintf(pmu->numbers[i], sizeof(pmu->numbers[i]), "%d\n", shown[i].value);
		*next++ = (struct perfsim_pmu_file){ shown[i].name, pmu->numbers[i] };
	}
}

static int register_core(struct perfsim_machine *machine, const char *name, uint32_t type,
			 bool small)
{
	const struct perfsim_machine_options *options = &machine->options;
	const bool arm = profile_is_arm(options), has_cpu_list = arm || options->small_cpus;
	struct core_pmu *pmu = sim_alloc(sizeof(*pmu));

	if (!pmu)
		return -ENOMEM;
	pmu->machine = machine;
	pmu->architecture = arm ? &arm_architecture : &x86_architecture;
	pmu->small = small;
	list_files(pmu);

	struct perfsim_pmu driver = {
		.size = sizeof(driver),
		.name = name,
		.type = type,
		.flags = (arm ? 0 : PERFSIM_PMU_BRANCH_STACK) |
			 (has_cpu_list ? PERFSIM_PMU_EXTENDED_TYPE : 0),
		.counter_bits = options->no_rdpmc ? 0 : options->counter_bits,
		.data = pmu,
		.event_init = hardware_event_init,
		.event_destroy = hardware_event_destroy,
		.add = hardware_add,
		.del = hardware_del,
		.stop = hardware_stop,
		.start = hardware_start,
		.read = hardware_read,
		.covers = has_cpu_list ? hardware_covers : NULL,
		.release = hardware_release,
		.files = pmu->files,
	};
	const int result = pmu_add_named(kernel_of(machine), &driver);

	if (result < 0) {
		sim_free(pmu);
		return result;
	}
	pmu->type = result;
	return 0;
}

int hardware_register(struct perfsim_machine *machine)
{
	if (!machine->options.counters)
		return 0;
	if (profile_is_arm(&machine->options))
		return register_core(machine, "armv8_pmuv3_0", 0, false);
	if (!machine->options.small_cpus)
		return register_core(machine, "cpu", PERF_TYPE_RAW, false);
	return register_core(machine, "cpu_core", PERF_TYPE_RAW, false)
		       ?: register_core(machine, "cpu_atom", 0, true);
}
