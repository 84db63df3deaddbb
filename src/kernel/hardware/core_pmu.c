/*
 * The PMU of each kind of core: which hardware, cache and raw events it takes, and its files.
 * Linux: x86_pmu_event_init() and armpmu_event_init(), with their validate_group().
 */
#include "sim/alloc.h"
#include "sim/profile.h"
#include "sim/work.h"
#include "src/kernel/events/event.h"
#include "src/kernel/hardware/driver.h"

#include <stdio.h>
#include <string.h>

enum {
	MAX_FILES = 40,
	MAX_OPTION_FILES = 3,
};

struct core_pmu {
	struct perfsim_machine *machine;
	const struct architecture *architecture;
	uint32_t type;
	bool small;
	struct perfsim_pmu_file files[MAX_FILES];
	char numbers[MAX_OPTION_FILES][8]; /* the text of the files that show an option */
};

/* Try the group that @handle is joining on an empty CPU. */
static int check_group(const struct core_pmu *pmu, struct perfsim_event *handle,
		       const struct counter_request *request)
{
	const struct architecture *architecture = pmu->architecture;
	struct placing events[COUNTER_SLOTS + 2];
	size_t count = 0;

	for (struct perfsim_event *member = perfsim_event_next_member(handle, NULL);
	     member && count <= COUNTER_SLOTS; member = perfsim_event_next_member(handle, member))
		if (member->hw.pmu_data == pmu && architecture->needs_room(member, handle))
			events[count++] =
				(struct placing){ &counted(member)->request, NO_SLOT, true };
	if (architecture->needs_room(handle, handle))
		events[count++] = (struct placing){ request, NO_SLOT, true };

	if (!request->allowed)
		return refuse(EINVAL, "the event's constraint leaves it no counter");
	if (!architecture->assign(events, count))
		return refuse(EINVAL, "the group's %zu hardware events do not fit on the counters",
			      count);
	return 0;
}

static bool hardware_covers(int cpu, void *data)
{
	const struct core_pmu *pmu = data;

	return profile_is_small_core(&pmu->machine->options, cpu) == pmu->small;
}

static int attach(const struct core_pmu *pmu, struct perfsim_event *handle,
		  const struct counter_request *request)
{
	const struct perfsim_machine_options *options = &pmu->machine->options;
	const struct perf_event_attr *attr = &handle->attr;
	struct counted_event *event = sim_alloc(sizeof(*event));

	if (!event)
		return -ENOMEM;
	*event = (struct counted_event){ .event = handle,
					 .hw = &handle->hw,
					 .architecture = pmu->architecture,
					 .request = *request,
					 .slot = NO_SLOT };
	event->saved = (struct counter){
		.mask = UINT64_MAX >> (64 - request->bits),
		.code = request->code,
		.source = counter_source(options, request->code),
		.skid = request->precise || request->tracer == TRACER_BRANCH_SAMPLES
				? 0
				: options->skid,
		/* No guest ever runs, so without the host there is nothing to count. */
		.user = !attr->exclude_user && !attr->exclude_host,
		.kernel = !attr->exclude_kernel && !attr->exclude_host,
		.owner = event,
	};
	handle->hw.misc =
		request->precise && !request->shows_next_ip ? PERF_RECORD_MISC_EXACT_IP : 0;
	handle->commit = pmu->architecture->starts_together ? hardware_commit : NULL;
	handle->offers_rdpmc = request->offers_rdpmc;
	if (request->offers_rdpmc)
		handle->pmc_width = request->bits;
	handle->hw.config = request->code;
	handle->hw.data = event;
	branch_tracer_take(pmu->machine, request->tracer);
	return 0;
}

static int hardware_event_init(struct perfsim_event *handle)
{
	const struct core_pmu *pmu = handle->hw.pmu_data;
	const struct perfsim_machine_options *options = &pmu->machine->options;
	const uint32_t type = handle->attr.type;
	struct counter_request request = { .bits = options->counter_bits,
					   .shortest = 1,
					   .is_for_small_core = pmu->small };

	if (type != pmu->type && type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE &&
	    !(type == PERF_TYPE_RAW && profile_is_arm(options)))
		return -ENOENT;
	if (handle->hw.cpu >= 0 && !hardware_covers(handle->hw.cpu, handle->hw.pmu_data))
		return refuse(ENOENT, "CPU %d is not a %s core", handle->hw.cpu,
			      pmu->small ? "small" : "big");

	const int error = pmu->architecture->read_attr(handle, &request);

	request.allowed &= counters_present(options, pmu->small) | 1U << BRANCH_STORE;
	return error ?: check_group(pmu, handle, &request) ?:
	       counters_power_on(pmu->machine, pmu->architecture->interrupt, hardware_interrupt) ?:
	       attach(pmu, handle, &request);
}

