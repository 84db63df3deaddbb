/*
 * Laying out the fields of a sample that are one word each. Linux: perf_prepare_sample().
 */
#include "src/kernel/events/template.h"
#include "sim/linux.h"
#include "src/kernel/events/path.h"
#include "src/kernel/events/record.h"

#define CONSTANT_FIELDS                                                                \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
	 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define TRAILING_FIELDS                                                             \
	(PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | \
	 PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE |  \
	 PERF_SAMPLE_CODE_PAGE_SIZE)

/* "Not available" in each part of data_src. */
#define NO_DATA_SOURCE                                                                             \
	(PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA) | \
	 PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

static void lay_leading(struct sample_template *template, const struct perfsim_event *event,
			const struct perfsim_overflow *overflow, const struct shared_ids *ids)
{
	const uint64_t type = event->attr.sample_type;
	const uint16_t mode =
		overflow->frame->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	struct output words = output_to(template->leading);

	template->tid_at = template->time_at = 0;
	output_header(&words, PERF_RECORD_SAMPLE, mode | event->hw.misc, 0);
	if (type & PERF_SAMPLE_IDENTIFIER)
		output_word(&words, ids->id);
	if (type & PERF_SAMPLE_IP)
		output_word(&words, overflow->frame->ip);
	if (type & PERF_SAMPLE_TID)
		template->tid_at = output_skip(&words, sizeof(uint64_t));
	if (type & PERF_SAMPLE_TIME)
		template->time_at = output_skip(&words, sizeof(uint64_t));
	if (type & PERF_SAMPLE_ADDR)
		output_word(&words, overflow->access ? overflow->access->addr : 0);
	if (type & PERF_SAMPLE_ID)
		output_word(&words, ids->id);
	if (type & PERF_SAMPLE_STREAM_ID)
		output_word(&words, ids->stream_id);
	if (type & PERF_SAMPLE_CPU)
		output_pair(&words, this_thread.cpu->number, 0);
	if (type & PERF_SAMPLE_PERIOD)
		output_word(&words, overflow->period);
	template->leading_size = words.at;
	template->has_constants = type &CONSTANT_FIELDS;
}

static uint64_t no_data_source(const struct linux_version *version)
{
	return NO_DATA_SOURCE & ~(version->lacks_level_number ? PERF_MEM_S(LVLNUM, NA) : 0);
}

static void lay_trailing(struct sample_template *template, const struct perfsim_event *event,
			 const struct perfsim_overflow *overflow)
{
	const uint64_t type = event->attr.sample_type;
	static const struct perfsim_access no_access;
	const struct perfsim_access *access = overflow->access ?: &no_access;
	struct output words = output_to(template->trailing);
	uint64_t cgroup_at = 0;

	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		output_word(&words, access->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		output_word(&words, access->data_src ?: no_data_source(event->kernel->sim.version));
	if (type & PERF_SAMPLE_TRANSACTION)
		output_word(&words, access->transaction);
	template->regs_at = words.at;
	if (type & PERF_SAMPLE_PHYS_ADDR)
		output_word(&words, access->phys_addr);
	if (type & PERF_SAMPLE_CGROUP)
		cgroup_at = output_skip(&words, sizeof(uint64_t));
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		output_word(&words, access->addr ? SIM_PAGE_SIZE : 0);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		output_word(&words, overflow->frame->ip ? SIM_PAGE_SIZE : 0);
	template->cgroup_from_end = type &PERF_SAMPLE_CGROUP ? words.at - cgroup_at : 0;
	template->trailing_size = words.at;
}

static void lay_out(struct sample_template *template, const struct perfsim_event *event,
		    const struct perfsim_overflow *overflow, const struct shared_ids *ids)
{
	const uint64_t type = event->attr.sample_type;

	lay_leading(template, event, overflow, ids);
	template->trailing_size = template->regs_at = 0;
	if (type & TRAILING_FIELDS)
		lay_trailing(template, event, overflow);
	template->size = template->leading_size + template->trailing_size;
	template->raw_mask = type &PERF_SAMPLE_RAW ? SIZE_MAX : 0;
	template->has_sized = type &SIZED_FIELDS;
	template->frame = overflow->frame;
}

void sample_prepare(struct sample_template *template, const struct perfsim_event *event,
		    const struct perfsim_overflow *overflow)
{
	lay_out(template, event, overflow,
		&(struct shared_ids){ .id = event->root->id, .stream_id = event->id });
}

/*
 * Linux 6.12 fills in one perf_sample_data for all the events of a software hit, and each field
 * only once. So the later samples carry the ids of the first.
 */
static void share_ids(struct shared_ids *ids, const struct perfsim_event *event)
{
	const uint64_t wanted = event->attr.sample_type & ~ids->known;

	if (wanted & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER))
		ids->id = event->root->id;
	if (wanted & PERF_SAMPLE_STREAM_ID)
		ids->stream_id = event->id;
	ids->known |= wanted;
}

__attribute__((flatten)) int sample_overflow(struct perfsim_event *event,
					     const struct perfsim_overflow *overflow)
{
	const struct kernel_cpu *cpu = this_cpu();
	struct shared_ids own = { 0 }, *ids = cpu->events.shared_ids[cpu->sim.context];
	struct sample_template template;

	if (!ids || ids->hit != overflow || event->kernel->sim.version->keeps_own_ids)
		ids = &own;
	share_ids(ids, event);

	struct shared_ids written = *ids;

	if (unlikely(follows_lost_trailer(event))) {
		written.known &= ~event->attr.sample_type;
		share_ids(&written, event->root);
	}
	lay_out(&template, event, overflow, &written);

	const int error = event->kernel->path->write_sample(event, &template, overflow->raw,
							    overflow->raw_size);

	if (!error)
		*ids = written;
	return error;
}
