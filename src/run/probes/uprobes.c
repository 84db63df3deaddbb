/*
 * A thread comes to a uprobe, or returns from a function that has a uretprobe.
 * Linux: handle_swbp(), prepare_uretprobe() and uprobe_handle_trampoline().
 *
 * The probes fire as the thread is about to go on from there. One that is running freely is brought
 * to that by the breakpoint. One whose instructions are counted stops by itself, since a breakpoint
 * is never translated.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/probes/probes.h"

#include <string.h>

#define PUSH_RBP 0x55

/* A return that no call is waiting for goes on to the ud2, and gets SIGILL as on Linux. */
#define TRAMPOLINE (BREAKPOINT | 0x0b0f << 8)

static struct probing *probing_of(struct tracee *tracee)
{
	tracee->probing = tracee->probing ?: run_allocated(calloc(1, sizeof(*tracee->probing)));
	return tracee->probing;
}

/* A function that has a uretprobe returns to the area's first byte. */
static bool is_trampoline(const struct sites *sites, uint64_t address)
{
	return sites && sites->area && address == sites->area;
}

static bool has_breakpoint_behind(const struct tracee *tracee)
{
	const struct sites *sites = sites_of(tracee);

	return site_at(sites, tracee->regs.rip - 1) || is_trampoline(sites, tracee->regs.rip - 1);
}

bool uprobes_may_trap(const struct tracee *tracee)
{
	const struct sites *sites = sites_of(tracee);

	return sites && (sites->is_watched || (tracee->probing && tracee->probing->return_count) ||
			 has_breakpoint_behind(tracee));
}

/* An interrupt can come between a breakpoint and its trap. */
bool uprobes_are_trapping(const struct tracee *tracee)
{
	return !(tracee->probing && tracee->probing->has_just_passed) &&
	       has_breakpoint_behind(tracee) &&
	       (tracee_status(tracee, "SigPnd", 16) & SIGNAL_BIT(SIGTRAP));
}

static void go_to(struct tracee *tracee, uint64_t ip)
{
	tracee->regs.rip = ip;
	tracee->regs.orig_rax = -1ULL;
	thread_set_registers(tracee->tid, &tracee->regs);
}

void uprobes_settle(struct tracee *tracee, struct stop *stop)
{
	siginfo_t info;

	if (tracee->probing && tracee->probing->detour.copy) {
		detour_end(tracee, stop);
		return;
	}
	if (tracee->probing)
		tracee->probing->has_just_passed = false;
	if (stop->kind == STOP_SIGNAL && stop->status == SIGTRAP && has_breakpoint_behind(tracee) &&
	    thread_get_signal(tracee->tid, &info) && info.si_code == SI_KERNEL) {
		go_to(tracee, tracee->regs.rip - 1);
		stop->kind = STOP_INTERRUPT;
	}
}

/* Returns whether a uretprobe is enabled there. */
static bool fire(struct tracee *tracee, const struct spot *spot, uint64_t address,
		 bool has_returned)
{
	if (!tracee->task)
		return false;
	place_move(tracee, &tracee->here);
	tracee->is_placed = false;
	return perfsim_private_hit_uprobes(&spot->place, address, has_returned);
}

static struct pending_return *newest_return(struct probing *probing)
{
	return probing->return_count ? &probing->returns[probing->return_count - 1] : NULL;
}

/* Calls that are no higher in the stack than this one have been left by longjmp(). */
static void await_return(struct tracee *tracee, const struct site *site)
{
	struct probing *probing = tracee->probing;
	const uint64_t trampoline = sites_of(tracee)->area;
	struct pending_return call = { site->spot, site->address, .stack = tracee->regs.rsp };

	if (probing->return_count == MAX_RETURNS ||
	    !thread_poke(tracee->tid, trampoline, TRAMPOLINE) ||
	    tracee_read(tracee, call.stack, &call.to, sizeof(call.to)))
		return;
	call.is_chained = call.to == trampoline;
	while (probing->return_count &&
	       newest_return(probing)->stack < call.stack + !call.is_chained)
		probing->return_count--;
	if (call.is_chained ? !probing->return_count
			    : tracee_write(tracee, call.stack, &trampoline, sizeof(trampoline)))
		return;
	if (call.is_chained)
		call.to = newest_return(probing)->to;
	probing->returns[probing->return_count++] = call;
}

/* How many calls there are under the newest one and those that it is chained to. */
static size_t count_outer_returns(const struct probing *probing)
{
	size_t count = probing->return_count - 1;

	while (probing->returns[count].is_chained)
		count--;
	return count;
}

/* If a call further out is below the stack pointer too, the newest was left by longjmp(). */
static void take_return(struct tracee *tracee)
{
	struct probing *probing = probing_of(tracee);
	size_t outer;

	if (!probing->return_count) {
		go_to(tracee, tracee->regs.rip + 1);
		return;
	}
	while ((outer = count_outer_returns(probing)) &&
	       probing->returns[outer - 1].stack < tracee->regs.rsp)
		probing->return_count = outer;
	go_to(tracee, newest_return(probing)->to);
	while (probing->return_count > outer) {
		const struct pending_return *call = &probing->returns[--probing->return_count];

		fire(tracee, call->spot, call->function, true);
	}
	signals_send_due_trap(tracee);
}

bool uprobes_reach(struct tracee *tracee, struct instruction *next)
{
	const struct sites *sites = sites_of(tracee);

	if (is_trampoline(sites, tracee->regs.rip))
		take_return(tracee);

	const struct site *site = site_at(sites, tracee->regs.rip);

	if (!site || !site->is_set || !sites_map_area(tracee)) {
		if (tracee->probing)
			tracee->probing->passing = 0;
		return false;
	}

	struct probing *probing = probing_of(tracee);

	memcpy(next->bytes, site->bytes, sizeof(next->bytes));
	instruction_decode(next, site->address, sizeof(next->bytes));
	if (probing->passing == site->address)
		return true;
	probing->passing = site->address;
	breakpoints_pass(tracee);
	probing->is_at_entry =
		site->bytes[0] == PUSH_RBP || next->decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64;

	const bool awaits_return = fire(tracee, site->spot, site->address, false);

	probing->is_at_entry = false;
	if (awaits_return)
		await_return(tracee, site);
	return true;
}

/* Linux: is_uprobe_at_func_entry() and fixup_uretprobe_trampoline_entries(). */
size_t uprobes_correct_callers(const struct tracee *tracee, uint64_t *callers, size_t count,
			       size_t room)
{
	const struct probing *probing = tracee->probing;
	uint64_t first;

	if (!probing)
		return count;
	if (probing->is_at_entry && !tracee_read(tracee, tracee->regs.rsp, &first, sizeof(first))) {
		count = min_u64(count + 1, room);
		memmove(callers + 1, callers, (count - 1) * sizeof(*callers));
		callers[0] = first;
	}
	for (size_t i = 0, left = probing->return_count; i < count && left; i++)
		if (is_trampoline(sites_of(tracee), callers[i]))
			callers[i] = probing->returns[--left].to;
	return count;
}

/* A new thread has a stack of its own, and a new process a copy of its parent's. */
void uprobes_fork(const struct tracee *parent, struct tracee *child)
{
	sites_fork(parent, child);
	if (parent->probing && child->process != parent->process)
		*probing_of(child) = *parent->probing;
}

void uprobes_forget(struct tracee *tracee)
{
	free(tracee->probing);
	tracee->probing = NULL;
}
