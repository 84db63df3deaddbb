/*
 * The checker of lab 6, a snapshot of an AUX area. A driver feeds real areas with trace that has
 * runs of zeros, and the kernel says how much was written. The answer is asked only where a tool
 * could know that.
 */
#include "labs/lab6.h"

#include "src/cli/lab/check.h"

#include <errno.h>
#include <string.h>

enum {
	PAGE = PERFSIM_PAGE_SIZE,
	MAX_LENGTH = 64 << 10,
	MAX_MOVES = 48,
	RANDOM_SCRIPTS = 12,
	UNWRITTEN = 0xa5, /* what the answer's buffer holds before a call */
};

enum action {
	END,
	TRACE, /* write .amount bytes, none of which is zero */
	ZEROS, /* write .amount zeros */
	BYTE,  /* write one byte, whose value is .amount */
	SNAPSHOT,
};

struct move {
	int index; /* of the area */
	enum action action;
	size_t amount;
};

struct script {
	size_t lengths[NR_AREAS]; /* 0 for an area that is not used */
	struct move moves[MAX_MOVES];
};

struct area {
	struct perfsim_event *event;
	struct perfsim_aux_buffer buffer;
	size_t length;
	size_t last_head; /* at the last snapshot that the answer was asked for */
	bool was_wrapped; /* the same */
};

static struct area areas[NR_AREAS];
static const char *const area_names[NR_AREAS] = { "area 0", "area 1", "area 2", "area 3" };

/* The driver. */

static int take_event(struct perfsim_event *event)
{
	return perfsim_event_hw(event)->attr->type >= PERF_TYPE_MAX ? 0 : -ENOENT;
}

static int add_event(struct perfsim_event *event UNUSED)
{
	return 0;
}

static void remove_event(struct perfsim_event *event UNUSED)
{
}

static int take_area(struct perfsim_event *event UNUSED, struct perfsim_aux_handle *handle UNUSED)
{
	return 0;
}

static uint64_t written_to(const struct area *area)
{
	struct perfsim_aux_truth truth;

	PERFSIM_EXPECT_OK(perfsim_event_aux_truth(area->event, &truth));
	return truth.written;
}

/* Byte @n of a trace. Its period is a prime, so bytes that are out of place seldom look right. */
static uint8_t byte_of(const struct move *move, uint64_t n)
{
	if (move->action == TRACE)
		return 1 + n % 251;
	return move->action == BYTE ? (uint8_t)move->amount : 0;
}

static void feed(const struct move *move)
{
	const struct area *area = &areas[move->index];
	const uint64_t start = written_to(area);
	const uint64_t end = start + (move->action == BYTE ? 1 : move->amount);
	uint8_t piece[PAGE];

	if (start == end)
		return;
	if (move->action == BYTE)
		lab_note("The unit writes the byte %#zx to area %d.", move->amount, move->index);
	else
		lab_note("The unit writes %zu %s to area %d.", move->amount,
			 move->action == TRACE ? "bytes that are not zero" : "zeros", move->index);
	if (end / area->length > start / area->length)
		lab_note("That takes it to the end of the area, and round to its start.");
	perfsim_irq_disable();
	PERFSIM_EXPECT_OK(perfsim_aux_begin(area->event));
	for (uint64_t at = start; at < end; at += sizeof(piece)) {
		const size_t size = min_u64(end - at, sizeof(piece));

		for (size_t i = 0; i < size; i++)
			piece[i] = byte_of(move, at + i);
		PERFSIM_EXPECT_OK(perfsim_aux_write(area->event, piece, size));
	}
	PERFSIM_EXPECT_OK(perfsim_aux_end_at(area->event, end % area->length, area->length));
	perfsim_irq_enable();
}

/* Judging a snapshot. */

