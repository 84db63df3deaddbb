/*
 * The calls of the answer that are in progress, and their steps.
 *
 * A loop needs care. Only some of its rounds are points, or a long copy would use up a search. And
 * one that goes on and on may be waiting for another CPU, which must then get its turn.
 */
#include "src/cli/lab/answer.h"
#include "src/cli/lab/run.h"

#include <inttypes.h>
#include <string.h>

enum {
	MAX_DEPTH = 8,	     /* of calls on one CPU */
	BYTES_OF_A_SITE = 4, /* no two calls of a hook are closer */
	NOTED_ROUNDS = 3,
	STEPPED_ROUNDS = 32, /* and after those, the powers of two */
	SPINNING_ROUNDS = 2000,
	MAX_STACK = 1 << 20,
	/* Work is counted in basic blocks. */
	WORK_OF_AN_ACCESS = 5,
	WORK_OF_A_SHARED_ACCESS = 20,
	WORK_OF_A_POINT = 100,
	MAX_WORK = 40000000,
};

/* A place in the code, and how often the call with this serial number has taken a step there. */
struct site {
	uint64_t serial;
	uint32_t rounds;
};

struct call *volatile running_call;

static struct call calls[LAB_CPUS][MAX_DEPTH];
static int depths[LAB_CPUS];
static uint64_t serial;
static uint64_t changes[LAB_CPUS]; /* that each CPU has made to shared memory */

void calls_reset(void)
{
	memset(depths, 0, sizeof(depths));
}

struct call *call_on(int cpu)
{
	return cpu >= 0 && depths[cpu] ? &calls[cpu][depths[cpu] - 1] : NULL;
}

struct call *this_call(void)
{
	return call_on(perfsim_current_cpu());
}

int lab_line(void)
{
	const struct call *call = this_call();

	return call && (int)call->context == perfsim_current_context() ? call->line : 0;
}

bool calls_have_on_stack(const void *start, size_t size)
{
	for (int cpu = 0; cpu < LAB_CPUS; cpu++)
		for (const struct call *call = calls[cpu]; call < calls[cpu] + depths[cpu]; call++)
			if (is_within(start, size, call->stack_bottom,
				      call->stack_top - call->stack_bottom))
				return true;
	return false;
}

struct words call_place(const struct call *call)
{
	struct words place;

	snprintf(place.text, sizeof(place.text), "in %s() at line %d", call->function, call->line);
	return place;
}

struct call *call_begin(const char *function, const void *frame)
{
	const int cpu = perfsim_current_cpu();
	const enum perfsim_context context = perfsim_current_context();
	struct call *call = &calls[cpu][depths[cpu]];
	struct site *sites = call->sites
				     ?: cli_allocated(calloc(answer.code_size / BYTES_OF_A_SITE + 1,
							     sizeof(*sites)));

	lab_note("%s() is called.", function);
	*call = (struct call){ .function = function,
			       .cpu = cpu,
			       .context = context,
			       .stack_top = frame,
			       .stack_bottom = frame,
			       .thread = pthread_self(),
			       .serial = ++serial,
			       .sites = sites,
			       .site = sites };
	depths[cpu]++;
	return call;
}

/* The hook of a write comes before it, so it is reported when the answer is next heard from. */
static void finish_write(struct call *call)
{
	if (!call->writing.size)
		return;

	const struct access written = call->writing;

	call->writing.size = 0;
	call_report(&written, call->overwritten);
}

void call_end(struct call *const *ended)
{
	struct call *call = *ended;

	finish_write(call);
	if (call->is_masking)
		fail_at_line("unbalanced", 0, "returns from %s() with interrupts still masked.",
			     call->function);
	if ((call->read_sections > 0 || call->locks > 0) && !current_attack->may_hold_across_calls)
		fail_at_line("unbalanced", 0, "returns from %s() %s.", call->function,
			     call->locks > 0 ? "with a lock held" : "inside an RCU read section");
	attack_spend(call->work / WORK_OF_A_POINT);
	depths[call->cpu]--;
	running_call = NULL;
}

static void __attribute__((noreturn)) fail_as_endless(const struct call *call)
{
	const bool has_interrupted = call > calls[call->cpu];

	fail_at_line("hang", 0, "is in a loop that does not end, so %s() never returns.%s",
		     call->function,
		     has_interrupted ? " The code that it interrupted cannot go on until it does."
				     : "");
}

void call_reaches(const void *return_address)
{
	struct call *call = this_call();
	const size_t offset = answer_code_offset(return_address) - 1;

	if (!call)
		return;
	running_call = call;
	finish_write(call);
	if (offset < answer.code_size) {
		call->line = answer.lines[offset] ?: call->line;
		call->site = &call->sites[offset / BYTES_OF_A_SITE];
	}
	call->stack_bottom = __builtin_frame_address(0);
	if (call->stack_top - call->stack_bottom > MAX_STACK)
		fail_at_line("crash", 0,
			     "overflows the stack of %d MiB. Does a recursion never end?",
			     MAX_STACK >> 20);
	if (++call->work > MAX_WORK)
		fail_as_endless(call);
}

