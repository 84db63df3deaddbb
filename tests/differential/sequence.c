/*
 * From a choice to its sequence, and to the smaller choices that shrinking tries.
 */
#include "sequence.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A choice's bits are those of the attr's flags, then those of sample_type, then all read_format.
 */
enum {
	FLAG_BITS = 38,
	SAMPLE_BITS = 25,
	READ_FORMAT_BIT = 63,
	SAMPLE_ID_ALL_BIT = 18,
	RANDOM_CHOICES = 75,
};

#define LOW(bits) ((1ULL << (bits)) - 1)

/* Decoding depends on these. */
#define KEPT_BITS (1ULL << SAMPLE_ID_ALL_BIT | (uint64_t)PERF_SAMPLE_IDENTIFIER << FLAG_BITS)

void sequence_make(struct sequence *sequence, const struct family *family,
		   const struct choice *choice)
{
	const uint64_t bits = choice->dropped_bits;

	memset(sequence, 0, sizeof(*sequence));
	family->generate(sequence, &(struct random){ choice->seed });
	for (int i = 0; bits && i < MAX_EVENTS; i++) {
		union attr *whole = &sequence->events[i].whole;

		whole->words[FLAGS_WORD] &= ~(bits & LOW(FLAG_BITS));
		whole->attr.sample_type &= ~(bits >> FLAG_BITS & LOW(SAMPLE_BITS));
		if (bits >> READ_FORMAT_BIT)
			whole->attr.read_format = 0;
	}

	int kept = 0;

	for (int i = 0; i < sequence->length; i++)
		if (!(choice->dropped_steps >> i & 1))
			sequence->steps[kept++] = sequence->steps[i];
	sequence->length = kept;
}

void choice_print(const struct choice *choice)
{
	printf("%" PRIu64, choice->seed);
	if (choice->dropped_steps || choice->dropped_bits)
		printf(":%" PRIx64 ":%" PRIx64, choice->dropped_steps, choice->dropped_bits);
}

static uint64_t bits_in_use(const struct sequence *sequence)
{
	uint64_t bits = 0;

	for (int i = 0; i < sequence->length; i++) {
		if (sequence->steps[i].action != OPEN)
			continue;

		const union attr *whole = &sequence->events[sequence->steps[i].event].whole;

		bits |= (whole->words[FLAGS_WORD] & LOW(FLAG_BITS)) |
			(whole->attr.sample_type & LOW(SAMPLE_BITS)) << FLAG_BITS |
			(uint64_t)(whole->attr.read_format != 0) << READ_FORMAT_BIT;
	}
	return bits & ~KEPT_BITS;
}

static uint64_t some_of(struct random *random, uint64_t bits, int chance)
{
	uint64_t some = 0;

	for (; bits; bits &= bits - 1)
		if (percent(random, chance))
			some |= bits & -bits;
	return some;
}

static int weight(const struct choice *choice)
{
	return 4 * __builtin_popcountll(choice->dropped_steps) +
	       __builtin_popcountll(choice->dropped_bits);
}

static int most_dropped_first(const void *a, const void *b)
{
	return weight(b) - weight(a);
}

/*
 * Each round of shrinking costs a boot. So beside every single cut it tries many bold ones, and
 * more and more of the last round's good cuts at once.
 */
void sequence_print_smaller(const struct family *family, const struct choice *good,
			    size_t good_count)
{
	static struct sequence sequence;
	const struct choice *choice = &good[0];
	struct choice cuts[3 * MAX_STEPS + RANDOM_CHOICES + MAX_GOOD_CHOICES], united = { 0 };
	struct random random = { choice->dropped_steps ^ choice->dropped_bits };
	size_t count = 0;

	sequence_make(&sequence, family, &(struct choice){ .seed = choice->seed });

	const uint64_t steps = (sequence.length < MAX_STEPS ? LOW(sequence.length) : UINT64_MAX) &
			       ~choice->dropped_steps;

	sequence_make(&sequence, family, choice);

	const uint64_t bits = bits_in_use(&sequence);

	for (uint64_t rest = steps; rest; rest &= rest - 1) {
		cuts[count++] = (struct choice){ .dropped_steps = rest & -rest };
		cuts[count++] = (struct choice){ .dropped_steps = rest };
	}
	for (uint64_t rest = bits; rest; rest &= rest - 1)
		cuts[count++] = (struct choice){ .dropped_bits = rest & -rest };
	for (int i = 0; i < RANDOM_CHOICES; i++, count++) {
		cuts[count].dropped_steps = some_of(&random, steps, i % 5 * 15);
		cuts[count].dropped_bits = some_of(&random, bits, i / 5 % 5 * 22);
	}
	while (--good_count) {
		const struct choice before = united;

		united.dropped_steps |= good[good_count].dropped_steps & steps;
		united.dropped_bits |= good[good_count].dropped_bits & bits;
		if (weight(&united) > weight(&before))
			cuts[count++] = united;
	}
	qsort(cuts, count, sizeof(*cuts), most_dropped_first);
	for (size_t i = 0; i < count && weight(&cuts[i]); i++) {
		choice_print(&(struct choice){ choice->seed,
					       choice->dropped_steps | cuts[i].dropped_steps,
					       choice->dropped_bits | cuts[i].dropped_bits });
		putchar('\n');
	}
}
