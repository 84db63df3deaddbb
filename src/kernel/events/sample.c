/*
 * The fields of a sample that vary in size, or that few events ask for.
 * Linux: perf_output_sample(), get_perf_callchain() and perf_output_sample_ustack().
 */
#include "src/kernel/events/sample.h"
#include "src/kernel/events/aux.h"
#include "src/kernel/events/read.h"

#define TRAILING_WORDS                                                              \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |  \
	 PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX)

/* "Not available" in each part of data_src. */
#define NO_DATA_SOURCE                                                                             \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) | \
	 PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

#define WORD sizeof(uint64_t)

/* Walking a callchain either counts its entries or writes them. */
struct chain {
	struct output *output; /* NULL to count */
	size_t entries;
	size_t addresses_left; /* the markers between contexts do not count toward the limit */
};

static void chain_put(struct chain *chain, uint64_t entry)
{
	if (chain->output)
		output_word(chain->output, entry);
	chain->entries++;
}

static void chain_add_frame(struct chain *chain, const struct perfsim_frame *frame)
{
	for (size_t i = 0; i <= frame->caller_count && chain->addresses_left; i++) {
		chain_put(chain, i ? frame->callers[i - 1] : frame->ip);
		chain->addresses_left--;
	}
}

static size_t walk_callchain(struct output *output, const struct sample_plan *plan,
			     const struct perf_event_attr *attr, const struct perfsim_frame *frame)
{
	const struct perfsim_task *task = this_thread.cpu->current;
	struct chain chain = { .output = output, .addresses_left = attr->sample_max_stack };

	if (frame->kernel && !attr->exclude_callchain_kernel) {
		chain_put(&chain, PERF_CONTEXT_KERNEL);
		chain_add_frame(&chain, frame);
		/* A tracepoint is called from wherever the task is in the kernel. */
		if (task->in_kernel && frame->ip != task->kernel_frame.ip && !frame->caller_count)
			chain_add_frame(&chain, &task->kernel_frame);
	}
	if (plan->user_frame && !attr->exclude_callchain_user) {
		chain_put(&chain, PERF_CONTEXT_USER);
		chain_add_frame(&chain, plan->user_frame);
	}
	return chain.entries;
}

static bool has_branch_index(const struct perf_event_attr *attr)
{
	return attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX;
}

static size_t registers_size(const struct perfsim_frame *frame, uint64_t mask)
{
	return WORD * (1 + (frame ? __builtin_popcountll(mask) : 0));
}

size_t sample_measure_rest(struct sample_plan *plan, struct perfsim_event *event,
			   const struct perfsim_overflow *overflow, size_t so_far)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct perfsim_task *task = this_thread.cpu->current;
	const struct perfsim_frame *frame = overflow->frame;
	const uint64_t type = attr->sample_type;
	size_t size = so_far + WORD * __builtin_popcountll(type & TRAILING_WORDS);

	*plan = (struct sample_plan){ 0 };
	if (!frame->kernel)
		plan->user_frame = frame;
	else if (!task_is_idle(task))
		plan->user_frame = &task->user_frame;

	if (type & PERF_SAMPLE_READ)
		size += event_read_size(event);
	if (type & PERF_SAMPLE_CALLCHAIN)
		size += WORD * (1 + walk_callchain(NULL, plan, attr, frame));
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

static NOINLINE void put_counts(struct output *output, struct perfsim_event *event)
{
	uint64_t words[MAX_READ_SIZE / WORD];

	output_bytes(output, words, event_read_own(event, clock_now(this_thread.cpu), words));
}

void sample_put_before_raw(struct output *output, const struct sample_plan *plan,
			   struct perfsim_event *event, const struct perfsim_overflow *overflow)
{
	if (event->attr.sample_type & PERF_SAMPLE_READ)
		put_counts(output, event);
	if (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN) {
		output_word(output, walk_callchain(NULL, plan, &event->attr, overflow->frame));
		walk_callchain(output, plan, &event->attr, overflow->frame);
	}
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

void sample_put_after_raw(struct output *output, const struct sample_plan *plan,
			  const struct perfsim_event *event,
			  const struct perfsim_overflow *overflow)
{
	static const struct perfsim_access no_access;
	const struct perfsim_access *access = overflow->access ?: &no_access;
	const struct perf_event_attr *attr = &event->attr;
	const uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(output, attr, overflow->frame);
	if (type & PERF_SAMPLE_REGS_USER)
		put_registers(output, plan->user_frame, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		put_stack(output, plan);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		output_word(output, access->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		output_word(output, access->data_src ?: NO_DATA_SOURCE);
	if (type & PERF_SAMPLE_TRANSACTION)
		output_word(output, access->transaction);
	if (type & PERF_SAMPLE_REGS_INTR)
		put_registers(output, overflow->frame, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		output_word(output, access->phys_addr);
	if (type & PERF_SAMPLE_CGROUP)
		output_word(output, kernel_task_of(this_thread.cpu->current)->cgroup->id);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		output_word(output, access->addr ? SIM_PAGE_SIZE : 0);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		output_word(output, overflow->frame->ip ? SIM_PAGE_SIZE : 0);
	if (type & PERF_SAMPLE_AUX)
		output_word(output, plan->aux_size);
	if (plan->aux_size)
		aux_sample_put(output, event, plan->aux_size);
}
