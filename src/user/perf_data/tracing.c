/*
 * The section of a perf.data file that stands in for tracefs: each tracepoint's format file.
 * Linux: tools/perf/util/trace-event-info.c.
 */
#include "sim/compiler.h"
#include "src/user/perf_data/data.h"

#include <string.h>

/* The layout of a page of ftrace's own ring. No record uses it, but perf insists on one. */
static const char header_page[] = "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
				  "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
				  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
				  "\tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

bool data_has_tracepoints(const struct perfsim_data *data)
{
	return data->tracepoints.count;
}

static void write_text(struct output *out, const char *text)
{
	output_u64(out, strlen(text));
	output_bytes(out, text, strlen(text));
}

/* A tracepoint can be recorded twice, with two filters, but is described once. */
static bool brings_a_format(const struct perfsim_data *data, const struct data_event *event)
{
	return event->system && data_find_tracepoint(data, event->attr.config) == event;
}

/* Formats are listed by system. A system may recur, so each gets an entry of its own. */
static void write_formats(struct perfsim_data *data)
{
	output_u32(&data->out, data->tracepoints.count);
	for (const struct data_event *event = data->events; event; event = event->next) {
		if (!brings_a_format(data, event))
			continue;
		output_string(&data->out, event->system);
		output_u32(&data->out, 1);
		write_text(&data->out, event->format_file);
	}
}

void data_write_tracing(struct perfsim_data *data)
{
	static const uint8_t big_endian = 0, size_of_long = 8;
	struct output *out = &data->out;

	output_string(out, DATA_TRACING_MAGIC "0.6");
	output_bytes(out, &big_endian, 1);
	output_bytes(out, &size_of_long, 1);
	output_u32(out, SIM_PAGE_SIZE);
	output_string(out, "header_page");
	write_text(out, header_page);
	output_string(out, "header_event");
	write_text(out, "");
	output_u32(out, 0); /* formats of ftrace's own events */
	write_formats(data);
	output_u32(out, 0);  /* bytes of kallsyms */
	output_u32(out, 0);  /* bytes of printk formats */
	write_text(out, ""); /* saved command lines */
}
