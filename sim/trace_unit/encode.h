/*
 * The hardware of the four trace units: each turns executed instructions into its own packets.
 * Where the bytes go is the drivers' business. A zeroed encoder is one that has just been reset.
 */
#ifndef SIM_TRACE_UNIT_ENCODE_H
#define SIM_TRACE_UNIT_ENCODE_H

#include "sim/compiler.h"
#include "sim/trace_unit/stream.h"

#include <perfsim/trace_unit.h>

/* What one call of an encoder appends to. Start with @size 0. */
struct packets {
	size_t size;
	uint8_t bytes[96];
};

/* Append the low @count bytes of @value, least significant first. */
static inline void packets_put(struct packets *out, uint64_t value, size_t count)
{
	for (size_t i = 0; i < count; i++)
		out->bytes[out->size++] = value >> 8 * i;
}

static inline bool op_is_branch(const struct perfsim_op *op)
{
	return op->kind >= PERFSIM_OP_CONDITIONAL;
}

static inline bool op_is_indirect(const struct perfsim_op *op)
{
	return op->kind >= PERFSIM_OP_INDIRECT_JUMP;
}

static inline bool op_is_taken(const struct perfsim_op *op)
{
	return op_is_branch(op) && !(op->flags & PERFSIM_OP_NOT_TAKEN);
}

static inline uint64_t op_next_ip(const struct perfsim_op *op)
{
	return op_is_taken(op) ? op->target : op->ip + op->length;
}

/* op.c: 0 or -EINVAL. */
int op_check(const struct perfsim_op *op);

/* bts.c */
void bts_encode(const struct perfsim_op *op, struct packets *out);

/* pt.c */
#define PT_RETURN_STACK 64

struct pt_encoder {
	/* Settings. */
	uint32_t psb_period;
	bool timestamps, no_return_compression;
	bool no_branches; /* which leaves only the first PSB */

	bool enabled;	   /* between TIP.PGE and TIP.PGD */
	int64_t until_psb; /* bytes */
	uint64_t next_ip;  /* where execution goes on, while enabled */
	uint64_t last_ip;  /* in a packet, which the next is compressed against */
	uint8_t tnt, tnt_count;
	uint32_t top, depth; /* of the ring of calls that a decoder will have seen */
	uint64_t returns[PT_RETURN_STACK];
};

void pt_encode(struct pt_encoder *pt, const struct perfsim_op *op, uint64_t now,
	       struct packets *out);
/* Execution has left what is traced. */
void pt_disable(struct pt_encoder *pt, struct packets *out);

/* etm.c */
#define ETM_FRAME_SIZE 16

struct etm_encoder {
	uint8_t trace_id; /* a setting */

	bool enabled, kernel;
	int64_t until_sync;
	uint64_t next_ip, last_address;
	uint8_t atoms, atom_count;
	uint8_t frame[ETM_FRAME_SIZE], frame_used; /* the formatter's */
};

/* These two give whole frames. */
void etm_encode(struct etm_encoder *etm, const struct perfsim_op *op, bool kernel,
		struct packets *out);
void etm_flush(struct etm_encoder *etm, struct packets *out);

/* spe.c */
#define SPE_RECORD_SIZE 48
#define SPE_TIMESTAMPED_RECORD_SIZE 64

enum spe_type {
	SPE_BRANCHES = 1 << 0,
	SPE_LOADS = 1 << 1,
	SPE_STORES = 1 << 2,
};

struct spe_encoder {
	/* Settings. A filter of 0 passes everything. */
	uint32_t interval;
	bool timestamps, jitter;
	unsigned int type_filter; /* any of these */
	uint64_t event_filter;	  /* all of these */
	uint16_t min_latency;

	uint64_t since_sample;
	uint32_t random;    /* its top byte is added to this interval */
	uint32_t in_flight; /* cycles until the sampled op completes */
	bool collided;	    /* until the driver clears it */
};

void spe_encode(struct spe_encoder *spe, const struct perfsim_op *op, bool kernel, uint64_t now,
		struct packets *out);

#endif
