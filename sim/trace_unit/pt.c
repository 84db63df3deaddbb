/*
 * Intel Processor Trace: a bit for each conditional branch, an address for each indirect one, and
 * a PSB now and then for a decoder to start from. Linux reads it in
 * tools/perf/util/intel-pt-decoder/.
 */
#include "sim/trace_unit/encode.h"

#define PSB_HALF 0x8202820282028202

enum {
	TIP = 0x0d,
	TIP_PGE = 0x11,
	TIP_PGD = 0x01,
	FUP = 0x1d,
	TSC = 0x19,
	MODE_EXEC_64 = 0x0199,
	PSBEND = 0x2302,
	TNT_BITS = 6,
};

/* Send the branch bits that are waiting for a packet to fill. */
static void pt_flush(struct pt_encoder *pt, struct packets *out)
{
	if (!pt->tnt_count)
		return;
	packets_put(out, (1U << pt->tnt_count | pt->tnt) << 1, 1);
	pt->tnt = pt->tnt_count = 0;
}

static void put_bit(struct pt_encoder *pt, bool taken, struct packets *out)
{
	pt->tnt = pt->tnt << 1 | taken;
	if (++pt->tnt_count == TNT_BITS)
		pt_flush(pt, out);
}

/* The top three bits of the header say how much of @ip differs from the last one. */
static void put_ip(struct pt_encoder *pt, uint8_t header, uint64_t ip, struct packets *out)
{
	const uint64_t changed = ip ^ pt->last_ip;
	const size_t size = changed >> 32 ? 8 : changed >> 16 ? 4 : 2;

	pt_flush(pt, out);
	packets_put(out, header | (size == 8 ? 6 : size / 2) << 5, 1);
	packets_put(out, ip, size);
	pt->last_ip = ip;
}

/* A decoder may start here, so nothing after it can rely on an earlier address or call. */
static void put_psb(struct pt_encoder *pt, uint64_t now, struct packets *out)
{
	pt_flush(pt, out);
	pt->last_ip = pt->depth = 0;
	pt->until_psb = pt->psb_period;
	packets_put(out, PSB_HALF, 8);
	packets_put(out, PSB_HALF, 8);
	if (pt->timestamps)
		packets_put(out, now << 8 | TSC, 8);
	if (!pt->no_branches)
		packets_put(out, MODE_EXEC_64, 2);
	if (pt->enabled)
		put_ip(pt, FUP, pt->next_ip, out);
	packets_put(out, PSBEND, 2);
}

void pt_disable(struct pt_encoder *pt, struct packets *out)
{
	const size_t before = out->size;

	if (!pt->enabled)
		return;
	put_ip(pt, FUP, pt->next_ip, out);
	packets_put(out, TIP_PGD, 1);
	pt->enabled = false;
	pt->depth = 0;
	pt->until_psb -= out->size - before;
}

/* A call of the next instruction only fetches the ip, and no return is expected. */
static void push_call(struct pt_encoder *pt, const struct perfsim_op *op)
{
	if (op->kind == PERFSIM_OP_CALL && op->target == op->ip + op->length)
		return;
	pt->returns[++pt->top % PT_RETURN_STACK] = op->ip + op->length;
	pt->depth += pt->depth < PT_RETURN_STACK;
}

/* A return to just after a call that the decoder has seen needs only one bit. */
static bool pop_call(struct pt_encoder *pt, uint64_t target)
{
	const bool expected = pt->depth && !pt->no_return_compression &&
			      pt->returns[pt->top-- % PT_RETURN_STACK] == target;

	pt->depth = expected ? pt->depth - 1 : 0;
	return expected;
}

static void put_branch(struct pt_encoder *pt, const struct perfsim_op *op, struct packets *out)
{
	if (op->kind == PERFSIM_OP_CALL || op->kind == PERFSIM_OP_INDIRECT_CALL)
		push_call(pt, op);
	if (op->kind == PERFSIM_OP_CONDITIONAL ||
	    (op->kind == PERFSIM_OP_RETURN && pop_call(pt, op->target)))
		put_bit(pt, op_is_taken(op), out);
	else if (op_is_indirect(op))
		put_ip(pt, TIP, op->target, out);
}

void pt_encode(struct pt_encoder *pt, const struct perfsim_op *op, uint64_t now,
	       struct packets *out)
{
	if (op->ip != pt->next_ip)
		pt_disable(pt, out);

	const size_t before = out->size;

	if (pt->until_psb <= 0)
		put_psb(pt, now, out);
	if (pt->no_branches)
		return;
	if (!pt->enabled) {
		packets_put(out, MODE_EXEC_64, 2);
		put_ip(pt, TIP_PGE, op->ip, out);
		pt->enabled = true;
	}
	put_branch(pt, op, out);
	pt->next_ip = op_next_ip(op);
	pt->until_psb -= out->size - before;
}
