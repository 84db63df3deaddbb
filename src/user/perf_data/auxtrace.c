/*
 * Hardware trace in a perf.data file: what the unit is, its bytes, and an index of where they lie.
 * Linux: tools/perf/util/auxtrace.c, and each unit's info_fill function.
 */
#include "sim/alloc.h"
#include "sim/trace_unit/stream.h"
#include "src/user/perf_data/data.h"

#include <perfsim/trace_unit.h>
#include <string.h>

#define ETM_V4_MAGIC 0x4040404040404040

enum {
	ETM_CPU_WORDS = 10,
};

struct aux_info {
	struct perf_event_header header;
	uint64_t decoder; /* enum auxtrace_type */
	uint64_t words[3 + ETM_TRACE_IDS * ETM_CPU_WORDS];
};

struct auxtrace_record {
	struct perf_event_header header;
	uint64_t size; /* of the bytes that follow, which header.size leaves out */
	uint64_t offset, reference;
	uint32_t index, tid, cpu, reserved;
};

static void add_words(struct aux_info *info, const uint64_t *words, size_t size)
{
	memcpy((char *)info + info->header.size, words, size);
	info->header.size += size;
}

#define ADD_WORDS(info, ...) \
	add_words(info, (uint64_t[]){ __VA_ARGS__ }, sizeof((uint64_t[]){ __VA_ARGS__ }))

/* A time shift of 0 and a multiplier of 1, which perf divides by, but no promise of a zero. */
#define NO_CLOCK 0, 1, 0, false

static void describe_bts(struct aux_info *info, const struct perfsim_data *data, uint32_t type)
{
	ADD_WORDS(info, type, NO_CLOCK, data->aux.snapshot);
}

static void describe_pt(struct aux_info *info, const struct perfsim_data *data, uint32_t type)
{
	const uint64_t tsc_bit = 1 << 10, noretcomp_bit = 1 << 11;
	const bool sched_switch = false, per_cpu = false;

	ADD_WORDS(info, type, NO_CLOCK, tsc_bit, noretcomp_bit, sched_switch, data->aux.snapshot,
		  per_cpu);
}

static void describe_spe(struct aux_info *info, const struct perfsim_data *data UNUSED,
			 uint32_t type)
{
	const bool per_cpu = false;

	ADD_WORDS(info, type, per_cpu);
}

/* Version 1 of the header, which is the newest that perf 6.1 reads. */
static void describe_etm(struct aux_info *info, const struct perfsim_data *data, uint32_t type)
{
	const uint64_t cpus = min_u64(data->options.cpus ?: ETM_TRACE_IDS, ETM_TRACE_IDS);
	const uint64_t version = 1, registers = 7, config = 0, authentication = 0xcc;
	const uint64_t idr0 = 0x28000ea1, idr1 = 0x4100f403, idr2 = 0x488, idr8 = 0;

	ADD_WORDS(info, version, (uint64_t)type << 32 | cpus, data->aux.snapshot);
	for (uint64_t cpu = 0; cpu < cpus; cpu++)
		ADD_WORDS(info, ETM_V4_MAGIC, cpu, registers, config, etm_trace_id(cpu), idr0, idr1,
			  idr2, idr8, authentication);
}

static const struct decoder {
	uint64_t number;
	void (*describe)(struct aux_info *info, const struct perfsim_data *data, uint32_t type);
} decoders[] = {
	[PERFSIM_INTEL_PT] = { 1, describe_pt },
	[PERFSIM_INTEL_BTS] = { 2, describe_bts },
	[PERFSIM_CS_ETM] = { 3, describe_etm },
	[PERFSIM_ARM_SPE] = { 4, describe_spe },
};

static int check_unit(const struct perfsim_data *data, enum perfsim_trace_unit unit, uint32_t type)
{
	const struct data_event *event = data->events;

	while (event && event->attr.type != type)
		event = event->next;
	if ((unsigned int)unit >= ARRAY_SIZE(decoders))
		return refuse(EINVAL, "unknown trace unit %d", unit);
	if (!event)
		return refuse(EINVAL, "the recording has no event of type %u: add it first", type);
	if (data->records_offset)
		return refuse(EBUSY, "a recording has one trace unit, added before any record");
	return 0;
}

