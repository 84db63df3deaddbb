/*
 * An event's life, from its allocation to a grace period after its last reference.
 * Linux: perf_event_alloc(), perf_event_release_kernel() and _free_event().
 */
#include "src/kernel/events/event.h"
#include "sim/alloc.h"
#include "sim/linux.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/mmap.h"
#include "src/kernel/events/wakeup.h"

static void write_sample(struct perfsim_event *event, const struct perfsim_overflow *overflow,
			 void *data UNUSED)
{
	sample_overflow(event, overflow);
}

static void init_links(struct perfsim_event *event, const struct event_request *request)
{
	struct cds_list_head *const lists[] = {
		&event->context_node,  &event->group_node,    &event->siblings,
		&event->sibling_node,  &event->ring_node,     &event->node,
		&event->owner_node,    &event->children,      &event->child_node,
		&event->listener_node, &event->sideband_node,
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		CDS_INIT_LIST_HEAD(lists[i]);
	event->root = request->root ?: event;
	event->leader = request->leader ?: event;
	event->context = request->task ? READ_ONCE(kernel_task_of(request->task)->context)
				       : &kernel_cpu(event->kernel, request->cpu)->events.context;
}

static void init_sampling(struct perfsim_event *event, const struct event_request *request)
{
	const struct perf_event_attr *attr = &event->attr;

	event->is_sampling = attr->sample_period;
	event->hw.sample_period = event_uses_frequency(event) ? 1 : attr->sample_period;
	event->hw.last_period = event->hw.sample_period;
	event->hw.period_left = (int64_t)event->hw.sample_period;
	event->samples_every_hit =
		attr->type == PERF_TYPE_TRACEPOINT && !attr->freq && !attr->sigtrap &&
		(attr->sample_period == 1 || (attr->sample_type & PERF_SAMPLE_PERIOD));
	event->clock_id = attr->use_clockid ? attr->clockid : CLOCK_MONOTONIC;
	event->wakeup_samples = attr->watermark ? 0 : attr->wakeup_events;
	event->handler = request->handler ?: write_sample;
	/* A loss can change the stream id of an inherited event: see follows_lost_trailer(). */
	if (event->samples_every_hit && event->handler == write_sample &&
	    !(request->root && attr->sample_id_all && (attr->sample_type & PERF_SAMPLE_STREAM_ID)))
		event->template_use =
			attr->sample_type & SIZED_FIELDS ? TEMPLATE_IS_PART : TEMPLATE_IS_WHOLE;
	event->handler_data = request->handler_data;
}

static void init(struct perfsim_event *event, const struct event_request *request)
{
	event->whole_attr = *request->attr;
	event->id = ++event->kernel->last_event_id;
	event->state = event->attr.disabled ? PERFSIM_EVENT_OFF : PERFSIM_EVENT_INACTIVE;
	event->in_kernel = request->in_kernel;
	event->references = 1;
	event->on_cpu = event->fd = -1;
	event->work =
		(struct irq_work){ .handler = event_run_work, .data = event, .newest_first = true };
	event->hw.attr = &event->attr;
	event->hw.task = request->task;
	event->hw.cpu = request->cpu;
	init_links(event, request);
	init_sampling(event, request);
}

static int check_request(const struct kernel *kernel, const struct event_request *request)
{
	const struct perf_event_attr *attr = &request->attr->attr;

	if (kernel->event_count == PERFSIM_MAX_EVENTS)
		return refuse(request->root ? EAGAIN : EMFILE,
			      "a machine has at most %d events, with those that are inherited",
			      PERFSIM_MAX_EVENTS);
	if (request->cpu == -1 && !request->task)
		return refuse(EINVAL, "an event needs a task, a CPU or both");
	if (request->cpu != -1 && machine_check_possible(&kernel->sim, request->cpu))
		return -EINVAL;
	if (attr->sigtrap && !request->task)
		return refuse(EINVAL, "sigtrap needs a task to signal");
	return 0;
}

/* Linux has given the event its id by now. */
static int check_inherited_read(const struct perfsim_event *event)
{
	const struct linux_version *version = event->kernel->sim.version;
	const struct perf_event_attr *attr = &event->attr;

	if (!attr->inherit || !(attr->sample_type & PERF_SAMPLE_READ))
		return 0;
	if (version->cannot_inherit_sample_read)
		return refuse(EINVAL, "Linux %s cannot inherit PERF_SAMPLE_READ", version->name);
	if (!(attr->sample_type & PERF_SAMPLE_TID))
		return refuse(EINVAL, "an inherited PERF_SAMPLE_READ needs PERF_SAMPLE_TID");
	return 0;
}

static int allocate_tallies(struct perfsim_event *event)
{
	if (event->root != event)
		return 0;

	const size_t rows = event->hw.cpu < 0 ? event->kernel->sim.cpu_count : 1;

	event->tallies = sim_alloc_aligned(rows * sizeof(*event->tallies), CACHE_LINE);
	return event->tallies ? 0 : -ENOMEM;
}

int event_create(struct kernel *kernel, const struct event_request *request,
		 struct perfsim_event **created)
{
	int error = check_request(kernel, request);

	if (error)
		return error;

	struct perfsim_event *event = sim_alloc_aligned(sizeof(*event), CACHE_LINE);

	if (!event)
		return -ENOMEM;
	event->kernel = kernel;
	kernel->event_count++;
	init(event, request);
	error = check_inherited_read(event) ?: allocate_tallies(event) ?: pmu_take_event(event);
	if (error) {
		event_discard(event);
		return error;
	}
	/* Before 6.2 all software events share a context, and so are scheduled as one PMU. */
	event->group_pmu = event_is_software(event) && kernel->sim.version->has_one_software_pmu
				   ? kernel->pmus.all[0]
				   : event->pmu;
	*created = event;
	return 0;
}

void event_discard(struct perfsim_event *event)
{
	irq_work_sync(&event->work);
	event_attach_ring(event, NULL);
	event_close_fd(event);
	list_remove(&event->owner_node);
	list_remove(&event->child_node);
	list_remove(&event->node);
	list_append(&event->node, &event->kernel->dying);
	event->kernel->event_count--;
}

static void free_event(struct rcu_deferred *rcu)
{
	struct perfsim_event *event = container_of(rcu, struct perfsim_event, rcu);

	if (event->root == event) {
		perfsim_filter_free((struct perfsim_filter *)event->filter);
		sim_free(event->tallies);
	}
	sim_free(event);
}

void event_destroy(struct perfsim_event *event)
{
	if (event->pmu)
		PMU_CALL(event, event_destroy);
	/* A hit that a call to its CPU interrupted may still hold a pointer to the event. */
	rcu_defer(&event->kernel->sim, &event->rcu, free_event);
}

/* Linux leaves out mmap2. So that bit alone hears only while another event listens. */
void event_account(const struct perfsim_event *event, int change)
{
	const struct perf_event_attr *attr = &event->attr;
	struct kernel *kernel = event->kernel;

	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		WRITE_ONCE(kernel->census.callchains, kernel->census.callchains + change);
	if (attr->mmap || attr->mmap_data)
		kernel->census.mappings += change;
	if (attr->mmap || attr->mmap_data || attr->comm || attr->task)
		kernel->census.tasks += change;
}

void event_put(struct perfsim_event *event)
{
	struct perfsim_event *child, *next;

	if (--event->references)
		return;
	point(&event->kernel->sim, "event.closing", event, event->id, 0);
	event_account(event, -1);
	event_remove(event, PERFSIM_EVENT_DEAD, LEAVE_GROUP);
	cds_list_for_each_entry_safe(child, next, &event->children, child_node) {
		event_remove(child, PERFSIM_EVENT_DEAD, LEAVE_GROUP);
		event_discard(child);
	}
	event_discard(event);
}

void event_abandon(struct perfsim_event *event)
{
	event->references = event->mappings + 1;
	while (event->mappings)
		event_unmap(event);
	event_put(event);
}

void event_with_children(struct perfsim_event *event, void (*action)(struct perfsim_event *event))
{
	struct perfsim_event *child;

	action(event);
	cds_list_for_each_entry(child, &event->children, child_node)
		action(child);
}

int event_enter(const struct perfsim_event *event)
{
	const int error = event ? kernel_enter(event->kernel) : refuse_no_event();

	if (error || !event->is_closed)
		return error;
	kernel_leave(event->kernel);
	return refuse(EBADF, "the event is closed");
}

int perfsim_event_close(struct perfsim_event *event)
{
	if (!event)
		return 0;

	struct kernel *kernel = event->kernel;
	const int error = event_enter(event);

	if (error)
		return error;
	event->is_closed = true;
	event_put(event);
	kernel_leave(kernel);
	return 0;
}

enum perfsim_event_state perfsim_event_get_state(const struct perfsim_event *event)
{
	return event ? READ_ONCE(event->state) : PERFSIM_EVENT_DEAD;
}
