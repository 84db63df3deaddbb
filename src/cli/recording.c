/*
 * A session's rings, and the perf.data file that they are drained into.
 * Linux: record__mmap_read_all() in tools/perf/builtin-record.c.
 */
#include "src/cli/recording.h"

/* The first event on each CPU owns its ring, and the others write to it. */
static void map_rings(struct recording *recording, size_t pages)
{
	const struct session *session = recording->session;

	for (size_t column = 0; column < session->cpu_count; column++) {
		struct ring *ring = &recording->rings[column];

		for (size_t i = 0; i < session->list.count; i++) {
			struct perfsim_event *handle = session_handle(session, i, column);

			if (handle && ring->owner)
				cli_check(perfsim_event_set_output(handle, ring->owner));
			else if (handle && perfsim_event_map(handle, pages, &ring->page))
				cli_fail("cannot map %zu pages: %s", pages, perfsim_error());
			ring->owner = ring->owner ?: handle;
		}
	}
}

static uint64_t id_of(struct perfsim_event *handle)
{
	uint64_t id;

	cli_check(perfsim_event_ioctl(handle, PERF_EVENT_IOC_ID, (uintptr_t)&id));
	return id;
}

static void declare_event(struct recording *recording, size_t index)
{
	const struct session *session = recording->session;
	const struct event *event = &session->list.events[index];
	uint64_t ids[PERFSIM_MAX_CPUS];
	size_t count = 0;

	for (size_t column = 0; column < session->cpu_count; column++)
		if (session_handle(session, index, column))
			ids[count++] = id_of(session_handle(session, index, column));
	if (!count)
		return;
	cli_check(perfsim_data_add_event(
		recording->file,
		PERFSIM_OPTIONS(data_event, .attr = &event->attr, .name = event->name, .ids = ids,
				.id_count = count, .format = event->format)));
}

static void name_task(struct recording *recording, const struct perfsim_task *task)
{
	cli_check(perfsim_data_write_comm(recording->file, perfsim_task_pid(task),
					  perfsim_task_tid(task), perfsim_task_comm(task)));
}

void recording_start(struct recording *recording, const struct session *session, size_t pages,
		     struct auxtrace *auxtrace, const char *path)
{
	const int cpus = perfsim_machine_cpus(session->machine);

	*recording = (struct recording){ .session = session, .auxtrace = auxtrace };
	map_rings(recording, pages);
	cli_check(perfsim_data_create(
		path, PERFSIM_OPTIONS(data_options, .cpus = cpus, .arch = session_arch(session)),
		&recording->file));
	for (size_t i = 0; i < session->list.count; i++)
		declare_event(recording, i);
	auxtrace_start(auxtrace, session, recording->file);
	name_task(recording, session->tool);
	name_task(recording, session->child);
}

void recording_drain(void *data)
{
	struct recording *recording = data;
	const struct session *session = recording->session;
	struct perfsim_reader reader;

	for (size_t column = 0; column < session->cpu_count; column++) {
		struct ring *ring = &recording->rings[column];

		cli_check(
			perfsim_reader_init(&reader, ring->page, &session->list.events[0].attr, 0));
		recording->samples += cli_check(perfsim_data_drain(recording->file, &reader));
		ring->reported_lost += reader.lost;
	}
	auxtrace_drain(recording->auxtrace);
}

void recording_snapshot(void *data)
{
	auxtrace_snapshot(((struct recording *)data)->auxtrace);
	recording_drain(data);
}

/* The kernel reports a loss before its next record, so a ring's last loss is ours to report. */
static void write_last_loss(struct recording *recording, size_t column)
{
	const struct session *session = recording->session;
	struct {
		struct perf_event_header header;
		uint64_t id, lost;
		uint64_t trailer[4]; /* task, time, CPU and id */
	} record = { .header = { PERF_RECORD_LOST, 0, sizeof(record) } };
	struct perfsim_hits hits;

	for (size_t i = 0; i < session->list.count; i++) {
		const struct perfsim_event *handle = session_handle(session, i, column);

		if (!handle)
			continue;
		cli_check(perfsim_event_hits(handle, -1, &hits));
		record.lost += hits.lost;
	}
	if (record.lost <= recording->rings[column].reported_lost)
		return;
	record.lost -= recording->rings[column].reported_lost;
	record.trailer[1] = perfsim_now();
	record.trailer[2] = session->cpus[column];
	record.trailer[3] = record.id = id_of(recording->rings[column].owner);
	if (session->traced) { /* whose records have no time or CPU */
		record.trailer[1] = record.id;
		record.header.size -= 2 * sizeof(uint64_t);
	}
	cli_check(perfsim_data_write(recording->file, &record.header));
}

size_t recording_finish(struct recording *recording)
{
	for (size_t column = 0; column < recording->session->cpu_count; column++)
		write_last_loss(recording, column);
	auxtrace_finish(recording->auxtrace);
	return cli_check(perfsim_data_commit(recording->file));
}
