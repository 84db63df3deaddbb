/*
 * The samples of a recording that a filter would have kept, for perfsim filter --data.
 */
#include "src/cli/sift.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

struct sifting {
	const struct perfsim_format *format;
	const struct perfsim_filter *filter;
	uint64_t seen, kept;
};

/* A recording is somebody's data, and none of its bytes may act on a terminal. */
static void print_plainly(const char *text)
{
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		printf(*at < ' ' || *at == 0x7f ? "\\x%02x" : "%c", *at);
}

/* As perf script prints it. */
static void print_hit(const struct perfsim_format *format, const struct perfsim_overflow *hit)
{
	const struct perfsim_task *task = perfsim_current_task();
	static char fields[4 * PERFSIM_MAX_RECORD_SIZE];

	if (perfsim_format_print_record(format, hit->raw, hit->raw_size, fields, sizeof(fields)) <
	    0)
		snprintf(fields, sizeof(fields), "[%s]", perfsim_error());

	char *line = cli_format(
		"%16s %5d [%03d] %5" PRIu64 ".%06" PRIu64 ": %s:%s: %s", perfsim_task_comm(task),
		perfsim_task_tid(task), perfsim_current_cpu(), perfsim_now() / 1000000000,
		perfsim_now() / 1000 % 1000000, format->system, format->name, fields);

	print_plainly(line);
	putchar('\n');
	free(line);
}

static void sift(struct perfsim_event *event UNUSED, const struct perfsim_overflow *hit, void *data)
{
	struct sifting *sifting = data;
	const struct perfsim_filter_env env = { perfsim_current_cpu(),
						perfsim_task_comm(perfsim_current_task()), NULL };

	sifting->seen++;
	if (cli_check(perfsim_filter_match(sifting->filter, hit->raw, hit->raw_size, &env))) {
		sifting->kept++;
		print_hit(sifting->format, hit);
	}
}

bool sift_would_guess(const struct perfsim_format *format, const char *text,
		      const struct perfsim_filter_options *options)
{
	struct perfsim_field fields[PERFSIM_MAX_FIELDS];
	struct perfsim_format without = *format;
	struct perfsim_filter *filter = NULL;

	/* As numbers, the pointers refuse to be compared with a string. */
	for (size_t i = 0; i < format->field_count; i++) {
		fields[i] = format->fields[i];
		if (strchr(fields[i].type, '*') && !strchr(fields[i].type, '['))
			fields[i].type = "void *";
	}
	without.fields = fields;

	const int error = perfsim_filter_compile(&without, text, options, &filter, NULL);

	perfsim_filter_free(filter);
	return error == -EINVAL;
}

void sift_recording(const struct played *played, const struct perfsim_filter *filter)
{
	struct sifting sifting = { .format = played->format, .filter = filter };

	played_run(played, sift, &sifting);
	fflush(stdout);
	fprintf(stderr, "kept %" PRIu64 " of %" PRIu64 " samples\n", sifting.kept, sifting.seen);
}
