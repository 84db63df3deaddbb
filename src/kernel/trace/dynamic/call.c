/*
 * A function is entered or returns, and its probes fire their tracepoints.
 * Linux: kprobe_ftrace_handler(), pre_handler_kretprobe(), handler_chain() and kprobe_perf_func().
 */
#include "sim/options.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/hit.h"

/* The deepest callchain that PERFSIM_MAX_STACK allows. */
#define MAX_CALLERS 1024

_Static_assert(PERFSIM_MAX_RECORD_SIZE < TRACE_BUFFER_SIZE, "fetches_store() needs a spare byte");

static void count(uint64_t *counter)
{
	__atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

/* @address is the probe's own. At a return, the frame is where the function has returned to. */
static void fire(const struct trace_probe *probe, uint64_t address, const struct fetch_state *state)
{
	uint64_t words[TRACE_BUFFER_SIZE / sizeof(uint64_t)];

	/* Linux runs BPF programs here, on the registers, and they can end the hit for perf. */
	words[0] = 0;
	words[1] = address;
	words[2] = state->frame->ip; /* which the fields of a probe on an entry overwrite */

	const size_t size = fetches_store(&probe->fetches, state, (char *)words);

	tracepoint_fire(&(struct hit){ .tracepoint = probe->tracepoint,
				       .args = words,
				       .size = size,
				       .count = 1,
				       .frame = state->frame });
}

/* A uretprobe counts its hits at the entry. */
bool uprobes_hit(const struct uprobe_place *place, uint64_t address,
		 const struct perfsim_frame *frame, bool has_returned)
{
	struct cpu *cpu = this_thread.cpu;
	const struct fetch_state state = { cpu->current, frame,
					   .file_start = address - place->offset };
	bool awaits_return = false;

	cpu_use_begin(cpu);
	rcu_read_begin(cpu->machine);
	for_each_probe_at(probe, kernel_of(cpu->machine)->registry, place->offset) {
		point(cpu->machine, "kprobe.visited", probe, probe->id, has_returned);
		if (!probe->fetches.is_user || !uprobe_places_match(&probe->place, place) ||
		    !perfsim_tracepoint_enabled(probe->tracepoint))
			continue;
		if (!has_returned)
			count(&probe->counts.hits);
		if (probe->fetches.on_return == has_returned)
			fire(probe, address, &state);
		awaits_return |= probe->fetches.on_return;
	}
	rcu_read_end(cpu->machine);
	cpu_use_end(cpu);
	return awaits_return;
}

/* A call, at its entry or at its return. */
struct site {
	struct kernel_cpu *cpu;
	struct perfsim_call *call;
	struct perfsim_frame from;
	bool has_returned;
	uint64_t result;
};

/* What a probe sees there. */
struct view {
	struct perfsim_frame frame;
	uint64_t regs[MAX_REGISTERS], callers[MAX_CALLERS];
};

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

/* At an entry, the probe finds @ip. */
static void look(struct view *view, const struct site *site, uint64_t ip, bool in_kernel)
{
	const struct convention *convention = fetch_convention(site->cpu->sim.machine);
	struct perfsim_frame *frame = &view->frame;

	*frame = site->from;
	frame->kernel = in_kernel;
	for (size_t i = 0; i < convention->register_count; i++)
		view->regs[i] = i < frame->reg_count ? frame->regs[i] : 0;
	if (site->has_returned) {
		view->regs[convention->result] = site->result;
	} else {
		for (size_t i = 0; i < PERFSIM_CALL_ARGUMENTS; i++)
			view->regs[convention->arguments[i]] = site->call->arguments[i];
		if (site->call->from)
			push_caller(frame, view->callers);
		frame->ip = ip;
	}
	view->regs[convention->ip] = frame->ip;
	frame->regs = view->regs;
	frame->reg_count = convention->register_count;
}

static NOINLINE void fire_kprobe(const struct site *site, struct trace_probe *probe)
{
	struct kernel_cpu *cpu = site->cpu;
	const bool was_in_kprobe = cpu->in_kprobe;
	struct view view;

	look(&view, site, probe->address + fetch_convention(cpu->sim.machine)->breakpoint_size,
	     true);

	/* From here on, an interrupt that enters any probed function on this CPU is missed. */
	barrier();
	WRITE_ONCE(cpu->in_kprobe, true);
	point(cpu->sim.machine, "kprobe.running", probe, probe->id, 0);
	count(&probe->counts.hits);
	fire(probe, probe->address,
	     &(struct fetch_state){ cpu->sim.current, &view.frame,
				    .arguments = site->call->arguments });
	WRITE_ONCE(cpu->in_kprobe, was_in_kprobe);
	barrier();
}

static bool take_instance(struct trace_probe *probe)
{
	uint32_t active = READ_ONCE(probe->active);

	while (active < probe->maxactive)
		if (__atomic_compare_exchange_n(&probe->active, &active, active + 1, false,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return true;
	return false;
}

static void give_instance_back(struct trace_probe *probe)
{
	__atomic_sub_fetch(&probe->active, 1, __ATOMIC_RELAXED);
}

static const struct registry *registry_at(const struct site *site)
{
	return kernel_of(site->cpu->sim.machine)->registry;
}

static void enter(const struct site *site)
{
	const bool is_nested = site->cpu->in_kprobe;
	uint64_t *hook = site->call->internal;

	for_each_probe_at(probe, registry_at(site), site->call->function) {
		point(site->cpu->sim.machine, "kprobe.visited", probe, probe->id, 0);
		if (probe->fetches.is_user || !perfsim_tracepoint_enabled(probe->tracepoint))
			continue;
		if (is_nested)
			count(&probe->counts.missed_recursion);
		else if (!probe->fetches.on_return)
			fire_kprobe(site, probe);
		else if (take_instance(probe))
			*hook++ = probe->serial;
		else
			count(&probe->counts.missed_maxactive);
	}
}

static bool unhook(struct perfsim_call *call, const struct trace_probe *probe)
{
	for (size_t i = 0; i < ARRAY_SIZE(call->internal); i++) {
		if (call->internal[i] == probe->serial) {
			call->internal[i] = 0;
			return true;
		}
	}
	return false;
}

static void leave(const struct site *site)
{
	for_each_probe_at(probe, registry_at(site), site->call->function) {
		point(site->cpu->sim.machine, "kprobe.visited", probe, probe->id, 1);
		if (!unhook(site->call, probe))
			continue;
		if (perfsim_tracepoint_enabled(probe->tracepoint))
			fire_kprobe(site, probe);
		give_instance_back(probe);
	}
}

void kprobes_abandon(struct kernel *kernel, struct perfsim_call *call)
{
	for_each_probe_at(probe, kernel->registry, call->function)
		if (unhook(call, probe))
			give_instance_back(probe);
}

/* A call of the user's remembers only whether a uretprobe saw its entry. */
static NOINLINE int pass_in_file(const struct site *site)
{
	struct perfsim_call *call = site->call;
	struct stat status;
	struct view view;

	if (site->has_returned && !call->internal[0])
		return 0;

	const int error = uprobe_stat(registry_at(site), call->file, &status);

	if (error)
		return refuse(-error, "the call's file %.200s cannot be found", call->file);

	const struct uprobe_place place = { status.st_dev, status.st_ino, .offset = call->offset };

	look(&view, site, call->function, false);
	call->internal[0] = uprobes_hit(&place, call->function, &view.frame, site->has_returned) &&
			    !site->has_returned;
	return 0;
}

static int pass(const char *name, struct perfsim_call *call, bool has_returned, uint64_t result)
{
	struct cpu *cpu = this_thread.cpu;

	if (!cpu)
		return cpu_missing(name);
	if (!call)
		return refuse_null("the call");

	struct site site = {
		kernel_cpu_of(cpu), call, { .size = sizeof(site.from) }, has_returned, result
	};
	int error = options_check(call, size_through(struct perfsim_call, internal), sizeof(*call));

	if (!error && call->from)
		error = frame_copy(&site.from, call->from);
	if (error)
		return error;
	if (!has_returned)
		memset(call->internal, 0, sizeof(call->internal));
	if (call->size >= size_through(struct perfsim_call, offset) && call->file)
		return pass_in_file(&site);
	cpu_use_begin(cpu);
	rcu_read_begin(cpu->machine);
	(has_returned ? leave : enter)(&site);
	rcu_read_end(cpu->machine);
	cpu_use_end(cpu);
	return 0;
}

int perfsim_call_enter(struct perfsim_call *call)
{
	return pass(__func__, call, false, 0);
}

int perfsim_call_return(struct perfsim_call *call, uint64_t result)
{
	return pass(__func__, call, true, result);
}
