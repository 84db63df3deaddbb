/*
 * Exact counts: choosing how a thread runs until its next stop, and counting what it then did.
 *
 * It runs freely for as many instructions as cannot cause an interrupt. One that might is run
 * alone, so a sample has that instruction's address, and the registers and stack that it started
 * with. A signal for it comes before the next.
 */
#include "sim/work.h"
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/probes/probes.h"
#include "src/run/tasks/tasks.h"

#include <asm/processor-flags.h>
#include <elf.h>
#include <string.h>
#include <sys/prctl.h>

#define CS_64_BIT 0x33

bool exact_shows_intel(const struct tracee *tracee)
{
	return run_options.intel || space_has_papi(tracee);
}

/* A group that cannot fit may be keeping the rest off the counters, until work brings a tick. */
static bool has_counters_on(void)
{
	return perfsim_private_is_counting() || perfsim_private_is_multiplexing();
}

bool exact_is_needed(const struct tracee *tracee)
{
	return run_is_exact() && tracee->task && !tracee->process->is_estimated &&
	       (exact_shows_intel(tracee) || has_counters_on());
}

static void give_up(struct tracee *tracee, const char *reason)
{
	char name[PERFSIM_COMM_SIZE + 1];

	if (tracee->lost)
		return;
	tracee_read_file(tracee, "comm", name, sizeof(name));
	run_warn("the counts of %.*s (pid %d) are estimated from CPU time from here on, since %s",
		 (int)strcspn(name, "\n"), name, tracee->process->pid, reason);
	tracee->process->is_estimated = true;
	counts_skip_time(tracee);
}

/* Returns NULL, or why the thread cannot be counted. */
static const char *prepare(struct tracee *tracee)
{
	if (tracee->regs.cs != CS_64_BIT)
		return "it runs 32-bit code";
	if (tracee->regs.eflags & X86_EFLAGS_TF)
		return "it sets the trap flag";
	if (run_options.counts == COUNTS_STEPS)
		return NULL;
	return translator_prepare(tracee, branches_are_wanted());
}

/* An interrupt in a longer run was not foreseen: the thread has changed CPU, or its events have. */
static void retire(struct tracee *tracee, const struct tally *tally)
{
	if (!tracee->is_placed && !work_is_quiet(tracee, tally))
		place_move(tracee, &tracee->here);
	tracee->is_placed &= !tally->of[INSTRUCTIONS];
	tracee->usage.knows_time = false;
	work_retire(tracee, tally);
}

static void retire_one(struct tracee *tracee, const struct perfsim_op *op, const bool is[CLASSES])
{
	struct tally tally;

	for (size_t i = 0; i < CLASSES; i++)
		tally.of[i] = is[i];
	if (branches_are_wanted())
		branches_retire(tracee, op, 1, tracee->regs.rip);
	retire(tracee, &tally);
}

/* A string instruction may stop many times on its way, and keeps the place where it began. */
static uint32_t choose_budget(struct tracee *tracee)
{
	const uint32_t quiet = work_quiet_instructions(tracee);

	if (!quiet && !(tracee->is_placed && tracee->here.frame.ip == tracee->regs.rip))
		place_move(tracee, &tracee->here);
	tracee->is_placed = !quiet;
	return quiet ?: 1;
}

static bool try_emulating(struct tracee *tracee, const struct instruction *instruction)
{
	if (!emulate(tracee, instruction))
		return false;
	tracee->regs.rip = instruction_end(instruction);
	tracee->regs.orig_rax = -1ULL;
	thread_set_registers(tracee->tid, &tracee->regs);
	retire_one(tracee, &instruction->op, instruction->form.is);
	return true;
}

static enum pace choose_counted_pace(struct tracee *tracee)
{
	struct instruction next;
	bool is_probed;

	do {
		is_probed = uprobes_reach(tracee, &next);

		const char *obstacle = exact_is_needed(tracee) ? prepare(tracee) : NULL;

		if (obstacle)
			give_up(tracee, obstacle);
		if (obstacle || !exact_is_needed(tracee)) {
			if (!is_probed || tracee->lost)
				return PACE_FREE;
			break;
		}

		const uint32_t budget = choose_budget(tracee);

		if (is_probed)
			continue;
		if (run_options.counts == COUNTS_EXACT && translator_enter(tracee, budget))
			return PACE_TRANSLATED;
		translator_fetch(tracee, &next);
	} while (try_emulating(tracee, &next));

	if (next.handling == HANDLE_SYSTEM_CALL)
		return PACE_TO_CALL;
	steps_begin(tracee, &next);
	if (is_probed)
		detour_begin(tracee, &next);
	return PACE_STEP;
}

static bool may_trap(const struct tracee *tracee)
{
	return breakpoints_kinds(tracee) || uprobes_may_trap(tracee);
}

/*
 * A call such as epoll_pwait() keeps its own signal mask until the handler is entered, and to set
 * the thread's mask would lose that. So a signal that has cut such a call short must come first.
 */
static bool is_owed_signal(const struct tracee *tracee)
{
	return (long)tracee->regs.rax == -EINTR && (int)tracee->regs.orig_rax != -1 &&
	       (may_trap(tracee) || run_options.counts == COUNTS_STEPS) &&
	       ((tracee_status(tracee, "SigPnd", 16) | tracee_status(tracee, "ShdPnd", 16)) &
		~tracee_status(tracee, "SigBlk", 16));
}

