/*
 * The table by which the machine reaches a traced thread, and what its events ask of the
 * supervisor.
 */
#include "src/run/counting/counting.h"
#include "src/run/files/files.h"
#include "src/run/machine.h"
#include "src/run/tasks/tasks.h"

struct demand demand;

static void add_demand(const struct sys_file *file, int step)
{
	const struct perf_event_attr *attr = &file->attr;
	const bool is_software = attr->type == PERF_TYPE_SOFTWARE;
	const bool counts_faults = is_software && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						   attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						   attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	const bool counts_switches = is_software && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES;
	const bool samples_switches = counts_switches && attr->sample_period;
	const bool counts_work = is_software ? attr->config <= PERF_COUNT_SW_TASK_CLOCK
					     : attr->type != PERF_TYPE_TRACEPOINT &&
						       attr->type != PERF_TYPE_BREAKPOINT;
	const bool counts_instructions = attr->type == PERF_TYPE_HARDWARE &&
					 (uint32_t)attr->config <= PERF_COUNT_HW_INSTRUCTIONS;

	demand.events += step;
	demand.work += step * (counts_work || counts_faults);
	demand.counters += step * (counts_work && !is_software);
	demand.classes += step * (counts_work && !is_software && !counts_instructions);
	demand.branch_kinds +=
		step * (counts_work && attr->type >= PERF_TYPE_RAW && codes_need_log(attr->config));
	demand.clocks += step * (counts_work && is_software);
	demand.tracepoints += step * (attr->type == PERF_TYPE_TRACEPOINT);
	demand.breakpoints += step * (attr->type == PERF_TYPE_BREAKPOINT);
	demand.traces += step * machine_is_trace_unit(attr->type);
	demand.whole_cpus += step * (file->cpu != -1);
	demand.sleeps += step * (attr->context_switch || counts_switches || file->cpu != -1);
	demand.branch_stacks += step * !!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK);
	demand.faults += step * counts_faults;
	demand.switches += step * (attr->context_switch || samples_switches);
	demand.callers += step * !!(attr->sample_type & PERF_SAMPLE_CALLCHAIN);
	demand.code_maps += step * (attr->mmap || attr->mmap2);
	demand.data_maps += step * attr->mmap_data;
	demand.build_ids += step * attr->build_id;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		demand.stacks += step;
		demand.stack_size = max_u64(demand.stack_size, attr->sample_stack_user);
	}
}

static size_t copy_in(const struct sys_call *call, void *to, uint64_t address, size_t size)
{
	return tracee_read_some(tracee_of(call), address, to, size);
}

static int copy_out(const struct sys_call *call, uint64_t address, const void *from, size_t size)
{
	return tracee_write(tracee_of(call), address, from, size);
}

static uint64_t lend(struct sys_call *call, const void *bytes, size_t size)
{
	return tracee_lend(tracee_of(call), bytes, size);
}

static long ask_host(struct sys_call *call, int number,
		     const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS])
{
	return call_inject(tracee_of(call), number, args);
}

/* There is one machine, and it never ends. */
static struct sys_machine *pin(const struct sys_file *file UNUSED)
{
	static struct sys_machine only;

	only.machine = run_machine;
	return &only;
}

static void unpin(struct sys_machine *machine UNUSED)
{
}

static struct sys_file *lookup(const struct sys_call *call UNUSED, pid_t tid, int fd)
{
	struct sys_file *file = descriptor_find(tid, fd);

	return file ? sys_hold(file) : NULL;
}

static long install(struct sys_call *call, struct sys_file *file, bool close_on_exec)
{
	/* Where we do not see the program's branches, answer as a PMU that cannot record them. */
	if ((file->attr.sample_type & PERF_SAMPLE_BRANCH_STACK) && !run_is_exact())
		return -EOPNOTSUPP;

	const bool gates = run_options.disabled && file->attr.enable_on_exec && file->cpu == -1;
	const long fd = (gates ? perfsim_event_gate_after_exec(file->event) : 0)
				?: descriptor_create(tracee_of(call), file, close_on_exec);

	if (fd >= 0 && file->event) {
		add_demand(file, 1);
		codes_check(file->event);
	}
	return fd;
}

static void release(struct sys_file *file)
{
	if (file->event)
		add_demand(file, -1);
	free(file->backing);
}

const struct sys_front run_front = {
	.copy_in = copy_in,
	.copy_out = copy_out,
	.lend = lend,
	.host = ask_host,
	.pin = pin,
	.unpin = unpin,
	.lookup = lookup,
	.install = install,
	.show = descriptor_show,
	.release = release,
	.map = rings_map,
	.signal = signals_send,
};

static void enter_open(struct tracee *tracee)
{
	cpus_catch_up((pid_t)tracee->call.args[1] == -1 ? (int)tracee->call.args[2] : -1);
	cpus_enter(tracee);
}

/*
 * An event is read and controlled from no CPU, as the caller's would raise the clock of the event's
 * CPU to its own, and the task there would be charged for the difference.
 */
static void enter_use(struct tracee *tracee)
{
	const struct sys_file *file =
		demand.events ? descriptor_find(tracee->tid, (int)tracee->call.args[0]) : NULL;

	if (file && file->event)
		cpus_catch_up(file->cpu);
}

const struct hook front_hooks[] = {
	{ SYS_perf_event_open, enter_open, NULL },
	{ SYS_read, enter_use, NULL },
	{ SYS_readv, enter_use, NULL },
	{ SYS_preadv2, enter_use, NULL },
	{ SYS_ioctl, enter_use, NULL },
	{ 0 },
};
