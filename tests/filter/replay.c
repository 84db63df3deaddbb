/*
 * filter-replay DIR [LINUX] reads escaped filters on standard input, one a line, and prints for
 * each the row of cases.tsv, got the way it was got from Linux: by setting the filter on a perf
 * event, firing DIR's records past it, and writing it to the tracepoint's filter file.
 */
#include "tests/filter/corpus.h"

#include <err.h>
#include <perfsim/perfsim.h>
#include <stdlib.h>
#include <string.h>

struct replay {
	struct corpus *corpus;
	struct perfsim_machine *machine;
	struct perfsim_tracepoint *tracepoint;
	struct perfsim_task *tasks[CORPUS_MAX_RECORDS]; /* that fires each record */
	char name[256];					/* system:event */
};

/* Each letter of a record's path enters a state, and the last fires it. */
struct walk {
	const struct replay *replay;
	const struct corpus_record *record;
	const char *path;
};

static void walk(void *data);

static void walk_between(int (*enter)(void), int (*leave)(void), struct walk *rest)
{
	must(enter());
	walk(rest);
	must(leave());
}

static void walk_in(enum perfsim_context context, struct walk *rest)
{
	if (must(perfsim_interrupt(context, walk, rest)))
		errx(EXIT_FAILURE, "the path %s has to wait for an interrupt", rest->record->path);
}

static void walk(void *data)
{
	struct walk rest = *(struct walk *)data;

	switch (*rest.path++) {
	case 'p':
		return walk_between(perfsim_preempt_disable, perfsim_preempt_enable, &rest);
	case 'm':
		return walk_between(perfsim_migrate_disable, perfsim_migrate_enable, &rest);
	case 'i':
		return walk_between(perfsim_irq_disable, perfsim_irq_enable, &rest);
	case 'b':
		return walk_between(perfsim_bh_disable, perfsim_bh_enable, &rest);
	case 'S':
		return walk_in(PERFSIM_SOFTIRQ, &rest);
	case 'H':
		return walk_in(PERFSIM_HARDIRQ, &rest);
	case 'N':
		return walk_in(PERFSIM_NMI, &rest);
	case 'r':
		return perfsim_tracepoint_fire(rest.replay->tracepoint, rest.record->raw,
					       rest.record->size);
	default:
		errx(EXIT_FAILURE, "the path %s has an unknown letter", rest.record->path);
	}
}

static void fire(const struct replay *replay, int index)
{
	const struct corpus_record *record = &replay->corpus->records[index];

	if (perfsim_current_task() != replay->tasks[index])
		must(perfsim_task_switch(replay->tasks[index]));
	if (perfsim_current_cpu() != record->cpu)
		must(perfsim_task_migrate(record->cpu));
	must(perfsim_task_set_comm(record->comm));
	walk(&(struct walk){ replay, record, record->path });
}

static void print_matches(const struct replay *replay, const char *filter)
{
	const struct corpus *corpus = replay->corpus;
	struct perfsim_event *event = NULL;

	for (int i = 0; i < corpus->record_count; i++) {
		/* Each task has an event of its own. */
		if (!i || replay->tasks[i] != replay->tasks[i - 1]) {
			int error;

			must(perfsim_event_close(event));
			must(perfsim_event_open(
				replay->machine,
				PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = corpus->id),
				corpus->records[i].pid, -1, NULL, 0, &event));
			error = perfsim_event_ioctl(event, PERF_EVENT_IOC_SET_FILTER,
						    (uintptr_t)filter);
			if (!i)
				printf("%s", error ? strerrorname_np(-error) : "ok\t");
			if (error) {
				printf("\t-");
				break;
			}
		}
		fire(replay, i);
		printf("%ld", must(perfsim_event_count(event)));
		must(perfsim_event_reset(event));
	}
	must(perfsim_event_close(event));
}

static void print_report(const struct replay *replay, const char *filter)
{
	static const char marker[] = "^\nparse_error: ";
	char shown[PERFSIM_FILTER_FILE_SIZE] = "";
	const char *at;

	/* A write that is too long leaves the file as it was. */
	if (perfsim_tracefs_write_filter(replay->machine, replay->name, filter) &&
	    strlen(filter) <= PERFSIM_MAX_FILTER_LENGTH)
		must(perfsim_tracefs_read_filter(replay->machine, replay->name, shown,
						 sizeof(shown)));

	if ((at = strstr(shown, marker))) {
		printf("\t%td\t", at - (char *)memrchr(shown, '\n', at - shown) - 1);
		at += strlen(marker);
	} else {
		printf("\t-\t");
		at = strstr(shown, "\nError: (");
		at = at ? at + 1 : "-";
	}
	printf("%.*s\t", (int)strcspn(at, "\n"), at);
}

static struct perfsim_task *task_for(const struct replay *replay, int index)
{
	const int pid = replay->corpus->records[index].pid;
	struct perfsim_task *task = perfsim_current_task();

	for (int i = 0; i < index; i++)
		if (perfsim_task_tid(replay->tasks[i]) == pid)
			task = replay->tasks[i];
	if (perfsim_task_tid(task) != pid)
		must(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .tid = pid), &task));
	return task;
}

static void set_up(struct replay *replay, struct corpus *corpus, const char *version)
{
	replay->corpus = corpus;
	snprintf(replay->name, sizeof(replay->name), "%s:%s", corpus->format->system,
		 corpus->format->name);
	must(perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .cpus = CORPUS_CPUS, .linux_version = version),
		&replay->machine));
	must(perfsim_tracepoint_define(corpus->format, &replay->tracepoint));
	must(perfsim_tracepoint_register_as(replay->machine, replay->tracepoint, corpus->id));
	corpus_declare(corpus, perfsim_machine_memory(replay->machine));
	for (int i = 0; i < corpus->record_count; i++)
		replay->tasks[i] = task_for(replay, i);
}

int main(int argc, char **argv)
{
	struct replay replay = { 0 };
	char *line = NULL;
	size_t room;

	if (argc != 2 && argc != 3)
		errx(2, "usage: filter-replay DIR [LINUX] < FILTERS");
	set_up(&replay, corpus_load(argv[1]), argv[2]);

	for (long number = 1; getline(&line, &room, stdin) >= 0; number++) {
		if (!corpus_unescape(line))
			errx(EXIT_FAILURE, "line %ld has a bad escape", number);
		print_matches(&replay, line);
		print_report(&replay, line);
		corpus_put_escaped(stdout, line);
		putchar('\n');
	}
	free(line);
	must(perfsim_machine_destroy(replay.machine));
	must(perfsim_tracepoint_free(replay.tracepoint));
	corpus_free(replay.corpus);
	return fflush(stdout) || perfsim_misuse_count() ? EXIT_FAILURE : EXIT_SUCCESS;
}
