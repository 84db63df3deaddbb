/*
 * Matches a short name at all of its places at once, with no branch that depends on its bytes.
 * Linux: filter_pred_string() and filter_pred_comm(), which go a byte at a time.
 */
#include "src/kernel/filter/name.h"

ALWAYS_INLINE name_vector load_comm(const struct perfsim_filter_env *env)
{
	return likely(env->comm) ? name_load(env->comm) : (name_vector){ 0 };
}

ALWAYS_INLINE bool match_head(const struct filter_pred *pred, name_vector name)
{
	const struct filter_name_test *test = pred->name;

	return !(~name_bits((name_vector)(name == test->head)) & test->head_bits) != test->negate;
}

ALWAYS_INLINE bool match_probes(const struct filter_pred *pred, name_vector name)
{
	const struct filter_name_test *test = pred->name;

	return match_within(test, name, 0, nul_ends(test, name) | test->end_bit) != test->negate;
}

static int test_array_head(const struct filter_pred *pred, const uint8_t *record,
			   size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return match_head(pred, name_load(record + pred->offset));
}

static int test_array_probes(const struct filter_pred *pred, const uint8_t *record,
			     size_t size UNUSED, const struct perfsim_filter_env *env UNUSED)
{
	return match_probes(pred, name_load(record + pred->offset));
}

static int test_comm_head(const struct filter_pred *pred, const uint8_t *record UNUSED,
			  size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return match_head(pred, load_comm(env));
}

static int test_comm_probes(const struct filter_pred *pred, const uint8_t *record UNUSED,
			    size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return match_probes(pred, load_comm(env));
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

static bool is_name(const struct filter_field *field, size_t fixed_size)
{
	return field->kind == FIELD_COMM ||
	       (field->kind == FIELD_ARRAY && field->size && field->size <= NAME_SIZE &&
		field->offset + NAME_SIZE <= fixed_size);
}

static filter_test_fn *choose_test(const struct filter_field *field, enum pattern_shape shape)
{
	const bool is_comm = field->kind == FIELD_COMM;

	if (shape == PATTERN_EXACT || shape == PATTERN_PREFIX)
		return is_comm ? test_comm_head : test_array_head;
	return is_comm ? test_comm_probes : test_array_probes;
}

int name_bind(struct filter_pred *pred, const struct filter_field *field,
	      struct perfsim_filter *filter)
{
	const struct filter_pattern *pattern = pred->pattern;
	const bool is_whole = is_name(field, filter->fixed_size);
	const uint32_t count = pattern->token_count;
	struct filter_name_test *test;
	int probes = 0;

	/* A window must have room for the terminator too. */
	if (field->kind == FIELD_POINTER || count + !is_whole > NAME_SIZE)
		return 0;
	for (uint32_t i = 0; i < count; i++)
		probes += probe_token(&pattern->tokens[i], 0, NULL);
	test = pool_alloc(&filter->pool, sizeof(*test) + probes * sizeof(*test->probes));
	if (!test)
		return -ENOMEM;
	test->negate = pred->negate != pattern->inverted;
	test->end_bit = 1u << (is_whole && field->kind == FIELD_ARRAY ? field->size : NAME_SIZE);
	if (pattern->shape != PATTERN_GLOB) {
		memcpy(&test->head, pattern->literal.start, count);
		test->head_length = count;
		test->head_bits = ((1u << (count + (pattern->shape == PATTERN_EXACT))) - 1) &
				  (test->end_bit - 1);
	}
	make_probes(test, pattern);
	pred->name = test;
	pred->test = is_whole ? choose_test(field, pattern->shape) : window_bind(test, pred, field);
	return 0;
}
