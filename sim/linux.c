/*
 * The releases of Linux. Each row is Debian's kernel of that number, with the fixes that it has
 * had.
 */
#include "sim/linux.h"
#include "sim/error.h"

#include <string.h>

static const struct linux_version versions[] = {
	{
		.name = "6.12",
		.release = "6.12.122",
		.attr_size = 136,
		.flag_bits = 38,
		.sample_type_bits = 25,
		.read_format_bits = 5,
		.branch_type_bits = 20,
		.aux_action_bits = 3,
		.software_events = 12,
		.seq_size = 8156,
	},
	{
		.name = "6.1",
		.release = "6.1.195",
		.attr_size = 128,
		.flag_bits = 38,
		.sample_type_bits = 25,
		.read_format_bits = 5,
		.branch_type_bits = 19,
		.software_events = 12,
		.seq_size = 4096,
		.cannot_inherit_sample_read = true,
		.has_one_software_pmu = true,
		.keeps_clock_type = true,
		.lacks_level_number = true,
		.keeps_own_ids = true,
		.joins_dead_groups = true,
		.has_plain_filters = true,
	},
	{
		.name = "5.10",
		.release = "5.10.223",
		.attr_size = 120,
		.flag_bits = 34,
		.sample_type_bits = 22,
		.read_format_bits = 5,
		.branch_type_bits = 18,
		.software_events = 11,
		.seq_size = 4096,
		.cannot_inherit_sample_read = true,
		.has_one_software_pmu = true,
		.keeps_clock_type = true,
		.lacks_level_number = true,
		.keeps_own_ids = true,
		.joins_dead_groups = true,
		.has_plain_filters = true,
		.skips_first_period = true,
		.keeps_old_read_size = true,
		.polls_only_in = true,
		.reads_at_exit = true,
		.flags_executable_maps = true,
		.modifies_only_parent = true,
		.ignores_last_connective = true,
		.has_suffix_at_array_end = true,
	},
};

int linux_version_find(const char *name, const struct linux_version **version)
{
	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		if (!name || !strcmp(name, versions[i].name)) {
			*version = &versions[i];
			return 0;
		}
	}
	return refuse(EINVAL, "Linux '%.32s' is not simulated: the versions are 5.10, 6.1 and 6.12",
		      name);
}
