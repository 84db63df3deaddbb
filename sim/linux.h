/*
 * The releases of Linux that a machine can be. Each is a row of facts, which the kernel consults.
 */
#ifndef SIM_LINUX_H
#define SIM_LINUX_H

#include <stdbool.h>
#include <stdint.h>

struct linux_version {
	const char *name, *release; /* the second is uname's */

	/* The attr's size, and how many bits or values of each of its fields are known. */
	uint32_t attr_size;
	uint8_t flag_bits, sample_type_bits, read_format_bits, branch_type_bits, aux_action_bits;
	uint8_t software_events;
	uint16_t seq_size; /* what a struct trace_seq holds, and so a filter's report */

	/* What older releases do otherwise. Each is false in the newest. */
	bool cannot_inherit_sample_read;
	bool has_one_software_pmu;    /* all software events are scheduled together */
	bool keeps_clock_type;	      /* a clock does not take the type of a PMU of its own */
	bool lacks_level_number;      /* in a sample's data_src, when there is none */
	bool keeps_own_ids;	      /* the samples of one software hit do not share theirs */
	bool joins_dead_groups;	      /* without first refusing them with ENODEV */
	bool skips_first_period;      /* a tracepoint's event starts as if two periods had ended */
	bool keeps_old_read_size;     /* the siblings of a leader that has left do */
	bool polls_only_in;	      /* and not POLLRDNORM */
	bool reads_at_exit;	      /* inherit_stat writes its READ record */
	bool flags_executable_maps;   /* MMAP2 has MAP_EXECUTABLE in its flags */
	bool modifies_only_parent;    /* MODIFY_ATTRIBUTES does not reach inherited breakpoints */
	bool has_plain_filters;	      /* with no .function, CPUS{} or stacktrace */
	bool ignores_last_connective; /* at the end of a filter, which may end anywhere */
	bool has_suffix_at_array_end; /* "*text" does not look for the end of a name */
};

/* The release called @name, or with NULL the newest. Returns 0, or -EINVAL. */
int linux_version_find(const char *name, const struct linux_version **version);

#endif
