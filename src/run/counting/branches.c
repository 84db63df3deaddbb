/*
 * The branches that a thread really took, for branch stacks and trace units. Linux reads the CPU's
 * last branch records, or has it write a trace.
 *
 * The hardware records only the kinds that a filter asks for. We keep the latest of every kind, so
 * that the machine finds a full stack whatever the filter is.
 */
#include "src/kernel/sys/trace_units.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"

#define DEPTH PERFSIM_MAX_BRANCH_DEPTH
#define KINDS (PERFSIM_OP_RETURN - PERFSIM_OP_CONDITIONAL + 1)

struct history {
	uint64_t uncounted[BRANCH_KINDS];
	uint64_t total;
	struct ring {
		uint64_t count;
		struct taken {
			uint64_t from, to, number;
		} latest[DEPTH];
	} rings[KINDS];
};

bool branches_are_wanted(void)
{
	return demand.branch_stacks || demand.traces || demand.branch_kinds;
}

uint64_t *branches_uncounted(const struct tracee *tracee)
{
	return tracee->history ? tracee->history->uncounted : NULL;
}

static void count_kinds(uint64_t of[BRANCH_KINDS], const struct perfsim_op *op)
{
	const bool is_taken = !(op->flags & PERFSIM_OP_NOT_TAKEN);

	of[is_taken ? BRANCH_TAKEN : BRANCH_NOT_TAKEN]++;
	of[BRANCH_CONDITIONAL_TAKEN] += is_taken && op->kind == PERFSIM_OP_CONDITIONAL;
	of[BRANCH_CALL] += op->kind == PERFSIM_OP_CALL || op->kind == PERFSIM_OP_INDIRECT_CALL;
	of[BRANCH_RETURN] += op->kind == PERFSIM_OP_RETURN;
}

static void remember(struct tracee *tracee, const struct perfsim_op *op)
{
	struct ring *ring = &tracee->history->rings[op->kind - PERFSIM_OP_CONDITIONAL];

	ring->latest[ring->count++ % DEPTH] =
		(struct taken){ op->ip, op->target, ++tracee->history->total };
}

/* Only the last can be a branch. */
void branches_retire(struct tracee *tracee, const struct perfsim_op *ops, size_t count,
		     uint64_t next)
{
	struct perfsim_op last = ops[count - 1];

	tracee->history = tracee->history ?: run_allocated(calloc(1, sizeof(*tracee->history)));
	if (last.kind == PERFSIM_OP_CONDITIONAL && next != last.target) {
		last.flags = PERFSIM_OP_NOT_TAKEN;
	} else if (last.kind != PERFSIM_OP_PLAIN) {
		last.target = next;
		remember(tracee, &last);
	}
	if (last.kind != PERFSIM_OP_PLAIN)
		count_kinds(tracee->history->uncounted, &last);
	if (demand.traces) {
		perfsim_private_trace(ops, count - 1);
		perfsim_private_trace(&last, 1);
	}
}

/* The newest branch of @ring but for @skipped, or NULL. */
static const struct taken *newest(const struct ring *ring, size_t skipped)
{
	return skipped < min_u64(ring->count, DEPTH)
		       ? &ring->latest[(ring->count - 1 - skipped) % DEPTH]
		       : NULL;
}

void branches_read(struct place *place, const struct tracee *tracee)
{
	static const uint8_t types[KINDS] = { PERF_BR_COND, PERF_BR_UNCOND,   PERF_BR_CALL,
					      PERF_BR_IND,  PERF_BR_IND_CALL, PERF_BR_RET };
	size_t used[KINDS] = { 0 }, count = 0;

	place->branches =
		place->branches ?: run_allocated(calloc(KINDS * DEPTH, sizeof(*place->branches)));
	while (tracee->history) {
		const struct taken *best = NULL;
		size_t best_kind = 0;

		for (size_t kind = 0; kind < KINDS; kind++) {
			const struct taken *each =
				newest(&tracee->history->rings[kind], used[kind]);

			if (each && (!best || each->number > best->number)) {
				best = each;
				best_kind = kind;
			}
		}
		if (!best)
			break;
		used[best_kind]++;
		place->branches[count++] = (struct perf_branch_entry){
			.from = best->from, .to = best->to, .predicted = 1, .type = types[best_kind]
		};
	}
	place->frame.branches = place->branches;
	place->frame.branch_count = count;
}
