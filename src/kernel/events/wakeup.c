/*
 * Waking readers and sending signals, from deferred work, since a writer may be in an NMI.
 * Linux: perf_pending_irq(), perf_event_wakeup(), ring_buffer_attach() and perf_poll().
 */
#include "src/kernel/events/wakeup.h"
#include "sim/alloc.h"
#include "sim/linux.h"
#include "sim/wait.h"
#include "src/kernel/events/event.h"
#include "src/kernel/events/failure.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/tick.h"
#include "src/kernel/ring/ring.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TRAP_CODE_PERF 6 /* TRAP_PERF, which glibc does not name */
#define NS_PER_MS 1000000ULL

void event_queue_work(struct perfsim_event *event)
{
	irq_work_queue(this_thread.cpu, PERFSIM_HARDIRQ, &event->work);
}

void event_wake_reader(struct perfsim_event *event, struct ring *ring)
{
	point(ring->machine, "ring.wakeup", ring, event->id, 0);
	store_release(ring->poll,
		      ring->machine->version->polls_only_in ? POLLIN : POLLIN | POLLRDNORM);
	if (READ_ONCE(event->is_async) && !READ_ONCE(event->pending_signal))
		WRITE_ONCE(event->pending_signal, POLL_IN);
	WRITE_ONCE(event->must_wake, true);
	event_queue_work(event);
}

/* This and the two functions after it need the wake lock. */
static void wake(struct perfsim_event *event, bool is_ready)
{
	__atomic_add_fetch(&event->wakeups, 1, __ATOMIC_RELEASE);
	if (is_ready && event->fd >= 0)
		eventfd_write(event->fd, 1);
	if (is_ready && event->on_ready)
		event->on_ready(event->ready_data, true);
	if (event->on_wakeup)
		event->on_wakeup(event, event->wakeup_data);
	wake_waiters();
}

static void wake_ring(const struct ring *ring)
{
	struct perfsim_event *event;

	cds_list_for_each_entry(event, &ring->listeners, listener_node)
		wake(event, READ_ONCE(ring->poll));
}

static void send(const struct perfsim_event *event, int number, int code)
{
	struct perfsim_event *root = event->root;
	const bool is_trap = number == SIGTRAP;
	const struct perfsim_signal signal = { .number = number,
					       .code = code,
					       .task = READ_ONCE(event->context->task),
					       .addr = is_trap ? event->trap_addr : 0,
					       .sig_data = is_trap ? event->attr.sig_data : 0 };

	if (root->on_signal && code && (is_trap || READ_ONCE(root->is_async)))
		root->on_signal(root, &signal, root->signal_data);
}

#define take(place) __atomic_exchange_n(&(place), 0, __ATOMIC_RELAXED)

static void send_pending(struct perfsim_event *event)
{
	WRITE_ONCE(event->count_at_signal, READ_ONCE(event->count));
	send(event, SIGIO, take(event->pending_signal));
}

void event_run_work(void *data)
{
	struct perfsim_event *event = data;
	struct kernel_cpu *cpu = this_cpu();

	if (READ_ONCE(event->on_cpu) == cpu->sim.number && event->must_disable) {
		cpu_events_stamp(cpu);
		event_disable_here(event, NULL);
	}
	if (READ_ONCE(cpu->events.has_throttled))
		tick_request(cpu);

	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	if (take(event->must_wake)) {
		if (event->root->ring)
			wake_ring(event->root->ring);
		send_pending(event);
	}
	if (take(event->must_trap))
		send(event, SIGTRAP, TRAP_CODE_PERF);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
}

static bool is_hung_up(const struct perfsim_event *event)
{
	return !event->ring ||
	       (READ_ONCE(event->state) <= PERFSIM_EVENT_EXITED && list_is_empty(&event->children));
}

/* Make the descriptors readable exactly if poll would have something to say. */
static void refresh_fd(const struct perfsim_event *event)
{
	const bool is_ready = is_hung_up(event) || READ_ONCE(event->ring->poll);
	eventfd_t unused;

	if (event->on_ready)
		event->on_ready(event->ready_data, is_ready);
	if (event->fd < 0)
		return;
	eventfd_read(event->fd, &unused);
	if (is_ready)
		eventfd_write(event->fd, 1);
}

/* A ring's wakeups pass over the events that nobody could hear. This needs the wake lock. */
static void hear(struct perfsim_event *event)
{
	event->is_heard = true;
	if (event->ring && list_is_empty(&event->listener_node))
		list_append(&event->listener_node, &event->ring->listeners);
}

void event_attach_ring(struct perfsim_event *event, struct ring *ring)
{
	const struct ring *old = event->ring;

	if (ring == old)
		return;

	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	list_remove(&event->ring_node);
	list_remove(&event->listener_node);
	if (ring)
		list_append(&event->ring_node, &ring->events);
	/* Pairs with output_begin(). The old ring outlasts its mappings by a grace period. */
	store_release(event->ring, ring);
	if (event->is_heard)
		hear(event);
	refresh_fd(event);
	if (old)
		wake(event, false);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
	point(&event->kernel->sim, ring ? "ring.attached" : "ring.detached", ring ?: old, event->id,
	      ring ? ring->size : 0);
}

