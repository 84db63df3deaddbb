/*
 * The checker of lab 2: writes that nest, and a reader that looks at the ring after every store.
 *
 * It knows nothing of how the answer reserves. It knows which writes began and ended, and each
 * record's bytes tell which write it is from.
 */
#include "labs/lab2.h"
#include "src/cli/lab/check.h"

#include <inttypes.h>
#include <string.h>

enum {
	MAX_WRITES = 64,
	MAX_RECORD = RING_SIZE + 8,
};

struct write {
	unsigned char bytes[MAX_RECORD]; /* the first is its number */
	size_t size;
	unsigned int began, ended; /* by the clock below; 0 while it is in progress */
	uint64_t tail;		   /* when it began */
	bool is_taken, is_shown, is_judged;
};

/* How a run starts, and the sizes that the task and the interrupts write. */
struct plan {
	size_t read, unread; /* bytes that were written before */
	size_t outer, inner;
};

static struct {
	struct ring ring;
	struct write writes[MAX_WRITES];
	int count, in_progress;
	uint64_t forgotten; /* the bytes that were taken before the first of those */
	unsigned int clock;
	uint64_t head, taken;		   /* the head when the reader last looked; bytes */
	unsigned char seen[RING_SIZE];	   /* the data as it was then */
	int unordered[RING_SIZE];	   /* for a byte that no barrier has followed, its line */
	bool has_barrier[PERFSIM_NMI + 1]; /* since the write in that context last stored data */
	int stored_at;			   /* the line of the last store to the data */
} run;

static int number_of(const struct write *write)
{
	return (int)(write - run.writes) + 1;
}

static bool is_whole_at(const struct write *write, uint64_t position)
{
	for (size_t i = 0; i < write->size; i++)
		if (run.ring.data[(position + i) % RING_SIZE] != write->bytes[i])
			return false;
	return true;
}

/* The write whose record the head has just shown at @position. */
static struct write *check_record(uint64_t position)
{
	const int number = run.ring.data[position % RING_SIZE];
	struct write *write = number && number <= run.count ? &run.writes[number - 1] : NULL;

	if (!write || write->is_shown)
		lab_fail(3,
			 "data_head moves to %" PRIu64 ", but no new record has been written at "
			 "byte %" PRIu64 ". The reader would take what was there before.",
			 run.ring.data_head, position);
	if (position + write->size > run.ring.data_head)
		lab_fail(3, "data_head moves to %" PRIu64 ", which is in the middle of record %d.",
			 run.ring.data_head, number);
	if (!is_whole_at(write, position))
		lab_fail(3, "data_head shows record %d, at byte %" PRIu64 ", but %s.", number,
			 position,
			 write->ended ? "some of its bytes are wrong" : "it is not wholly written");
	if (write->ended && !write->is_taken)
		lab_fail(2, "data_head shows record %d, for which ring_write() returned false.",
			 number);
	for (const struct write *other = run.writes; other < write; other++)
		if (other->is_taken && other->ended < write->began && !other->is_shown)
			lab_fail(
				1,
				"Record %d is in the place of record %d, which was taken before it "
				"began.",
				number, number_of(other));
	return write;
}

static void check_new_head(const struct access *access)
{
	const uint64_t head = run.ring.data_head;

	if (head < run.head)
		lab_fail(3, "Line %d moves data_head back from %" PRIu64 " to %" PRIu64 ".",
			 access->line, run.head, head);
	for (uint64_t position = run.head; position < head;) {
		struct write *write = check_record(position);

		write->is_shown = true;
		position += write->size;
	}
	for (; run.head < head; run.head++) {
		const size_t at = run.head % RING_SIZE;

		if (run.unordered[at] && !access->releases &&
		    !run.has_barrier[perfsim_current_context()])
			lab_fail(
				3,
				"Line %d stores data_head without release order, and no barrier "
				"has followed the store of line %d. The reader's CPU could see the "
				"new head before the record.",
				access->line, run.unordered[at]);
		run.seen[at] = run.ring.data[at];
	}
}

static void check_unread(const struct access *access)
{
	for (uint64_t position = run.ring.data_tail; position < run.head; position++)
		if (run.ring.data[position % RING_SIZE] != run.seen[position % RING_SIZE])
			lab_fail(2,
				 "Line %d overwrites byte %" PRIu64 ", which the reader has not "
				 "given back: data_tail is %" PRIu64 ", and data_head is %" PRIu64
				 ".",
				 access->line, position, run.ring.data_tail, run.head);
}

