/*
 * What labs/lab.h gives an answer, made of the simulator's own contexts, locks and RCU.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <string.h>

const char *const context_names[] = { "task", "softirq", "hardirq", "NMI" };

/* What keeps each CPU's task from sleeping. */
static struct {
	int read_sections, spinlocks;
} held[LAB_CPUS];

void kernel_reset(void)
{
	memset(held, 0, sizeof(held));
}

void kernel_might_sleep(const char *function)
{
	static const char *const interrupts[] = { NULL, "in a softirq", "in a hardirq",
						  "in an NMI" };
	const struct call *call = this_call();
	const char *reason = interrupts[call->context];

	if (!reason && held[call->cpu].read_sections)
		reason = "inside an RCU read section";
	if (!reason && held[call->cpu].spinlocks)
		reason = "with a spinlock held";
	if (!reason && call->is_masking)
		reason = "with interrupts masked";
	if (reason)
		fail_at_line("sleep-in-atomic", 0, "runs %s, where nothing may sleep, and %s can.",
			     reason, function);
}

GIVEN(void, printk, (const char *format, ...))
{
	char text[PERFSIM_NOTE_SIZE];
	va_list arguments;

	GIVEN_ENTER();
	if (!is_telling)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	lab_note("Line %d says: %.*s", lab_line(), (int)strcspn(text, "\n"), text);
}

GIVEN(int, this_cpu, (void))
{
	return this_call()->cpu;
}

GIVEN(int, this_context, (void))
{
	return this_call()->context;
}

GIVEN(unsigned long, local_irq_save, (void))
{
	GIVEN_ENTER();
	call_step();

	const bool was_masked = perfsim_irq_disable();

	this_call()->is_masking |= !was_masked;
	if (this_call()->is_noted)
		lab_note("Line %d masks interrupts.", lab_line());
	return was_masked;
}

GIVEN(void, local_irq_restore, (unsigned long was_masked))
{
	GIVEN_ENTER();
	if (was_masked)
		return;
	if (this_call()->context >= PERFSIM_HARDIRQ)
		fail_at_line("unbalanced", 0, "unmasks interrupts inside an interrupt's handler.");
	lab_note("Line %d unmasks interrupts.", lab_line());
	this_call()->is_masking = false;
	perfsim_irq_enable();
}

static void order(bool acquires, bool releases)
{
	call_report(&(struct access){ .acquires = acquires, .releases = releases }, 0);
}

GIVEN(void, smp_mb, (void))
{
	GIVEN_ENTER();
	lab_note("Line %d is a full barrier.", lab_line());
	order(true, true);
}

GIVEN(void, smp_rmb, (void))
{
	GIVEN_ENTER();
	lab_note("Line %d is a read barrier.", lab_line());
	order(true, false);
}

GIVEN(void, smp_wmb, (void))
{
	GIVEN_ENTER();
	lab_note("Line %d is a write barrier.", lab_line());
	call_report(&(struct access){ .releases = true, .is_wmb = true }, 0);
}

static void check_lock(struct perfsim_lock *lock)
{
	memory_check(&(struct access){ .address = lock, .size = sizeof(*lock), .writes = true });
}

static void take(struct perfsim_lock *lock, int (*operation)(struct perfsim_lock *lock))
{
	size_t offset;

	check_lock(lock);
	lock->name = answer_variable(lock, &offset) ? answer_variable(lock, &offset)->name : NULL;
	if (operation(lock) < 0)
		fail_at_line(
			"deadlock", 0, "waits for a lock that its own CPU holds, %s.",
			this_call()->context == PERFSIM_TASK
				? "so it waits for ever"
				: "and the code that it interrupted cannot go on to release it");
	check_lock(lock);
	this_call()->locks++;
	order(true, false);
}

static void release(struct perfsim_lock *lock, int (*operation)(struct perfsim_lock *lock))
{
	check_lock(lock);
	this_call()->locks--;
	order(false, true);
	if (operation(lock) < 0)
		fail_at_line("unbalanced", 0, "releases a lock that it does not hold.");
}

GIVEN(void, mutex_lock, (struct perfsim_lock * lock))
{
	GIVEN_ENTER();
	kernel_might_sleep("mutex_lock()");
	take(lock, perfsim_mutex_lock);
}

GIVEN(void, mutex_unlock, (struct perfsim_lock * lock))
{
	GIVEN_ENTER();
	release(lock, perfsim_mutex_unlock);
}

GIVEN(void, spin_lock, (struct perfsim_lock * lock))
{
	GIVEN_ENTER();
	take(lock, perfsim_spin_lock);
	held[this_call()->cpu].spinlocks++;
}

GIVEN(void, spin_unlock, (struct perfsim_lock * lock))
{
	GIVEN_ENTER();
	release(lock, perfsim_spin_unlock);
	held[this_call()->cpu].spinlocks--;
}

/* The library's point comes once the section is open, so the moment before it needs a step. */
GIVEN(void, rcu_read_lock, (void))
{
	GIVEN_ENTER();
	call_step();
	held[this_call()->cpu].read_sections++;
	this_call()->read_sections++;
	perfsim_rcu_read_lock();
}

GIVEN(void, rcu_read_unlock, (void))
{
	GIVEN_ENTER();
	if (perfsim_rcu_read_unlock() < 0)
		fail_at_line("unbalanced", 0, "ends an RCU read section that has not begun.");
	held[this_call()->cpu].read_sections--;
	this_call()->read_sections--;
}

GIVEN(void, synchronize_rcu, (void))
{
	GIVEN_ENTER();
	kernel_might_sleep("synchronize_rcu()");
	perfsim_rcu_synchronize();
	order(true, true);
}

GIVEN(void *, kzalloc, (size_t size))
{
	GIVEN_ENTER();
	return memory_allocate(size, 0);
}

GIVEN(void, kfree, (const void *block))
{
	GIVEN_ENTER();
	memory_free(block);
}
