/*
 * The optional sections at the end of a perf.data file: one row of a table for each.
 * Linux: feat_ops[] in tools/perf/util/header.c.
 */
#include "sim/compiler.h"
#include "src/user/perf_data/data.h"

#include <string.h>

static void write_sized_string(struct output *out, const char *text)
{
	const size_t length = strlen(text);
	const size_t size = round_up(length + 1, 64);

	output_u32(out, size);
	output_bytes(out, text, length);
	output_zeros(out, size - length);
}

static void write_arch(struct perfsim_data *data)
{
	write_sized_string(&data->out,
			   data->options.arch == PERFSIM_ARCH_AARCH64 ? "aarch64" : "x86_64");
}

static bool knows_cpus(const struct perfsim_data *data)
{
	return data->options.cpus;
}

static void write_cpus(struct perfsim_data *data)
{
	output_u32(&data->out, data->options.cpus); /* present */
	output_u32(&data->out, data->options.cpus); /* online */
}

static void write_event_names(struct perfsim_data *data)
{
	struct output *out = &data->out;

	output_u32(out, data->event_count);
	output_u32(out, DATA_ATTR_SIZE);
	for (const struct data_event *event = data->events; event; event = event->next) {
		output_bytes(out, event->attr_bytes, DATA_ATTR_SIZE);
		output_u32(out, event->id_count);
		write_sized_string(out, event->name);
		output_bytes(out, event->ids, event->id_count * sizeof(*event->ids));
	}
}

/* In the order of their bits, which is how perf matches the table to them. */
static const struct feature {
	enum data_feature bit;
	bool (*is_wanted)(const struct perfsim_data *data); /* NULL for always */
	void (*write)(struct perfsim_data *data);
} features[] = {
	{ FEATURE_TRACING_DATA, data_has_tracepoints, data_write_tracing },
	{ FEATURE_ARCH, NULL, write_arch },
	{ FEATURE_NRCPUS, knows_cpus, write_cpus },
	{ FEATURE_EVENT_DESC, NULL, write_event_names },
	{ FEATURE_AUXTRACE, data_has_aux, data_write_aux_index },
};

void data_write_features(struct perfsim_data *data, uint64_t present[DATA_FEATURE_WORDS])
{
	struct output *out = &data->out;
	const uint64_t table_offset = out->size;
	const struct feature *wanted[ARRAY_SIZE(features)];
	struct data_section table[ARRAY_SIZE(features)];
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (!features[i].is_wanted || features[i].is_wanted(data))
			wanted[count++] = &features[i];
	output_zeros(out, count * sizeof(*table));
	for (size_t i = 0; i < count; i++) {
		present[wanted[i]->bit / 64] |= 1ULL << wanted[i]->bit % 64;
		table[i].offset = out->size;
		wanted[i]->write(data);
		table[i].size = out->size - table[i].offset;
	}
	output_patch(out, table_offset, table, count * sizeof(*table));
}
