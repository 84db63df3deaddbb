/*
 * The breakpoint PMU. An event is promised a debug register when it is opened, so it is never
 * multiplexed, and it counts and samples as a software event does.
 * Linux: kernel/events/hw_breakpoint.c, and hw_breakpoint_arch_parse() on x86 and Arm.
 */
#include "src/kernel/events/breakpoint.h"
#include "sim/alloc.h"
#include "sim/debug.h"
#include "sim/linux.h"
#include "sim/profile.h"
#include "src/kernel/events/group.h"
#include "src/kernel/events/software.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

#define X86_USER_END ((1ULL << 47) - SIM_PAGE_SIZE)
#define ARM_USER_END (1ULL << 48)
#define ARM_CODE_REGISTERS 6
#define ARM_INSTRUCTION_SIZE 4
#define WIDEST 8

/* The registers that can take one kind of breakpoint. */
struct pool {
	unsigned int first, end;
};

static bool is_arm(const struct perfsim_event *event)
{
	return profile_is_arm(&event->kernel->sim.options);
}

static struct pool pool_of(const struct perfsim_event *event, uint32_t kinds)
{
	if (!is_arm(event))
		return (struct pool){ 0, X86_DEBUG_REGISTERS };
	return kinds & HW_BREAKPOINT_RW ? (struct pool){ ARM_CODE_REGISTERS, DEBUG_REGISTERS }
					: (struct pool){ 0, ARM_CODE_REGISTERS };
}

/* ---- What can be watched ---- */

static int check_x86(const struct perf_event_attr *attr)
{
	const uint64_t length = attr->bp_len;

	if (attr->bp_addr + length - 1 < attr->bp_addr)
		return refuse(EINVAL, "the breakpoint's range is empty, or wraps around");
	if (attr->bp_type == HW_BREAKPOINT_X)
		return length == WIDEST ? 0
					: refuse(EINVAL, "a breakpoint on code has a length of 8");
	if (attr->bp_type != HW_BREAKPOINT_W && attr->bp_type != HW_BREAKPOINT_RW)
		return refuse(EINVAL, "an x86 CPU watches code, writes, or reads and writes");
	if (__builtin_popcountll(length) != 1 || attr->bp_addr % length)
		return refuse(EINVAL, "a breakpoint's length is a power of two that divides its "
				      "address");
	return length <= WIDEST ? 0 : refuse(EOPNOTSUPP, "this CPU watches 8 bytes at most");
}

static int check_arm(const struct perf_event_attr *attr)
{
	const bool is_code = attr->bp_type == HW_BREAKPOINT_X;

	if (attr->bp_type > HW_BREAKPOINT_X || !attr->bp_len || attr->bp_len > WIDEST)
		return refuse(EINVAL, "a breakpoint watches 1 to 8 bytes of code or of data");
	if (!is_code && attr->bp_addr % WIDEST + attr->bp_len > WIDEST)
		return refuse(EINVAL, "a breakpoint's bytes lie within one aligned word");
	return 0;
}

static int check_target(const struct perfsim_event *event, const struct perf_event_attr *attr)
{
	const int error = is_arm(event) ? check_arm(attr) : check_x86(attr);
	const uint64_t last =
		attr->bp_addr + (attr->bp_type & HW_BREAKPOINT_X ? 0 : attr->bp_len - 1);

	if (error || last < (is_arm(event) ? ARM_USER_END : X86_USER_END))
		return error;
	if (attr->exclude_kernel || (is_arm(event) && event->hw.task))
		return refuse(EINVAL, "this event cannot watch an address of the kernel's");
	if (!event->in_kernel && !access_is_administrator(&event->kernel->sim))
		return refuse(EPERM, "watching an address of the kernel's needs CAP_SYS_ADMIN");
	return 0;
}

/* ---- Promising a register. hw.config is the id of the event's task, or 0. ---- */

/* Whether @other needs a register of @pool on @cpu. It does until it is closed. */
static bool needs(const struct perfsim_event *other, struct pool pool, int cpu)
{
	return other->pmu->ops.add == breakpoint_pmu.add &&
	       pool_of(other, other->attr.bp_type).first == pool.first &&
	       (other->hw.cpu < 0 || other->hw.cpu == cpu);
}

static unsigned int promised(const struct kernel *kernel, struct pool pool, int cpu, uint64_t tid)
{
	const struct perfsim_event *root, *child;
	unsigned int count = 0;

	cds_list_for_each_entry(root, &kernel->events, node) {
		if (!needs(root, pool, cpu))
			continue;
		count += root->hw.config == tid;
		cds_list_for_each_entry(child, &root->children, child_node)
			count += child->hw.config == tid;
	}
	return count;
}

static unsigned int promised_to_busiest_task(const struct kernel *kernel, struct pool pool, int cpu)
{
	const struct perfsim_event *root, *child;
	unsigned int most = 0;

	cds_list_for_each_entry(root, &kernel->events, node) {
		if (!needs(root, pool, cpu) || !root->hw.config)
			continue;
		most = max_u64(most, promised(kernel, pool, cpu, root->hw.config));
		cds_list_for_each_entry(child, &root->children, child_node)
			most = max_u64(most, promised(kernel, pool, cpu, child->hw.config));
	}
	return most;
}

