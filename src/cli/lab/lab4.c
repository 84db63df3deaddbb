/*
 * The checker of lab 4, a ring's reader. It watches each access to a real ring, and compares what
 * the answer passes on with a log of what the kernel published.
 */
#include "src/cli/lab/check.h"
#include "src/cli/lab/lab4_ring.h"

#include <inttypes.h>
#include <string.h>

enum {
	SMALL_RING = PERFSIM_PAGE_SIZE,
	MAX_MOVES = 16,
};

/* DRAIN calls the answer, and the others call the functions of lab4_ring.h with their amount. */
enum action {
	END,
	SAMPLE,
	LOSE,
	RENAME,
	FILL,
	DRAIN,
};

struct script {
	/* As for ring_open(). */
	size_t ring_size;
	size_t start;
	uint64_t age;
	int slow_samples; /* how many calls of got_sample() give the kernel time to fill the ring */
	bool checks_order;
	struct {
		enum action action;
		size_t amount;
	} moves[MAX_MOVES];
};

/* The answer's last read of a word of the log. */
struct reading {
	int line;
	bool is_acquired;  /* it came after an acquire of a head beyond the word */
	uint32_t barriers; /* the full barriers that came before it */
};

static struct run {
	const struct script *script;
	size_t next_move;
	size_t tail_at_call;
	size_t taken;		  /* the end of the last record that the answer passed on */
	size_t head_seen;	  /* by its last read of data_head */
	size_t head_acquired;	  /* by the last such read that has acquire order by now */
	int head_line, tail_line; /* where it last read the one, and wrote the other */
	int late_line;	   /* where this call read bytes that it gave back and the kernel reused */
	uint32_t barriers; /* so far */
	int slow_samples;  /* still to come */
} run;

static struct reading readings[LOG_SIZE / WORD];

/* What the answer does to the mapping. */

static void saw_data_read(const uint8_t *start, size_t size, int line)
{
	const size_t ring_size = ring.size, offset = start - ring.data;

	for (size_t word = offset / WORD; word * WORD < offset + size; word++) {
		const size_t place =
			ring.tail + (word * WORD + ring_size - offset_of(ring.tail)) % ring_size;

		if (place < ring.head && place >= run.head_seen &&
		    place >= run.tail_at_call + ring_size)
			run.late_line = line;
		if (place < ring.head)
			readings[place / WORD] =
				(struct reading){ line, place < run.head_acquired, run.barriers };
	}
}

/* The answer is done with the bytes from @start to @end, so these were its last reads of them. */
static void expect_acquired(size_t start, size_t end)
{
	for (size_t place = start; place < end && run.script->checks_order; place += WORD) {
		const struct reading *reading = &readings[place / WORD];

		if (reading->line && !reading->is_acquired)
			lab_fail(5,
				 "Line %d reads a record, and nothing keeps that after the read of "
				 "data_head on line %d. A CPU may do the two in either order, and "
				 "so take bytes that the kernel has not written yet. That needs "
				 "smp_load_acquire(), or smp_rmb() between them.",
				 reading->line, run.head_line);
	}
}

static void expect_released(size_t start, size_t end, const struct access *store)
{
	for (size_t place = start; place < end && !store->releases; place += WORD) {
		const struct reading *reading = &readings[place / WORD];

		if (reading->line && reading->barriers == run.barriers)
			lab_fail(5,
				 "Line %d writes data_tail, and nothing keeps that after the read "
				 "of a record on line %d. The kernel may see the write first, and "
				 "overwrite what is still to be read. That needs "
				 "smp_store_release(), or smp_mb() between them: smp_wmb() orders "
				 "only writes, and smp_rmb() only reads.",
				 store->line, reading->line);
	}
}

/* For a tail that has gone astray: a size that was read too late would explain it. */
static void expect_no_late_read(void)
{
	if (run.late_line)
		lab_fail(3,
			 "Line %d reads from a record after its space was given back, and finds "
			 "a new one there. So data_tail goes astray.",
			 run.late_line);
}

