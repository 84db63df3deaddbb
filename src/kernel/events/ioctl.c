/*
 * The ioctls. Linux: _perf_ioctl().
 */
#include "sim/linux.h"
#include "sim/pointer.h"
#include "src/kernel/events/breakpoint.h"
#include "src/kernel/events/failure.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/mmap.h"
#include "src/kernel/events/overflow.h"
#include "src/kernel/events/page.h"
#include "src/kernel/events/time.h"
#include "src/kernel/ring/ring.h"

#include <string.h>
#include <sys/ioctl.h>

/* A pointer argument comes as an integer, as it does to the system call. */
static void *as_pointer(uintptr_t arg)
{
	return (void *)arg;
}

static void reset_here(struct perfsim_event *event, void *unused UNUSED)
{
	if (event->state == PERFSIM_EVENT_ACTIVE)
		PMU_CALL(event, read);
	event_set_count(event, 0);
	event_write_page(event, event_now(event));
}

static void event_reset(struct perfsim_event *event)
{
	context_call(event, reset_here, NULL);
	point(&event->kernel->sim, "event.reset", event, event->id, 0);
}

static int apply(struct perfsim_event *event, uintptr_t flags,
		 void (*action)(struct perfsim_event *event))
{
	if (flags & PERF_IOC_FLAG_GROUP) {
		for_each_member(member, event->leader)
			event_with_children(member, action);
	} else {
		event_with_children(event, action);
	}
	return 0;
}

static int refresh(struct perfsim_event *event, int32_t overflows)
{
	if (event->attr.inherit || !event->is_sampling)
		return refuse(EINVAL, "only a sampling event that is not inherited has a limit");
	event_leave_fast_path(event);
	__atomic_add_fetch(&event->overflow_limit, overflows, __ATOMIC_RELAXED);
	event_enable(event);
	return 0;
}

static void set_period_here(struct perfsim_event *event, void *data)
{
	const bool is_active = event->state == PERFSIM_EVENT_ACTIVE;

	event_leave_fast_path(event);
	event->attr.sample_period = *(const uint64_t *)data; /* or sample_freq: they are a union */
	if (!event->attr.freq)
		event->hw.sample_period = event->attr.sample_period;
	if (is_active) {
		event_unthrottle(event);
		PMU_CALL(event, stop);
	}
	event->hw.period_left = 0;
	if (is_active)
		PMU_CALL(event, start);
}

static int set_period(struct perfsim_event *event, const void *given)
{
	uint64_t value;

	if (!pointer_is_readable(given, sizeof(value)))
		return refuse(EFAULT, "the period is passed by its address, and %p is none", given);
	memcpy(&value, given, sizeof(value));
	if (!event->is_sampling || !value)
		return refuse(EINVAL, "only a sampling event has a period, and it is not 0");
	if (!event->attr.freq && event->pmu->ops.check_period) {
		const uint32_t mark = error_mark();

		if (event->pmu->ops.check_period(event, value))
			return pmu_answer(event->pmu, -EINVAL, mark, "period");
	}

	const int error = attr_check_period(event->kernel, &event->attr, value);
	const struct perfsim_task *task = READ_ONCE(event->context->task);

	/* Once its task has exited, an event keeps its period, and hands that to any new children.
	 */
	if (!error && !(task && READ_ONCE(task->exited)))
		context_call(event, set_period_here, &value);
	return error;
}

static int get_id(const struct perfsim_event *event, void *to)
{
	if (!pointer_is_writable(to, sizeof(event->id)))
		return refuse(EFAULT, "the id cannot be written to %p", to);
	memcpy(to, &event->id, sizeof(event->id));
	return 0;
}

static int set_output(struct perfsim_event *event, uintptr_t arg)
{
	struct perfsim_event *output = as_pointer(arg);

	if (arg == (uintptr_t)-1)
		return event_set_output(event, NULL);
	if (!pointer_is_readable(output, sizeof(*output)) || output->kernel != event->kernel ||
	    output->is_closed)
		return refuse(EBADF, "the output is not an open event of this machine");
	return event_set_output(event, output);
}

