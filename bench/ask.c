/*
 * A question's options on the command line, and the same in words for a saved run.
 */
#include "bench/question.h"

#include <inttypes.h>
#include <strings.h>

#define MOST_EVENTS 4096

/* In the order of their PERF_SAMPLE_ bits. */
static const char *const sample_names[] = {
	"ip",	     "tid", "time", "addr", "read", "callchain", "id",	     "cpu",	   "period",
	"stream_id", "raw", NULL,   NULL,   NULL,   "weight",	 "data_src", "identifier",
};

static uint64_t sample_bit(const char *name)
{
	for (size_t bit = 0; bit < ARRAY_SIZE(sample_names); bit++)
		if (sample_names[bit] && strcasecmp(sample_names[bit], name) == 0)
			return 1ULL << bit;
	cli_usage_error("--sample takes ip, tid, time, addr, read, callchain, id, cpu, period, "
			"stream_id, raw, weight, data_src and identifier, not '%s'",
			name);
}

static uint64_t sample_bits(const char *list)
{
	char *copy = cli_format("%s", list);
	uint64_t bits = 0;

	for (char *rest = copy; rest;)
		bits |= sample_bit(strsep(&rest, ",|"));
	free(copy);
	return bits;
}

/* In the order of enum perfsim_clock, of which an older library that is tried lacks the last. */
static const char *const clock_names[] = { "virtual", "host", "cycles" };

static enum perfsim_clock clock_named(const char *name)
{
	for (size_t clock = 0; clock < ARRAY_SIZE(clock_names); clock++)
		if (strcmp(clock_names[clock], name) == 0)
			return (enum perfsim_clock)clock;
	cli_usage_error("--clock is virtual, host or cycles, not '%s'", name);
}

void question_take_option(struct question *question, enum question_option option, const char *value)
{
	struct stage_plan *plan = &question->plan;

	switch (option) {
	case OPTION_FORMAT:
		question->format_path = value;
		break;
	case OPTION_FILTER:
		plan->filter = value;
		break;
	case OPTION_SAMPLE:
		plan->sample_type |= sample_bits(value);
		break;
	case OPTION_CLOCK:
		plan->machine.clock = clock_named(value);
		break;
	case OPTION_THREADS:
		plan->machine.cpus = (int)cli_number("--threads", value, 1, PERFSIM_MAX_CPUS);
		break;
	case OPTION_DESIGN:
		if (perfsim_design_find(value) < 0)
			cli_usage_error("%s", perfsim_error());
		plan->machine.design = perfsim_design_find(value);
		break;
	case OPTION_EVENTS:
		plan->events = (int)cli_number("--events", value, 1, MOST_EVENTS);
		break;
	default:
		plan->unrelated = (int)cli_number("--unrelated", value, 0, MOST_EVENTS);
	}
}

static uint64_t add_to_hash(uint64_t hash, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * 0x100000001b3;
	return hash;
}

/* Only the fields, and any recorded values, decide what a hit costs: a name or a print fmt does
 * not. */
static char *describe_format(const struct perfsim_format *format, const struct records *records)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (const struct perfsim_field *field = format->fields;
	     field < format->fields + format->field_count; field++) {
		char *text = cli_format("%s %s %u %u %d;", field->type, field->name, field->offset,
					field->size, field->is_signed);

		hash = add_to_hash(hash, text, strlen(text));
		free(text);
	}
	if (records->sizes)
		hash = add_to_hash(hash, records->bytes, records->count * records->stride);
	return cli_format("%zu-fields-%s%016" PRIx64, format->field_count,
			  records->sizes ? "recorded-" : "", hash);
}

static char *describe_sample(uint64_t sample_type)
{
	char text[160] = "", *end = text;

	for (size_t bit = 0; bit < ARRAY_SIZE(sample_names); bit++)
		if (sample_type >> bit & 1)
			end = stpcpy(stpcpy(end, *text ? "," : ""), sample_names[bit]);
	return cli_format("%s", text);
}

void question_describe(const struct question *question, struct results *results)
{
	const struct stage_plan *plan = &question->plan;

	results->asked[ASKED_FORMAT] =
		describe_format(plan->tracepoint->format, &question->records);
	results->asked[ASKED_FILTER] = cli_format("%s", plan->filter ?: "");
	results->asked[ASKED_SAMPLE] = describe_sample(plan->sample_type);
	results->asked[ASKED_CLOCK] = cli_format("%s", clock_names[plan->machine.clock]);
	results->asked[ASKED_THREADS] = cli_format("%d", plan->machine.cpus);
	results->asked[ASKED_DESIGN] = cli_format("%s", perfsim_design_name(plan->machine.design));
	results->asked[ASKED_EVENTS] = cli_format("%d", plan->events);
	results->asked[ASKED_UNRELATED] = cli_format("%d", plan->unrelated);
}
