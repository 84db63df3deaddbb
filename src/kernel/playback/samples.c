/*
 * Playing samples. A tracepoint's is a hit like any other. For the rest, a PMU of our own takes
 * each event that the recording has, so that it overflows where the recorded one did, and only
 * there.
 */
#include "src/kernel/events/overflow.h"
#include "src/kernel/playback/playback.h"
#include "src/kernel/trace/hit.h"

#define REGISTER_COUNT 64

static bool is_same_event(const struct perf_event_attr *attr, const struct recorded_event *recorded)
{
	/* The top of a generic event's config may name a core's PMU. Without one it means any. */
	const bool is_generic =
		attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	const bool means_any = !(attr->config >> 32) || !(recorded->attr.config >> 32);
	const uint64_t mask = is_generic && means_any ? UINT32_MAX : UINT64_MAX;

	return attr->type == recorded->attr.type &&
	       !((attr->config ^ recorded->attr.config) & mask);
}

static int take_if_recorded(struct perfsim_event *event)
{
	const struct recording *recording = &event->kernel->playback->recording;
	struct perf_event_attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT ||
	    (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY))
		return -ENOENT;
	for (size_t i = 0; i < recording->event_count; i++) {
		if (is_same_event(attr, &recording->events[i])) {
			attr->freq = 0; /* there is no period to steer */
			return 0;
		}
	}
	return -ENOENT;
}

/* Its events are found through their contexts, so it keeps no list. */
static int add_nothing(struct perfsim_event *event UNUSED)
{
	return 0;
}

static void del_nothing(struct perfsim_event *event UNUSED)
{
}

int playback_add_pmu(struct kernel *kernel)
{
	static const struct perfsim_pmu pmu = {
		.size = sizeof(pmu),
		.type = PERF_TYPE_SOFTWARE,
		.flags = PERFSIM_PMU_SOFTWARE | PERFSIM_PMU_NO_NMI | PERFSIM_PMU_BRANCH_STACK,
		.event_init = take_if_recorded,
		.add = add_nothing,
		.del = del_nothing,
	};
	const int error = pmu_add(kernel, &pmu);

	if (!error)
		kernel->pmus.asked_first = kernel->pmus.all[kernel->pmus.count - 1];
	return error;
}

/* Where the task was, in the form that a sample is written from. */
struct place {
	struct perfsim_frame frame, user_frame;
	uint64_t regs[REGISTER_COUNT], user_regs[REGISTER_COUNT];
	struct recorded_stack stack;
};

static void set_registers(struct perfsim_frame *frame, uint64_t *regs,
			  const struct perfsim_sample_regs *recorded, uint64_t mask)
{
	if (!recorded->count)
		return;
	for (size_t i = 0; mask; mask &= mask - 1)
		regs[__builtin_ctzll(mask)] = recorded->values[i++];
	frame->regs = regs;
	frame->reg_count = REGISTER_COUNT;
}

static void find_place(struct place *place, const struct kernel *kernel,
		       const struct record *record)
{
	const struct perfsim_sample *sample = &record->sample;
	const struct perf_event_attr *attr = &record->event->attr;
	const int mode = sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool in_user = mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_GUEST_USER;

	*place = (struct place){
		.frame = { .size = sizeof(place->frame),
			   .ip = sample->ip,
			   .kernel = !in_user,
			   .branches = sample->branches,
			   .branch_count = sample->branch_count },
		.user_frame = { .stack = sample->stack, .stack_size = sample->stack_used },
		.stack = { sample->callchain, sample->callchain_count, NULL },
	};
	set_registers(&place->frame, place->regs, &sample->regs_intr, attr->sample_regs_intr);
	set_registers(&place->user_frame, place->user_regs, &sample->regs_user,
		      attr->sample_regs_user);
	place->user_frame.ip = place->user_regs[attr_ip_register(kernel)]
				       ?: in_user ? sample->ip
						  : 0;
	if (in_user || sample->regs_user.count || sample->stack_used)
		place->stack.user_frame = &place->user_frame;
}

struct played {
	const struct record *record;
	struct perfsim_overflow overflow;
};

static void overflow_if_same(struct perfsim_event *event, const void *given)
{
	const struct played *played = given;

	if (!is_same_event(&event->attr, played->record->event))
		return;
	if (event_excludes(event, played->overflow.frame) ||
	    (event->attr.exclude_idle && task_is_idle(this_thread.cpu->current))) {
		local_add(&event->tally->filtered, 1);
		return;
	}
	local_add(&event->count, played->overflow.period);
	local_add(&event->tally->counted, 1);
	event->hw.misc = played->record->sample.header.misc & PERF_RECORD_MISC_EXACT_IP;
	if (event->is_sampling)
		event_overflow(event, &played->overflow, false);
}

/* Without raw data, all that is known of the hit is that it happened. */
static void hit_tracepoint(const struct record *record, const struct perfsim_overflow *overflow)
{
	static const char zeros[PERFSIM_MAX_RECORD_SIZE];
	const bool has_raw = record->event->attr.sample_type & PERF_SAMPLE_RAW;

	tracepoint_fire(
		&(struct hit){ .tracepoint = record->event->tracepoint,
			       .args = has_raw ? overflow->raw : zeros,
			       .size = has_raw ? overflow->raw_size : record->event->fields_end,
			       .count = overflow->period,
			       .frame = overflow->frame });
}

static uint64_t period_of(const struct record *record)
{
	const struct perf_event_attr *attr = &record->event->attr;

	if (attr->sample_type & PERF_SAMPLE_PERIOD)
		return record->sample.period;
	return attr->freq ? 1 : attr->sample_period ?: 1;
}

int play_sample(struct kernel *kernel, const struct record *record)
{
	const struct perfsim_sample *sample = &record->sample;
	struct perfsim_task *task = this_thread.cpu->current;
	const struct perfsim_access access = { .addr = sample->addr,
					       .phys_addr = sample->phys_addr,
					       .weight = sample->weight,
					       .data_src = sample->data_src,
					       .transaction = sample->transaction };
	struct place place;
	const struct played played = {
		record, { &place.frame, period_of(record), sample->raw, sample->raw_size, &access }
	};

	find_place(&place, kernel, record);
	WRITE_ONCE(task->recorded, &place.stack);
	if (record->event->tracepoint)
		hit_tracepoint(record, &played.overflow);
	else
		playback_tell_events(overflow_if_same, &played);
	WRITE_ONCE(task->recorded, NULL);
	return 0;
}

/* The ring reports the loss ahead of its next record, as it does one of its own. */
static void lose_if_same(struct perfsim_event *event, const void *given)
{
	const struct record *record = given;
	struct ring *ring = event_ring(event);

	if (ring && is_same_event(&event->attr, record->event)) {
		local_add(&ring->lost, record->lost);
		local_add(&event->root->lost, record->lost);
	}
}

int play_loss(struct kernel *kernel UNUSED, const struct record *record)
{
	playback_tell_events(lose_if_same, record);
	return 0;
}