static void saw_tail_write(const struct access *store)
{
	const uint64_t tail = ring.page->data_tail;

	if (tail < position_of(ring.tail) || tail > position_of(ring.head))
		expect_no_late_read();
	if (tail < position_of(ring.tail))
		lab_fail(4, "Line %d moves data_tail back, from %" PRIu64 " to %" PRIu64 ". %s",
			 store->line, position_of(ring.tail), tail,
			 position_of(ring.head) > UINT32_MAX
				 ? "It needs all of its 64 bits."
				 : "It counts every byte that was ever taken, and never wraps.");
	if (tail > position_of(ring.head))
		lab_fail(4,
			 "Line %d moves data_tail to %" PRIu64 ", past data_head at %" PRIu64 ".",
			 store->line, tail, position_of(ring.head));
	if (run.script->checks_order) {
		expect_acquired(ring.tail, tail - ring.origin);
		expect_released(ring.tail, tail - ring.origin, store);
	}
	ring.tail = tail - ring.origin;
	run.tail_line = store->line;
	perfsim_pass_point("reader.tail", ring.event, tail - ring.age, 0);
}

static bool is_in_ring(const void *address)
{
	return (uintptr_t)address - (uintptr_t)ring.data < ring.size;
}

static bool touches(const struct access *access, const __u64 *field)
{
	return (uintptr_t)access->address < (uintptr_t)(field + 1) &&
	       (uintptr_t)access->address + access->size > (uintptr_t)field;
}

static void accessed(const struct access *access, void *data UNUSED)
{
	/* As on Linux, an exchange with both orders is also a barrier. */
	const bool is_barrier = !access->size || (access->acquires && access->releases);

	if (access->reads && touches(access, &ring.page->data_head)) {
		run.head_seen = ring.head;
		run.head_line = access->line;
	}
	if (access->acquires && (is_barrier || touches(access, &ring.page->data_head)))
		run.head_acquired = run.head_seen;
	if (is_barrier && access->releases && !access->is_wmb)
		run.barriers++;

	if (access->writes && touches(access, &ring.page->data_tail))
		saw_tail_write(access);
	else if (access->writes && is_in_ring(access->address))
		lab_fail(4, "Line %d writes to the ring's data, which is the kernel's to write.",
			 access->line);
	else if (access->reads && is_in_ring(access->address))
		saw_data_read(access->address, access->size, access->line);
}

/* What the answer passes on. */

static const char *kind_of(uint32_t type)
{
	if (type == PERF_RECORD_SAMPLE)
		return "sample";
	return type == PERF_RECORD_LOST ? "LOST record" : "COMM record";
}

/* The first sample or LOST record that has not been passed on, or the head if there is none. */
static size_t next_due(void)
{
	size_t place = run.taken;

	while (place < ring.head && record_at(place)->type == PERF_RECORD_COMM)
		place += record_at(place)->size;
	return place;
}

/* Say what else about the record at @place may have misled the answer. */
static const char *hint_for(size_t place)
{
	if (place > run.taken)
		return " A COMM record comes before it, and should be passed over.";
	if (offset_of(place) + record_at(place)->size > ring.size)
		return " That record reaches the end of the ring, and goes on at its start.";
	return "";
}

/* If the kernel has reused the space of the record at @place, that is why it came out wrong. */
static void expect_not_reused(size_t place)
{
	if (ring.head > place + ring.size)
		lab_fail(3,
			 "Line %d gave back the space of the %s at %" PRIu64 " too early. The "
			 "kernel wrote a new record there before line %d had passed the old one "
			 "on. Finish with a record, or copy it, before data_tail moves past it.",
			 run.tail_line, kind_of(record_at(place)->type), position_of(place),
			 lab_line());
}

