/*
 * The predicates that test a string: where each kind of field keeps its bytes, and where they end.
 * Linux: filter_pred_string(), _strloc(), _strrelloc(), _pchar() and _comm().
 */
#include "sim/linux.h"
#include "sim/memory.h"
#include "src/kernel/filter/name.h"
#include "src/kernel/filter/tree.h"

static bool match(const struct filter_pred *pred, const char *subject, size_t length)
{
	return pattern_match(pred->pattern, subject, length) ^ pred->pattern->inverted ^
	       pred->negate;
}

/* The string ends at a NUL or with the array, but "*text*" searches the whole array. */
static bool match_array(const struct filter_pred *pred, const char *array, size_t size)
{
	return match(pred, array,
		     pred->pattern->shape == PATTERN_INFIX ? size : strnlen(array, size));
}

static int test_array(const struct filter_pred *pred, const uint8_t *record, size_t size,
		      const struct perfsim_filter_env *env UNUSED)
{
	const struct string_place place = array_place(pred, size);
	const char *array = (const char *)record + place.start;

	/* An array of no size has no bytes past its terminator. */
	return match_array(pred, array, pred->size ?: strnlen(array, place.length));
}

static int test_comm(const struct filter_pred *pred, const uint8_t *record UNUSED,
		     size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return env->comm ? match_array(pred, env->comm, FILTER_COMM_SIZE) : match(pred, "", 0);
}

/* Linux 5.10 takes the last byte of any array for its terminator, to match "*text". */
static int test_array_end(const struct filter_pred *pred, const uint8_t *record, size_t size UNUSED,
			  const struct perfsim_filter_env *env UNUSED)
{
	return match(pred, (const char *)record + pred->offset, pred->size - 1);
}

static int test_comm_end(const struct filter_pred *pred, const uint8_t *record UNUSED,
			 size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return env->comm ? match(pred, env->comm, FILTER_COMM_SIZE - 1) : match(pred, "", 0);
}

static bool match_dynamic(const struct filter_pred *pred, const uint8_t *record, size_t size,
			  size_t base)
{
	const struct string_place place = dynamic_place(pred, record, size, base);
	const char *array = (const char *)record + place.start;

	/* "*text" takes the last byte for the terminator, without looking at it. */
	if (pred->pattern->shape == PATTERN_SUFFIX)
		return match(pred, array, place.length ? place.length - 1 : 0);
	return match_array(pred, array, place.length);
}

static int test_data_loc(const struct filter_pred *pred, const uint8_t *record, size_t size,
			 const struct perfsim_filter_env *env UNUSED)
{
	return match_dynamic(pred, record, size, 0);
}

static int test_rel_loc(const struct filter_pred *pred, const uint8_t *record, size_t size,
			const struct perfsim_filter_env *env UNUSED)
{
	return match_dynamic(pred, record, size, pred->offset + pred->size);
}

/* An unreadable string fails the term even if that is "!=". Only a '!' outside it turns that. */
static bool match_pointer(const struct filter_pred *pred, const uint8_t *record,
			  const struct perfsim_memory *memory, enum perfsim_space space)
{
	const uint64_t address = filter_load(record + pred->offset, pred->size);
	char copy[FILTER_POINTER_BYTES];
	const ssize_t length = memory_read_string(memory, space, address, copy, sizeof(copy));

	return length < 0 ? pred->negate : match(pred, copy, length);
}

static int test_kernel_pointer(const struct filter_pred *pred, const uint8_t *record,
			       size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return match_pointer(pred, record, env->memory, PERFSIM_SPACE_KERNEL);
}

static int test_user_pointer(const struct filter_pred *pred, const uint8_t *record,
			     size_t size UNUSED, const struct perfsim_filter_env *env)
{
	return match_pointer(pred, record, env->memory, PERFSIM_SPACE_USER);
}

int filter_bind_string(struct filter_pred *pred, const struct filter_term *term,
		       struct perfsim_filter *filter)
{
	static filter_test_fn *const tests[] = {
		[FIELD_COMM] = test_comm,
		[FIELD_ARRAY] = test_array,
		[FIELD_DATA_LOC] = test_data_loc,
		[FIELD_REL_LOC] = test_rel_loc,
		[FIELD_POINTER] = test_kernel_pointer,
	};
	const struct filter_pattern *pattern = pattern_compile(term, &filter->pool);
	const enum field_kind kind = term->field.kind;

	if (!pattern)
		return -ENOMEM;
	pred->pattern = pattern;
	if (pattern->shape == PATTERN_SUFFIX && filter->syntax.version->has_suffix_at_array_end &&
	    (kind == FIELD_COMM || (kind == FIELD_ARRAY && term->field.size))) {
		pred->test = kind == FIELD_COMM ? test_comm_end : test_array_end;
		return 0;
	}
	pred->test = kind == FIELD_POINTER && term->user ? test_user_pointer : tests[kind];
	return name_bind(pred, &term->field, filter);
}
