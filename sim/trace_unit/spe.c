/*
 * Arm's Statistical Profiling Extension: it follows one operation in every interval, and writes a
 * record of what became of it. Linux reads it in tools/perf/util/arm-spe-decoder/.
 */
#include "sim/trace_unit/encode.h"

#define ADDRESS_MASK ((1ULL << 56) - 1)
#define NON_SECURE (1ULL << 63)
#define EXCEPTION_LEVEL_1 (1ULL << 61)

enum packet {
	PAD = 0x00,
	END = 0x01,
	CLASS_OTHER = 0x48,
	CLASS_ACCESS = 0x49,
	CLASS_BRANCH = 0x4a,
	EVENTS = 0x52,
	TIMESTAMP = 0x71,
	TOTAL_LATENCY = 0x98,
	PC = 0xb0,
	BRANCH_TARGET = 0xb1,
	DATA_ADDRESS = 0xb2,
};

enum event {
	RETIRED = 1 << 1,
	L1D_ACCESS = 1 << 2,
	L1D_REFILL = 1 << 3,
	NOT_TAKEN = 1 << 6,
	MISPREDICTED = 1 << 7,
};

static unsigned int type_of(const struct perfsim_op *op)
{
	if (op_is_branch(op))
		return SPE_BRANCHES;
	return op->kind == PERFSIM_OP_LOAD    ? SPE_LOADS
	       : op->kind == PERFSIM_OP_STORE ? SPE_STORES
					      : 0;
}

static unsigned int events_of(const struct perfsim_op *op)
{
	const bool missed = op->flags & PERFSIM_OP_MISS;

	if (op_is_branch(op))
		return RETIRED | (missed ? MISPREDICTED : 0) | (op_is_taken(op) ? 0 : NOT_TAKEN);
	return RETIRED | (type_of(op) ? L1D_ACCESS | (missed ? L1D_REFILL : 0) : 0);
}

/* Only one op is followed at a time: one that is chosen meanwhile collides, and is lost. */
static bool is_sampled(struct spe_encoder *spe, const struct perfsim_op *op)
{
	spe->in_flight -= spe->in_flight > 0;
	if (++spe->since_sample < (uint64_t)spe->interval + (spe->random >> 24))
		return false;
	spe->since_sample = 0;
	if (spe->jitter)
		spe->random = spe->random * 1664525 + 1013904223;
	if (spe->in_flight) {
		spe->collided = true;
		return false;
	}
	spe->in_flight = op->latency;
	return true;
}

static bool passes_filters(const struct spe_encoder *spe, const struct perfsim_op *op)
{
	return (!spe->type_filter || spe->type_filter & type_of(op)) &&
	       !(spe->event_filter & ~(uint64_t)events_of(op)) && op->latency >= spe->min_latency;
}

static void put_packet(struct packets *out, enum packet header, uint64_t payload)
{
	packets_put(out, header, 1);
	packets_put(out, payload, 1 << (header >> 4 & 3)); /* the header has the size */
}

void spe_encode(struct spe_encoder *spe, const struct perfsim_op *op, bool kernel, uint64_t now,
		struct packets *out)
{
	if (!is_sampled(spe, op) || !passes_filters(spe, op))
		return;

	const uint64_t state = NON_SECURE | (kernel ? EXCEPTION_LEVEL_1 : 0);
	const size_t last_packet = out->size + (spe->timestamps ? SPE_TIMESTAMPED_RECORD_SIZE - 9
								: SPE_RECORD_SIZE - 1);

	put_packet(out, PC, (op->ip & ADDRESS_MASK) | state);
	if (op_is_branch(op)) {
		put_packet(out, CLASS_BRANCH,
			   (op->kind == PERFSIM_OP_CONDITIONAL) | op_is_indirect(op) << 1);
		put_packet(out, BRANCH_TARGET, (op_next_ip(op) & ADDRESS_MASK) | state);
	} else if (type_of(op)) {
		put_packet(out, CLASS_ACCESS, op->kind == PERFSIM_OP_STORE);
		put_packet(out, DATA_ADDRESS, op->target);
	} else {
		put_packet(out, CLASS_OTHER, 0);
	}
	put_packet(out, EVENTS, events_of(op));
	put_packet(out, TOTAL_LATENCY, op->latency);
	while (out->size < last_packet)
		packets_put(out, PAD, 1);
	if (spe->timestamps)
		put_packet(out, TIMESTAMP, now);
	else
		packets_put(out, END, 1);
}