int perfsim_data_add_trace_unit(struct perfsim_data *data, enum perfsim_trace_unit unit,
				uint32_t pmu_type, bool snapshot)
{
	if (!data)
		return refuse_null("the recording");
	/* SPE's decoder takes its multiplier from this record, and only if it comes first. */
	const struct {
		struct perf_event_header header;
		uint64_t shift, multiplier, zero;
	} clock = { { RECORD_TIME_CONV, 0, sizeof(clock) }, 0, 1, 0 };
	struct aux_info info = {
		.header = { RECORD_AUXTRACE_INFO, 0, offsetof(struct aux_info, words) },
	};
	const int error = check_unit(data, unit, pmu_type) ?: data_check_ready(data);

	if (error)
		return error;
	data->aux = (struct data_aux){ .present = true, .unit = unit, .snapshot = snapshot };
	info.decoder = decoders[unit].number;
	decoders[unit].describe(&info, data, pmu_type);
	data_begin_record(data);
	output_bytes(&data->out, &clock, sizeof(clock));
	output_bytes(&data->out, &info, info.header.size);
	return output_status(&data->out);
}

static int add_to_index(struct data_aux *aux, uint64_t offset)
{
	if (aux->count == aux->capacity) {
		const size_t capacity = 2 * aux->capacity ?: 64, entry = sizeof(*aux->index);
		struct data_section *grown =
			sim_grow(aux->index, aux->capacity * entry, capacity * entry);

		if (!grown)
			return -ENOMEM;
		aux->index = grown;
		aux->capacity = capacity;
	}
	aux->index[aux->count++] = (struct data_section){ offset, sizeof(struct auxtrace_record) };
	return 0;
}

/*
 * perf's BTS decoder drops the last record of each chunk, and skips empty ones, so an empty one
 * goes last. Not in a snapshot, where it would hide the overlap with the next from perf.
 */
static size_t padded_size(const struct data_aux *aux, size_t size)
{
	const bool spare_record = aux->unit == PERFSIM_INTEL_BTS && !aux->snapshot;

	return round_up(size + (spare_record ? BTS_RECORD_SIZE : 0), sizeof(uint64_t));
}

int perfsim_data_write_aux(struct perfsim_data *data, const struct perfsim_aux_chunk *chunk,
			   pid_t tid)
{
	if (!data || !chunk)
		return refuse_null("the recording, or the chunk,");

	const size_t size = chunk->pieces[0].size + chunk->pieces[1].size;
	const struct auxtrace_record record = {
		.header = { RECORD_AUXTRACE, 0, sizeof(record) },
		.size = padded_size(&data->aux, size),
		.offset = chunk->offset,
		.reference = data->aux.count + 1,
		.index = chunk->index,
		.tid = tid,
		.cpu = -1,
	};

	if (!data->aux.present)
		return refuse(EINVAL, "the recording has no trace unit: add one first");
	if (!size)
		return output_status(&data->out);
	if (add_to_index(&data->aux, data->out.size))
		return -ENOMEM;
	output_bytes(&data->out, &record, sizeof(record));
	for (size_t i = 0; i < ARRAY_SIZE(chunk->pieces); i++)
		if (chunk->pieces[i].size)
			output_bytes(&data->out, chunk->pieces[i].bytes, chunk->pieces[i].size);
	output_zeros(&data->out, record.size - size);
	return output_status(&data->out);
}

bool data_has_aux(const struct perfsim_data *data)
{
	return data->aux.present;
}

void data_write_aux_index(struct perfsim_data *data)
{
	output_u64(&data->out, data->aux.count);
	for (size_t i = 0; i < data->aux.count; i++)
		output_bytes(&data->out, &data->aux.index[i], sizeof(*data->aux.index));
}