/* Wherever @event can run, a register must be left after those of the CPU and of the task. */
static int check_room(const struct perfsim_event *event, struct pool pool)
{
	const struct kernel *kernel = event->kernel;

	for (int cpu = 0; cpu < kernel->sim.cpu_count; cpu++) {
		if (event->hw.cpu >= 0 && event->hw.cpu != cpu)
			continue;

		const unsigned int of_task = event->hw.config
						     ? promised(kernel, pool, cpu, event->hw.config)
						     : promised_to_busiest_task(kernel, pool, cpu);

		if (promised(kernel, pool, cpu, 0) + of_task >= pool.end - pool.first)
			return refuse(ENOSPC, "CPU %d has only %u debug registers", cpu,
				      pool.end - pool.first);
	}
	return 0;
}

/* ---- The driver ---- */

static void take_trap(void *data)
{
	struct perfsim_event *event = data;
	struct kernel_cpu *cpu = this_cpu();
	struct perfsim_overflow overflow = {
		.frame = task_frame(cpu->sim.current),
		.access = &(struct perfsim_access){ .addr = event->attr.bp_addr },
	};

	if (event->hw.stopped) {
		local_add(&event->tally->stopped, 1);
	} else if (event_excludes(event, overflow.frame)) {
		local_add(&event->tally->filtered, 1);
	} else {
		local_add(&event->count, 1);
		local_add(&event->tally->counted, 1);
		if (event->is_sampling)
			software_overflow(event, 1, &overflow);
	}
}

static void set_register(struct perfsim_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const bool is_rounded = is_arm(event) && attr->bp_type == HW_BREAKPOINT_X;

	*(struct debug_register *)event->hw.data = (struct debug_register){
		.address = attr->bp_addr - (is_rounded ? attr->bp_addr % ARM_INSTRUCTION_SIZE : 0),
		.length = (uint8_t)attr->bp_len,
		.kinds = (uint8_t)attr->bp_type,
		.trap = take_trap,
		.data = event,
	};
}

/* A child has no more breakpoints than its parent, so there is room for those that it inherits. */
static int breakpoint_init(struct perfsim_event *event)
{
	const uint32_t kinds = event->attr.bp_type;

	if (event->attr.type != PERF_TYPE_BREAKPOINT ||
	    (event->root == event && !event->pmu->ops.name))
		return -ENOENT;
	if (pmu_refuse_branch_stack(event))
		return -EOPNOTSUPP;
	if (kinds == HW_BREAKPOINT_EMPTY || kinds == HW_BREAKPOINT_INVALID)
		return refuse(EINVAL, "a breakpoint watches code or data");
	event->hw.config = event->hw.task ? event->hw.task->tid : 0;

	const int error = (event->root == event ? check_room(event, pool_of(event, kinds)) : 0)
				  ?: check_target(event, &event->attr);

	if (error)
		return error;
	event->hw.data = sim_alloc(sizeof(struct debug_register));
	if (!event->hw.data)
		return -ENOMEM;
	set_register(event);
	return 0;
}

static void breakpoint_destroy(struct perfsim_event *event)
{
	sim_free(event->hw.data);
}

static int breakpoint_add(struct perfsim_event *event)
{
	const struct debug_register **registers = this_cpu()->sim.debug;
	const struct pool pool = pool_of(event, event->attr.bp_type);

	for (unsigned int i = pool.first; i < pool.end; i++) {
		if (!registers[i]) {
			software_begin(event);
			WRITE_ONCE(registers[i], event->hw.data);
			return 0;
		}
	}
	return -EAGAIN;
}

static void breakpoint_del(struct perfsim_event *event)
{
	const struct debug_register **registers = this_cpu()->sim.debug;

	for (unsigned int i = 0; i < DEBUG_REGISTERS; i++)
		if (registers[i] == event->hw.data)
			WRITE_ONCE(registers[i], NULL);
}

const struct perfsim_pmu breakpoint_pmu = {
	.size = sizeof(struct perfsim_pmu),
	.name = "breakpoint",
	.type = PERF_TYPE_BREAKPOINT,
	.flags = PERFSIM_PMU_SOFTWARE,
	.event_init = breakpoint_init,
	.event_destroy = breakpoint_destroy,
	.add = breakpoint_add,
	.del = breakpoint_del,
	.stop = software_stop,
	.start = software_start,
};

/* ---- Moving a breakpoint ---- */

static int retarget(struct perfsim_event *event, const union event_attr *wanted)
{
	const struct perf_event_attr *attr = &wanted->attr;
	const struct pool pool = pool_of(event, attr->bp_type);
	union event_attr changed = event->whole_attr;
	int error = check_target(event, attr);

	changed.attr.bp_addr = attr->bp_addr;
	changed.attr.bp_len = attr->bp_len;
	changed.attr.bp_type = attr->bp_type;
	changed.attr.disabled = attr->disabled;
	if (!error && memcmp(changed.bytes, wanted->bytes, sizeof(changed)) != 0)
		error = refuse(EINVAL, "only bp_addr, bp_len, bp_type, disabled and sig_data can "
				       "change");
	if (!error && pool.first != pool_of(event, event->attr.bp_type).first)
		error = check_room(event, pool);
	if (error)
		return error;
	event->whole_attr = changed;
	set_register(event);
	return 0;
}

/* As on Linux, a change that is refused still takes sig_data, and obeys the old attr's disabled. */
static int modify_one(struct perfsim_event *event, const union event_attr *wanted)
{
	event->attr.sig_data = wanted->attr.sig_data;
	event_disable(event);

	const int error = retarget(event, wanted);

	if (!event->attr.disabled)
		event_enable(event);
	return error;
}

int breakpoint_modify(struct perfsim_event *event, const union event_attr *wanted)
{
	struct perfsim_event *child;
	int error = modify_one(event, wanted);

	if (event->kernel->sim.version->modifies_only_parent)
		return error;
	cds_list_for_each_entry(child, &event->children, child_node)
		error = error ?: modify_one(child, wanted);
	return error;
}