void event_wake_hung_up(struct perfsim_event *event)
{
	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	wake(event, is_hung_up(event));
	send_pending(event);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
}

static int poll_now(struct perfsim_event *event)
{
	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);
	const int ready = is_hung_up(event) ? POLLHUP
					    : (int)__atomic_exchange_n(&event->ring->poll, 0,
								       __ATOMIC_ACQUIRE);

	hear(event);
	refresh_fd(event);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
	return ready;
}

struct sleeper {
	const struct perfsim_event *event;
	uint32_t wakeups;
};

static bool is_woken(const void *object)
{
	const struct sleeper *sleeper = object;

	return load_acquire(sleeper->event->wakeups) != sleeper->wakeups;
}

static void end_poll(struct perfsim_event *event)
{
	struct kernel *kernel = event->kernel;

	event_put(event);
	kernel_leave(kernel);
}

static void end_cancelled_poll(void *data)
{
	struct perfsim_event *event = data;

	mutex_lock(&event->kernel->sim, &event->kernel->lock);
	end_poll(event);
}

/* Called with the events lock, which it drops while it sleeps. */
static int poll_until(struct perfsim_event *event, uint64_t deadline)
{
	struct kernel *kernel = event->kernel;

	for (bool may_sleep = true;;) {
		const struct sleeper sleeper = { event, load_acquire(event->wakeups) };
		const int ready = poll_now(event);
		const uint64_t now = host_clock(CLOCK_MONOTONIC);

		if (ready || !may_sleep || now >= deadline)
			return ready;
		mutex_unlock(&kernel->sim, &kernel->lock);
		may_sleep = wait_cancellable(is_woken, &sleeper, "poll",
					     deadline == NO_DEADLINE ? FOR_EVER : deadline - now,
					     end_cancelled_poll, event);
		mutex_lock(&kernel->sim, &kernel->lock);
	}
}

int perfsim_event_poll(struct perfsim_event *event, int timeout_ms)
{
	cancellation_point();

	int result = event_enter(event);

	if (result)
		return result;
	event->references++;
	result = event_should_fail(event, FAILING_POLL, 0)
			 ?: poll_until(event, timeout_ms < 0 ? NO_DEADLINE
							     : host_clock(CLOCK_MONOTONIC) +
								       timeout_ms * NS_PER_MS);
	end_poll(event);
	return result;
}

int event_poll_now(struct perfsim_event *event)
{
	int result = event_enter(event);

	if (result)
		return result;
	result = poll_now(event);
	kernel_leave(event->kernel);
	return result;
}

static void close_abandoned_fd(void *event)
{
	event_close_fd(event);
}

int perfsim_event_peek(struct perfsim_event *event)
{
	int result = event_enter(event);

	if (result)
		return result;
	result = is_hung_up(event) ? POLLHUP : (int)load_acquire(event->ring->poll);
	kernel_leave(event->kernel);
	return result;
}

static int open_fd(struct perfsim_event *event)
{
	const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	const int error = errno;

	if (fd < 0)
		return refuse(error, "cannot make a descriptor: %s", strerror(error));
	__atomic_add_fetch(&event->kernel->sim.shared, 1, __ATOMIC_RELAXED);

	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	event->fd = fd;
	hear(event);
	sim_if_abandoned(event, close_abandoned_fd);
	refresh_fd(event);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
	return fd;
}

int perfsim_event_fd(struct perfsim_event *event)
{
	int result = event_enter(event);

	if (result)
		return result;
	result = event->fd >= 0 ? event->fd : open_fd(event);
	kernel_leave(event->kernel);
	return result;
}

void event_close_fd(struct perfsim_event *event)
{
	if (event->fd < 0)
		return;
	close(event->fd);
	sim_if_abandoned(event, NULL);
	__atomic_sub_fetch(&event->kernel->sim.shared, 1, __ATOMIC_RELAXED);
}

int perfsim_event_on_wakeup(struct perfsim_event *event, perfsim_wakeup_fn *wakeup, void *data)
{
	const int error = event_enter(event);

	if (error)
		return error;

	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	event->on_wakeup = wakeup;
	event->wakeup_data = data;
	hear(event);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
	kernel_leave(event->kernel);
	return 0;
}

int event_on_ready(struct perfsim_event *event, void (*on_ready)(void *data, bool is_ready),
		   void *data)
{
	const int error = event_enter(event);

	if (error)
		return error;

	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	event->on_ready = on_ready;
	event->ready_data = data;
	hear(event);
	refresh_fd(event);
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
	kernel_leave(event->kernel);
	return 0;
}

int perfsim_event_on_signal(struct perfsim_event *event, perfsim_signal_fn *handler, void *data)
{
	const int error = event_enter(event);

	if (error)
		return error;
	event_with_children(event, event_leave_fast_path);

	const uint8_t flags = spin_lock_irqsave(&event->kernel->wake_lock);

	WRITE_ONCE(event->on_signal, handler);
	event_set_async(event, handler);
	event->signal_data = data;
	spin_unlock_irqrestore(&event->kernel->wake_lock, flags);
	kernel_leave(event->kernel);
	return 0;
}