static int set_filter(struct perfsim_event *event, const char *text)
{
	if (!text)
		return refuse(EFAULT, "the filter is NULL");
	if (!pointer_is_string(text, SIM_PAGE_SIZE))
		return refuse(EFAULT, "the filter cannot be read from %p", (const void *)text);
	if (strnlen(text, SIM_PAGE_SIZE) == SIM_PAGE_SIZE)
		return refuse(EINVAL, "a filter is shorter than %lu bytes", SIM_PAGE_SIZE);
	if (!event->pmu->ops.set_filter)
		return refuse(EINVAL, "this kind of event takes no filter");

	const uint32_t mark = error_mark();

	return pmu_answer(event->pmu, event->pmu->ops.set_filter(event, text), mark, "filter");
}

static int pause_output(const struct perfsim_event *event, bool paused)
{
	if (!event->ring || !event->ring->size)
		return refuse(EINVAL, "the event has no data pages to pause");
	WRITE_ONCE(event->ring->paused, paused);
	return 0;
}

static int modify_attributes(struct perfsim_event *event, struct perf_event_attr *given)
{
	if (!pointer_is_readable(given, PERF_ATTR_SIZE_VER0) ||
	    (given->size && given->size <= SIM_PAGE_SIZE &&
	     !pointer_is_readable(given, given->size)))
		return refuse(EFAULT, "the attr cannot be read from %p", (void *)given);

	union event_attr copy;
	const int error = attr_copy_from_user(event->kernel, &copy, given);

	if (error)
		return error;
	/* Linux has changed the type of a clock to that of a PMU with no name. */
	if (copy.attr.type != event->attr.type ||
	    (!event->pmu->ops.name && !event->kernel->sim.version->keeps_clock_type))
		return refuse(EINVAL, "an event's type cannot change");
	if (event->pmu->ops.add != breakpoint_pmu.add)
		return refuse(EOPNOTSUPP, "only a breakpoint's attr can change");
	return breakpoint_modify(event, &copy);
}

static int dispatch(struct perfsim_event *event, uint32_t request, uintptr_t arg)
{
	switch (request) {
	case PERF_EVENT_IOC_ENABLE:
		return apply(event, arg, event_enable);
	case PERF_EVENT_IOC_DISABLE:
		return apply(event, arg, event_disable);
	case PERF_EVENT_IOC_RESET:
		return apply(event, arg, event_reset);
	case PERF_EVENT_IOC_REFRESH:
		return refresh(event, (int32_t)arg);
	case PERF_EVENT_IOC_PERIOD:
		return set_period(event, as_pointer(arg));
	case PERF_EVENT_IOC_ID:
		return get_id(event, as_pointer(arg));
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(event, arg);
	case PERF_EVENT_IOC_SET_FILTER:
		return set_filter(event, as_pointer(arg));
	case PERF_EVENT_IOC_PAUSE_OUTPUT:
		return pause_output(event, arg);
	case PERF_EVENT_IOC_MODIFY_ATTRIBUTES:
		return modify_attributes(event, as_pointer(arg));
	case PERF_EVENT_IOC_SET_BPF:
	case PERF_EVENT_IOC_QUERY_BPF:
		return refuse(EOPNOTSUPP, "BPF programs are not simulated");
	default:
		return refuse(ENOTTY, "%#x is no ioctl of a perf event", request);
	}
}

int perfsim_event_ioctl(struct perfsim_event *event, unsigned long request, uintptr_t arg)
{
	int result = event_enter(event);

	if (result)
		return result;
	result = event_should_fail(event, FAILING_IOCTL, (uint32_t)request)
			 ?: dispatch(event, (uint32_t)request, arg);
	kernel_leave(event->kernel);
	return result;
}

int perfsim_event_enable(struct perfsim_event *event)
{
	return perfsim_event_ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
}

int perfsim_event_disable(struct perfsim_event *event)
{
	return perfsim_event_ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
}

int perfsim_event_reset(struct perfsim_event *event)
{
	return perfsim_event_ioctl(event, PERF_EVENT_IOC_RESET, 0);
}

int perfsim_event_set_filter(struct perfsim_event *event, const char *filter)
{
	return perfsim_event_ioctl(event, PERF_EVENT_IOC_SET_FILTER, (uintptr_t)filter);
}

int perfsim_event_set_output(struct perfsim_event *event, struct perfsim_event *output)
{
	return perfsim_event_ioctl(event, PERF_EVENT_IOC_SET_OUTPUT,
				   output ? (uintptr_t)output : (uintptr_t)-1);
}
