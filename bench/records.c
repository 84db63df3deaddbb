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

size_t records_least_size(const struct perfsim_format *format)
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

struct records records_allocate(size_t size, size_t most)
{
	struct records records = { .size = size,
				   .stride = round_up(size, sizeof(uint64_t)),
				   .count = most };

	while (records.count * records.stride > TOTAL_BYTES)
		records.count /= 2;
	records.bytes = cli_allocated(calloc(records.count, records.stride));
	return records;
}

void records_set_header(char *record)
{
	*(struct perfsim_trace_header *)record =
		(struct perfsim_trace_header){ .common_type = 1, .common_preempt_count = 1 };
}

struct records records_make(const struct perfsim_format *format)
{
	const size_t fixed = records_least_size(format);
	size_t size = fixed;
	uint64_t seed = 1;

	for (size_t i = 0; i < format->field_count; i++)
		size += is_dynamic(&format->fields[i]) ? DYNAMIC_SIZE : 0;
	bench_require(size <= PERFSIM_MAX_RECORD_SIZE,
		      "a record of %s takes %zu bytes, and perf drops those over %d", format->name,
		      size, PERFSIM_MAX_RECORD_SIZE);

	const struct records records = records_allocate(size, BENCH_RECORDS);

	for (size_t i = 0; i < records.count; i++) {
		char *record = records.bytes + i * records.stride;

		records_set_header(record);
		make_record(record, format, fixed, &seed);
	}
	return records;
}
