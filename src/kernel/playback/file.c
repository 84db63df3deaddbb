/*
 * Reading a perf.data file in either form, and finding its parts.
 * Linux: perf_session__read_header() in tools/perf/util/header.c.
 */
#include "sim/alloc.h"
#include "src/kernel/playback/recording.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_HEADER_SIZE offsetof(struct data_header, attr_entry_size)
#define FIRST_READ 65536

static int refuse_compressed(void)
{
	return refuse(EOPNOTSUPP, "its records are compressed with zstd: record without -z");
}

static int refuse_folder(void)
{
	return refuse(EOPNOTSUPP, "it is a folder, or part of one, as perf record --threads makes: "
				  "record without that");
}

static int refuse_size(void)
{
	return refuse(EFBIG, "a recording has at most %lu bytes", PERFSIM_MAX_RECORDING_SIZE);
}

static int refuse_as_host(void)
{
	const int error = errno;

	return refuse(error, "%s", strerror(error));
}

/* What it is instead, if its first bytes are not perf's. */
static int check_magic(const struct recording *recording)
{
	static const struct {
		const char *start, *what;
	} others[] = {
		{ "2ELIFREP", "from a big-endian machine" },
		{ "PERFFILE", "in the form that perf wrote before Linux 3.4" },
		{ "\x1f\x8b", "compressed with gzip: unpack it first" },
		{ "BZh", "compressed with bzip2: unpack it first" },
		{ "\xfd\x37zXZ", "compressed with xz: unpack it first" },
		{ "\x28\xb5\x2f\xfd", "compressed with zstd: unpack it first" },
		{ "PK\3\4", "a zip archive: unpack it first" },
	};
	const uint64_t magic = DATA_MAGIC;

	if (!recording->size)
		return refuse(EBADMSG, "it is empty");
	if (!memcmp(recording->bytes, &magic, min_u64(recording->size, sizeof(magic))))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		if (recording->size >= strlen(others[i].start) &&
		    !memcmp(recording->bytes, others[i].start, strlen(others[i].start)))
			return refuse(EOPNOTSUPP, "it is %s", others[i].what);
	return refuse(EBADMSG, "it is not a perf.data file: it does not start with PERFILE2");
}

/* The first read is short, so that a large file of another kind is refused at once. */
static int read_all(struct recording *recording, int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return refuse_as_host();
	if (S_ISDIR(status.st_mode))
		return refuse_folder();
	if ((uint64_t)status.st_size > PERFSIM_MAX_RECORDING_SIZE)
		return refuse_size();

	for (size_t room = 0;;) {
		if (recording->size == room) {
			const int error = room ? check_magic(recording) : 0;

			if (error || room > PERFSIM_MAX_RECORDING_SIZE)
				return error ?: refuse_size();
			room = !room ? FIRST_READ
				     : min_u64(max_u64(2 * room, status.st_size + 1),
					       PERFSIM_MAX_RECORDING_SIZE + 1);

			char *grown = sim_grow(recording->bytes, recording->size, room);

			if (!grown)
				return -ENOMEM;
			recording->bytes = grown;
		}

		const ssize_t got = TEMP_FAILURE_RETRY(
			read(fd, recording->bytes + recording->size, room - recording->size));

		if (got <= 0)
			return got ? refuse_as_host() : check_magic(recording);
		recording->size += got;
	}
}

static int find_section(const struct recording *recording, struct data_section section,
			const char *what, struct span *span)
{
	*span = (struct span){ recording->bytes, recording->size, false };
	span_take(span, section.offset);
	*span = span_take(span, section.size);
	if (!span->overrun)
		return 0;
	if ((section.offset | section.size) > PERFSIM_MAX_RECORDING_SIZE * 2)
		return damaged("the place of its %s is far outside the file", what);
	return cut_short("it has %zu bytes, and its %s end at byte %" PRIu64, recording->size, what,
			 section.offset + section.size);
}

/* After the records comes a table, with a row for each bit that the header has set. */
static int find_features(struct recording *recording, const struct data_header *header)
{
	struct data_section row = { header->records.offset + header->records.size, sizeof(row) };

	for (size_t bit = 0; bit < 8 * sizeof(header->features); bit++) {
		struct data_section section;
		struct span span;

		if (!(header->features[bit / 64] >> bit % 64 & 1))
			continue;

		int error = find_section(recording, row, "features", &span);

		span_copy(&span, &section, sizeof(section));
		error = error ?: find_section(recording, section, "features", &span);
		if (error)
			return error;
		if (bit < ARRAY_SIZE(recording->features))
			recording->features[bit] = span;
		row.offset += sizeof(row);
	}
	return 0;
}

