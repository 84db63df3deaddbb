/* Put probes on functions that have no tracepoint. See docs/lessons/10-probes.md. */
#include "lesson_tracefs.h"

#define DO_OPEN 0xffffffff81200000
#define DO_EXEC 0xffffffff81300000
#define PATH 0x7000 /* where the task keeps the name of a file */
#define OFFSET 0x100

/* do_open(folder, path), as do_exec() calls it. */
static struct perfsim_call enter_do_open(uint64_t path)
{
	static const struct perfsim_frame caller = { .size = sizeof(caller),
						     .ip = DO_EXEC + 16,
						     .kernel = true };
	struct perfsim_call call = {
		.size = sizeof(call), .function = DO_OPEN, .arguments = { 0, path }, .from = &caller
	};

	note("The %s calls do_open.", context_name(perfsim_current_context()));
	must(perfsim_call_enter(&call));
	return call;
}

static void leave_do_open(struct perfsim_call call, int descriptor)
{
	note("do_open returns %d.", descriptor);
	must(perfsim_call_return(&call, descriptor));
}

static void on_nmi(void *unused)
{
	(void)unused;

	const struct perfsim_call call = enter_do_open(PATH);

	note("The kprobe does not fire.");
	mistake("This CPU is inside a kprobe already, so both probes miss this call.");
	leave_do_open(call, 4);
}

static void recurse(int depth)
{
	const struct perfsim_call call = enter_do_open(PATH);

	if (depth < 3)
		recurse(depth + 1);
	leave_do_open(call, depth);
	if (depth == 3) {
		note("The return probe does not fire.");
		mistake("Both of its places were taken when this call began.");
	}
}

static void call_do_open(struct perfsim_machine *machine)
{
	must(echo("1", "events/kprobes/enable"));
	if (trying("nmi"))
		must(perfsim_inject_at(machine, "kprobe.running", 1, PERFSIM_NMI, on_nmi, NULL));
	if (trying("deep"))
		recurse(1);
	else
		leave_do_open(enter_do_open(trying("bad-pointer") ? 0 : PATH), 3);
}

static void probe_the_kernel(struct perfsim_machine *machine)
{
	struct perfsim_memory *memory = perfsim_machine_memory(machine);

	must(perfsim_memory_add_symbol(memory, "do_open", DO_OPEN, 64));
	must(perfsim_memory_add_symbol(memory, "do_exec", DO_EXEC, 64));
	must(perfsim_memory_declare(memory, PERFSIM_SPACE_USER, PATH, "/etc/motd", 10));
	must(echo("p:opening do_open path=+0($arg2):ustring", "kprobe_events"));
	must(echo(trying("deep") ? "r2:opened do_open fd=$retval:s32"
				 : "r:opened do_open fd=$retval:s32",
		  "kprobe_events"));
	if (lesson_variation) {
		call_do_open(machine);
	} else {
		const struct perfsim_call first = enter_do_open(PATH);

		must(echo("1", "events/kprobes/enable"));
		leave_do_open(first, 3);
		note("The return probe does not fire.");
		mistake("It is on, but it did not see this call begin.");
		leave_do_open(enter_do_open(PATH), 4);
	}
	grep("", "trace_pipe");
	if (trying("nmi") || trying("deep"))
		grep("", "kprobe_profile");
}

/* Start a process that has /bin/sh loaded at @base, and call the function at OFFSET in it. */
static void run_a_shell(const char *comm, uint64_t base)
{
	struct perfsim_task *task;

	must(perfsim_task_fork(PERFSIM_OPTIONS(task_options, .comm = comm), &task));
	must(perfsim_task_switch(task));
	note("The %s process calls the function, which it has at %#" PRIx64 ".", comm,
	     base + OFFSET);
	must(perfsim_call_enter(PERFSIM_OPTIONS(call, .function = base + OFFSET, .file = "/bin/sh",
						.offset = OFFSET)));
}

static void run(void)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(machine_options, .cpus = 1));

	must(echo("7", "buffer_size_kb"));
	if (trying("uprobe")) {
		must(echo("p:called /bin/sh:0x100", "uprobe_events"));
		must(echo("1", "events/uprobes/enable"));
		run_a_shell("first", 0x550000);
		run_a_shell("second", 0x770000);
		grep("", "trace_pipe");
	} else {
		probe_the_kernel(machine);
	}
	shut_down(machine);
}

LESSON(10, .title = "kprobes and uprobes", .run = run,
       .framing =
	       "A tracepoint is where a kernel developer put it. A kprobe goes wherever you say, "
	       "while the kernel runs, and a uprobe does the same in a program. A return probe "
	       "catches a function's entry, so as to be told when that call returns. You define "
	       "each by a line of text: p, or r for a return probe; a name; the function; and the "
	       "values to fetch, which go into the record.",
       .question = "do_open has a kprobe and a return probe. They are enabled in the middle of one "
		   "call, and then a second call comes and goes. How many records are written?",
       .focus = "irq kprobe.running ftrace.reserved",
       .variations = {
	       { "bad-pointer", "do_open is given a null pointer, which the kprobe follows." },
	       { "deep",
		 "do_open calls itself, three deep, and the return probe has room for two." },
	       { "nmi", "an NMI calls do_open while the task is inside its kprobe." },
	       { "uprobe",
		 "two processes call one function of a file, at different addresses." } });
