/*
 * The engine's public calls: parse, optimise, match. Linux: create_filter().
 */
#include "sim/linux.h"
#include "sim/options.h"
#include "src/kernel/filter/tree.h"

#define DEFAULT_CPUS 4

/* Put what @parser found in @report and in perfsim_error(). */
static void report_fault(const struct filter_parser *parser, struct perfsim_filter_error *report)
{
	const char *text = parser->syntax->text, *gap;

	report->message = filter_fault_message(parser->fault);
	filter_hint(parser, report->hint, sizeof(report->hint));
	gap = *report->hint ? ": " : "";
	if (parser->fault == FAULT_UNNAMED) {
		error_explain("bad filter%s%s", gap, report->hint);
		return;
	}
	report->caret = min_u64(parser->place - text, strlen(text));
	error_explain("bad filter (%s, at column %d)%s%s", report->message, report->caret, gap,
		      report->hint);
}

static int compile(const struct perfsim_format *format, const char *text,
		   const struct perfsim_filter_options *given, struct perfsim_filter **out,
		   struct perfsim_filter_error *report, size_t *place)
{
	struct perfsim_filter_options options;
	const struct linux_version *version;
	struct perfsim_filter *filter;
	struct filter_parser parser;
	size_t length, fixed_size;
	int error;

	if (!text)
		return refuse(EFAULT, "the filter is a NULL pointer");
	if (!out)
		return refuse(EINVAL, "there is nowhere to put the compiled filter");
	length = strnlen(text, PERFSIM_MAX_FILTER_LENGTH + 1);
	if (length > PERFSIM_MAX_FILTER_LENGTH)
		return refuse(EINVAL, "the filter is longer than %d bytes",
			      PERFSIM_MAX_FILTER_LENGTH);
	error = options_copy(&options, sizeof(options), given)
			?: linux_version_find(options.linux_version, &version);
	if (error)
		return error;
	if (options.cpus < 0 || options.cpus > FILTER_MAX_CPUS)
		return refuse(EINVAL, "%d possible CPUs: the most is %d", options.cpus,
			      FILTER_MAX_CPUS);
	error = filter_check_format(format, &fixed_size);
	if (error)
		return error;

	filter = sim_alloc(sizeof(*filter) + length + 1);
	if (!filter)
		return -ENOMEM;
	filter->fixed_size = fixed_size;
	filter->syntax.text = memcpy(filter + 1, text, length);
	filter->syntax.version = version;
	filter->syntax.cpus = options.cpus ? options.cpus : DEFAULT_CPUS;
	parser = (struct filter_parser){ .format = format,
					 .memory = options.memory,
					 .pool = &filter->pool,
					 .syntax = &filter->syntax };

	error = filter_parse(&parser);
	if (!error)
		error = filter_optimise(filter);
	if (parser.fault)
		report_fault(&parser, report);
	*place = report->caret < 0 ? 0 : parser.place - filter->syntax.text;
	if (error)
		perfsim_filter_free(filter);
	else
		*out = filter;
	return error;
}

int filter_compile(const struct perfsim_format *format, const char *text,
		   const struct perfsim_filter_options *options, struct perfsim_filter **filter,
		   struct perfsim_filter_error *error, size_t *place)
{
	struct perfsim_filter_error report = { .caret = -1 };

	report.error = -compile(format, text, options, filter, &report, place);
	if (error)
		*error = report;
	return -report.error;
}

int perfsim_filter_compile(const struct perfsim_format *format, const char *text,
			   const struct perfsim_filter_options *options,
			   struct perfsim_filter **filter, struct perfsim_filter_error *error)
{
	size_t place;

	return filter_compile(format, text, options, filter, error, &place);
}

static COLD int refuse_record(const struct perfsim_filter *filter, const void *record, size_t size)
{
	if (!filter || !record)
		return refuse(EINVAL, "a match needs a filter and a record");
	return refuse(EINVAL, "the record has %zu bytes, but its fields take %u", size,
		      filter->fixed_size);
}

int perfsim_filter_match(const struct perfsim_filter *filter, const void *record, size_t size,
			 const struct perfsim_filter_env *env)
{
	static const struct perfsim_filter_env nowhere;

	if (unlikely(!filter || !record || size < filter->fixed_size))
		return refuse_record(filter, record, size);
	return filter_match(filter, record, size, env ? env : &nowhere);
}

void perfsim_filter_free(struct perfsim_filter *filter)
{
	if (filter)
		pool_free(&filter->pool);
	sim_free(filter);
}
