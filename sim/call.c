/*
 * Running a function on another CPU, and waiting for it. Linux: smp_call_function_single().
 */
#include "sim/machine.h"
#include "sim/tsan.h"
#include "sim/wait.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Two of the host's longest ticks. A store takes microseconds to be seen, or at most one tick. */
#define STORES_SETTLE_NS 20000000

/* A posted call goes to whoever changes its state first: the owner or the caller. */
enum call_state {
	CALL_NONE,
	CALL_POSTED,
	CALL_SERVED,   /* the owner is running it */
	CALL_BORROWED, /* the caller is running it */
};

static bool take(struct cpu *cpu, enum call_state how)
{
	uint32_t posted = CALL_POSTED;

	return __atomic_compare_exchange_n(&cpu->call.state, &posted, how, false, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

/* ThreadSanitizer is told of each hand-over: it sees no atomics inside its own pthread_create(). */
static void run(struct cpu *cpu)
{
	tsan_acquire(&cpu->call);
	clock_run_until(cpu, cpu->call.time);
	cpu->call.function(cpu->call.data);
	cpu_poll(cpu);

	/* Either store hands the CPU back: to an owner that is polling, or to one that waits. */
	tsan_release(&cpu->call);
	__atomic_and_fetch(&cpu->pending, ~PENDING_CALL, __ATOMIC_RELEASE);
	store_release(cpu->call.state, CALL_NONE);
	wake_waiters();
}

static bool is_returned(const void *cpu)
{
	return load_acquire(((const struct cpu *)cpu)->call.state) != CALL_BORROWED;
}

bool cpu_call_settle(struct cpu *cpu)
{
	if (cpu != this_thread.home)
		return false;

	/* A borrower masks too, so the flags are ours only if the state after them says so. */
	const bool masked = load_acquire(cpu->flags) & CPU_MASKED;

	switch (load_acquire(cpu->call.state)) {
	case CALL_BORROWED:
		wait_in_place(is_returned, cpu, "a borrowed CPU");
		return true;
	case CALL_POSTED:
		if (masked)
			return false;
		if (take(cpu, CALL_SERVED))
			run(cpu);
		return true;
	default:
		return false;
	}
}

bool cpu_is_serving(void)
{
	return load_acquire(this_thread.cpu->call.state) == CALL_SERVED;
}

bool fence_threads(void)
{
	const int saved_errno = errno;
	/* liburcu registered the process for this when it was loaded, if the host allowed it. */
	const bool fenced = !syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);

	errno = saved_errno;
	return fenced;
}

static bool is_done(const void *cpu)
{
	return load_acquire(((const struct cpu *)cpu)->call.state) == CALL_NONE;
}

/*
 * The owner raises its depth and then looks for a call, with no fence between; we post the call
 * and then look at its depth. This fence stands in for the owner's, so one of us sees the other.
 *
 * If the host refuses it, PENDING_FENCE sends the owner through a fence of its own at every look
 * from then on. That leaves the look which it may have just made, and we wait that one out.
 */
static void fence_owner(struct cpu *cpu)
{
	if ((READ_ONCE(cpu->pending) & PENDING_FENCE) || fence_threads())
		return;
	__atomic_or_fetch(&cpu->pending, PENDING_FENCE, __ATOMIC_SEQ_CST);
	wait_for(is_done, cpu, "a call to another CPU", STORES_SETTLE_NS);
}

static bool can_borrow(const struct cpu *cpu)
{
	if (!cpu->owner)
		return true;
	return !load_acquire(cpu->owner->inside) && !(load_acquire(cpu->flags) & CPU_MASKED);
}

static bool is_done_or_free(const void *object)
{
	const struct cpu *cpu = object;
	const uint32_t state = load_acquire(cpu->call.state);

	return state == CALL_NONE || (state == CALL_POSTED && can_borrow(cpu));
}

static void borrow(struct cpu *target)
{
	struct cpu *own = this_thread.cpu;

	this_thread.cpu = target;
	barrier();
	run(target);
	barrier();
	this_thread.cpu = own;
}

void cpu_visit(struct cpu *target, uint64_t time, perfsim_handler_fn *function, void *data)
{
	struct cpu_call *call = &target->call;

	if (target == this_thread.cpu) {
		clock_run_until(target, time);
		function(data);
		return;
	}

	point(target->machine, "call.send", NULL, target->number, 0);
	lock_acquire(&call->gate);
	call->time = time;
	call->function = function;
	call->data = data;
	tsan_release(call);
	/* The bit goes first: whoever runs the call clears it. */
	__atomic_or_fetch(&target->pending, PENDING_CALL, __ATOMIC_SEQ_CST);
	__atomic_store_n(&call->state, CALL_POSTED, __ATOMIC_SEQ_CST);
	/* Under a scheduler one thread runs at a time, which is fence enough. */
	if (target->owner && !this_thread.scheduler)
		fence_owner(target);

	while (load_acquire(call->state) != CALL_NONE) {
		if (can_borrow(target) && take(target, CALL_BORROWED))
			borrow(target);
		else
			wait_until(is_done_or_free, target, "a call to another CPU");
	}
	tsan_acquire(call);
	lock_release(&call->gate);
}

static void arrive(void *unused UNUSED)
{
}

void fence_cpus(struct perfsim_machine *machine)
{
	for_each_cpu(cpu, machine) {
		/* The gate waits out a borrower, and orders us before the next owner. */
		lock_acquire(&cpu->call.gate);

		const bool is_running = cpu->owner && cpu->owner != &this_thread;

		lock_release(&cpu->call.gate);
		if (is_running)
			cpu_visit(cpu, 0, arrive, NULL);
	}
}

struct ipi {
	perfsim_handler_fn *function;
	void *data;
};

static void take_ipi(void *data)
{
	const struct ipi *ipi = data;

	irq_run(this_thread.cpu, PERFSIM_HARDIRQ, ipi->function, ipi->data);
}

void cpu_call(struct cpu *target, perfsim_handler_fn *function, void *data)
{
	if (target != this_thread.cpu) {
		cpu_visit(target, clock_of_caller(target->machine), take_ipi,
			  &(struct ipi){ function, data });
		return;
	}

	const uint8_t flags = irq_save(target);

	function(data);
	irq_restore(target, flags);
}