/* Put in @proof how a tool could know that @area has wrapped. Returns false if it could not. */
static bool prove_wrap(const struct area *area, size_t head, char *proof, size_t size)
{
	const uint8_t *bytes = area->buffer.bytes;
	size_t offset = area->length;

	while (offset > head && !bytes[offset - 1])
		offset--;
	if (offset > head)
		snprintf(proof, size,
			 "Byte %zu is not zero. It is %s the head, so the unit wrote it on an "
			 "earlier lap.",
			 offset - 1, offset - 1 == head ? "at" : "after");
	else if (area->was_wrapped)
		snprintf(proof, size,
			 "Only zeros follow the head now, but the area had wrapped by its last "
			 "snapshot, and that cannot be undone.");
	else if (head < area->last_head)
		snprintf(proof, size,
			 "Only zeros follow the head, but at the area's last snapshot the head was "
			 "%zu. It falls only by going round.",
			 area->last_head);
	else
		return false;
	return true;
}

static bool some_area_has_wrapped(void)
{
	for (size_t i = 0; i < NR_AREAS; i++)
		if (areas[i].was_wrapped)
			return true;
	return false;
}

static bool some_head_is_beyond(size_t head)
{
	for (size_t i = 0; i < NR_AREAS; i++)
		if (areas[i].last_head > head)
			return true;
	return false;
}

static void explain_false_wrap(int index, size_t head)
{
	const struct area *area = &areas[index];
	const char *hint = "";
	int rule = 1;

	if (some_area_has_wrapped() || some_head_is_beyond(head)) {
		rule = 4;
		hint = some_area_has_wrapped()
			       ? " Another area has wrapped, but that says nothing of this one."
			       : " Another area's head was higher, but that says nothing of this one.";
	} else if (head == area->last_head) {
		hint = " A head that has not moved proves nothing: the unit may have been idle.";
	} else if (area->length - head < PAGE) {
		hint = " Trace near the end proves nothing if it is before the head.";
	}
	lab_fail(
		rule,
		"aux_snapshot() takes all %zu bytes of area %d, but the unit has written only %zu. "
		"The rest is zeros that are not trace.%s",
		area->length, index, head, hint);
}

static void judge_size(int index, size_t head, size_t size, const char *proof)
{
	const size_t length = areas[index].length;

	if (size == (proof ? length : head))
		return;
	if (proof && size == head)
		lab_fail(2,
			 "aux_snapshot() takes only the %zu bytes before the head, but area %d has "
			 "wrapped. %s",
			 head, index, proof);
	if (size == length)
		explain_false_wrap(index, head);
	lab_fail(
		proof ? 2 : 1,
		"aux_snapshot() returns %zu, but area %d has %s, so the snapshot is %s %zu bytes%s.",
		size, index, proof ? "wrapped" : "not wrapped", proof ? "all of its" : "the",
		proof ? length : head, proof ? "" : " before the head");
}

static void judge_bytes(const struct area *area, size_t oldest, const uint8_t *out, size_t size)
{
	const uint8_t *bytes = area->buffer.bytes;

	for (size_t i = 0; i < size; i++) {
		const size_t offset = (oldest + i) % area->length;

		if (out[i] != bytes[offset])
			lab_fail(size == area->length ? 2 : 1,
				 "The snapshot has the right size, but its byte %zu is %#04x. It "
				 "should be the area's byte %zu, which is %#04x.%s",
				 i, out[i], offset, bytes[offset],
				 oldest ? " After a wrap, the oldest byte is the one at the head."
					: "");
	}
}

static void snapshot(int index)
{
	static uint8_t out[MAX_LENGTH];
	struct area *area = &areas[index];
	const size_t head = area->buffer.page->aux_head;
	const bool has_wrapped = written_to(area) >= area->length;
	char proof[160];

	if (has_wrapped && !prove_wrap(area, head, proof, sizeof(proof)))
		return;
	lab_note("The unit stops. Area %d has %zu bytes, and its head is at %zu.", index,
		 area->length, head);
	memset(out, UNWRITTEN, area->length);
	lab_lend(area_names[index], area->buffer.bytes, area->length, 0, 5);
	lab_lend("out", out, area->length, LEND_WRITABLE, 5);

	const size_t size =
		ANSWER(aux_snapshot, index, area->buffer.bytes, area->length, head, out);
	const size_t oldest = size == area->length ? head : 0;

	lab_take_back(out);
	lab_take_back(area->buffer.bytes);
	perfsim_pass_point("reader.snapshot", area->event, oldest, size);
	lab_note("It returns %zu.", size);
	judge_size(index, head, size, has_wrapped ? proof : NULL);
	judge_bytes(area, oldest, out, size);
	area->last_head = head;
	area->was_wrapped = has_wrapped;
}

