/*
 * rewrite IN OUT: play a recording to a profiler that has the same events open on every CPU, and
 * write what that reads from its rings as a new recording.
 */
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <stdlib.h>

#define RING_PAGES 512
#define BATCH 32 /* of the longest records, as many as a ring holds */

struct cpu_ring {
	struct perfsim_event *owner;
	struct perfsim_reader reader;
};

static long check(long result)
{
	if (result < 0) {
		fprintf(stderr, "rewrite: %s\n", perfsim_error());
		_Exit(EXIT_FAILURE);
	}
	return result;
}

static void open_everywhere(struct perfsim_machine *machine,
			    const struct perfsim_data_event *recorded, struct cpu_ring *rings,
			    struct perfsim_data *data)
{
	struct perf_event_attr attr = *recorded->attr;
	struct perfsim_data_event event = *recorded;
	uint64_t ids[PERFSIM_MAX_CPUS];

	attr.size = sizeof(attr);
	attr.disabled = attr.enable_on_exec = attr.inherit = attr.write_backward = 0;
	event.attr = &attr;
	event.ids = ids;
	event.id_count = perfsim_machine_cpus(machine);
	for (int cpu = 0; cpu < perfsim_machine_cpus(machine); cpu++) {
		struct perf_event_mmap_page *page;
		struct perfsim_event *opened;

		check(perfsim_event_open(machine, &attr, -1, cpu, NULL, 0, &opened));
		check(perfsim_event_ioctl(opened, PERF_EVENT_IOC_ID, (uintptr_t)&ids[cpu]));
		if (rings[cpu].owner) {
			check(perfsim_event_set_output(opened, rings[cpu].owner));
			continue;
		}
		rings[cpu].owner = opened;
		check(perfsim_event_map(opened, RING_PAGES, &page));
		check(perfsim_reader_init(&rings[cpu].reader, page, &attr, 0));
	}
	check(perfsim_data_add_event(data, &event));
}

int main(int argc, char **argv)
{
	const struct perfsim_data_event *recorded;
	struct perfsim_machine *machine;
	struct perfsim_data *data;
	long samples = 0;

	if (argc != 3)
		return 2;
	check(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .recording = argv[1]),
				     &machine));

	const int cpus = perfsim_machine_cpus(machine);
	struct cpu_ring *rings = calloc(cpus, sizeof(*rings));

	if (!rings)
		return EXIT_FAILURE;
	check(perfsim_data_create(argv[2], PERFSIM_OPTIONS(data_options, .cpus = cpus), &data));
	for (size_t i = 0; check(perfsim_playback_event(machine, i, &recorded)); i++)
		open_everywhere(machine, recorded, rings, data);
	while (check(perfsim_playback_play(machine, BATCH)))
		for (int cpu = 0; cpu < cpus; cpu++)
			samples += check(perfsim_data_drain(data, &rings[cpu].reader));
	check(perfsim_data_commit(data));
	check(perfsim_machine_destroy(machine));
	free(rings);
	printf("%ld samples\n", samples);
	return 0;
}
