/*
 * OProfile, as a second profiler on top of in-kernel counters: set its files, set up, start, take
 * the samples, stop. Each machine has one. docs/oprofile.md is the guide.
 *
 * Every call here may sleep, and returns -ENODEV on a machine that has no counters.
 */
#ifndef PERFSIM_OPROFILE_H
#define PERFSIM_OPROFILE_H

#include <perfsim/machine.h>

PERFSIM_BEGIN_DECLS

/** The highest backtrace_depth. */
#define PERFSIM_MAX_OPROFILE_DEPTH 32

/** The number of hardware counters, and so of numbered folders. */
PERFSIM_API int perfsim_oprofile_counters(struct perfsim_machine *machine);

/**
 * Write a file of /dev/oprofile, such as "0/count". It takes effect at the next set-up.
 *
 * @return 0, -ENOENT, -EACCES for a file in stats/, or -EINVAL for a value out of range.
 */
PERFSIM_API int perfsim_oprofile_write(struct perfsim_machine *machine, const char *path,
				       uint64_t value);

/** Read a file into @value. @return 0 or -ENOENT. */
PERFSIM_API int perfsim_oprofile_read(struct perfsim_machine *machine, const char *path,
				      uint64_t *value);

/**
 * Turn the files into the attrs of counters, and make empty buffers in place of any there were.
 *
 * @return 0, -EBUSY while it is started, -EINVAL if an enabled counter's count is 0, or -ENOMEM.
 */
PERFSIM_API int perfsim_oprofile_setup(struct perfsim_machine *machine);

/**
 * Create each enabled counter on each online CPU that does not have it yet. A failure releases all
 * of them, those of an earlier start too.
 *
 * @return 0, -EINVAL before set-up, -EBUSY if a counter does not become active, or an error of
 *         perfsim_counter_create().
 */
PERFSIM_API int perfsim_oprofile_start(struct perfsim_machine *machine);

/** Release every counter, also those of CPUs that have gone offline. Samples stay. @return 0. */
PERFSIM_API int perfsim_oprofile_stop(struct perfsim_machine *machine);

struct perfsim_oprofile_sample {
	uint64_t ip;
	pid_t pid, tid;
	uint16_t cpu;
	uint8_t counter; /**< the number of its folder */
	bool kernel;
	uint32_t depth;				      /**< how many callers follow */
	uint64_t callers[PERFSIM_MAX_OPROFILE_DEPTH]; /**< innermost first */
	uint64_t reserved[4];
};

/**
 * Take the oldest sample of the lowest CPU that has any. The counters may be running.
 *
 * @return 1, or 0 if there is none for now.
 */
PERFSIM_API int perfsim_oprofile_next(struct perfsim_machine *machine,
				      struct perfsim_oprofile_sample *sample);

PERFSIM_END_DECLS

#endif
