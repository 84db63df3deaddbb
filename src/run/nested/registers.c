/*
 * A held thread's registers, as its tracer sees them. Linux: arch/x86/kernel/ptrace.c.
 *
 * The debug registers are not the CPU's. Each address that a tracer sets is a breakpoint event that
 * the kernel owns, so it competes with the program's own events, and lasts until exec or exit.
 */
#include "src/run/files/files.h"
#include "src/run/nested/bond.h"

#include <linux/hw_breakpoint.h>
#include <string.h>
#include <sys/debugreg.h>

#define USER_AREA_SIZE 928 /* the kernel's struct user has two words more than libc's */
#define FIRST_DEBUG_REGISTER offsetof(struct user, u_debugreg[0])
#define LAST_DEBUG_REGISTER offsetof(struct user, u_debugreg[DR_CONTROL])
#define STATUS_AT_REST 0xffff0ff0 /* the bits of DR6 that are 1 when nothing has happened */

/* The signal comes before the thread's next instruction, even if the thread has blocked it. */
static void take_hit(struct perfsim_event *event, const struct perfsim_overflow *overflow UNUSED,
		     void *data)
{
	struct tracee *tracee = data;
	struct debug_registers *debug = &tracee->nested.debug;
	siginfo_t *trap = &tracee->due_trap;

	if (!trap->si_signo || trap->si_code != TRAP_HWBKPT)
		debug->status = 0;
	for (unsigned int i = 0; i < THREAD_WATCHES; i++)
		if (debug->slots[i].event == event)
			debug->status |= DR_TRAP0 << i;
	*trap = (siginfo_t){ .si_signo = SIGTRAP, .si_code = TRAP_HWBKPT };
	trap->si_addr = (void *)tracee->regs.rip;
	thread_set_mask(tracee->tid, thread_get_mask(tracee->tid) & ~SIGNAL_BIT(SIGTRAP));
}

/* Make or change the event of @slot. If that is refused, it stays as it was. */
static int set_slot(struct tracee *tracee, struct debug_slot *slot, struct watch watch, bool is_on)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
					.size = sizeof(attr),
					.sample_period = 1,
					.disabled = !is_on,
					.pinned = 1,
					.exclude_kernel = 1,
					.bp_type = watch.kinds,
					.bp_addr = watch.address,
					.bp_len = watch.length };
	const bool is_new = !slot->event;
	const int error =
		is_new ? perfsim_counter_create(run_machine, &attr, tracee->task, -1, take_hit,
						tracee, &slot->event)
		       : perfsim_event_ioctl(slot->event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
					     (uintptr_t)&attr);

	if (error)
		return error;
	demand.breakpoints += is_new;
	slot->watch = watch;
	slot->is_on = is_on;
	return 0;
}

/* Until DR7 says what to watch, it is a write of one byte, which suits any address. */
static int set_address(struct tracee *tracee, struct debug_slot *slot, uint64_t address)
{
	struct watch watch =
		slot->event ? slot->watch : (struct watch){ .length = 1, .kinds = HW_BREAKPOINT_W };

	watch.address = address;
	return set_slot(tracee, slot, watch, slot->is_on);
}

/* Obey the part of DR7, which is @control, that is about the address in register @number. */
static int apply_control(struct tracee *tracee, unsigned int number, uint64_t control)
{
	static const uint8_t lengths[] = {
		[DR_LEN_1] = 1, [DR_LEN_2] = 2, [DR_LEN_4] = 4, [DR_LEN_8] = 8
	};
	struct debug_slot *slot = &tracee->nested.debug.slots[number];
	const bool is_on = control >> (number * DR_ENABLE_SIZE) & ((1 << DR_ENABLE_SIZE) - 1);
	const uint64_t bits = control >> (DR_CONTROL_SHIFT + number * DR_CONTROL_SIZE);
	const unsigned int access = bits & DR_RW_READ;
	struct watch watch = { slot->watch.address, lengths[bits & DR_LEN_4], HW_BREAKPOINT_X };

	if (!is_on && !slot->event)
		return 0;
	if (access == DR_RW_EXECUTE && watch.length == 1)
		watch.length = sizeof(long);
	else if (access == DR_RW_WRITE || access == DR_RW_READ)
		watch.kinds = access == DR_RW_WRITE ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW;
	else
		return -EINVAL;
	return set_slot(tracee, slot, watch, is_on);
}

/* All four change, or none does. But an event that was made on the way stays, switched off. */
static int set_control(struct tracee *tracee, uint64_t control)
{
	struct debug_registers *debug = &tracee->nested.debug;
	int error = 0;

	for (unsigned int i = 0; i < THREAD_WATCHES && !error; i++)
		error = apply_control(tracee, i, control);
	if (!error)
		debug->control = control;
	for (unsigned int i = 0; i < THREAD_WATCHES && error; i++)
		apply_control(tracee, i, debug->control);
	return error;
}

static bool is_in_user_area(uint64_t offset)
{
	return offset % sizeof(long) == 0 && offset < USER_AREA_SIZE;
}

/* Returns its number, or -1. */
static int debug_register_at(uint64_t offset)
{
	return offset >= FIRST_DEBUG_REGISTER && offset <= LAST_DEBUG_REGISTER
		       ? (int)((offset - FIRST_DEBUG_REGISTER) / sizeof(long))
		       : -1;
}

int registers_peek(const struct tracee *tracee, uint64_t offset, uint64_t *value)
{
	const struct debug_registers *debug = &tracee->nested.debug;
	const int number = debug_register_at(offset);

	if (!is_in_user_area(offset))
		return -EIO;
	*value = 0;
	if (offset < sizeof(tracee->regs))
		memcpy(value, (const char *)&tracee->regs + offset, sizeof(*value));
	else if (number == DR_STATUS)
		*value = debug->status ^ STATUS_AT_REST;
	else if (number == DR_CONTROL)
		*value = debug->control;
	else if (number >= 0 && number < THREAD_WATCHES)
		*value = debug->slots[number].watch.address;
	return 0;
}

int registers_poke(struct tracee *tracee, uint64_t offset, uint64_t value)
{
	struct debug_registers *debug = &tracee->nested.debug;
	const int number = is_in_user_area(offset) ? debug_register_at(offset) : -1;

	if (!tracee->task)
		return -ESRCH;
	if (number == DR_CONTROL)
		return set_control(tracee, value);
	if (number >= 0 && number < THREAD_WATCHES)
		return set_address(tracee, &debug->slots[number], value);
	if (number != DR_STATUS)
		return -EIO;
	debug->status = value ^ STATUS_AT_REST;
	return 0;
}

void nested_clear_breakpoints(struct tracee *tracee)
{
	struct debug_registers *debug = &tracee->nested.debug;

	for (unsigned int i = 0; i < THREAD_WATCHES; i++) {
		if (debug->slots[i].event) {
			run_check(perfsim_event_close(debug->slots[i].event));
			demand.breakpoints--;
		}
	}
	*debug = (struct debug_registers){ 0 };
}
