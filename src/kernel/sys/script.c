/*
 * /sys/kernel/perfsim: the one file that Linux does not have, by which a program in any language
 * scripts the machine. Each line that is written is a command, run as the writer's task.
 */
#include "src/kernel/sys/script.h"
#include "sim/alloc.h"
#include "src/kernel/trace/by_text.h"

#include <ctype.h>
#include <linux/magic.h>
#include <perfsim/errors.h>
#include <perfsim/playback.h>
#include <perfsim/work.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

struct defined {
	struct perfsim_tracepoint *tracepoint;
	struct defined *next;
};

/* Under the events lock. */
struct script {
	char refusal[512]; /* why the last write failed, since its writer gets only an errno */
	struct defined *defined;
};

static int inject(struct perfsim_machine *machine, char *arguments)
{
	return perfsim_inject_errors(machine, strcmp(arguments, "none") ? arguments : NULL);
}

/* clang-format off */
#define AMOUNT(member) { #member, offsetof(struct perfsim_work, member) }
/* clang-format on */

static int set_amount(struct perfsim_work *work, uint64_t *ip, char *term)
{
	static const struct {
		const char *name;
		size_t offset;
	} amounts[] = { AMOUNT(instructions), AMOUNT(cycles),	     AMOUNT(ns),
			AMOUNT(branches),     AMOUNT(branch_misses), AMOUNT(cache_references),
			AMOUNT(cache_misses), AMOUNT(loads),	     AMOUNT(stores) };
	const char *name = strsep(&term, "=");
	uint64_t *amount = strcmp(name, "ip") ? NULL : ip;
	char *end;

	for (size_t i = 0; i < ARRAY_SIZE(amounts); i++)
		if (!strcmp(name, amounts[i].name))
			amount = (uint64_t *)((char *)work + amounts[i].offset);
	if (!amount)
		return refuse(EINVAL,
			      "run takes instructions, cycles, ns, branches, branch_misses, "
			      "cache_references, cache_misses, loads, stores and ip, not '%.40s'",
			      name);
	*amount = strtoull(term ?: "", &end, 0);
	if (!term || !isdigit((unsigned char)*term) || *end || *amount == UINT64_MAX)
		return refuse(EINVAL, "%s needs a number, as in %s=1000", name, name);
	return 0;
}

static int run(struct perfsim_machine *machine UNUSED, char *arguments)
{
	struct perfsim_frame frame = { .size = sizeof(frame) };
	struct perfsim_work work = { .size = sizeof(work) };
	int error = *arguments ? 0 : refuse(EINVAL, "run needs an amount, as in instructions=1000");
	char *rest;

	for (char *term = strtok_r(arguments, BLANKS, &rest); term && !error;
	     term = strtok_r(NULL, BLANKS, &rest))
		error = set_amount(&work, &frame.ip, term);
	work.frame = frame.ip ? &frame : NULL;
	return error ?: perfsim_run(&work);
}

static int play(struct perfsim_machine *machine, char *arguments)
{
	char *end;
	const uint64_t count = strtoull(arguments, &end, 10);
	const bool is_all = !strcmp(arguments, "all");

	if (!is_all && (!isdigit((unsigned char)*arguments) || *end || !count))
		return refuse(EINVAL, "play needs a number of records, or all");

	const size_t wanted = is_all ? SIZE_MAX : count;
	const ssize_t played = perfsim_playback_play(machine, wanted);

	if (played <= 0)
		return (int)played ?: refuse(ENODATA, "the recording has ended");

	/* If it stopped short, a second try tells the end from a record that cannot be played. */
	const ssize_t more = perfsim_playback_play(machine, wanted - played);

	return more < 0 ? (int)more : 0;
}

/* Returns with the events lock, or NULL without it. */
static struct script *enter(struct kernel *kernel)
{
	if (kernel_enter(kernel))
		return NULL;
	kernel->script = kernel->script ?: sim_alloc(sizeof(*kernel->script));
	if (!kernel->script)
		kernel_leave(kernel);
	return kernel->script;
}

