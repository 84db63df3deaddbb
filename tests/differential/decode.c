/*
 * Readings, mapped pages and records, into the transcript. Ids and pids become names. Of a time,
 * an address or a register, only what is the same on every machine is kept.
 */
#include "world.h"

#include <string.h>

#define MAX_RECORD_WORDS 8192

struct cursor {
	const uint64_t *next, *end;
};

static uint64_t take(struct cursor *cursor)
{
	return cursor->next++ < cursor->end ? cursor->next[-1] : 0;
}

static void skip_bytes(struct cursor *cursor, uint64_t size)
{
	cursor->next += size / sizeof(uint64_t) % MAX_RECORD_WORDS;
}

static void take_tasks(struct cursor *cursor, const char *low, const char *high)
{
	const uint64_t pair = take(cursor);

	note_task(low, (uint32_t)pair);
	note_task(high, pair >> 32);
}

static void take_text(struct cursor *cursor, const char *label)
{
	char text[64] = "";

	for (size_t length = 0; strlen(text) == length && length + 8 < sizeof(text); length += 8)
		memcpy(text + length, &(uint64_t){ take(cursor) }, 8);
	note_word(label, text);
}

static void note_address(const char *label, uint64_t address)
{
	if (address >= (uint64_t)PERF_CONTEXT_MAX)
		note(label, address);
	else
		note_word(label, !address ? "0" : address >> 63 ? "kernel" : "user");
}

static void take_times(struct cursor *cursor, int event, uint64_t format)
{
	const bool has_enabled = format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	const bool has_running = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
	const uint64_t enabled = has_enabled ? take(cursor) : 0;
	const uint64_t running = has_running ? take(cursor) : 0;

	the_family()->note_times(event, has_enabled ? &enabled : NULL,
				 has_running ? &running : NULL);
}

/* @event is the one that read() was called on, or NONE in a record. */
static void take_reading(struct cursor *cursor, int event, uint64_t format)
{
	const bool is_group = format & PERF_FORMAT_GROUP;
	const uint64_t members = is_group ? take(cursor) : 1;

	if (is_group) {
		note("nr", members);
		take_times(cursor, event, format);
	}
	for (uint64_t i = 0; i < members && i < MAX_EVENTS; i++) {
		const uint64_t count = take(cursor);
		int member = is_group ? NONE : event;

		if (!is_group)
			take_times(cursor, event, format);
		if (format & PERF_FORMAT_ID) {
			const uint64_t id = take(cursor);

			note_id("id", id);
			member = event_with_id(id);
		}
		the_family()->note_count(member, count);
		if (format & PERF_FORMAT_LOST)
			note("lost", take(cursor));
	}
}

void note_reading(int event, const uint64_t *words)
{
	take_reading(&(struct cursor){ words, words + 3 + 3 * MAX_EVENTS }, event,
		     world->sequence.events[event].whole.attr.read_format);
}

/* common_flags and common_preempt_count tell of the scheduler, and the padding is not written. */
static void take_raw(struct cursor *cursor)
{
	struct __attribute__((packed)) {
		uint32_t size;
		uint16_t type, context;
		uint32_t pid, call, padding;
		uint64_t arguments[3];
		uint32_t end;
	} raw = { 0 };
	uint64_t words[sizeof(raw) / sizeof(uint64_t)] = { take(cursor) };
	const uint32_t size = (uint32_t)words[0];

	for (size_t i = 1; i < LENGTH(words) && i * sizeof(uint64_t) < size; i++)
		words[i] = take(cursor);
	memcpy(&raw, words, sizeof(raw));
	note("raw", raw.size);
	if (!raw.type)
		return;
	for (int i = 0; i < TRACEPOINT_COUNT; i++)
		if (raw.type == world->tracepoint_ids[i])
			note("tracepoint", i);
	note_task("common_pid", raw.pid);
	note("call", raw.call);
	for (size_t i = 0; i < LENGTH(raw.arguments); i++)
		note("arg", raw.arguments[i]);
}