/* Running a script. */

static void set_up(void *data)
{
	const struct script *script = data;
	struct perfsim_machine *machine = perfsim_current_machine();
	const int type = perfsim_pmu_register(
		machine,
		PERFSIM_OPTIONS(pmu, .name = "unit", .event_init = take_event, .add = add_event,
				.del = remove_event, .setup_aux = take_area));

	PERFSIM_EXPECT_OK(type);
	for (size_t i = 0; i < NR_AREAS; i++) {
		struct area *area = &areas[i];
		struct perf_event_mmap_page *page;

		*area = (struct area){ .length = script->lengths[i] };
		if (!area->length)
			continue;
		PERFSIM_EXPECT_OK(perfsim_event_open(machine, PERFSIM_ATTR(.type = type), 0, -1,
						     NULL, 0, &area->event));
		PERFSIM_EXPECT_OK(perfsim_event_map(area->event, 1, &page));
		PERFSIM_EXPECT_OK(perfsim_event_map_aux(area->event, area->length / PAGE, true,
							&area->buffer));
	}
}

static void body(void *data)
{
	const struct script *script = data;

	for (size_t i = 0; i < MAX_MOVES && script->moves[i].action != END; i++) {
		if (script->moves[i].action == SNAPSHOT)
			snapshot(script->moves[i].index);
		else
			feed(&script->moves[i]);
	}
}

static void try(const char *story, struct script *script)
{
	attack_run(&(struct attack){
		.story = story,
		.scenario = { .setup = set_up, .bodies = { body }, .data = script } });
}

#define ONE_AREA(length, ...) (&(struct script){ { length }, { __VA_ARGS__ } })
#define WRITE(action, amount)     \
	{                         \
		0, action, amount \
	}
#define ASK                    \
	{                      \
		0, SNAPSHOT, 0 \
	}

static void try_dense_trace(void)
{
	const size_t length = 2UL * PAGE;

	try("The unit writes a little at a time, or nothing, and never reaches the end.",
	    ONE_AREA(length, WRITE(TRACE, 1001), ASK, WRITE(TRACE, 500), ASK, ASK,
		     WRITE(ZEROS, 100), ASK));
	try("The unit has not written anything yet.", ONE_AREA(length, ASK, WRITE(TRACE, 1), ASK));
	try("The unit goes round the area once, and then several times.",
	    ONE_AREA(length, WRITE(TRACE, length + 1001), ASK, WRITE(TRACE, 3 * length + 7), ASK,
		     ASK));
	try("The unit fills the area exactly.", ONE_AREA(length, WRITE(TRACE, length), ASK));
	try("The unit goes round between two snapshots, and stops just where it was.",
	    ONE_AREA(length, WRITE(TRACE, 1001), ASK, WRITE(TRACE, length), ASK));
	try("The unit comes nearer and nearer to the end of the area, and then reaches it.",
	    ONE_AREA(length, WRITE(TRACE, length - 1000), ASK, WRITE(TRACE, 992), ASK,
		     WRITE(TRACE, 5), ASK, WRITE(TRACE, 2), ASK, WRITE(TRACE, 1), ASK));
}

static void try_lone_byte(size_t length, size_t head, size_t offset, uint8_t value)
{
	try("The unit goes round the area, and all but one byte of its trace is zeros.",
	    ONE_AREA(length, WRITE(ZEROS, offset), WRITE(BYTE, value),
		     WRITE(ZEROS, length - offset - 1 + head), ASK));
}