static enum pace choose_pace(struct tracee *tracee, int signal)
{
	if (signal) {
		tracee->must_enter = false;
		if (tracee->handler.is_due || exact_is_needed(tracee) || may_trap(tracee))
			return PACE_TO_HANDLER;
	} else if (tracee->must_enter || call_will_restart(tracee) || is_owed_signal(tracee)) {
		return PACE_TO_CALL;
	}
	tracee->usage.is_repeat = false;
	return uprobes_are_trapping(tracee) ? PACE_FREE : choose_counted_pace(tracee);
}

enum pace exact_choose_pace(struct tracee *tracee, int signal)
{
	breakpoints_arm(tracee);

	const enum pace pace = choose_pace(tracee, signal);
	const bool runs_on = pace == PACE_FREE || pace == PACE_TRANSLATED;

	if (pace == PACE_FREE && !tracee->usage.knows_time)
		counts_skip_time(tracee);
	if (pace == PACE_STEP || (runs_on && (may_trap(tracee) || tracee->traps.is_next_taken)))
		traps_open(tracee);
	else
		traps_release(tracee);
	return pace;
}

void exact_settle(struct tracee *tracee, struct stop *stop)
{
	const enum pace pace = tracee->pace;
	const struct step *step = &tracee->step;
	uint32_t hit = breakpoints_take_trap(tracee, stop);

	traps_close(tracee, stop);
	tracee->pace = PACE_FREE;
	if (pace == PACE_TRANSLATED) {
		const struct tally tally = translator_leave(tracee, stop, branches_retire);

		retire(tracee, &tally);
		if (hit && translator_take_back_access(tracee))
			hit = 0;
	} else if (pace == PACE_STEP && steps_end(tracee, stop) && step->is_counted) {
		retire_one(tracee, &step->op, step->is);
		/* The host itself runs the calls of the old vsyscall page, at a kernel address. */
		if (step->is_unknown && (int64_t)step->op.ip > 0)
			give_up(tracee, "it runs code that cannot be read or decoded");
	}
	breakpoints_hit(tracee, hit);
}

void exact_abandon(struct tracee *tracee)
{
	tracee->pace = PACE_FREE;
	if (!tracee->translation.slot)
		return;

	const struct tally tally = translator_leave(tracee, NULL, NULL);

	cpus_enter(tracee);
	work_retire(tracee, &tally);
}

/* An event can be switched off between a thread's look at its page and the rdpmc. */
bool exact_take_signal(struct tracee *tracee, const siginfo_t *info)
{
	struct instruction next;

	if (!run_is_exact() || info->si_signo != SIGSEGV || info->si_code != SI_KERNEL)
		return traps_take_signal(tracee, info);
	translator_fetch(tracee, &next);
	return next.handling == HANDLE_RDPMC && try_emulating(tracee, &next);
}

static bool is_counted(const struct tracee *other, const struct tracee *tracee UNUSED)
{
	return other->translation.slot;
}

/* What other threads have done so far comes before a change to their events, or a reading. */
static void enter_open(struct tracee *tracee)
{
	if (tracee->call.args[1])
		supervise_hold(tracee, NULL);
}

static bool watches_others(const struct tracee *tracee)
{
	if (!demand.events || LIST_EMPTY(&running_tracees))
		return false;

	const struct sys_file *file = descriptor_find(tracee->tid, (int)tracee->call.args[0]);

	return file && file->event &&
	       (file->attr.inherit || perfsim_event_hw(file->event)->task != tracee->task);
}

static void enter_read(struct tracee *tracee)
{
	if (watches_others(tracee))
		supervise_hold(tracee, is_counted);
}

static void enter_ioctl(struct tracee *tracee)
{
	if (watches_others(tracee))
		supervise_hold(tracee, NULL);
}

static void enter_prctl(struct tracee *tracee)
{
	const int option = (int)tracee->call.args[0];

	if (option == PR_TASK_PERF_EVENTS_ENABLE || option == PR_TASK_PERF_EVENTS_DISABLE)
		supervise_hold(tracee, NULL);
}

/* Returns the address after the next null pointer. */
static uint64_t skip_pointers(const struct tracee *tracee, uint64_t address)
{
	for (uint64_t pointer = 1;
	     pointer && !tracee_read(tracee, address, &pointer, sizeof(pointer));)
		address += sizeof(pointer);
	return address;
}

/*
 * The vDSO reads a clock again if the host has ticked meanwhile, so its count varies. A program
 * that is not told of it makes system calls instead, which a tracepoint would show.
 */
static void leave_exec(struct tracee *tracee)
{
	Elf64_auxv_t entry;

	if (tracee->call.result || demand.tracepoints || tracee->regs.cs != CS_64_BIT ||
	    !has_counters_on())
		return;
	for (uint64_t at = skip_pointers(
		     tracee, skip_pointers(tracee, tracee->regs.rsp + sizeof(uint64_t)));
	     !tracee_read(tracee, at, &entry, sizeof(entry)) && entry.a_type != AT_NULL;
	     at += sizeof(entry))
		if (entry.a_type == AT_SYSINFO_EHDR)
			tracee_write(tracee, at, &(Elf64_auxv_t){ .a_type = AT_IGNORE },
				     sizeof(entry));
}

const struct hook exact_hooks[] = {
	{ SYS_perf_event_open, enter_open, NULL }, { SYS_read, enter_read, NULL },
	{ SYS_readv, enter_read, NULL },	   { SYS_ioctl, enter_ioctl, NULL },
	{ SYS_prctl, enter_prctl, NULL },	   { SYS_execve, NULL, leave_exec },
	{ SYS_execveat, NULL, leave_exec },	   { 0 },
};