/* The place of the record that the answer's call of @function must be about. */
static size_t expect_due(const char *function, uint32_t type)
{
	const size_t place = next_due();

	if (place < ring.head && record_at(place)->type == type)
		return place;
	expect_not_reused(place);
	if (place == ring.head)
		lab_fail(place > run.taken ? 2 : 1, "Line %d calls %s(), but %s.", lab_line(),
			 function,
			 place > run.taken
				 ? "the next record is a COMM record, which should be passed over"
				 : "every record that the kernel has published was taken already");
	lab_fail(2,
		 "Line %d calls %s(), but the next record to pass on is the %s at %" PRIu64 ".%s",
		 lab_line(), function, kind_of(record_at(place)->type), position_of(place),
		 hint_for(place));
}

static bool has_payload(size_t place, const void *payload, size_t size)
{
	const struct sample_record *sample = (const void *)record_at(place);

	return sample->header.type == PERF_RECORD_SAMPLE && sample->size == size &&
	       memcmp(sample->payload, payload, size) == 0;
}

static void explain_payload(size_t due, const uint8_t *payload)
{
	const struct sample_record *sample = (const void *)record_at(due);
	size_t same = 0;

	expect_not_reused(due);
	for (size_t place = 0; place < ring.head; place += record_at(place)->size)
		if (has_payload(place, payload, sample->size))
			lab_fail(1,
				 "Line %d passes on the sample at %" PRIu64
				 "%s. The next one is at "
				 "%" PRIu64 ".",
				 lab_line(), position_of(place),
				 place < due ? " a second time" : " out of turn", position_of(due));
	while (payload[same] == sample->payload[same])
		same++;
	lab_fail(2,
		 "Line %d passes on a payload of %" PRIu32 " bytes for the sample at %" PRIu64
		 ", but from byte %zu on it is not what the kernel wrote.%s",
		 lab_line(), sample->size, position_of(due), same, hint_for(due));
}

static void take(size_t place)
{
	run.taken = place + record_at(place)->size;
	expect_acquired(place, run.taken);
	lab_note("Line %d passes on the %s at %" PRIu64 ".", lab_line(),
		 kind_of(record_at(place)->type), position_of(place));
}

GIVEN(void, got_sample, (const void *payload, size_t size))
{
	GIVEN_ENTER();
	if (run.slow_samples) {
		run.slow_samples--;
		PERFSIM_EXPECT_OK(perfsim_interrupt(PERFSIM_NMI, ring_take_all_room, NULL));
	}

	const size_t place = expect_due("got_sample", PERF_RECORD_SAMPLE);
	const struct sample_record *sample = (const void *)record_at(place);

	if (size != sample->size) {
		expect_not_reused(place);
		lab_fail(2,
			 "Line %d gives got_sample() the size %zu, but the next sample, at %" PRIu64
			 ", has a payload of %" PRIu32 " bytes.%s",
			 lab_line(), size, position_of(place), sample->size, hint_for(place));
	}
	if (is_in_ring(payload) && !is_in_ring((const uint8_t *)payload + size - 1))
		lab_fail(2,
			 "Line %d passes on a payload that runs off the end of the ring. The rest "
			 "of it is at the ring's start, so copy the two pieces into one.",
			 lab_line());
	lab_reads(payload, size);
	if (!has_payload(place, payload, size))
		explain_payload(place, payload);
	take(place);
}

GIVEN(void, got_lost, (uint64_t count))
{
	GIVEN_ENTER();

	const size_t place = expect_due("got_lost", PERF_RECORD_LOST);
	const struct lost_record *lost = (const void *)record_at(place);

	if (count != lost->lost) {
		expect_not_reused(place);
		lab_fail(2,
			 "Line %d gives got_lost() the count %" PRIu64 ", but the LOST record at "
			 "%" PRIu64 " says %" PRIu64 ".%s",
			 lab_line(), count, position_of(place), lost->lost, hint_for(place));
	}
	take(place);
}

static bool is_between_records(size_t place)
{
	size_t end = run.taken;

	while (end < place)
		end += record_at(end)->size;
	return end == place;
}