static void accessed(const struct access *access, void *data UNUSED)
{
	const size_t offset = (uintptr_t)access->address - (uintptr_t)run.ring.data;

	/* As in Linux, an exchange with full order is also a barrier. */
	if (access->releases && (!access->size || access->acquires)) {
		memset(run.unordered, 0, sizeof(run.unordered));
		run.has_barrier[perfsim_current_context()] = true;
	}
	if (!access->writes)
		return;
	if (offset < RING_SIZE) {
		for (size_t i = 0; i < access->size; i++)
			run.unordered[offset + i] = access->line;
		run.stored_at = access->line;
		run.has_barrier[perfsim_current_context()] = false;
		check_unread(access);
	}
	if (run.ring.data_head != run.head)
		check_new_head(access);
}

/* A refusal is right if the records that might have come first, and were taken, left no room. */
static void judge_refusal(const struct write *write)
{
	uint64_t used = run.forgotten;

	for (const struct write *other = run.writes; other < run.writes + run.count; other++)
		used += other->is_taken && other->began < write->ended ? other->size : 0;
	used -= write->tail;
	if (used + write->size <= RING_SIZE)
		lab_fail(2,
			 "ring_write() refuses record %d, of %zu bytes, although %" PRIu64
			 " bytes are free.",
			 number_of(write), write->size, RING_SIZE - used);
}

static void fail_unshown(const struct write *write)
{
	for (uint64_t position = 0; position < RING_SIZE; position += 8)
		if (is_whole_at(write, position))
			lab_fail(4,
				 "The last write has returned, but data_head does not show record "
				 "%d: it is %" PRIu64 ", and %" PRIu64 " bytes were taken.",
				 number_of(write), run.head, run.taken);
	lab_fail(1, "ring_write() returned true for record %d, but it is not whole in the ring.%s",
		 number_of(write),
		 write->ended == write->began + 1 && write->ended == run.clock
			 ? ""
			 : " Did two writes get the same bytes?");
}

/* Once no write is in progress, it is known which of them took room. */
static void check_at_rest(void)
{
	for (struct write *write = run.writes; write < run.writes + run.count; write++) {
		if (write->is_judged)
			continue;
		if (!write->is_taken)
			judge_refusal(write);
		else if (!write->is_shown)
			fail_unshown(write);
		write->is_judged = true;
	}
}

static void write_record(size_t size)
{
	struct write *write = &run.writes[run.count++];

	*write = (struct write){ .size = size, .began = ++run.clock, .tail = run.ring.data_tail };
	for (size_t i = 0; i < size; i++)
		write->bytes[i] = i ? 128 + (run.count * 29 + i * 7) % 127 : (size_t)run.count;
	lab_lend("the record", write->bytes, size, 0, 1);
	lab_note("Record %d has %zu bytes.", run.count, size);
	run.in_progress++;
	run.stored_at = 0;
	run.has_barrier[perfsim_current_context()] = false;
	write->is_taken = ANSWER(ring_write, &run.ring, write->bytes, size);
	write->ended = ++run.clock;
	run.in_progress--;
	lab_take_back(write->bytes);
	lab_note("ring_write() returns %s for record %d.", write->is_taken ? "true" : "false",
		 number_of(write));

	const bool was_alone = !run.in_progress && write->ended == write->began + 1;

	run.taken += write->is_taken ? size : 0;
	if (run.taken > run.ring.data_tail + RING_SIZE)
		lab_fail(2, "ring_write() takes record %d, although there is no room for it.",
			 number_of(write));
	if (!write->is_taken && (write->is_shown || (was_alone && run.stored_at)))
		lab_fail(2,
			 "ring_write() returns false for record %d, but it has stored some of it.",
			 number_of(write));
	if (!run.in_progress)
		check_at_rest();
}

static void read_all(void)
{
	run.ring.data_tail = run.head;
	lab_note("The reader takes what it is shown, and moves data_tail to %" PRIu64 ".",
		 run.head);
}

static void set_up(void *data)
{
	const struct plan *plan = data;
	const unsigned int yours = LEND_SHARED | LEND_WRITABLE;

	memset(&run, 0, sizeof(run));
	lab_lend("the ring", &run.ring, sizeof(run.ring), LEND_SHARED, 5);
	lab_lend("data_head", &run.ring.data_head, sizeof(uint64_t), yours, 3);
	lab_lend("data_tail", &run.ring.data_tail, sizeof(uint64_t), LEND_SHARED, 5);
	lab_lend("data", run.ring.data, RING_SIZE, yours, 1);
	if (plan->read) {
		write_record(plan->read);
		read_all();
	}
	if (plan->unread)
		write_record(plan->unread);
}

static void write_outer(void *plan)
{
	write_record(((const struct plan *)plan)->outer);
}

