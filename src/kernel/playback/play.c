/*
 * Playing records one after another: what each type of record makes the machine do.
 */
#include "src/kernel/events/sideband.h"
#include "src/kernel/playback/playback.h"

static void tell_context(const struct event_context *context, tell_fn *tell, const void *news)
{
	struct perfsim_event *event;

	cds_list_for_each_entry_reverse(event, &context->events, context_node)
		if (event->state == PERFSIM_EVENT_ACTIVE)
			tell(event, news);
}

void playback_tell_events(tell_fn *tell, const void *news)
{
	struct kernel_cpu *cpu = this_cpu();

	cpu_use_begin(&cpu->sim);
	rcu_read_begin(cpu->sim.machine);

	const uint8_t flags = irq_save(&cpu->sim);

	tell_context(&cpu->events.context, tell, news);
	if (cpu->events.task_context)
		tell_context(cpu->events.task_context, tell, news);
	irq_restore(&cpu->sim, flags);
	rcu_read_end(cpu->sim.machine);
	cpu_use_end(&cpu->sim);
}

static bool asks_for(const struct perf_event_attr *attr, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_COMM:
		return attr->comm;
	case PERF_RECORD_KSYMBOL:
		return attr->ksymbol;
	case PERF_RECORD_BPF_EVENT:
		return attr->bpf_event;
	case PERF_RECORD_TEXT_POKE:
		return attr->text_poke;
	default:
		return attr->mmap || attr->mmap2;
	}
}

static void write_if_asked(struct perfsim_event *event, const void *given)
{
	const struct perfsim_sample *sample = given;

	if (asks_for(&event->attr, sample->header.type))
		sideband_write(event,
			       &(struct sideband_record){ sample->header.type, sample->header.misc,
							  sample->body, sample->body_size, NULL });
}

int play_verbatim(struct kernel *kernel UNUSED, const struct record *record)
{
	playback_tell_events(write_if_asked, &record->sample);
	return 0;
}

/* No task makes the kernel's own mappings: perf made their records up. */
static int play_mmap(struct kernel *kernel, const struct record *record)
{
	if ((record->sample.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !record->task.tid)
		return play_verbatim(kernel, record);

	const int error = kernel_enter(kernel);

	if (error)
		return error;
	sideband_mmap(this_cpu(), &record->mapping);
	kernel_leave(kernel);
	return 0;
}

/* Records of the other types are passed over: docs/playback.md says why. */
static const struct player {
	play_fn *play;
	bool in_its_task; /* it needs the record's task made current first */
} players[] = {
	[PERF_RECORD_SAMPLE] = { play_sample, true },
	[PERF_RECORD_LOST] = { play_loss, true },
	[PERF_RECORD_MMAP] = { play_mmap, true },
	[PERF_RECORD_MMAP2] = { play_mmap, true },
	[PERF_RECORD_KSYMBOL] = { play_verbatim, true },
	[PERF_RECORD_BPF_EVENT] = { play_verbatim, true },
	[PERF_RECORD_TEXT_POKE] = { play_verbatim, true },
	[PERF_RECORD_COMM] = { play_comm, false },
	[PERF_RECORD_FORK] = { play_fork, false },
	[PERF_RECORD_EXIT] = { play_exit, false },
	[PERF_RECORD_SWITCH] = { play_switch, false },
	[PERF_RECORD_SWITCH_CPU_WIDE] = { play_switch, false },
};

static int play_entry(struct kernel *kernel, const struct entry *entry)
{
	struct record record;
	int error = recording_decode(&kernel->playback->recording, entry, &record)
			    ?: playback_visit(kernel, (int)record.cpu, entry->time);

	if (error || record.sample.header.type >= ARRAY_SIZE(players))
		return error;

	const struct player *player = &players[record.sample.header.type];

	if (player->in_its_task)
		error = playback_run(playback_task(kernel, record.task), true);
	return error ?: player->play ? player->play(kernel, &record) : 0;
}

/* Put this thread back as it was: in @task on @cpu, or on no CPU if @task is NULL. */
static int go_back(struct kernel *kernel, struct perfsim_task *task, int cpu)
{
	if (!task)
		return this_thread.cpu ? perfsim_cpu_leave() : 0;

	const int error = perfsim_cpu_enter(task->machine, cpu);

	return error || task->machine != &kernel->sim || task->exited ? error
								      : playback_run(task, true);
}

static ssize_t play(struct kernel *kernel, size_t count)
{
	struct playback *playback = kernel->playback;
	struct perfsim_task *task = perfsim_current_task();
	const int cpu = perfsim_current_cpu();
	const size_t first = playback->next;
	const size_t end = first + min_u64(count, playback->recording.entry_count - first);
	int error = 0;

	while (playback->next < end &&
	       !(error = play_entry(kernel, &playback->recording.entries[playback->next])))
		playback->next++;

	/* The CPUs that had no record lately catch up, before the caller's task returns to one. */
	const int late = perfsim_machine_advance(&kernel->sim, 0);
	const int lost = go_back(kernel, task, cpu);

	return late ?: lost ?: (ssize_t)(playback->next - first) ?: error;
}

static int check_has_recording(const struct perfsim_machine *machine)
{
	if (!machine)
		return refuse_null("the machine");
	return kernel_of(machine)->playback
		       ? 0
		       : refuse(ENOENT, "the machine was created with no recording");
}

/* It is one call throughout, so no other thread borrows a CPU between the steps of a record. */
ssize_t perfsim_playback_play(struct perfsim_machine *machine, size_t count)
{
	ssize_t result = check_has_recording(machine) ?: machine_call_begin(machine);

	if (result)
		return result;

	struct playback *playback = kernel_of(machine)->playback;

	if (__atomic_exchange_n(&playback->is_playing, true, __ATOMIC_ACQUIRE)) {
		result = refuse(EBUSY, "another thread is playing the recording");
	} else {
		result = play(kernel_of(machine), count);
		store_release(playback->is_playing, false);
	}
	machine_call_end(machine);
	return result;
}

int perfsim_playback_event(const struct perfsim_machine *machine, size_t index,
			   const struct perfsim_data_event **event)
{
	const int error = check_has_recording(machine);

	if (error || !event)
		return error ?: refuse_null("the place for the event");

	const struct recording *recording = &kernel_of(machine)->playback->recording;

	if (index >= recording->event_count)
		return 0;
	*event = &recording->events[index].described;
	return 1;
}