static void drain(void)
{
	const size_t published = ring.head;

	lab_note("data_tail is %" PRIu64 ", and data_head is %" PRIu64 ".", position_of(ring.tail),
		 position_of(ring.head));
	run.tail_at_call = ring.tail;
	run.late_line = 0;
	ANSWER(ring_drain, ring.page);

	const size_t due = next_due();

	if (due < ring.tail)
		lab_fail(due < published ? 1 : 4,
			 "Line %d moved data_tail past the %s at %" PRIu64 ", which was never "
			 "passed on.%s",
			 run.tail_line, kind_of(record_at(due)->type), position_of(due),
			 due < published ? hint_for(due)
					 : " The kernel published it while ring_drain() ran.");
	if (due < published)
		lab_fail(1,
			 "ring_drain() returns without taking the %s at %" PRIu64 ", which was "
			 "published before the call.%s",
			 kind_of(record_at(due)->type), position_of(due), hint_for(due));
	if (ring.tail < published || !is_between_records(ring.tail))
		lab_fail(4,
			 "ring_drain() returns with data_tail at %" PRIu64 ", but its records end "
			 "at %" PRIu64 ". The kernel can reuse only the space before data_tail, "
			 "and the next call starts there.",
			 position_of(ring.tail), position_of(max_u64(run.taken, published)));
	run.taken = ring.tail;
}

/* Running a script. */

static void play(bool stops_at_drain)
{
	for (; run.next_move < MAX_MOVES; run.next_move++) {
		const size_t amount = run.script->moves[run.next_move].amount;

		switch (run.script->moves[run.next_move].action) {
		case END:
			return;
		case SAMPLE:
			ring_sample(amount);
			break;
		case LOSE:
			ring_lose(amount);
			break;
		case RENAME:
			ring_rename();
			break;
		case FILL:
			ring_fill(amount);
			break;
		case DRAIN:
			if (stops_at_drain)
				return;
			drain();
			break;
		}
	}
}

static void set_up(void *data)
{
	const struct script *script = data;

	run = (struct run){ .script = script, .slow_samples = script->slow_samples };
	memset(readings, 0, ring.head / WORD * sizeof(*readings)); /* those of the last run */
	ring_open(script->ring_size, script->start, script->age);
	lab_lend("the ring's first page", ring.page, ring.page->data_offset, 0, 4);
	lab_lend("data_head", &ring.page->data_head, WORD, LEND_SHARED, 4);
	lab_lend("data_tail", &ring.page->data_tail, WORD, LEND_SHARED | LEND_WRITABLE, 4);
	/* A write breaks another rule than an overrun does, so accessed() refuses it. */
	lab_lend("the ring's data", ring.data, script->ring_size, LEND_SHARED | LEND_WRITABLE, 2);
	play(true);
}

static void body(void *data UNUSED)
{
	play(false);
}

/* With a @handler, it is a sweep: an NMI runs that before each step in turn. */
static void try(const char *story, struct script script, perfsim_handler_fn *handler)
{
	script.ring_size = script.ring_size ?: SMALL_RING;
	attack_run(&(struct attack){ .story = story,
				     .scenario = { .setup = set_up,
						   .bodies = { body },
						   .interrupts = { { handler, PERFSIM_NMI, 0 } },
						   .data = &script },
				     .preemptions = handler != NULL,
				     .effort = 3000000,
				     .accessed = accessed,
				     .focus = "reader.tail" });
}

#define MOVES(...) .moves = { __VA_ARGS__ }

static void try_plain_rings(void)
{
	try("The reader drains an empty ring, then a few samples, and then a few more.",
	    (struct script){ MOVES({ DRAIN, 0 }, { SAMPLE, 32 }, { SAMPLE, 48 }, { DRAIN, 0 },
				   { DRAIN, 0 }, { SAMPLE, 24 }, { SAMPLE, 24 }, { DRAIN, 0 }) },
	    NULL);
	try("The kernel drops some samples, twice, and each time writes a LOST record.",
	    (struct script){ MOVES({ SAMPLE, 32 }, { LOSE, 3 }, { SAMPLE, 40 }, { LOSE, 2 },
				   { SAMPLE, 24 }, { DRAIN, 0 }) },
	    NULL);
	try("Among the samples, and after them, are records of another type.",
	    (struct script){ MOVES({ SAMPLE, 32 }, { RENAME, 0 }, { SAMPLE, 40 }, { RENAME, 0 },
				   { DRAIN, 0 }, { LOSE, 2 }, { RENAME, 0 }, { DRAIN, 0 },
				   { SAMPLE, 24 }, { DRAIN, 0 }) },
	    NULL);
}

