/*
 * The one way in to libtraceevent, whose parser keeps its state in globals.
 * Linux: tools/perf/util/trace-event.c.
 */
#include "src/kernel/trace/format_tep.h"

#include "sim/cancel.h"
#include "sim/error.h"

#include <pthread.h>
#include <string.h>

/* A host lock: nothing simulated runs, or waits, while it is held. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

/* libtraceevent 1.7 leaks the brackets of a type's __attribute__((user)), which we can drop. */
static void flatten_attributes(char *text)
{
	const char *const end = strstr(text, "\nprint fmt:");

	while ((text = strstr(text, "__attribute__((")) && text < end)
		for (; *text && *text != ';'; text++)
			if (*text == '(' || *text == ')')
				*text = ' ';
}

int format_with_tep(char *text, int (*use)(struct tep_event *event, void *data), void *data)
{
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	int result;

	if (!tep)
		return refuse(ENOMEM, "out of memory in libtraceevent");
	tep_set_long_size(tep, sizeof(uint64_t));
	tep_set_file_bigendian(tep, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);

	flatten_attributes(text);

	CANCEL_HELD();
	pthread_mutex_lock(&parser_lock);
	/* Never the real system: it has special rules for one called "ftrace". */
	const enum tep_errno error = tep_parse_format(tep, &event, text, strlen(text), "perfsim");

	if (error == TEP_ERRNO__MEM_ALLOC_FAILED)
		result = refuse(ENOMEM, "out of memory in libtraceevent");
	else if (error)
		result = refuse(EINVAL, "libtraceevent cannot read the format");
	else
		result = use(event, data);
	pthread_mutex_unlock(&parser_lock);

	tep_free(tep);
	return result;
}