static void take_registers(struct cursor *cursor, uint64_t mask)
{
	const uint64_t abi = take(cursor);

	note("abi", abi);
	if (abi)
		cursor->next += __builtin_popcountll(mask);
}

static void take_identity(struct cursor *cursor, uint64_t type)
{
	if (type & PERF_SAMPLE_TID)
		take_tasks(cursor, "pid", "tid");
	if (type & PERF_SAMPLE_TIME)
		note_opaque("time", take(cursor));
	if (type & PERF_SAMPLE_ADDR)
		note_hex("addr", take(cursor));
	if (type & PERF_SAMPLE_ID)
		note_id("id", take(cursor));
	if (type & PERF_SAMPLE_STREAM_ID)
		note_id("stream_id", take(cursor));
	if (type & PERF_SAMPLE_CPU)
		note("cpu", take(cursor));
}

static void take_sample(struct cursor *cursor, const struct perf_event_attr *attr)
{
	const uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		note_id("identifier", take(cursor));
	if (type & PERF_SAMPLE_IP)
		note_address("ip", take(cursor));
	take_identity(cursor, type);
	if (type & PERF_SAMPLE_PERIOD)
		note("period", take(cursor));
	if (type & PERF_SAMPLE_READ)
		take_reading(cursor, NONE, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		for (uint64_t left = take(cursor); left && cursor->next < cursor->end; left--)
			note_address("chain", take(cursor));
	if (type & PERF_SAMPLE_RAW)
		take_raw(cursor);
	if (type & PERF_SAMPLE_REGS_USER)
		take_registers(cursor, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER) {
		const uint64_t size = take(cursor);

		note("stack", size);
		skip_bytes(cursor, size);
		note("copied", size ? take(cursor) : 0);
	}
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		note("weight", take(cursor));
	if (type & PERF_SAMPLE_DATA_SRC)
		note_hex("data_src", take(cursor));
	if (type & PERF_SAMPLE_TRANSACTION)
		note("transaction", take(cursor));
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(cursor, attr->sample_regs_intr);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		note("phys_addr", take(cursor));
	if (type & PERF_SAMPLE_CGROUP)
		note("cgroup", take(cursor));
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		note("data_page_size", take(cursor));
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		note_opaque("code_page_size", take(cursor));
	if (type & PERF_SAMPLE_AUX)
		note("aux", take(cursor));
}

/* Where a mapping is, and which file it is of, differ from one machine to the next. */
static void take_mapping(struct cursor *cursor, bool is_mmap2)
{
	take_tasks(cursor, "pid", "tid");
	note_address("start", take(cursor));
	note_opaque("length", take(cursor));
	take(cursor);
	if (is_mmap2) {
		cursor->next += 3;
		note_hex("prot_and_flags", take(cursor));
	}
	take_text(cursor, "path");
}

static void take_body(struct cursor *cursor, uint32_t type, const struct perf_event_attr *attr)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		take_mapping(cursor, type == PERF_RECORD_MMAP2);
		break;
	case PERF_RECORD_LOST:
		note_id("id", take(cursor));
		note("lost", take(cursor));
		break;
	case PERF_RECORD_COMM:
		take_tasks(cursor, "pid", "tid");
		take_text(cursor, "comm");
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		take_tasks(cursor, "pid", "ppid");
		take_tasks(cursor, "tid", "ptid");
		note_opaque("time", take(cursor));
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		note_opaque("time", take(cursor));
		note_id("id", take(cursor));
		note_id("stream_id", take(cursor));
		break;
	case PERF_RECORD_READ:
		take_tasks(cursor, "pid", "tid");
		take_reading(cursor, NONE, attr->read_format);
		break;
	case PERF_RECORD_NAMESPACES:
		take_tasks(cursor, "pid", "tid");
		skip_bytes(cursor, take(cursor) * sizeof(struct perf_ns_link_info));
		break;
	}
	if (!attr->sample_id_all)
		return;
	take_identity(cursor, attr->sample_type & ~PERF_SAMPLE_ADDR);
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		note_id("identifier", take(cursor));
}

