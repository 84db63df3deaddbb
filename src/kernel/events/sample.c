/*
 * The fields that are measured for each sample: counts, callchains, branches, registers and stacks.
 * Linux: perf_output_sample(), get_perf_callchain() and perf_output_sample_ustack().
 */
#include "src/kernel/events/sample.h"
#include "src/kernel/events/aux.h"
#include "src/kernel/events/read.h"

#define WORD sizeof(uint64_t)

/* Copy as much of @frame to @to as the limit has @left. Returns the place after it. */
ALWAYS_INLINE uint64_t *chain_add_frame(uint64_t *to, const struct perfsim_frame *frame,
					size_t *left)
{
	const uint64_t *callers = frame->callers;
	const size_t count = min_u64(frame->caller_count + 1, *left);

	if (likely(count))
		to[0] = frame->ip;
	for (size_t i = 1; i < count; i++)
		to[i] = READ_ONCE(
			callers[i - 1]); /* or the compiler makes a call of a short copy */
	*left -= count;
	return to + count;
}

static size_t gather_callchain(struct sample_plan *plan, const struct perf_event_attr *attr,
			       const struct perfsim_frame *frame, const struct perfsim_task *task)
{
	size_t left = attr->sample_max_stack; /* the markers do not count toward it */
	uint64_t *next = &plan->chain[1];

	if (frame->kernel && !attr->exclude_callchain_kernel) {
		*next++ = PERF_CONTEXT_KERNEL;
		next = chain_add_frame(next, frame, &left);
		/* A tracepoint is called from wherever the task is in the kernel. */
		if (task->in_kernel && frame->ip != task->kernel_frame.ip && !frame->caller_count)
			next = chain_add_frame(next, &task->kernel_frame, &left);
	}
	if (plan->user_frame && !attr->exclude_callchain_user) {
		*next++ = PERF_CONTEXT_USER;
		next = chain_add_frame(next, plan->user_frame, &left);
	}
	plan->chain[0] = next - &plan->chain[1];
	plan->chain_size = WORD * (next - plan->chain);
	return plan->chain_size;
}

/* The attr's limits hold for a recorded chain too. There is room for two contexts. */
static COLD size_t copy_callchain(struct sample_plan *plan, const struct perf_event_attr *attr,
				  const struct recorded_stack *recorded)
{
	size_t left = attr->sample_max_stack, markers_left = 2;
	uint64_t *next = &plan->chain[1];
	bool is_excluded = false;

	for (size_t i = 0; i < recorded->chain_length; i++) {
		const uint64_t entry = recorded->chain[i];
		const bool is_marker = entry >= PERF_CONTEXT_MAX;
		size_t *room = is_marker ? &markers_left : &left;

		if (is_marker)
			is_excluded = entry == PERF_CONTEXT_USER ? attr->exclude_callchain_user
								 : attr->exclude_callchain_kernel;
		if (!is_excluded && *room) {
			*next++ = entry;
			--*room;
		}
	}
	plan->chain[0] = next - &plan->chain[1];
	plan->chain_size = WORD * (next - plan->chain);
	return plan->chain_size;
}

static bool has_branch_index(const struct perf_event_attr *attr)
{
	return attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
}

static size_t registers_size(const struct perfsim_frame *frame, uint64_t mask)
{
	return WORD * (1 + (frame ? __builtin_popcountll(mask) : 0));
}

static NOINLINE size_t measure_rest(struct sample_plan *plan, struct perfsim_event *event,
				    const struct perfsim_frame *frame, size_t size)
{
	const struct perf_event_attr *attr = &event->attr;
	const uint64_t type = attr->sample_type;

	plan->stack_size = plan->aux_size = 0;
	if (type & PERF_SAMPLE_READ)
		size += event_read_size(event);
	if (type & PERF_SAMPLE_AUX)
		size += WORD;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		size += WORD * (1 + has_branch_index(attr)) +
			frame->branch_count * sizeof(*frame->branches);
	if (type & PERF_SAMPLE_REGS_USER)
		size += registers_size(plan->user_frame, attr->sample_regs_user);
	if (type & PERF_SAMPLE_REGS_INTR)
		size += registers_size(frame, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_STACK_USER) {
		/* The stack gives way, so that the record's size still fits its header. */
		size += WORD;
		if (plan->user_frame && size + WORD < MAX_RECORD_SIZE)
			plan->stack_size =
				min_u64(attr->sample_stack_user, MAX_RECORD_SIZE - size - WORD);
		if (plan->stack_size)
			size += plan->stack_size + WORD;
	}
	if (type & PERF_SAMPLE_AUX && size < MAX_RECORD_SIZE)
		plan->aux_size = aux_sample_size(event, MAX_RECORD_SIZE - size);
	return size + plan->aux_size;
}

