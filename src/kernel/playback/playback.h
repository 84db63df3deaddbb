/*
 * Playing a recording: the machine goes through what the recorded one did, record by record.
 * Linux has no counterpart.
 *
 * No record is copied to a ring. Each is made to happen again, on its CPU, at its time and in its
 * task, so that the events which are open now see it through their own attrs and filters.
 */
#ifndef KERNEL_PLAYBACK_PLAYBACK_H
#define KERNEL_PLAYBACK_PLAYBACK_H

#include "src/kernel/events/event.h"
#include "src/kernel/playback/recording.h"

struct playback {
	struct recording recording;
	size_t next; /* entry */
	bool is_playing;
	uint8_t *tids; /* a bit for each that the recording uses */
	/*
	 * One for each CPU, and in no table. It stands in for a task that runs on after its EXIT
	 * record, whose ids Linux may already show as -1.
	 */
	struct kernel_task *strangers;
};

/* boot.c. Read the recording that @options name, if they do, and make them fit it. */
int playback_load(struct perfsim_machine_options *options, struct playback **loaded);

/* Give the machine that is booting its recording's time, tracepoints and first tasks. */
int playback_install(struct kernel *kernel);

/* Whether the machine has a recording, in which some task has the id @tid. */
bool playback_uses_id(const struct kernel *kernel, pid_t tid);

/* After the registry has gone. NULL is allowed. */
void playback_free(struct playback *playback);

/* tasks.c. Returns 0 or -ENOMEM. */
int playback_add_tasks(struct kernel *kernel);

/* Move this thread to @cpu, and bring that CPU's clock up to @time. */
int playback_visit(struct kernel *kernel, int cpu, uint64_t time);

/* Make @task current on this CPU, taking it from any other. */
int playback_run(struct perfsim_task *task, bool preempts);

/* The task that has @ids, or else this CPU's stranger under those ids. */
struct perfsim_task *playback_task(struct kernel *kernel, struct task_ids ids);

/* Each acts out its @record on this CPU, whichever task is current. */
typedef int play_fn(struct kernel *kernel, const struct record *record);
play_fn play_fork, play_exit, play_comm, play_switch;

/* play.c. Pass @record on as it is, to the events that ask for its type. */
play_fn play_verbatim;

/* Call @tell for each event that is scheduled in on this CPU, as an interrupt's handler would. */
typedef void tell_fn(struct perfsim_event *event, const void *news);
void playback_tell_events(tell_fn *tell, const void *news);

/* samples.c. The recorded task is current. */
play_fn play_sample, play_loss;
int playback_add_pmu(struct kernel *kernel);

#endif
