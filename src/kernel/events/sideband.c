/*
 * Records that are not samples: what a reader needs to make sense of those that are.
 * Linux: perf_iterate_sb(), and perf_event_comm() with its neighbours.
 */
#include "src/kernel/events/sideband.h"
#include "sim/linux.h"
#include "src/kernel/events/group_sched.h"
#include "src/kernel/events/path.h"
#include "src/kernel/events/read.h"
#include "src/kernel/events/record.h"
#include "src/kernel/events/time.h"

#include <sys/mman.h>

typedef void tell_fn(struct perfsim_event *event, const void *news);

void sideband_write(struct perfsim_event *event, const struct sideband_record *record)
{
	const struct origin origin = origin_here(event, event->attr.sample_id_all);

	event->kernel->path->write_record(event, record, &origin);
}

/* Linux keeps a list of each CPU's listeners, and namespaces or cgroup alone does not join it. */
static bool is_listed(const struct perf_event_attr *attr)
{
	return attr->mmap || attr->mmap_data || attr->mmap2 || attr->comm || attr->comm_exec ||
	       attr->task || attr->ksymbol || attr->context_switch || attr->text_poke ||
	       attr->bpf_event;
}

bool sideband_is_wanted(const struct perfsim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return is_listed(attr) || (event->context->task && (attr->namespaces || attr->cgroup));
}

/* An event gets these records if it is enabled, even if not scheduled in. The newest is first. */
static void tell_context(struct kernel_cpu *cpu, const struct event_context *context, tell_fn *tell,
			 const void *news)
{
	const uint8_t flags = irq_save(&cpu->sim);
	struct perfsim_event *event;

	cds_list_for_each_entry_reverse(event, &context->sideband, sideband_node)
		if (event->state >= PERFSIM_EVENT_INACTIVE && event_fits(event, cpu))
			tell(event, news);
	irq_restore(&cpu->sim, flags);
}

static void tell_all(struct kernel_cpu *cpu, tell_fn *tell, const void *news)
{
	tell_context(cpu, &cpu->events.context, tell, news);
	if (cpu->events.task_context)
		tell_context(cpu, cpu->events.task_context, tell, news);
}

struct task_news {
	uint32_t type;
	struct {
		uint32_t pid, parent_pid, tid, parent_tid;
		uint64_t time;
	} fields;
};

static void tell_task(struct perfsim_event *event, const void *given)
{
	const struct perf_event_attr *attr = &event->attr;
	struct task_news news = *(const struct task_news *)given;

	if (!attr->task && !attr->comm && !attr->mmap && !attr->mmap2 && !attr->mmap_data)
		return;
	news.fields.time = event_clock(event, this_thread.cpu);
	sideband_write(event, &(struct sideband_record){ .type = news.type,
							 .fields = &news.fields,
							 .size = sizeof(news.fields) });
}

/* There are no namespaces but the first ones, whose inode numbers Linux fixes at boot. */
static void tell_namespaces(struct perfsim_event *event, const void *given)
{
	const struct perfsim_task *task = given;
	struct {
		uint32_t pid, tid;
		uint64_t count;
		struct perf_ns_link_info links[NR_NAMESPACES];
	} fields = { task->pid,
		     task->tid,
		     NR_NAMESPACES,
		     { [NET_NS_INDEX] = { 4, 0xf0000000 },
		       [UTS_NS_INDEX] = { 4, 0xeffffffe },
		       [IPC_NS_INDEX] = { 4, 0xefffffff },
		       [PID_NS_INDEX] = { 4, 0xeffffffc },
		       [USER_NS_INDEX] = { 4, 0xeffffffd },
		       [MNT_NS_INDEX] = { 4, 0xf0000001 },
		       [CGROUP_NS_INDEX] = { 4, 0xeffffffb } } };

	if (event->attr.namespaces)
		sideband_write(event, &(struct sideband_record){ .type = PERF_RECORD_NAMESPACES,
								 .fields = &fields,
								 .size = sizeof(fields) });
}

void sideband_fork(struct kernel_cpu *cpu, const struct perfsim_task *child)
{
	const struct perfsim_task *parent = cpu->sim.current;

	if (kernel_of(cpu->sim.machine)->census.tasks)
		tell_all(cpu, tell_task,
			 &(struct task_news){
				 PERF_RECORD_FORK,
				 { child->pid, parent->pid, child->tid, parent->tid, 0 } });
	tell_all(cpu, tell_namespaces, child);
}

void sideband_exit(struct kernel_cpu *cpu, const struct event_context *context)
{
	const struct perfsim_task *task = cpu->sim.current;
	const pid_t parent = task_parent_pid(task);

	if (kernel_of(cpu->sim.machine)->census.tasks)
		tell_context(cpu, context, tell_task,
			     &(struct task_news){ PERF_RECORD_EXIT,
						  { task->pid, parent, task->tid, parent, 0 } });
}

static void tell_comm(struct perfsim_event *event, const void *record)
{
	if (event->attr.comm)
		sideband_write(event, record);
}

