/*
 * One event with an AUX area, on the rig's machine.
 */
#include "tests/support/aux_rig.h"

#include <stdio.h>

struct traced *trace_start(enum perfsim_trace_unit unit, size_t pages, enum aux_mode mode,
			   const struct perf_event_attr *attr)
{
	static struct traced traced;
	const struct perfsim_trace_unit_info *info = perfsim_trace_unit_at(unit);
	const int type = perfsim_pmu_find(perfsim_current_machine(), info->name);

	traced.attr = *attr;
	traced.attr.type =
		type > 0 ? type
			 : assert_ok(perfsim_trace_unit_add(perfsim_current_machine(), unit));
	traced.attr.disabled = true;
	traced.event = open_self(&traced.attr);
	map_pages(traced.event, 16);
	assert_ok(perfsim_event_map_aux(traced.event, pages, mode == SNAPSHOT, &traced.buffer));
	assert_ok(perfsim_aux_reader_create(info->reader, &traced.reader));
	assert_ok(perfsim_event_enable(traced.event));
	return &traced;
}

void trace_end(struct traced *traced)
{
	perfsim_aux_reader_destroy(traced->reader);
	assert_ok(perfsim_event_munmap(traced->event, (void *)traced->buffer.bytes));
	assert_ok(perfsim_event_munmap(traced->event, traced->buffer.page));
	assert_ok(perfsim_event_close(traced->event));
}

const char *aux_records(struct perf_event_mmap_page *page)
{
	static struct perfsim_reader reader;
	static char text[4096];
	const struct perf_event_header *record;
	FILE *out = fmemopen(text, sizeof(text), "w");

	text[0] = 0;
	assert_ok(perfsim_reader_init(&reader, page, PERFSIM_ATTR(), 0));
	for (const char *gap = ""; assert_ok(perfsim_reader_next(&reader, &record)); gap = " ") {
		const uint64_t *fields = (const uint64_t *)(record + 1);

		if (record->type != PERF_RECORD_AUX) {
			assert_that(record->type == PERF_RECORD_ITRACE_START);
			fprintf(out, "%sSTART", gap);
			continue;
		}
		fprintf(out, "%sAUX(%lu,%lu%s", gap, fields[0], fields[1], fields[2] ? "," : "");
		for (int bit = 0; bit < 4; bit++)
			if (fields[2] >> bit & 1)
				fputc("TOPC"[bit], out);
		fputc(')', out);
	}
	fclose(out);
	return text;
}

struct perfsim_aux_truth truth_of(struct perfsim_event *event)
{
	struct perfsim_aux_truth truth;

	assert_ok(perfsim_event_aux_truth(event, &truth));
	return truth;
}

void spin(size_t count, uint32_t flags, uint16_t latency)
{
	const struct perfsim_op op = { .ip = 0x401010,
				       .target = 0x401010,
				       .latency = latency,
				       .length = 4,
				       .kind = PERFSIM_OP_INDIRECT_JUMP,
				       .flags = flags };

	while (count--)
		assert_ok(perfsim_execute(&op, 1));
}