/* The end of the ring comes after each word of each kind of record in turn. */
static void try_wraps(void)
{
	for (size_t before = 48; before; before -= WORD) {
		const size_t start = SMALL_RING - before;

		try("A sample reaches the end of the ring.",
		    (struct script){ .start = start,
				     MOVES({ SAMPLE, 48 }, { SAMPLE, 32 }, { DRAIN, 0 },
					   { SAMPLE, 24 }, { DRAIN, 0 }) },
		    NULL);
		try("A LOST record reaches the end of the ring.",
		    (struct script){ .start = start,
				     MOVES({ LOSE, 5 }, { SAMPLE, 32 }, { DRAIN, 0 }) },
		    NULL);
		try("A record of another type reaches the end of the ring.",
		    (struct script){ .start = start,
				     MOVES({ RENAME, 0 }, { SAMPLE, 32 }, { DRAIN, 0 }) },
		    NULL);
	}
}

static void try_limits(void)
{
	try("The kernel fills the ring between calls, lap after lap.",
	    (struct script){ MOVES({ FILL, 1000 }, { DRAIN, 0 }, { FILL, SMALL_RING - WORD },
				   { DRAIN, 0 }, { FILL, SMALLEST_SAMPLE }, { DRAIN, 0 }) },
	    NULL);
	try("The kernel drops hundreds of samples.",
	    (struct script){ MOVES({ LOSE, 300 }, { SAMPLE, 24 }, { DRAIN, 0 }) }, NULL);
	try("In a ring of 128 KiB, a sample of the largest size reaches the end.",
	    (struct script){ .ring_size = 128 << 10,
			     .start = 100000,
			     MOVES({ SAMPLE, 32 }, { SAMPLE, LARGEST_SAMPLE }, { SAMPLE, 32 },
				   { DRAIN, 0 }) },
	    NULL);
	try("The ring has been in use for so long that data_head passes 4 GiB.",
	    (struct script){ .start = SMALL_RING - 48,
			     .age = (1ULL << 32) - SMALL_RING,
			     MOVES({ SAMPLE, 32 }, { SAMPLE, 40 }, { DRAIN, 0 }, { SAMPLE, 24 },
				   { DRAIN, 0 }) },
	    NULL);
}

/* A sample lies at the start of the ring, or a sample or a LOST record goes round its end. */
static const size_t busy_starts[] = { 0, SMALL_RING - 24, SMALL_RING - 56 };

static struct script busy_script(size_t start)
{
	return (struct script){ .start = start,
				MOVES({ SAMPLE, 40 }, { LOSE, 2 }, { SAMPLE, 32 }, { DRAIN, 0 }) };
}

static void try_busy_kernel(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(busy_starts); i++) {
		struct script script = busy_script(busy_starts[i]);

		try("The kernel adds a sample before each step of the reader in turn.", script,
		    ring_add_small_sample);
		try("The kernel fills every free byte before each step of the reader in turn.",
		    script, ring_take_all_room);
		script.slow_samples = 3;
		script.moves[4].action = DRAIN;
		try("got_sample() is slow, and meanwhile the kernel fills every free byte.", script,
		    NULL);
	}
}

/* These come last, since a mistake that can be shown happening teaches more. */
static void try_order(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(busy_starts); i++) {
		struct script script = busy_script(busy_starts[i]);

		script.checks_order = true;
		try("The kernel is on another CPU, so the order of the reader's steps is checked.",
		    script, ring_add_small_sample);
	}
}

void lab4_check(void)
{
	try_plain_rings();
	try_wraps();
	try_limits();
	try_busy_kernel();
	try_order();
}
