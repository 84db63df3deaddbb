/*
 * Arm's ETMv4: an atom for each branch and an address after each indirect one, which the CoreSight
 * formatter packs into frames. Linux reads it with OpenCSD, in tools/perf/util/cs-etm-decoder/.
 */
#include "sim/trace_unit/encode.h"

#include <string.h>

enum {
	TRACE_INFO = 0x01,
	TRACE_ON = 0x04,
	ADDRESS_AND_CONTEXT = 0x85,
	SHORT_ADDRESS = 0x95,
	LONG_ADDRESS = 0x9d,
	CONTEXT_64_BIT_NON_SECURE = 0x30,
	MAX_ATOMS = 3,
	SYNC_PERIOD = 1024,
	FRAME_FLAGS = ETM_FRAME_SIZE - 1, /* the last byte has a bit for each even one */
};

static void flush_atoms(struct etm_encoder *etm, struct packets *out)
{
	static const uint8_t headers[MAX_ATOMS + 1] = { 0, 0xf6, 0xd8, 0xf8 };

	if (etm->atom_count)
		packets_put(out, headers[etm->atom_count] | etm->atoms, 1);
	etm->atoms = etm->atom_count = 0;
}

static void put_address(struct etm_encoder *etm, uint8_t header, uint64_t address,
			struct packets *out)
{
	packets_put(out, header, 1);
	if (header == SHORT_ADDRESS) {
		packets_put(out, address >> 2 | 0x80, 1);
		packets_put(out, address >> 9, 1);
	} else {
		packets_put(out, address >> 2 & 0x7f, 1);
		packets_put(out, address >> 9 & 0x7f, 1);
		packets_put(out, address >> 16, 6);
	}
	etm->last_address = address;
}

/* Say where execution is: after a gap, and at each place that a decoder may start from. */
static void put_position(struct etm_encoder *etm, uint64_t ip, bool after_gap, struct packets *out)
{
	flush_atoms(etm, out);
	if (etm->until_sync <= 0) {
		packets_put(out, 0, 8);
		packets_put(out, 0x80000000, 4);
		packets_put(out, TRACE_INFO, 2);
		etm->until_sync = SYNC_PERIOD;
	}
	if (after_gap)
		packets_put(out, TRACE_ON, 1);
	put_address(etm, ADDRESS_AND_CONTEXT, ip, out);
	packets_put(out, CONTEXT_64_BIT_NON_SECURE | etm->kernel, 1);
}

static void put_branch(struct etm_encoder *etm, const struct perfsim_op *op, struct packets *out)
{
	etm->atoms |= op_is_taken(op) << etm->atom_count;
	if (++etm->atom_count == MAX_ATOMS || op_is_indirect(op))
		flush_atoms(etm, out);
	if (op_is_indirect(op))
		put_address(etm,
			    (op->target ^ etm->last_address) >> 17 ? LONG_ADDRESS : SHORT_ADDRESS,
			    op->target, out);
	/* Only here is a decoder, which moves from branch to branch, where the CPU is. */
	if (etm->until_sync <= 0)
		put_position(etm, op_next_ip(op), false, out);
}

/*
 * An even byte with its low bit set names the source of what follows, so a data byte there keeps
 * that bit in the flags. A frame that is not full ends by naming the null source, and then the flag
 * says whether one more byte of ours follows the name.
 */
static void put_frame(struct etm_encoder *etm, struct packets *out)
{
	uint8_t *frame = etm->frame;
	const size_t used = etm->frame_used; /* data is at 1 to used */

	frame[0] = etm->trace_id << 1 | 1;
	for (size_t i = 2; i <= used; i += 2) {
		if (i == used && used < FRAME_FLAGS - 1) {
			frame[i + 1] = frame[i];
			frame[i] = 1;
			frame[FRAME_FLAGS] |= 1 << i / 2;
		} else {
			frame[FRAME_FLAGS] |= (frame[i] & 1) << i / 2;
			frame[i] &= ~1;
		}
	}
	if (used % 2)
		frame[used + 1] = 1;
	memcpy(out->bytes + out->size, frame, ETM_FRAME_SIZE);
	out->size += ETM_FRAME_SIZE;
	memset(frame, 0, ETM_FRAME_SIZE);
	etm->frame_used = 0;
}

static void format(struct etm_encoder *etm, const struct packets *packets, struct packets *out)
{
	for (size_t i = 0; i < packets->size; i++) {
		etm->frame[++etm->frame_used] = packets->bytes[i];
		if (etm->frame_used == FRAME_FLAGS - 1)
			put_frame(etm, out);
	}
	etm->until_sync -= packets->size;
}

void etm_encode(struct etm_encoder *etm, const struct perfsim_op *op, bool kernel,
		struct packets *out)
{
	struct packets packets;

	packets.size = 0;
	if (!etm->enabled || op->ip != etm->next_ip || kernel != etm->kernel) {
		etm->enabled = true;
		etm->kernel = kernel;
		put_position(etm, op->ip, true, &packets);
	}
	if (op_is_branch(op))
		put_branch(etm, op, &packets);
	etm->next_ip = op_next_ip(op);
	format(etm, &packets, out);
}

void etm_flush(struct etm_encoder *etm, struct packets *out)
{
	struct packets packets = { 0 };

	flush_atoms(etm, &packets);
	format(etm, &packets, out);
	if (etm->frame_used)
		put_frame(etm, out);
}