void sideband_comm(struct kernel_cpu *cpu, const struct perfsim_task *task, uint16_t misc)
{
	const uint32_t ids[] = { task->pid, task->tid };

	tell_all(cpu, tell_comm,
		 &(struct sideband_record){ PERF_RECORD_COMM, misc, ids, sizeof(ids), task->comm });
}

struct mmap_fields {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	/* MMAP ends here, and MMAP2 goes on. */
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} file;
		struct {
			uint8_t size, reserved[3], bytes[20];
		} build;
	};
	uint32_t prot, flags;
};

static void tell_mmap(struct perfsim_event *event, const void *given)
{
	const struct perfsim_mapping *mapping = given;
	const struct perfsim_task *task = this_thread.cpu->current;
	const struct perf_event_attr *attr = &event->attr;
	const uint32_t prot =
		mapping->prot == UINT32_MAX ? PROT_NONE : mapping->prot ?: PROT_READ | PROT_EXEC;
	struct mmap_fields fields = {
		.pid = task->pid,
		.tid = task->tid,
		.start = mapping->start,
		.length = mapping->length,
		.offset = mapping->offset,
		.file = { mapping->major, mapping->minor, mapping->inode, mapping->generation },
		.prot = prot,
		.flags = (mapping->flags ?: MAP_PRIVATE) |
			 (task->machine->version->flags_executable_maps ? MAP_EXECUTABLE : 0),
	};
	struct sideband_record record = {
		.type = attr->mmap2 ? PERF_RECORD_MMAP2 : PERF_RECORD_MMAP,
		.misc = PERF_RECORD_MISC_USER | (prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA),
		.fields = &fields,
		.size = attr->mmap2 ? sizeof(fields) : offsetof(struct mmap_fields, file),
		.text = mapping->path ?: "//anon",
	};

	if (attr->mmap2 && attr->build_id && mapping->build_id_size) {
		memset(&fields.build, 0, sizeof(fields.build));
		fields.build.size = mapping->build_id_size;
		memcpy(fields.build.bytes, mapping->build_id, mapping->build_id_size);
		record.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	}
	if (prot & PROT_EXEC ? attr->mmap || attr->mmap2 : attr->mmap_data)
		sideband_write(event, &record);
}

void sideband_mmap(struct kernel_cpu *cpu, const struct perfsim_mapping *mapping)
{
	if (kernel_of(cpu->sim.machine)->census.mappings)
		tell_all(cpu, tell_mmap, mapping);
}

static void tell_cgroup(struct perfsim_event *event, const void *record)
{
	if (event->attr.cgroup)
		sideband_write(event, record);
}

void sideband_cgroup(struct kernel_cpu *cpu, const struct cgroup *cgroup)
{
	const uint64_t id = cgroup->id;

	tell_all(cpu, tell_cgroup,
		 &(struct sideband_record){ PERF_RECORD_CGROUP, 0, &id, sizeof(id), cgroup->path });
}

/* Only a CPU-wide event is told who the other task is. */
static void tell_switch(struct perfsim_event *event, const void *given)
{
	const struct sideband_record *wide = given;
	const struct sideband_record own = { .type = PERF_RECORD_SWITCH, .misc = wide->misc };

	if (event->attr.context_switch)
		sideband_write(event, event->hw.task ? &own : wide);
}

void sideband_switch(struct kernel_cpu *cpu, const struct perfsim_task *other, uint16_t misc)
{
	const uint32_t ids[] = { other->pid, other->tid };

	tell_all(cpu, tell_switch,
		 &(struct sideband_record){ PERF_RECORD_SWITCH_CPU_WIDE, misc, ids, sizeof(ids),
					    NULL });
}

void sideband_throttle(struct perfsim_event *event, uint32_t type)
{
	const uint64_t fields[] = { event_clock(event, this_thread.cpu), event->root->id,
				    event->id };

	sideband_write(event, &(struct sideband_record){ type, 0, fields, sizeof(fields), NULL });
}

struct last_reading {
	struct perfsim_event *child;
	struct sideband_record record;
	struct origin origin;
};

static void write_reading(void *data)
{
	const struct last_reading *reading = data;

	reading->child->kernel->path->write_record(reading->child, &reading->record,
						   &reading->origin);
}

void sideband_read(struct perfsim_event *child)
{
	struct {
		uint32_t pid, tid;
		uint64_t words[MAX_READ_SIZE / sizeof(uint64_t)];
	} fields;
	struct last_reading reading = { .child = child, .origin = origin_here(child, true) };

	if (!child->root->ring)
		return;
	fields.pid = reading.origin.pid;
	fields.tid = reading.origin.tid;
	reading.record = (struct sideband_record){
		.type = PERF_RECORD_READ,
		.fields = &fields,
		.size = sizeof(uint64_t) + event_read_own(child, event_now(child), fields.words),
	};
	/* The ring of an event for one CPU belongs to that CPU, wherever the task exits. */
	cpu_call(child->hw.cpu < 0 ? this_thread.cpu
				   : machine_cpu(&child->kernel->sim, child->hw.cpu),
		 write_reading, &reading);
}
