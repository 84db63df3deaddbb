/*
 * Matches a short name at all of its places at once, with no branch that depends on its bytes.
 * Linux: filter_pred_string() and filter_pred_comm(), which go a byte at a time.
 */
#include "src/kernel/filter/name.h"

/*
 * A range that one byte must be in; it may wrap. A bit mask holds the places where the part of the
 * pattern since the last star could start, and each probe strikes out those that it contradicts.
 */
struct probe {
	name_vector low, span;
	uint32_t place; /* of the byte in that part */
	/* If a star comes before the next probe, the bytes from this part to that one; or 0. */
	uint32_t finish;
};

struct filter_name_test {
	name_vector head;   /* an exact or prefix pattern... */
	uint32_t head_bits; /* ...and which of its bytes, the terminator too, must agree */
	uint32_t starts;    /* where the first part could start */
	uint32_t tail;	    /* the length of the last part */
	uint32_t nul_bits;  /* where a NUL ends the name: nowhere, for "*text*" */
	uint32_t end_bit;   /* where the array ends */
	uint32_t open_end;  /* all ones after a final star */
	bool has_sets;
	const struct probe *end;
	struct probe probes[];
};

ALWAYS_INLINE name_vector load_name(const void *bytes)
{
	name_vector name;

	memcpy(&name, bytes, sizeof(name));
	return name;
}

ALWAYS_INLINE name_vector load_comm(const struct perfsim_filter_env *env)
{
	return likely(env->comm) ? load_name(env->comm) : (name_vector){ 0 };
}

ALWAYS_INLINE bool match_head(const struct filter_step *step, name_vector name)
{
	const struct filter_name_test *test = step->name;

	return !(~name_bits((name_vector)(name == test->head)) & test->head_bits) != step->negate;
}

/* Where the last part of the pattern could start. */
ALWAYS_INLINE uint32_t run_probes(const struct filter_name_test *test, name_vector name,
				  bool has_sets)
{
	uint32_t starts = test->starts;

	for (const struct probe *probe = test->probes; probe < test->end; probe++) {
		const name_vector fits = has_sets ? (name_vector)(name - probe->low <= probe->span)
						  : (name_vector)(name == probe->low);

		starts &= name_bits(fits) >> probe->place;
		/* After a star, the next part may start anywhere past the earliest end. */
		if (probe->finish)
			starts = (starts | -starts) << probe->finish;
	}
	return starts;
}

ALWAYS_INLINE bool match_probes(const struct filter_step *step, name_vector name)
{
	const struct filter_name_test *test = step->name;
	const uint32_t ends =
		(name_bits((name_vector)(name == 0)) & test->nul_bits) | test->end_bit;
	const uint32_t end = ends & -ends;
	const uint32_t starts =
		test->has_sets ? run_probes(test, name, true) : run_probes(test, name, false);

	/* Places only move right, so a match that used bytes after the end cannot finish by it. */
	return !!(starts << test->tail & (end | ((end - 1) & test->open_end))) != step->negate;
}

static int test_array_head(const struct filter_step *step, const uint8_t *record,
			   size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return match_head(step, load_name(record + step->offset));
}

static int test_array_probes(const struct filter_step *step, const uint8_t *record,
			     size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return match_probes(step, load_name(record + step->offset));
}

static int test_comm_head(const struct filter_step *step, const uint8_t *record UNUSED,
			  size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return match_head(step, load_comm(env));
}

static int test_comm_probes(const struct filter_step *step, const uint8_t *record UNUSED,
			    size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return match_probes(step, load_comm(env));
}

/* A probe for each gap in what @token takes. With no @probes, it only counts them. */
static int probe_token(const struct pattern_token *token, uint32_t place, struct probe *probes)
{
	int count = 0;

	if (token->byte && probes)
		*probes = (struct probe){ .low = (name_vector){ 0 } + token->byte, .place = place };
	if (!token->set)
		return !!token->byte;

	/* No name has a byte 0, so that is never in a gap, and what a gap leaves is never empty. */
	for (int first = 1; first <= UINT8_MAX; first++) {
		int after = first;

		while (after <= UINT8_MAX && !pattern_token_takes(token, after))
			after++;
		if (after > first && probes)
			probes[count] = (struct probe){
				.low = (name_vector){ 0 } + (uint8_t)after,
				.span = (name_vector){ 0 } + (uint8_t)(first - 1 - after),
				.place = place,
			};
		count += after > first;
		first = after;
	}
	return count;
}

/* A star may swap places with a '?', so parts that have no probe join the next part. */
static void make_probes(struct filter_name_test *test, const struct filter_pattern *pattern)
{
	struct probe *probe = test->probes;
	uint32_t place = 0;

	test->starts = 1;
	for (int i = 0; i < pattern->token_count; i++, place++) {
		const struct pattern_token *token = &pattern->tokens[i];

		if (token->after_star && probe == test->probes) {
			test->starts = UINT32_MAX;
		} else if (token->after_star && !probe[-1].finish) {
			probe[-1].finish = place;
			place = 0;
		}
		test->has_sets |= !!token->set;
		probe += probe_token(token, place, probe);
	}
	test->tail = place;
	test->end = probe;
	test->open_end = pattern->open_end ? UINT32_MAX : 0;
	test->nul_bits = pattern->shape == PATTERN_INFIX ? 0 : UINT32_MAX;
}

int name_bind(struct filter_step *step, const struct filter_pattern *pattern, bool is_comm,
	      struct filter_pool *pool)
{
	const uint32_t size = is_comm ? FILTER_COMM_SIZE : step->size, count = pattern->token_count;
	struct filter_name_test *test;
	int probes = 0;

	for (uint32_t i = 0; i < count; i++)
		probes += probe_token(&pattern->tokens[i], 0, NULL);
	test = pool_alloc(pool, sizeof(*test) + probes * sizeof(*test->probes));
	if (!test)
		return -ENOMEM;
	step->name = test;
	step->negate ^= pattern->inverted;
	test->end_bit = 1u << size;

	if (pattern->shape == PATTERN_EXACT || pattern->shape == PATTERN_PREFIX) {
		memcpy(&test->head, pattern->literal.start, count);
		test->head_bits = (1u << min_u64(count + !pattern->open_end, size)) - 1;
		step->test = is_comm ? test_comm_head : test_array_head;
	} else {
		make_probes(test, pattern);
		step->test = is_comm ? test_comm_probes : test_array_probes;
	}
	return 0;
}
