/*
 * Every format file of a real kernel. They are the kernel's text, so they are not kept here:
 * PERFSIM_LINUX_FORMATS names a copy of tracefs's events folder.
 */
#include "src/kernel/trace/format.h"
#include "tests/support/test.h"

#include <glob.h>
#include <perfsim/tracepoint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char text[PERFSIM_MAX_FORMAT_SIZE], printed[PERFSIM_MAX_FORMAT_SIZE];

/* Call @check with each format, while its file is in text[]. */
static void for_each_format(void (*check)(const struct perfsim_format *format))
{
	const char *folder = getenv("PERFSIM_LINUX_FORMATS");
	glob_t paths;

	if (!folder)
		test_skip("PERFSIM_LINUX_FORMATS does not name a copy of tracefs's events folder");
	snprintf(text, sizeof(text), "%s/*/*/format", folder);
	ck_assert_msg(glob(text, 0, NULL, &paths) == 0, "no file matches %s", text);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		FILE *file = fopen(paths.gl_pathv[i], "r");
		struct perfsim_format *format;

		assert_that(file);
		text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
		fclose(file);

		const char *system = strtok(paths.gl_pathv[i] + strlen(folder), "/");

		if (perfsim_format_parse(system, text, strlen(text), &format))
			ck_abort_msg("%.60s: %s", text, perfsim_error());
		check(format);
		perfsim_format_free(format);
	}
	printf("%s: %zu formats\n", tcase_name(), paths.gl_pathc);
	fflush(stdout);
	globfree(&paths);
}

static void check_file(const struct perfsim_format *format)
{
	const int id = (int)strtol(strstr(text, "ID:") + strlen("ID:"), NULL, 10);

	assert_ok(perfsim_format_print(format, id, printed, sizeof(printed)));
	if (strcmp(printed, text) != 0)
		ck_abort_msg("%s is printed as:\n%.2000s", format->name, printed);
}

TEST(each_is_printed_back_byte_for_byte)
{
	for_each_format(check_file);
}

static void check_record(const struct perfsim_format *format)
{
	static const char zeros[PERFSIM_MAX_RECORD_SIZE];

	if (perfsim_format_print_record(format, zeros, format_fixed_size(format), printed,
					sizeof(printed)) < 0)
		ck_abort_msg("%s: %s", format->name, perfsim_error());
	if (strstr(printed, "FAILED"))
		ck_abort_msg("%s: %s", format->name, printed);
}

TEST(each_prints_a_record)
{
	for_each_format(check_record);
}

static struct perfsim_machine *machine;
static struct perfsim_tracepoint *tracepoints[PERFSIM_MAX_TRACEPOINTS];
static int registered;

static void check_registration(const struct perfsim_format *format)
{
	struct perfsim_tracepoint **tracepoint = &tracepoints[registered++];

	assert_ok(perfsim_tracepoint_define(format, tracepoint));
	assert_that(assert_ok(perfsim_tracepoint_register(machine, *tracepoint)) == registered);
	check_file((*tracepoint)->format);
}

TEST(all_register_on_one_machine)
{
	assert_ok(perfsim_machine_create(NULL, &machine));
	for_each_format(check_registration);
	assert_ok(perfsim_machine_destroy(machine));
	while (registered)
		assert_ok(perfsim_tracepoint_free(tracepoints[--registered]));
}