bool perfsim_private_is_raw_only(const struct perfsim_event *event, uint64_t *code)
{
	if (event->pmu->ops.event_init != hardware_event_init ||
	    event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE)
		return false;
	*code = event->hw.config;
	return counter_source(&event->kernel->sim.options, *code) == SOURCE_RAW_ONLY;
}

static void hardware_event_destroy(struct perfsim_event *handle)
{
	branch_tracer_leave(&handle->kernel->sim, counted(handle)->request.tracer);
	sim_free(counted(handle));
}

static void hardware_release(void *pmu)
{
	sim_free(pmu);
}

static void list_files(struct core_pmu *pmu)
{
	const struct perfsim_machine_options *options = &pmu->machine->options;
	const struct {
		const char *name;
		int value;
		bool exists;
	} shown[MAX_OPTION_FILES] = {
		{ "caps/branches", options->branch_depth, options->branch_depth },
		{ "caps/max_precise", options->max_precise, !profile_is_arm(options) },
		{ "rdpmc", !options->no_rdpmc, !profile_is_arm(options) },
	};
	struct perfsim_pmu_file *next = pmu->files;

	for (const struct perfsim_pmu_file *file = pmu->architecture->files; file->name; file++)
		*next++ = *file;
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (!shown[i].exists)
			continue;
		snprintf(pmu->numbers[i], sizeof(pmu->numbers[i]), "%d\n", shown[i].value);
		*next++ = (struct perfsim_pmu_file){ shown[i].name, pmu->numbers[i] };
	}
}

static void widen_event_codes(struct core_pmu *pmu)
{
	pmu->machine->wide_code_bits = 0xfULL << 32;
	for (struct perfsim_pmu_file *file = pmu->files; file->name; file++)
		if (strcmp(file->name, "format/event") == 0)
			file->text = "config:0-7,32-35\n";
}

void perfsim_private_widen_event_codes(struct perfsim_machine *machine)
{
	const struct pmu_table *table = &kernel_of(machine)->pmus;

	for (size_t i = 0; i < table->count && !profile_is_arm(&machine->options); i++)
		if (table->all[i]->ops.event_init == hardware_event_init)
			widen_event_codes(table->all[i]->ops.data);
}

static int register_core(struct perfsim_machine *machine, const char *name, uint32_t type,
			 bool small)
{
	const struct perfsim_machine_options *options = &machine->options;
	const bool arm = profile_is_arm(options), has_cpu_list = arm || options->small_cpus;
	struct core_pmu *pmu = sim_alloc(sizeof(*pmu));

	if (!pmu)
		return -ENOMEM;
	pmu->machine = machine;
	pmu->architecture = arm ? &arm_architecture : &x86_architecture;
	pmu->small = small;
	list_files(pmu);

	struct perfsim_pmu driver = {
		.size = sizeof(driver),
		.name = name,
		.type = type,
		.flags = (arm ? 0 : PERFSIM_PMU_BRANCH_STACK) |
			 (has_cpu_list ? PERFSIM_PMU_EXTENDED_TYPE : 0),
		.data = pmu,
		.event_init = hardware_event_init,
		.event_destroy = hardware_event_destroy,
		.add = hardware_add,
		.del = hardware_del,
		.stop = hardware_stop,
		.start = hardware_start,
		.read = hardware_read,
		.covers = has_cpu_list ? hardware_covers : NULL,
		.release = hardware_release,
		.files = pmu->files,
		.check_period = pmu->architecture->check_period,
	};
	const int result = pmu_add_named(kernel_of(machine), &driver);

	if (result < 0) {
		sim_free(pmu);
		return result;
	}
	pmu->type = result;
	return 0;
}

int hardware_register(struct perfsim_machine *machine)
{
	if (!machine->options.counters)
		return 0;
	if (profile_is_arm(&machine->options))
		return register_core(machine, "armv8_pmuv3_0", 0, false);
	if (!machine->options.small_cpus)
		return register_core(machine, "cpu", PERF_TYPE_RAW, false);
	return register_core(machine, "cpu_core", PERF_TYPE_RAW, false)
		       ?: register_core(machine, "cpu_atom", 0, true);
}