struct spin {
	int cpu;
	uint64_t changes;
};

static uint64_t changes_by_others(int cpu)
{
	uint64_t sum = 0;

	for (int other = 0; other < LAB_CPUS; other++)
		sum += other == cpu ? 0 : changes[other];
	return sum;
}

static bool may_stop_spinning(const void *data)
{
	const struct spin *spin = data;

	return changes_by_others(spin->cpu) != spin->changes || !attack_has_others(spin->cpu);
}

void call_step(void)
{
	struct call *call = this_call();
	struct site *site = call->site;

	call->work += WORK_OF_A_SHARED_ACCESS;
	if (site->serial != call->serial)
		*site = (struct site){ .serial = call->serial };
	if (++site->rounds == SPINNING_ROUNDS && attack_has_others(call->cpu)) {
		const struct spin spin = { call->cpu, changes_by_others(call->cpu) };

		lab_note("Line %d spins until another CPU changes something.", call->line);
		perfsim_wait_until(may_stop_spinning, &spin, "the end of its spin");
		site->rounds = 1;
	}
	if (site->rounds <= STEPPED_ROUNDS || !(site->rounds & (site->rounds - 1)))
		perfsim_pass_point("lab.step", NULL, 0, 0);
	running_call = call;
	call->is_noted = is_telling && (site->rounds <= NOTED_ROUNDS || story_has_moved());
	if (!call->is_noted && site->rounds == NOTED_ROUNDS + 1)
		lab_note("Line %d comes round again. Its later rounds are not shown.", call->line);
}

bool call_prepare(const struct access *access)
{
	struct call *call = this_call();

	if (!call)
		return false;
	call->work += WORK_OF_AN_ACCESS + access->size / 64;
	if (!memory_check(access))
		return false;
	call_step();
	/* It may have been freed meanwhile. */
	return memory_check(access);
}

uint64_t access_value(const struct access *access)
{
	uint64_t value = 0;

	if (access->size && access->size <= sizeof(value))
		memcpy(&value, access->address, access->size);
	return value;
}

/* No address of the host is shown, so that a run is told in the same words each time. */
static struct words name_of_value(uint64_t value, size_t size)
{
	const struct words target = memory_name((const void *)value, 0);
	const int64_t number = size == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
	struct words name;

	if (*target.text)
		snprintf(name.text, sizeof(name.text), "the address of %.120s", target.text);
	else if (value >> 40 && !(value >> 48))
		snprintf(name.text, sizeof(name.text), "an address");
	else if (number > INT32_MAX || number < INT32_MIN)
		snprintf(name.text, sizeof(name.text), "%#" PRIx64, value);
	else
		snprintf(name.text, sizeof(name.text), "%" PRId64, number);
	return name;
}

static void note_access(const struct access *access, uint64_t before)
{
	const char *order = access->acquires   ? ", with acquire order"
			    : access->releases ? ", with release order"
					       : "";
	const struct words place = memory_name(access->address, access->size);
	const struct words value = name_of_value(access_value(access), access->size);

	if (access->is_bytes || access->size > sizeof(before))
		lab_note("Line %d %s %zu byte%s at %s.", access->line,
			 access->writes ? "writes" : "reads", access->size,
			 access->size == 1 ? "" : "s", place.text);
	else if (access->reads && access->writes)
		lab_note("Line %d changes %s from %s to %s, in one step.", access->line, place.text,
			 name_of_value(before, access->size).text, value.text);
	else if (access->writes)
		lab_note("Line %d sets %s to %s%s.", access->line, place.text, value.text, order);
	else
		lab_note("Line %d reads %s from %s%s.", access->line, value.text, place.text,
			 order);
}

void call_report(const struct access *access, uint64_t before)
{
	const struct call *call = this_call();
	struct access placed = *access;

	if (!call)
		return;
	placed.line = call->line;
	if (access->writes && (access->size > sizeof(before) || access_value(access) != before))
		changes[call->cpu]++;
	if (call->is_noted && access->size)
		note_access(&placed, before);
	if (current_attack->accessed)
		current_attack->accessed(&placed, current_attack->scenario.data);
}

void call_access(const struct access *access)
{
	if (!access->size || !call_prepare(access))
		return;
	if (access->writes) {
		this_call()->writing = *access;
		this_call()->overwritten = access_value(access);
	} else {
		call_report(access, 0);
	}
}

void lab_reads(const void *start, size_t size)
{
	call_access(&(struct access){
		.address = start, .size = size, .reads = true, .is_bytes = true });
}

void lab_writes(void *start, size_t size)
{
	call_access(&(struct access){
		.address = start, .size = size, .writes = true, .is_bytes = true });
}
