/*
 * A question whose tracepoint and records come from a perf.data file.
 */
#include "bench/question.h"
#include "src/cli/played.h"

#define MOST_RECORDS 65536

struct kept {
	FILE *stream; /* each record's size, and then the record */
	const struct perfsim_format *format;
	size_t count, longest;
};

static void keep(struct perfsim_event *event UNUSED, const struct perfsim_overflow *hit, void *data)
{
	struct kept *kept = data;

	fwrite(&hit->raw_size, sizeof(hit->raw_size), 1, kept->stream);
	fwrite(hit->raw, 1, hit->raw_size, kept->stream);
	kept->count++;
	kept->longest = max_u64(kept->longest, hit->raw_size);
}

/* Fill every place. If there are more records than places, take them evenly from first to last. */
static void lay_out(struct records *records, const char *bytes, const struct kept *kept)
{
	const char *at = bytes;
	const size_t least = records_least_size(kept->format);

	for (size_t place = 0, index = 0; place < records->count; place++) {
		const size_t wanted = kept->count > records->count
					      ? place * kept->count / records->count
					      : place % kept->count;
		char *record = records->bytes + place * records->stride;
		uint32_t size;

		if (!wanted) {
			at = bytes;
			index = 0;
		}
		for (memcpy(&size, at, sizeof(size)); index < wanted; index++) {
			at += sizeof(size) + size;
			memcpy(&size, at, sizeof(size));
		}
		memcpy(record, at + sizeof(size), size);
		records_set_header(record);
		records->sizes[place] = max_u64(size, least);
	}
}

void question_prepare_recorded(struct question *question, const char *path, const char *name)
{
	const struct played played = played_open(path, name);
	char *bytes;
	size_t size;
	struct kept kept = { cli_allocated(open_memstream(&bytes, &size)), played.format,
			     .longest = records_least_size(played.format) };

	played_run(&played, keep, &kept);
	bench_require(fclose(kept.stream) == 0, "out of memory");
	bench_require(kept.count, "%s has no sample of %s", path, played.format->name);

	struct records records = records_allocate(kept.longest, MOST_RECORDS);

	records.sizes = cli_allocated(calloc(records.count, sizeof(*records.sizes)));
	lay_out(&records, bytes, &kept);
	free(bytes);
	question_prepare_for(question, played.format, records);
	cli_check(perfsim_machine_destroy(played.machine));
}
