/*
 * Making up records for any format: numbers from 0 to 999, and strings like the names of tasks.
 */
#include "bench/event.h"
#include "bench/question.h"

#define TOTAL_BYTES (2UL << 20)
#define DYNAMIC_SIZE 16 /* of each field's dynamic data */

static bool is_dynamic(const struct perfsim_field *field)
{
	return strstr(field->type, "__data_loc") || strstr(field->type, "__rel_loc");
}

/* @size bytes of @field's elements. */
static void fill(char *to, size_t size, const struct perfsim_field *field, uint64_t *seed)
{
	const bool is_array = strchr(field->type, '[');
	const uint64_t number = bench_random(seed) % 1000;

	if (is_array && strstr(field->type, "char"))
		snprintf(to, size, "%s", bench_records()[bench_random(seed) % BENCH_RECORDS].name);
	else
		memcpy(to, &number, min_u64(size, sizeof(number)));
}

static void make_record(char *record, const struct perfsim_format *format, size_t end,
			uint64_t *seed)
{
	for (size_t i = 0; i < format->field_count; i++) {
		const struct perfsim_field *field = &format->fields[i];

		if (!is_dynamic(field)) {
			fill(record + field->offset, field->size, field, seed);
			continue;
		}

		const size_t base =
			strstr(field->type, "__rel_loc") ? field->offset + field->size : 0;
		const uint32_t location = DYNAMIC_SIZE << 16 | (end - base);

		memcpy(record + field->offset, &location, min_u64(field->size, sizeof(location)));
		fill(record + end, DYNAMIC_SIZE, field, seed);
		end += DYNAMIC_SIZE;
	}
}

/* As a C struct, whose tail padding a record must have too. */
static size_t fixed_size(const struct perfsim_format *format)
{
	size_t end = sizeof(struct perfsim_trace_header), align = sizeof(uint32_t);

	for (size_t i = 0; i < format->field_count; i++) {
		const struct perfsim_field *field = &format->fields[i];

		end = max_u64(end, field->offset + field->size);
		if (field->size / (field->length ?: 1) == 8 && field->offset % 8 == 0)
			align = 8;
	}
	return round_up(end, align);
}

struct records records_make(const struct perfsim_format *format)
{
	const size_t fixed = fixed_size(format);
	size_t dynamic = 0;
	uint64_t seed = 1;

	for (size_t i = 0; i < format->field_count; i++)
		dynamic += is_dynamic(&format->fields[i]) ? DYNAMIC_SIZE : 0;

	struct records records = { .size = fixed + dynamic,
				   .stride = round_up(fixed + dynamic, sizeof(uint64_t)),
				   .count = BENCH_RECORDS };

	bench_require(records.size <= PERFSIM_MAX_RECORD_SIZE,
		      "a record of %s takes %zu bytes, and perf drops those over %d", format->name,
		      records.size, PERFSIM_MAX_RECORD_SIZE);
	while (records.count * records.stride > TOTAL_BYTES)
		records.count /= 2;
	records.bytes = cli_allocated(calloc(records.count, records.stride));
	for (size_t i = 0; i < records.count; i++) {
		char *record = records.bytes + i * records.stride;

		/* The header that a hit will give it, but for the pid, which depends on the CPU. */
		*(struct perfsim_trace_header *)record =
			(struct perfsim_trace_header){ .common_type = 1,
						       .common_preempt_count = 1 };
		make_record(record, format, fixed, &seed);
	}
	return records;
}
