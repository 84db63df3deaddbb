/*
 * A second opinion on PT: Intel's own decoder must walk exactly the instructions that were run.
 */
#include "src/cli/workloads/branchy.h"
#include "tests/support/aux_rig.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

enum {
	OPS = 60000,
	FAR_AWAY_BITS = 46,
};

static struct branchy program;
static uint64_t executed[OPS];
static size_t count;

/* The program is mapped again at each multiple of 64 KiB, so that a jump can go far. */
static int read_code(uint8_t *to, size_t size, const struct pt_asid *asid UNUSED, uint64_t ip,
		     void *data UNUSED)
{
	const size_t offset = (uint16_t)(ip - BRANCHY_ADDRESS);

	if (offset >= program.image.code_size)
		return -pte_nomap;
	size = min_u64(size, program.image.code_size - offset);
	memcpy(to, program.code + offset, size);
	return size;
}

/* Some ops run untraced, and some indirect branches, returns too, go to another copy. */
static void run(struct traced *traced, uint64_t seed)
{
	for (uint64_t copy = 0; count < OPS;) {
		struct perfsim_op op = branchy_step(&program);
		const uint64_t dice = test_random(&seed) % 1000;

		op.ip += copy;
		if (op.kind >= PERFSIM_OP_INDIRECT_JUMP && dice >= 950)
			copy = test_random(&seed) >> (64 - FAR_AWAY_BITS + dice % 30) << 16;
		op.target += copy;
		if (dice == 0) {
			assert_ok(perfsim_event_disable(traced->event));
			assert_ok(perfsim_event_enable(traced->event));
		}
		if (dice == 1)
			continue;
		assert_ok(perfsim_execute(&op, 1));
		executed[count++] = op.ip;
	}
	assert_ok(perfsim_event_disable(traced->event));
}

static size_t decode(uint8_t *trace, size_t size, uint64_t *decoded)
{
	struct pt_config config = { .size = sizeof(config), .begin = trace, .end = trace + size };
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
	struct pt_event event;
	struct pt_insn insn;
	size_t found = 0;

	pt_image_set_callback(pt_insn_get_image(decoder), read_code, NULL);

	int status = pt_insn_sync_forward(decoder);

	while (status >= 0 && found <= OPS) {
		if (status & pts_event_pending) {
			status = pt_insn_event(decoder, &event, sizeof(event));
			continue;
		}
		insn.iclass = ptic_error;
		status = pt_insn_next(decoder, &insn, sizeof(insn));
		if (insn.iclass != ptic_error)
			decoded[found++] = insn.ip;
	}
	ck_assert_msg(status == -pte_eos, "after %zu: %s", found, pt_errstr(pt_errcode(status)));
	pt_insn_free_decoder(decoder);
	return found;
}

/* Full mode, a snapshot and a wrapped one; then each with tsc, noretcomp and psb_period=1. */
TEST_LOOP(libipt_walks_what_was_executed, 6)
{
	static uint8_t trace[16 * PAGE];
	static uint64_t decoded[OPS + 1];
	const bool is_full = _i % 3 == 0, wraps = _i % 3 == 2;
	struct perfsim_aux_chunk chunk;

	RIG();
	assert_ok(branchy_load(&program, PERFSIM_ARCH_X86_64));

	struct traced *traced = TRACE(PERFSIM_INTEL_PT, wraps ? 2 : 16, is_full ? FULL : SNAPSHOT,
				      .config = _i < 3 ? 0 : 0x1000c00, .aux_watermark = PAGE);

	run(traced, _i + 1);
	assert_ok(is_full ? perfsim_aux_peek(traced->reader, &traced->buffer, &chunk)
			  : perfsim_aux_snapshot(traced->reader, &traced->buffer, &chunk));
	ck_assert_int_eq(chunk.wrapped, wraps);
	memcpy(mempcpy(trace, chunk.pieces[0].bytes, chunk.pieces[0].size), chunk.pieces[1].bytes,
	       chunk.pieces[1].size);

	const size_t found = decode(trace, chunk.size, decoded);

	ck_assert(wraps ? found > OPS / 20 && found < OPS : found == OPS);
	ck_assert(memcmp(decoded, executed + OPS - found, found * sizeof(*decoded)) == 0);
	trace_end(traced);
}
#else
TEST(libipt_walks_what_was_executed)
{
	test_skip("libipt is not installed");
}
#endif
