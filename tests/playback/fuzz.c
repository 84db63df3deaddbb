/*
 * libFuzzer writes the file. It must be refused with a reason, or else play to its end.
 */
#include <errno.h>
#include <perfsim/perfsim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_EVENTS 8
#define MOST_CPUS 3

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "%s: %s\n", what, perfsim_error());
		abort();
	}
}

static struct watch {
	struct perf_event_attr attr;
	struct perfsim_reader reader;
} watches[MOST_EVENTS * MOST_CPUS];

/* Ask for all that a recording can hold, whatever this one does. */
static bool watch_event(struct perfsim_machine *machine, const struct perf_event_attr *recorded,
			int cpu, struct watch *watch)
{
	struct perf_event_mmap_page *page;
	struct perfsim_event *event;

	watch->attr =
		*PERFSIM_ATTR(.type = recorded->type, .config = recorded->config,
			      .sample_period = 1,
			      .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					     PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
					     PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |
					     PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR,
			      .sample_regs_user = 0x1ff, .sample_regs_intr = 0x1ff,
			      .sample_stack_user = 64, .mmap = 1, .mmap2 = 1, .mmap_data = 1,
			      .comm = 1, .task = 1, .context_switch = 1, .ksymbol = 1,
			      .sample_id_all = 1);
	if (perfsim_event_open(machine, &watch->attr, -1, cpu, NULL, 0, &event))
		return false;
	require(!perfsim_event_map(event, 4, &page) &&
			!perfsim_reader_init(&watch->reader, page, &watch->attr, 0),
		"mapping a ring");
	return true;
}

static void play(struct perfsim_machine *machine)
{
	const struct perfsim_data_event *recorded;
	struct perfsim_sample sample;
	size_t count = 0;
	ssize_t played;

	for (size_t i = 0; i < MOST_EVENTS && perfsim_playback_event(machine, i, &recorded); i++)
		for (int cpu = 0; cpu < MOST_CPUS; cpu++)
			count += watch_event(machine, recorded->attr, cpu, &watches[count]);
	while ((played = perfsim_playback_play(machine, 32)) > 0) {
		for (size_t i = 0; i < count; i++) {
			int result;

			while ((result = perfsim_reader_next_sample(&watches[i].reader, &sample)) >
			       0)
				continue;
			require(!result, "reading a ring");
		}
	}
	require(!played, "playing");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("recording", MFD_CLOEXEC);
	struct perfsim_machine *machine;
	char path[32];

	require(fd >= 0 && write(fd, data, size) == (ssize_t)size, "writing the file");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	const int error = perfsim_machine_create(
		PERFSIM_OPTIONS(machine_options, .recording = path), &machine);

	if (error) {
		require((error == -EBADMSG || error == -EOPNOTSUPP || error == -E2BIG) &&
				strstr(perfsim_error(), path),
			"a refusal");
	} else {
		play(machine);
		perfsim_machine_destroy(machine);
	}
	close(fd);
	require(!perfsim_live_blocks() && !perfsim_misuse_count(), "a leak or a misuse");
	return 0;
}
