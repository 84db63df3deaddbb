/*
 * A function is entered or returns, and its probes fire their tracepoints.
 * Linux: kprobe_ftrace_handler(), pre_handler_kretprobe() and kprobe_perf_func().
 */
#include "sim/options.h"
#include "src/kernel/trace/hit.h"
#include "src/kernel/trace/kprobe.h"
#include "src/kernel/trace/registry.h"

/* The deepest callchain that PERFSIM_MAX_STACK allows. */
#define MAX_CALLERS 1024

_Static_assert(PERFSIM_MAX_RECORD_SIZE < TRACE_BUFFER_SIZE, "fetch_store() needs a byte to spare");

/* A call, at its entry or at its return. */
struct site {
	struct kernel_cpu *cpu;
	struct perfsim_call *call;
	struct perfsim_frame from;
	uint64_t result;
};

static void count(uint64_t *counter)
{
	__atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

static void load_registers(const struct site *site, bool on_return, struct perfsim_frame *frame,
			   uint64_t *regs)
{
	const struct convention *convention = fetch_convention(site->cpu->sim.machine);

	for (size_t i = 0; i < convention->register_count; i++)
		regs[i] = i < site->from.reg_count ? site->from.regs[i] : 0;
	if (on_return) {
		regs[convention->result] = site->result;
	} else {
		for (size_t i = 0; i < PERFSIM_CALL_ARGUMENTS; i++)
			regs[convention->arguments[i]] = site->call->arguments[i];
		frame->ip = site->call->function + convention->breakpoint_size;
	}
	regs[convention->ip] = frame->ip;
	frame->regs = regs;
	frame->reg_count = convention->register_count;
}

/* Inside the function, the place that it was called from is one more caller. */
static void push_caller(struct perfsim_frame *frame, uint64_t *callers)
{
	const size_t kept = min_u64(frame->caller_count, MAX_CALLERS - 1);

	callers[0] = frame->ip;
	for (size_t i = 0; i < kept; i++)
		callers[1 + i] = frame->callers[i];
	frame->callers = callers;
	frame->caller_count = 1 + kept;
}

static void fire(const struct site *site, struct kprobe *kprobe)
{
	const uint64_t addresses[] = { kprobe->function, site->from.ip };
	uint64_t regs[MAX_REGISTERS], callers[MAX_CALLERS];
	uint64_t words[TRACE_BUFFER_SIZE / sizeof(uint64_t)];
	const struct fetch_state state = { site->cpu->sim.current, site->call->arguments, regs };
	const bool was_in_kprobe = site->cpu->in_kprobe;
	struct perfsim_frame frame = site->from;

	frame.kernel = true;
	if (!kprobe->on_return && site->call->from)
		push_caller(&frame, callers);
	load_registers(site, kprobe->on_return, &frame, regs);

	/* From here on, an interrupt that enters any probed function on this CPU is missed. */
	barrier();
	WRITE_ONCE(site->cpu->in_kprobe, true);
	point(site->cpu->sim.machine, "kprobe.running", kprobe, kprobe->id, 0);
	count(&kprobe->counts.hits);

	words[0] = 0;
	/* A kprobe's fields overwrite the second address. */
	memcpy(&words[1], addresses, sizeof(addresses));

	const size_t size = fetch_store(kprobe->fetches, kprobe->fetch_count, &state, (char *)words,
					kprobe->fixed_size);

	tracepoint_fire(&(struct hit){ .tracepoint = kprobe->tracepoint,
				       .args = words,
				       .size = size,
				       .count = 1,
				       .frame = &frame });
	WRITE_ONCE(site->cpu->in_kprobe, was_in_kprobe);
	barrier();
}

static bool take_instance(struct kprobe *kprobe)
{
	uint32_t active = READ_ONCE(kprobe->active);

	while (active < kprobe->maxactive)
		if (__atomic_compare_exchange_n(&kprobe->active, &active, active + 1, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return true;
	return false;
}

static const struct registry *registry_at(const struct site *site)
{
	return kernel_of(site->cpu->sim.machine)->registry;
}

static void enter(const struct site *site)
{
	const bool is_nested = site->cpu->in_kprobe;
	uint64_t *hook = site->call->internal;

	memset(hook, 0, sizeof(site->call->internal));
	for_each_kprobe(kprobe, registry_at(site), site->call->function) {
		point(site->cpu->sim.machine, "kprobe.visited", kprobe, kprobe->id, 0);
		if (!perfsim_tracepoint_enabled(kprobe->tracepoint))
			continue;
		if (is_nested)
			count(&kprobe->counts.missed_recursion);
		else if (!kprobe->on_return)
			fire(site, kprobe);
		else if (take_instance(kprobe))
			*hook++ = kprobe->serial;
		else
			count(&kprobe->counts.missed_maxactive);
	}
}

static bool unhook(struct perfsim_call *call, const struct kprobe *kprobe)
{
	for (size_t i = 0; i < ARRAY_SIZE(call->internal); i++) {
		if (call->internal[i] == kprobe->serial) {
			call->internal[i] = 0;
			return true;
		}
	}
	return false;
}

static void leave(const struct site *site)
{
	for_each_kprobe(kprobe, registry_at(site), site->call->function) {
		point(site->cpu->sim.machine, "kprobe.visited", kprobe, kprobe->id, 1);
		if (!unhook(site->call, kprobe))
			continue;
		if (perfsim_tracepoint_enabled(kprobe->tracepoint))
			fire(site, kprobe);
		__atomic_sub_fetch(&kprobe->active, 1, __ATOMIC_RELAXED);
	}
}

static int pass(const char *name, void (*action)(const struct site *site),
		struct perfsim_call *call, uint64_t result)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(name);
	if (!call)
		return refuse_null("the call");

	struct site site = { kernel_cpu_of(cpu), call, { .size = sizeof(site.from) }, result };
	int error = options_check(call, size_through(struct perfsim_call, internal), sizeof(*call));

	if (!error && call->from)
		error = frame_copy(&site.from, call->from);
	if (error)
		return error;
	cpu_use_begin(cpu);
	rcu_read_begin(cpu->machine);
	action(&site);
	rcu_read_end(cpu->machine);
	cpu_use_end(cpu);
	return 0;
}

int perfsim_call_enter(struct perfsim_call *call)
{
	return pass(__func__, enter, call, 0);
}

int perfsim_call_return(struct perfsim_call *call, uint64_t result)
{
	return pass(__func__, leave, call, result);
}
