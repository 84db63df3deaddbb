/*
 * Playing a perf.data recording on a machine, so that the code under test reads real samples from
 * its own rings. Name the file in the machine's options; docs/playback.md has the rules.
 *
 *     perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .recording = "perf.data"), &machine);
 *     start_profiler();
 *     while (perfsim_playback_play(machine, 100) > 0)
 *             drain_rings();
 */
#ifndef PERFSIM_PLAYBACK_H
#define PERFSIM_PLAYBACK_H

#include <perfsim/perf_data.h>
#include <perfsim/task.h>

PERFSIM_BEGIN_DECLS

/** The longest recording that is read, in bytes: 2 GiB. All of it is held in memory. */
#define PERFSIM_MAX_RECORDING_SIZE 2147483648UL

/** The most events in a recording, however many CPUs or tasks each was open on. */
#define PERFSIM_MAX_RECORDED_EVENTS 65536

/**
 * Make the recording's next @count records happen, each on its CPU, at its time and in its task.
 * The calling thread visits those CPUs, and is then put back where it was. May sleep.
 *
 * @return how many it played, which is 0 at the end, or -ENOENT if @machine has no recording.
 *         If the next record cannot be played it stays the next, with -EBUSY while another thread
 *         is on its CPU or playing, -ENODEV if that CPU is offline, or perfsim_task_fork()'s error.
 */
PERFSIM_API ssize_t perfsim_playback_play(struct perfsim_machine *machine, size_t count);

/**
 * Describe event @index of the recording, counting from 0. *@event lasts as long as @machine. Its
 * attr has 136 bytes, and its ids are those that were recorded. Any context.
 *
 * @return 1, 0 past the last event, or -ENOENT if @machine has no recording.
 */
PERFSIM_API int perfsim_playback_event(const struct perfsim_machine *machine, size_t index,
				       const struct perfsim_data_event **event);

PERFSIM_END_DECLS

#endif