static void try_sparse_trace(void)
{
	const size_t length = 2UL * PAGE, head = 1001;
	const size_t offsets[] = {
		length - 1, length - 8, PAGE + 3, 2003, head + 7, head + 1, head
	};

	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
		try_lone_byte(length, head, offsets[i], 0x01);
	for (size_t i = 0; i < 8; i++)
		try_lone_byte(PAGE, 1000 + i, 2000 + i, 0x80 >> i);
	try_lone_byte(PAGE, 0, 0, 0xff);
	try_lone_byte(PAGE, PAGE - 1, PAGE - 1, 0xff);
	try_lone_byte(MAX_LENGTH, 10, MAX_LENGTH / 2 + 3, 0xff);
	try("The unit goes round the area, and all but two bytes of its trace are zeros.",
	    ONE_AREA(PAGE, WRITE(ZEROS, 2000), WRITE(BYTE, 0x80), WRITE(ZEROS, 7),
		     WRITE(BYTE, 0x80), WRITE(ZEROS, PAGE - 1009), ASK));
}

static void try_history(void)
{
	try("The area wraps, and then the unit writes so many zeros that no sign of it is left.",
	    ONE_AREA(PAGE, WRITE(TRACE, PAGE + 1000), ASK, WRITE(ZEROS, PAGE + 500), ASK, ASK,
		     WRITE(TRACE, 100), ASK));
	try("Between two snapshots, the unit writes zeros until it has gone round the end.",
	    ONE_AREA(PAGE, WRITE(TRACE, 1000), ASK, WRITE(ZEROS, PAGE - 500), ASK,
		     WRITE(TRACE, 2000), ASK));
	try("The trace is all zeros, and its head rises twice and then falls by one byte.",
	    ONE_AREA(PAGE, WRITE(ZEROS, 100), ASK, WRITE(ZEROS, 3000), ASK, WRITE(ZEROS, PAGE - 1),
		     ASK));
	try("The trace is all zeros, and its head falls from near the end of a large area.",
	    ONE_AREA(MAX_LENGTH, WRITE(ZEROS, 40000), ASK, WRITE(ZEROS, 20000), ASK,
		     WRITE(ZEROS, 30000), ASK));
	try("The trace is all zeros, and stops just at the end of the area.",
	    ONE_AREA(PAGE, WRITE(ZEROS, PAGE - 256), ASK, WRITE(ZEROS, 256), ASK));
}

static void try_two_areas(int first, int second)
{
	struct script script = { .moves = { { first, TRACE, 3000 },
					    { first, SNAPSHOT, 0 },
					    { second, TRACE, 1000 },
					    { second, SNAPSHOT, 0 },
					    { first, ZEROS, PAGE - 1000 },
					    { first, SNAPSHOT, 0 },
					    { second, TRACE, 1500 },
					    { second, SNAPSHOT, 0 },
					    { first, ZEROS, 100 },
					    { first, SNAPSHOT, 0 } } };

	script.lengths[first] = script.lengths[second] = PAGE;
	try("Two areas take turns, and only one of them wraps.", &script);
}

static void try_at_random(unsigned short seed)
{
	unsigned short state[] = { seed, seed, seed };
	struct script script;

	for (size_t i = 0; i < NR_AREAS; i++)
		script.lengths[i] = (size_t)PAGE << nrand48(state) % 2;
	for (size_t i = 0; i < MAX_MOVES; i += 2) {
		const int index = (int)(nrand48(state) % NR_AREAS);
		const bool is_zeros = nrand48(state) % 3;
		const size_t most = script.lengths[index] * (is_zeros ? 5 : 1) / 8;

		script.moves[i] =
			(struct move){ index, is_zeros ? ZEROS : TRACE, nrand48(state) % most };
		script.moves[i + 1] = (struct move){ index, SNAPSHOT, 0 };
	}
	try("Four areas take turns at random, with trace that is mostly zeros.", &script);
}

void lab6_check(void)
{
	try_dense_trace();
	try_sparse_trace();
	try_history();
	for (int first = 0; first < NR_AREAS; first++)
		for (int second = 0; second < NR_AREAS; second++)
			if (first != second)
				try_two_areas(first, second);
	for (int seed = 1; seed <= RANDOM_SCRIPTS; seed++)
		try_at_random((unsigned short)seed);
}
