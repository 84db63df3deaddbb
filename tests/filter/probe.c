/*
 * The tracepoints probe:fields and probe:other, defined from Linux's format files.
 */
#include "tests/filter/probe.h"

#include "tests/filter/corpus.h"

#include <string.h>

struct probe probe_create(const struct perfsim_machine_options *options)
{
	struct probe probe;

	must(perfsim_machine_create(options, &probe.machine));
	must(perfsim_task_set_comm("bash"));
	for (int i = 0; i < PROBE_EVENTS; i++) {
		struct perfsim_format *format =
			corpus_format(CORPUS_DIR, i == PROBE_FIELDS ? "fields" : "other", NULL);

		must(perfsim_tracepoint_define(format, &probe.tracepoints[i]));
		probe.ids[i] =
			(int)must(perfsim_tracepoint_register(probe.machine, probe.tracepoints[i]));
		perfsim_format_free(format);
	}
	return probe;
}

void probe_destroy(struct probe *probe)
{
	must(perfsim_machine_destroy(probe->machine));
	for (int i = 0; i < PROBE_EVENTS; i++)
		must(perfsim_tracepoint_free(probe->tracepoints[i]));
}

void probe_fire(const struct probe *probe, enum probe_event event, uint32_t u32v)
{
	const struct perfsim_format *format = probe->tracepoints[event]->format;
	const struct perfsim_field *last = &format->fields[format->field_count - 1];
	char record[128] = { 0 };

	memcpy(record + perfsim_format_field(format, "u32v")->offset, &u32v, sizeof(u32v));
	if (event == PROBE_OTHER) {
		record[perfsim_format_field(format, "cpu")->offset] = 77;
		memcpy(record + perfsim_format_field(format, "comm")->offset, "own", sizeof("own"));
	}
	perfsim_tracepoint_fire(probe->tracepoints[event], record, last->offset + last->size);
}

void probe_fire_seven(const struct probe *probe)
{
	for (uint32_t value = 1; value <= 3; value++)
		for (int i = 0; i < 1 << (value - 1); i++)
			probe_fire(probe, PROBE_FIELDS, value);
}