static const char *record_name(uint32_t type)
{
	static const char *const names[] = {
		[PERF_RECORD_MMAP] = "    MMAP",
		[PERF_RECORD_LOST] = "    LOST",
		[PERF_RECORD_COMM] = "    COMM",
		[PERF_RECORD_EXIT] = "    EXIT",
		[PERF_RECORD_THROTTLE] = "    THROTTLE",
		[PERF_RECORD_UNTHROTTLE] = "    UNTHROTTLE",
		[PERF_RECORD_FORK] = "    FORK",
		[PERF_RECORD_READ] = "    READ",
		[PERF_RECORD_SAMPLE] = "    SAMPLE",
		[PERF_RECORD_MMAP2] = "    MMAP2",
		[PERF_RECORD_NAMESPACES] = "    NAMESPACES",
	};

	return type < LENGTH(names) && names[type] ? names[type] : "    UNKNOWN";
}

static void note_record(const struct perf_event_header *header, const uint64_t *words, int event)
{
	const struct perf_event_attr *attr = &world->sequence.events[event].whole.attr;
	const bool is_sample = header->type == PERF_RECORD_SAMPLE;
	struct cursor cursor = { words + 1, words + header->size / sizeof(uint64_t) };

	if ((attr->sample_type & PERF_SAMPLE_IDENTIFIER) && (is_sample || attr->sample_id_all)) {
		const int writer = event_with_id(is_sample ? words[1] : cursor.end[-1]);

		if (writer != NONE)
			attr = &world->sequence.events[writer].whole.attr;
	}
	note_line(record_name(header->type));
	note_hex("misc", header->misc);
	note("size", header->size);
	world->progress.is_kernel_sample = is_sample && (header->misc & PERF_RECORD_MISC_KERNEL);
	if (is_sample)
		take_sample(&cursor, attr);
	else
		take_body(&cursor, header->type, attr);
	world->progress.is_kernel_sample = false;
	if (cursor.next != cursor.end)
		note("undecoded_words", cursor.end - cursor.next);
}

/* The records that lie wholly within @bytes of @position. */
static void note_records(const struct ring *ring, uint64_t position, uint64_t bytes)
{
	static uint64_t words[MAX_RECORD_WORDS];
	const uint64_t *data = (const uint64_t *)((const char *)ring->page + PAGE);
	const uint64_t mask = (ring->pages - 1) * PAGE / sizeof(uint64_t) - 1;
	struct perf_event_header header;

	for (; bytes >= sizeof(header); position += header.size, bytes -= header.size) {
		const uint64_t first = position / sizeof(uint64_t);

		memcpy(&header, &data[first & mask], sizeof(header));
		if (header.size < sizeof(header) || header.size > bytes)
			return;
		for (size_t i = 0; i < header.size / sizeof(uint64_t); i++)
			words[i] = data[(first + i) & mask];
		note_record(&header, words, ring->event);
	}
}

static void note_page(struct ring *ring)
{
	const struct perf_event_mmap_page *page = ring->page;

	/* Under a tracer a hand-over takes any number of switches, and each may write the page. */
	if (ring->hand_overs == world->hand_overs)
		note("writes", (page->lock - ring->lock) / 2);
	ring->lock = page->lock;
	ring->hand_overs = world->hand_overs;
	note("index", page->index);
	if (the_family()->note_page) {
		the_family()->note_page(ring->event, page);
	} else {
		the_family()->note_count(ring->event, page->offset);
		the_family()->note_times(NONE, &(uint64_t){ page->time_enabled },
					 &(uint64_t){ page->time_running });
	}
	note("data_size", page->data_size);
	note("tail", page->data_tail);
}

void note_ring(struct ring *ring)
{
	const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	const uint64_t size = (ring->pages - 1) * PAGE;

	note_page(ring);
	note("head", head);
	if (world->sequence.events[ring->event].whole.attr.write_backward)
		note_records(ring, head, ring->seen - head < size ? ring->seen - head : size);
	else if (head - ring->seen <=
		 size) /* or else the first is overwritten, and all are adrift */
		note_records(ring, ring->seen, head - ring->seen);
	ring->seen = head;
}