static int define(struct perfsim_machine *machine, char *arguments)
{
	struct defined *defined = sim_alloc(sizeof(*defined));
	int error = defined ? tracepoint_from_text(arguments, &defined->tracepoint) : -ENOMEM;

	if (error) {
		sim_free(defined);
		return error;
	}

	struct script *script = enter(kernel_of(machine));

	if (script)
		kernel_leave(kernel_of(machine));
	error = script ? perfsim_tracepoint_register(machine, defined->tracepoint) : -ENOMEM;
	if (error < 0) {
		perfsim_tracepoint_free(defined->tracepoint);
		sim_free(defined);
		return error;
	}
	defined->next = __atomic_exchange_n(&script->defined, defined, __ATOMIC_RELAXED);
	return 0;
}

static const struct {
	const char *name, *usage;
	int (*run)(struct perfsim_machine *machine, char *arguments);
} commands[] = {
	{ "inject", "CALL[,CALL]...:error=ERRNO[:when=WHEN][:path=PREFIX] | none", inject },
	{ "run", "instructions=N [cycles=N] [ip=ADDRESS]...", run },
	{ "define", "SYSTEM:NAME [TYPE FIELD;]...", define },
	{ "fire", "SYSTEM:NAME [FIELD=VALUE]...", tracepoint_fire_by_text },
	{ "play", "RECORDS | all", play },
};

static int run_line(struct perfsim_machine *machine, char *line)
{
	if (strlen(line) >= FS_MAX_WRITE)
		return refuse(E2BIG, "a command is shorter than %d bytes", FS_MAX_WRITE);
	if (!strncmp(line, "\xff\xfe", 2) || !strncmp(line, "\xfe\xff", 2))
		return refuse(EINVAL, "the text is in UTF-16: save it as UTF-8");
	line += strspn(line, BLANKS);
	for (size_t end = strlen(line); end && strchr(BLANKS, line[end - 1]);)
		line[--end] = '\0';

	const size_t length = strcspn(line, BLANKS);

	if (!*line || *line == '#')
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strlen(commands[i].name) == length && !strncmp(line, commands[i].name, length))
			return commands[i].run(machine,
					       line + length + strspn(line + length, BLANKS));
	return refuse(EINVAL, "the commands are inject, run, define, fire and play, not '%.*s'",
		      (int)min_u64(length, 40), line);
}

static int note_outcome(struct kernel *kernel, const char *refusal)
{
	struct script *script = enter(kernel);

	if (!script)
		return -ENOMEM;
	snprintf(script->refusal, sizeof(script->refusal), "%s", refusal);
	kernel_leave(kernel);
	return 0;
}

static int run_lines(const struct fs_node *node, const char *text, uint64_t position UNUSED)
{
	char lines[FS_MAX_WRITE + 1], *rest = lines;
	int error = note_outcome(kernel_of(node->machine), "");

	stpcpy(lines, text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3));
	while (rest && !error)
		error = run_line(node->machine, strsep(&rest, "\r\n"));
	if (error)
		note_outcome(kernel_of(node->machine), perfsim_error());
	return error;
}

static int print_usage(const struct fs_node *node, struct text *text)
{
	const struct script *script = enter(kernel_of(node->machine));

	if (!script)
		return -ENOMEM;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		text_printf(text, "# %s %s\n", commands[i].name, commands[i].usage);
	if (*script->refusal)
		text_printf(text, "error: %s\n", script->refusal);
	kernel_leave(kernel_of(node->machine));
	return 0;
}

static const struct fs_kind script_file = { .read = print_usage,
					    .write = run_lines,
					    .is_for_anyone = true };

const struct fs_mount script_mounts[] = {
	{ SCRIPT_PATH, SYSFS_MAGIC, &script_file, .is_unlisted = true },
	{ 0 },
};

void script_free(struct kernel *kernel)
{
	for (struct defined *each = kernel->script ? kernel->script->defined : NULL, *next; each;
	     each = next) {
		next = each->next;
		perfsim_tracepoint_free(each->tracepoint);
		sim_free(each);
	}
	sim_free(kernel->script);
}
