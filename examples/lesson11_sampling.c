/* Sample a program, and see which function gets the blame. See docs/lessons/11-sampling.md. */
#include "lesson.h"

#define SKID 5
#define FUNCTION_SIZE 0x1000
#define KERNEL 0xffffffff81000000

/* Each function's address. An instruction is one byte long. */
enum {
	MAIN = 0x1000,
	LOOKUP = 0x2000,
	HASH = 0x3000,
	STORE = 0x4000,
	UNLOCK = 0x5000
};

static const uint64_t from_main[] = { MAIN + 32 };

struct profile {
	uint64_t period;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	struct perfsim_reader reader;
};

static const char *function_at(uint64_t address)
{
	static const char *const names[] = { "main", "lookup", "hash", "store", "unlock" };

	return address >= KERNEL ? "the kernel's entry" : names[address / FUNCTION_SIZE - 1];
}

/* Run the start of @function. @callers are the return addresses on the stack, innermost first. */
static void execute(uint64_t function, uint64_t instructions, const uint64_t *callers, size_t depth)
{
	const struct perfsim_frame *frame =
		PERFSIM_OPTIONS(frame, .ip = function, .kernel = function >= KERNEL,
				.callers = callers, .caller_count = depth);

	must(perfsim_task_set_frame(frame));
	must(perfsim_run(PERFSIM_OPTIONS(work, .instructions = instructions, .ip_step = 1)));
}

static void run_hash(void)
{
	static const uint64_t callers[] = { LOOKUP + 8, MAIN + 16 };

	execute(HASH, 100, callers, 2);
}

static void run_store(void)
{
	execute(STORE, 60, from_main, 1);
}

static void start_profile(struct perfsim_machine *machine, struct profile *profile, bool is_precise)
{
	struct perf_event_attr *attr =
		PERFSIM_ATTR(.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS,
			     .sample_period = profile->period, .precise_ip = is_precise ? 2 : 0,
			     .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN,
			     .exclude_kernel = 1, .sample_max_stack = trying("shallow") ? 2 : 0);

	must(perfsim_event_open(machine, attr, 0, -1, NULL, 0, &profile->event));
	must(perfsim_event_map(profile->event, 1, &profile->page));
	must(perfsim_reader_init(&profile->reader, profile->page, attr, 0));
}

static void tell_sample(struct profile *profile)
{
	struct perfsim_sample sample;
	char chain[128] = "";

	while (must(perfsim_reader_next_sample(&profile->reader, &sample))) {
		note("The sample blames %s, at its instruction %" PRIu64 ".",
		     function_at(sample.ip), sample.ip % FUNCTION_SIZE + 1);
		if (sample.ip / FUNCTION_SIZE != HASH / FUNCTION_SIZE)
			mistake("The instruction that ended the period was in hash.");
		/* Markers among the addresses say where the kernel's part and the user's begin. */
		for (uint64_t i = 0; i < sample.callchain_count; i++)
			if (sample.callchain[i] < PERF_CONTEXT_MAX)
				snprintf(strchr(chain, '\0'), sizeof(chain) - strlen(chain), "%s%s",
					 *chain ? " <- " : "", function_at(sample.callchain[i]));
		note("Its callchain is: %s.", *chain ? chain : "empty");
	}
}

static void take_one_sample(struct perfsim_machine *machine)
{
	struct profile profile = { .period = 100 };

	start_profile(machine, &profile, trying("precise") || trying("shallow"));
	if (trying("masked")) {
		note("The task masks interrupts.");
		must(perfsim_irq_disable());
	}
	note("main calls lookup, which calls hash. That runs 100 instructions.");
	run_hash();
	if (trying("kernel")) {
		note("The task makes a system call, and the kernel runs 60 instructions.");
		execute(KERNEL, 60, NULL, 0);
	} else {
		note("main calls store, which runs 60 instructions.");
		run_store();
	}
	if (trying("masked")) {
		note("main calls unlock, which allows interrupts again.");
		execute(UNLOCK, 1, from_main, 1);
		must(perfsim_irq_enable());
	}
	tell_sample(&profile);
}

static void compare_periods(struct perfsim_machine *machine)
{
	struct profile profiles[] = { { .period = 160 }, { .period = 180 } };
	struct perfsim_sample sample;

	start_profile(machine, &profiles[0], true);
	start_profile(machine, &profiles[1], true);
	note("A loop runs hash and store 9 times. Of each 160 instructions, 100 are in hash.");
	for (int turn = 0; turn < 9; turn++) {
		run_hash();
		run_store();
	}
	for (struct profile *profile = profiles; profile < profiles + 2; profile++) {
		int samples = 0, in_hash = 0;

		for (; must(perfsim_reader_next_sample(&profile->reader, &sample)); samples++)
			in_hash += sample.ip < STORE;
		note("With a period of %" PRIu64 ", hash has %d of the %d samples.",
		     profile->period, in_hash, samples);
		if (!in_hash)
			mistake("The period keeps step with the loop, so every sample is in one place.");
	}
}

static void run(void)
{
	struct perfsim_machine *machine = boot(PERFSIM_OPTIONS(
		machine_options, .skid = SKID,
		.profile = trying("masked") ? PERFSIM_PROFILE_ARM : PERFSIM_PROFILE_DEFAULT));

	if (trying("lockstep"))
		compare_periods(machine);
	else
		take_one_sample(machine);
	shut_down(machine);
}

LESSON(11, .title = "Sampling, skid and callchains", .run = run,
       .framing =
	       "A profiler sets a counter to interrupt the CPU after some number of instructions, "
	       "which is the period. It then writes a sample, with where the CPU is and the "
	       "callchain: the calls that led there. But the interrupt takes a few instructions to "
	       "arrive. That delay is called skid.",
       .question =
	       "the period is 100 instructions, and the skid is 5. The function hash runs exactly "
	       "100 instructions, and then store runs 60. Which does the sample blame?",
       .focus = "irq event.overflow sample.written",
       .variations = {
	       { "precise", "the event asks the hardware for the exact place." },
	       { "shallow", "the event is precise, and takes only two entries of a callchain." },
	       { "kernel", "a system call follows hash, and the event is for user code only." },
	       { "masked",
		 "the counter's interrupt is no NMI, and the task has masked interrupts." },
	       { "lockstep",
		 "a loop of 160 instructions is sampled with periods of 160 and 180." } });
