/*
 * A small log that signal handlers write to as well, and a sweep that finds what is wrong with it.
 */
#undef NDEBUG /* the asserts are the test */
#include <assert.h>
#include <perfsim/perfsim.h>
#include <stdatomic.h>
#include <stdio.h>

static struct ring {
	atomic_uint reserved, published;
	volatile int slots[8];
} ring;

/* The slot is claimed atomically, and published only once it is written. What could go wrong? */
__attribute__((noinline)) static void ring_put(int value)
{
	const unsigned int slot = atomic_fetch_add(&ring.reserved, 1);

	perfsim_pass_point("log.reserved", NULL, slot, 0); /* needed only under valgrind or gdb */
	ring.slots[slot % 8] = value;
	atomic_fetch_add(&ring.published, 1);
}

static void empty_ring(void *data)
{
	(void)data;
	ring = (struct ring){ 0 };
}

static void put(void *data)
{
	(void)data;
	ring_put(42);
}

static void all_published_are_written(void *data)
{
	(void)data;
	for (unsigned int slot = 0; slot < ring.published; slot++)
		PERFSIM_EXPECT(ring.slots[slot] == 42);
}

int main(void)
{
	struct perfsim_report report;
	const int failed = perfsim_sweep(
		PERFSIM_OPTIONS(sweep_options, .setup = empty_ring, .body = put, .handler = put,
				.after_handler = all_published_are_written),
		&report);

	/* An NMI's record is published while the slot before it is still empty. */
	fputs(report.text, stdout);
	assert(failed == 1);
	return 0;
}
