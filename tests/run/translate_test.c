/*
 * The translator's two shortcuts, each against the plain way: remembered forms, and packed rows.
 */
#include "tests/support/test.h"

#ifdef __x86_64__

#include "src/run/translate/forms.h"
#include "src/run/translate/rows.h"

#include <string.h>

static uint64_t seed;

static uint8_t random_byte(void)
{
	seed = seed * 6364136223846793005 + 1442695040888963407;
	return seed >> 56;
}

static bool are_alike(const struct instruction *a, const struct instruction *b)
{
	return a->op.ip == b->op.ip && a->op.target == b->op.target &&
	       a->op.length == b->op.length && a->op.kind == b->op.kind &&
	       a->handling == b->handling && a->relative == b->relative &&
	       a->form.registers == b->form.registers &&
	       !memcmp(a->form.is, b->form.is, sizeof(a->form.is)) &&
	       instruction_immediate(a) == instruction_immediate(b);
}

/* Each instruction is the last with another end, and some are cut short. They fill the trie. */
TEST(a_remembered_form_gives_what_the_decoder_does)
{
	static const uint8_t escapes[] = { 0x0f, 0x0f, 0x48, 0x66, 0x67, 0xc4, 0xc5, 0x62, 0xcd };
	struct instruction quick = { 0 }, plain;
	long remembered = 0;

	seed = 1;
	for (uint64_t ip = 0; ip < 300000; ip++) {
		const size_t size = random_byte() < 32 ? random_byte() % 15 : sizeof(quick.bytes);

		for (size_t i = random_byte() % 6; i < sizeof(quick.bytes); i++)
			quick.bytes[i] = i < 2 && random_byte() < 128
						 ? escapes[random_byte() % sizeof(escapes)]
						 : random_byte();
		plain = quick;
		quick.decoded.mnemonic = ZYDIS_MNEMONIC_MAX_VALUE;
		forms_decode(&quick, ip, size);
		instruction_decode(&plain, ip, size);
		if (!are_alike(&quick, &plain))
			ck_abort_msg("instruction %lu differs", ip);
		remembered += quick.decoded.mnemonic == ZYDIS_MNEMONIC_MAX_VALUE;
	}
	ck_assert_int_gt(remembered, 100000);
}

TEST(each_offset_finds_the_last_row_before_it)
{
	static struct row whole[1 << 16];
	struct rows rows = { 0 };
	struct row row = { 0 };
	uint8_t *bytes = (uint8_t *)&row;

	seed = 1;
	for (uint32_t offset = 0; offset < ARRAY_SIZE(whole);) {
		const uint32_t end =
			offset + 1 +
			(random_byte() ? random_byte() % 15 : 250 + random_byte() % 10);

		for (int changes = random_byte() % (random_byte() < 16 ? 64 : 4); changes;
		     changes--)
			bytes[random_byte() % sizeof(row)] = random_byte();
		rows_add(&rows, offset, &row);
		while (offset < min_u64(end, ARRAY_SIZE(whole)))
			whole[offset++] = row;
	}
	for (uint32_t offset = 0; offset < ARRAY_SIZE(whole); offset++) {
		row = rows_find(&rows, offset);
		if (memcmp(bytes, (const uint8_t *)&whole[offset], sizeof(row)) != 0)
			ck_abort_msg("the row at %u differs", offset);
	}
	rows_free(&rows);
}

#else

TEST(the_translator_is_not_built)
{
	test_skip("it is for x86-64");
}

#endif