static void write_inner(void *plan)
{
	write_record(((const struct plan *)plan)->inner);
}

static void read_twice(void *data UNUSED)
{
	for (int i = 0; i < 2; i++) {
		perfsim_pass_point("lab.read", NULL, 0, 0);
		read_all();
	}
}

/* Whatever came before, the whole ring is there to be used again. */
static void fill_again(void *data UNUSED)
{
	read_all();
	write_record(RING_SIZE);
}

static void write_three(void *data UNUSED)
{
	write_record(16);
	write_record(8);
	write_record(40);
}

static void go_round(void *data UNUSED)
{
	static const size_t sizes[] = { 48, 56, 40, 8, 104, 24, 120, 64, 72, 16, 128, 88, 32 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		write_record(sizes[i]);
		read_all();
	}
}

static void go_far(void *data UNUSED)
{
	while (run.taken <= UINT16_MAX + RING_SIZE) {
		write_record(RING_SIZE - 8);
		read_all();
		if (run.count == MAX_WRITES - 1) {
			run.count = 0;
			run.forgotten = run.taken;
		}
	}
}

static void overfill(void *data UNUSED)
{
	static const size_t sizes[] = { MAX_RECORD, 56, 48, 32, 24, 8 };

	for (int lap = 0; lap < 3; lap++) {
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			write_record(sizes[i]);
		run.ring.data_tail += 56;
		lab_note("The reader takes one record, and moves data_tail to %" PRIu64 ".",
			 run.ring.data_tail);
		write_record(64);
		write_record(40);
		read_all();
	}
}

static void attack(const char *story, int preemptions, struct plan plan,
		   struct perfsim_scenario scenario)
{
	scenario.setup = set_up;
	scenario.check = fill_again;
	scenario.data = &plan;
	attack_run(&(struct attack){ .story = story,
				     .scenario = scenario,
				     .preemptions = preemptions,
				     .accessed = accessed,
				     .rule_against_allocating = 5 });
}

static void attack_alone(const char *story, perfsim_handler_fn *body)
{
	attack(story, 0, (struct plan){ 0 }, (struct perfsim_scenario){ .bodies = { body } });
}

void lab2_check(void)
{
	static const struct {
		const char *state;
		struct plan plan;
	} starts[] = {
		{ "The ring is empty.", { 0, 0, 16, 24 } },
		{ "The records cross the end of the ring.", { 104, 0, 16, 16 } },
		{ "There is room for only one of the records.", { 16, 104, 16, 16 } },
		{ "The task's record does not fit, and a smaller one does.", { 0, 112, 24, 8 } },
		{ "The task's record fits, and a larger one does not.", { 0, 112, 8, 24 } },
	};
	const struct perfsim_scenario_interrupt softirq = { write_inner, PERFSIM_SOFTIRQ, 0 },
						hardirq = { write_inner, PERFSIM_HARDIRQ, 0 },
						nmi = { write_inner, PERFSIM_NMI, 0 };
	const struct {
		const char *story;
		int preemptions;
		size_t starts; /* how many of them to try */
		struct perfsim_scenario scenario;
	} races[] = {
		{ "An NMI writes at each step of a task's write.",
		  1,
		  5,
		  { .interrupts = { nmi } } },
		{ "Two NMIs write during a task's write.", 2, 4, { .interrupts = { nmi, nmi } } },
		{ "A hardirq and an NMI write during a task's write.",
		  2,
		  5,
		  { .interrupts = { hardirq, nmi } } },
		{ "An NMI writes during a task's write, and a reader on CPU 1 gives space back.",
		  2,
		  3,
		  { .bodies = { NULL, read_twice }, .interrupts = { nmi } } },
		{ "A softirq, a hardirq and an NMI write during a task's write.",
		  3,
		  1,
		  { .interrupts = { softirq, hardirq, nmi } } },
	};

	attack_alone("A task writes three records.", write_three);
	attack_alone("A task writes round and round the ring, and the reader keeps up.", go_round);
	attack_alone("A task fills the ring, and the reader falls behind.", overfill);
	attack_alone("A task writes more than 64 KiB, and the reader keeps up.", go_far);
	for (size_t race = 0; race < ARRAY_SIZE(races); race++) {
		for (size_t start = 0; start < races[race].starts; start++) {
			struct perfsim_scenario scenario = races[race].scenario;
			char story[200];

			snprintf(story, sizeof(story), "%s %s", races[race].story,
				 starts[start].state);
			scenario.bodies[0] = write_outer;
			attack(story, races[race].preemptions, starts[start].plan, scenario);
		}
	}
}
