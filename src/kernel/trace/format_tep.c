/*
 * The one way in to libtraceevent, whose parser keeps its state in globals.
 * Linux: tools/perf/util/trace-event.c.
 */
#include "src/kernel/trace/format_tep.h"

#include "sim/alloc.h"
#include "sim/cancel.h"
#include "src/kernel/trace/format.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* A host lock: nothing simulated runs, or waits, while it is held. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

/* Room for a type of the longest stem, and for the longest name with a number after it. */
struct plain_strings {
	char type[PERFSIM_MAX_NAME_LENGTH + sizeof("[]")];
	char name[PERFSIM_MAX_NAME_LENGTH + 1 + 11];
};

/* Words and stars, then "[]" for any array. Other types get a stand-in, which prints the same. */
static void simplify_type(const struct perfsim_field *field, char *type, size_t size)
{
	const char *stem = field->type, *place = "";
	int length = (int)strcspn(stem, "[");
	/* A field of size 0 stands for the rest of the record. */
	const char *brackets = stem[length] || !field->size ? "[]" : "";

	if (format_is_dynamic(field)) {
		place = format_is_relative(field) ? "__rel_loc " : "__data_loc ";
		stem += format_word_length(stem);
		stem += strspn(stem, " ");
		length = (int)strcspn(stem, "[");
		brackets = "[]";
	}
	while (length && stem[length - 1] == ' ')
		length--;
	if (format_word_length(stem) && format_skip_words(stem, " *") - stem >= length &&
	    !strstr(stem, "__attribute__"))
		snprintf(type, size, "%s%.*s%s", place, length, stem, brackets);
	else
		snprintf(type, size, "%s%s%s", place,
			 memchr(stem, '*', length) ? "void *" : "opaque", brackets);
}

/* A print fmt means the first field of a name, so each later one has its place added. */
static void choose_name(const struct perfsim_format *earlier, const char *wanted, char *name,
			size_t size)
{
	snprintf(name, size, "%s", wanted);
	for (unsigned int place = earlier->field_count + 1;
	     perfsim_format_field(earlier, name) || !strcmp(name, "__attribute__"); place++)
		snprintf(name, size, "%s_%u", wanted, place);
}

struct perfsim_format *format_simplify(const struct perfsim_format *format)
{
	const size_t count = format->field_count;
	struct perfsim_format *simple = sim_alloc(
		sizeof(*simple) + count * (sizeof(*format->fields) + sizeof(struct plain_strings)));

	if (!simple)
		return NULL;

	struct perfsim_field *fields = (struct perfsim_field *)(simple + 1);
	struct plain_strings *strings = (struct plain_strings *)(fields + count);

	*simple = (struct perfsim_format){ format->system, format->name, fields, 0,
					   format->print_fmt };
	for (size_t i = 0; i < count; simple->field_count = ++i) {
		fields[i] = format->fields[i];
		simplify_type(&fields[i], strings[i].type, sizeof(strings[i].type));
		choose_name(simple, fields[i].name, strings[i].name, sizeof(strings[i].name));
		fields[i].type = strings[i].type;
		fields[i].name = strings[i].name;
		if (format_is_dynamic(&fields[i]))
			fields[i].size = sizeof(uint32_t);
	}
	return simple;
}

int format_parse_with_tep(const char *text, struct tep_event **event)
{
	struct tep_handle *tep = tep_alloc();

	if (!tep)
		return refuse(ENOMEM, "out of memory in libtraceevent");
	tep_set_long_size(tep, sizeof(uint64_t));
	tep_set_file_bigendian(tep, tep_is_bigendian() ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);

	CANCEL_HELD();
	pthread_mutex_lock(&parser_lock);
	/* Never the real system: it has special rules for one called "ftrace". */
	const enum tep_errno error = tep_parse_format(tep, event, text, strlen(text), "perfsim");

	pthread_mutex_unlock(&parser_lock);
	if (!error)
		return 0;
	tep_free(tep);
	*event = NULL;
	return error == TEP_ERRNO__MEM_ALLOC_FAILED
		       ? refuse(ENOMEM, "out of memory in libtraceevent")
		       : refuse(EINVAL, "libtraceevent cannot read the format");
}