size_t sample_measure(struct sample_plan *plan, struct perfsim_event *event,
		      const struct perfsim_frame *frame, size_t so_far)
{
	const struct perfsim_task *task = this_thread.cpu->current;
	const uint64_t type = event->attr.sample_type;
	size_t size = so_far;

	if (unlikely(task->recorded)) {
		plan->user_frame = task->recorded->user_frame;
		if (type & PERF_SAMPLE_CALLCHAIN)
			size += copy_callchain(plan, &event->attr, task->recorded);
	} else {
		plan->user_frame = !frame->kernel	? frame
				   : task_is_idle(task) ? NULL
							: &task->user_frame;
		if (type & PERF_SAMPLE_CALLCHAIN)
			size += gather_callchain(plan, &event->attr, frame, task);
	}
	return type & (PERF_SAMPLE_READ | SIZED_AFTER_RAW) ? measure_rest(plan, event, frame, size)
							   : size;
}

void sample_put_counts(struct output *output, struct perfsim_event *event,
		       const struct sample_template *template UNUSED,
		       const struct sample_plan *plan UNUSED)
{
	uint64_t words[MAX_READ_SIZE / WORD];

	output_bytes(output, words, event_read_own(event, clock_now(this_thread.cpu), words));
}

static void put_branches(struct output *output, const struct perf_event_attr *attr,
			 const struct perfsim_frame *frame)
{
	output_word(output, frame->branch_count);
	if (has_branch_index(attr))
		output_word(output,
			    UINT64_MAX); /* the hardware does not say where its stack's top is */
	if (frame->branch_count)
		output_bytes(output, frame->branches,
			     frame->branch_count * sizeof(*frame->branches));
}

static void put_registers(struct output *output, const struct perfsim_frame *frame, uint64_t mask)
{
	const unsigned int ip = attr_ip_register(output->event->kernel);

	output_word(output, frame ? PERF_SAMPLE_REGS_ABI_64 : PERF_SAMPLE_REGS_ABI_NONE);
	for (; frame && mask; mask &= mask - 1) {
		const unsigned int number = __builtin_ctzll(mask);

		if (number == ip)
			output_word(output, frame->ip);
		else
			output_word(output, number < frame->reg_count ? frame->regs[number] : 0);
	}
}

static void put_stack(struct output *output, const struct sample_plan *plan)
{
	output_word(output, plan->stack_size);
	if (!plan->stack_size)
		return;

	const size_t copied = min_u64(plan->stack_size, plan->user_frame->stack_size);

	if (copied)
		output_bytes(output, plan->user_frame->stack, copied);
	output->at += plan->stack_size - copied;
	output_word(output, copied);
}

void sample_put_after_raw(struct output *output, struct perfsim_event *event,
			  const struct sample_template *template, const struct sample_plan *plan)
{
	const struct perf_event_attr *attr = &event->attr;
	const uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(output, attr, template->frame);
	if (type & PERF_SAMPLE_REGS_USER)
		put_registers(output, plan->user_frame, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		put_stack(output, plan);
	if (template->regs_at)
		output_words(output, template->trailing, template->regs_at);
	if (type & PERF_SAMPLE_REGS_INTR)
		put_registers(output, template->frame, attr->sample_regs_intr);
	put_trailing(output, template, template->regs_at, this_thread.cpu);
	if (type & PERF_SAMPLE_AUX)
		output_word(output, plan->aux_size);
	if (plan->aux_size)
		aux_sample_put(output, event, plan->aux_size);
}

void sample_put(struct output *output, const struct sample *sample)
{
	put_sample(output, sample);
}
