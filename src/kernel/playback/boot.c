/*
 * Setting a machine up for its recording.
 */
#include "sim/alloc.h"
#include "src/kernel/playback/playback.h"

static int fit_options(struct perfsim_machine_options *options, const struct recording *recording)
{
	if (recording->cpus > PERFSIM_MAX_CPUS)
		return refuse(E2BIG, "it is from %u CPUs, and a machine has at most %d",
			      recording->cpus, PERFSIM_MAX_CPUS);
	if (options->cpus && options->cpus < (int)recording->cpus)
		return refuse(EINVAL, "it is from %u CPUs, and the machine would have %d",
			      recording->cpus, options->cpus);
	if (options->clock != PERFSIM_CLOCK_VIRTUAL || options->read_clock)
		return refuse(EINVAL, "its times need the virtual clock");
	options->cpus = options->cpus ?: (int)recording->cpus;
	if (recording->is_arm && options->profile == PERFSIM_PROFILE_DEFAULT)
		options->profile = PERFSIM_PROFILE_ARM;
	return 0;
}

int playback_load(struct perfsim_machine_options *options, struct playback **loaded)
{
	const char *path = options->recording;

	*loaded = NULL;
	if (!path)
		return 0;

	struct playback *playback = sim_alloc(sizeof(*playback));

	if (!playback)
		return -ENOMEM;

	const int error = recording_read(&playback->recording, path)
				  ?: fit_options(options, &playback->recording);

	if (error) {
		playback_free(playback);
		return refuse(-error, "%s: %s", path, perfsim_error());
	}
	*loaded = playback;
	return 0;
}

/* No timer is running yet, so the clocks can jump. */
static void set_clocks(struct kernel *kernel, const struct recording *recording)
{
	const struct entry *entry = recording->entries, *end = entry + recording->entry_count;

	while (entry < end && !entry->time)
		entry++;
	if (entry < end)
		for_each_cpu(cpu, &kernel->sim)
			cpu->clock.now = entry->time;
}

static int register_tracepoints(struct kernel *kernel, const struct recording *recording)
{
	for (size_t i = 0; i < recording->event_count; i++) {
		const struct recorded_event *event = &recording->events[i];
		const int id =
			event->owns_tracepoint
				? perfsim_tracepoint_register_as(&kernel->sim, event->tracepoint,
								 (int)event->attr.config)
				: 0;

		if (id == -EEXIST)
			return refuse(EBADMSG, "%s: it is damaged: %s",
				      kernel->sim.options.recording, perfsim_error());
		if (id < 0)
			return id;
	}
	return 0;
}

int playback_install(struct kernel *kernel)
{
	if (!kernel->playback)
		return 0;
	set_clocks(kernel, &kernel->playback->recording);
	return register_tracepoints(kernel, &kernel->playback->recording) ?:
	       playback_add_pmu(kernel) ?: playback_add_tasks(kernel);
}

void playback_free(struct playback *playback)
{
	if (!playback)
		return;
	recording_free(&playback->recording);
	sim_free(playback->strangers);
	sim_free(playback->tids);
	sim_free(playback);
}