static int find_events(struct recording *recording, const struct data_header *header)
{
	struct span attrs, ids;
	int error = find_section(recording, header->attrs, "attrs", &attrs);

	if (!error &&
	    (header->attr_entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct data_section) ||
	     attrs.left % header->attr_entry_size))
		return damaged("its attrs take %zu bytes, and each takes %" PRIu64, attrs.left,
			       header->attr_entry_size);
	while (!error && attrs.left) {
		struct data_section place;
		const struct span attr = span_take(&attrs, header->attr_entry_size - sizeof(place));

		span_copy(&attrs, &place, sizeof(place));
		error = find_section(recording, place, "ids", &ids)
				?: recording_add_event(recording, attr, ids);
	}
	return error;
}

/* Returns 1 in pipe form, 0 in file form, or an error. */
static int read_header(struct recording *recording)
{
	struct span file = { recording->bytes, recording->size, false };
	struct data_header header;

	span_copy(&file, &header, PIPE_HEADER_SIZE);
	if (header.size == PIPE_HEADER_SIZE) {
		recording->records = file;
		return 1;
	}
	if (!file.overrun && header.size != sizeof(header))
		return damaged("its header claims %" PRIu64 " bytes, not 16 or 104", header.size);
	span_copy(&file, &header.attr_entry_size, sizeof(header) - PIPE_HEADER_SIZE);
	if (file.overrun)
		return cut_short("it ends inside its header");
	if (header.features[0] >> FEATURE_DIR_FORMAT & 1 && header.records.size)
		return refuse_folder();
	if (!header.records.size)
		return cut_short("its header says that it has no records, as when perf record is "
				 "killed or still running");
	return find_section(recording, header.records, "records", &recording->records) ?:
	       find_features(recording, &header) ?: find_events(recording, &header);
}

int recording_next(const struct recording *recording, struct span *records,
		   struct perf_event_header *header, struct span *body, struct span *payload)
{
	const size_t offset = records->at - recording->bytes;
	const bool ends_file = offset + records->left == recording->size;

	span_copy(records, header, sizeof(*header));
	if (!records->overrun && header->size < sizeof(*header))
		return damaged("the record at byte %zu has a size of %u", offset, header->size);
	*body = span_take(records, header->size - sizeof(*header));

	/* These two have more after them than their header says. */
	struct span fields = *body;

	*payload = span_take(records, header->type == RECORD_AUXTRACE	    ? span_u64(&fields)
				      : header->type == RECORD_TRACING_DATA ? span_u32(&fields)
									    : 0);
	if (!records->overrun)
		return 0;
	return ends_file
		       ? cut_short("it ends inside the record at byte %zu", offset)
		       : damaged("the record at byte %zu runs past the end of the records", offset);
}

/* In pipe form, records carry what a file has in sections. */
static int take_pipe_record(struct recording *recording, uint32_t type, struct span body,
			    struct span payload)
{
	if (type == RECORD_ATTR) {
		struct span fields = body;

		span_take(&fields, offsetof(struct perf_event_attr, size));

		const struct span attr = span_take(&body, span_u32(&fields));

		return recording_add_event(recording, attr, body);
	}
	if (type == RECORD_TRACING_DATA)
		recording->features[FEATURE_TRACING_DATA] = payload;
	if (type == RECORD_FEATURE) {
		const uint64_t bit = span_u64(&body);

		if (bit < ARRAY_SIZE(recording->features))
			recording->features[bit] = body;
	}
	return 0;
}

/* Returns how many of the records are a kernel's, or an error. */
static ssize_t survey_records(struct recording *recording, bool is_pipe)
{
	ssize_t count = 0;

	for (struct span records = recording->records, body, payload; records.left;) {
		struct perf_event_header header;
		int error = recording_next(recording, &records, &header, &body, &payload);

		if (!error &&
		    (header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED2))
			error = refuse_compressed();
		if (!error && is_pipe)
			error = take_pipe_record(recording, header.type, body, payload);
		if (error)
			return error;
		count += header.type < RECORD_USER_TYPE_START;
	}
	return count;
}

static void describe_host(struct recording *recording)
{
	struct span arch = recording->features[FEATURE_ARCH];
	struct span cpus = recording->features[FEATURE_NRCPUS];

	span_u32(&arch);
	recording->is_arm = !strcmp(span_string(&arch), "aarch64");
	recording->cpus = span_u32(&cpus);
}

static int parse(struct recording *recording)
{
	const int is_pipe = read_header(recording);
	const ssize_t count = is_pipe < 0 ? is_pipe : survey_records(recording, is_pipe);

	if (count < 0)
		return (int)count;
	if (!recording->event_count)
		return is_pipe ? cut_short("it ends before its first event")
			       : damaged("it has no event");
	describe_host(recording);
	return recording_describe_events(recording) ?: recording_make_entries(recording, count);
}

int recording_read(struct recording *recording, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return refuse_as_host();

	const int error = read_all(recording, fd);

	close(fd);
	return error ?: parse(recording);
}

void recording_free(struct recording *recording)
{
	recording_free_events(recording);
	sim_free(recording->entries);
	sim_free(recording->bytes);
}
