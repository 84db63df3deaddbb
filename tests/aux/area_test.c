/*
 * The core of the AUX area, through a driver that is fed by hand: mapping, transactions, records
 * and wakeups.
 */
#include "tests/support/aux_rig.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static struct perfsim_machine *machine;
static struct perfsim_event *event;
static struct perf_event_mmap_page *page;
static struct perfsim_aux_buffer buffer;
static uint32_t feed_type;

static int take_event(struct perfsim_event *offered)
{
	return perfsim_event_hw(offered)->attr->type == feed_type ? 0 : -ENOENT;
}

static int add_event(struct perfsim_event *added UNUSED)
{
	return 0;
}

static void remove_event(struct perfsim_event *removed UNUSED)
{
}

static int accept_area(struct perfsim_event *owner UNUSED, struct perfsim_aux_handle *handle UNUSED)
{
	return 0;
}

static void open_feed(struct perfsim_machine *on, uint32_t watermark)
{
	machine = on;
	feed_type = assert_ok(perfsim_pmu_register(
		machine,
		PERFSIM_OPTIONS(pmu, .name = "feed", .event_init = take_event, .add = add_event,
				.del = remove_event, .setup_aux = accept_area)));
	event = open_self(PERFSIM_ATTR(.type = feed_type, .aux_watermark = watermark));
	page = map_pages(event, 1);
}

static void map_area(size_t pages, enum aux_mode mode)
{
	assert_ok(perfsim_event_map_aux(event, pages, mode == SNAPSHOT, &buffer));
}

/* One transaction: @padding zeros, then @size bytes of @value. */
static int feed(size_t padding, size_t size, int value, uint64_t flags)
{
	static char bytes[8 * PAGE];

	memset(bytes, value, size);
	perfsim_irq_disable();

	int error = perfsim_aux_begin(event);

	if (!error) {
		error = perfsim_aux_pad(event, padding) ?: perfsim_aux_write(event, bytes, size);
		perfsim_event_aux_handle(event)->flags = flags;
		assert_ok(perfsim_aux_end(event));
	}
	perfsim_irq_enable();
	return error;
}

static bool was_woken(void)
{
	return perfsim_event_poll(event, 0) & POLLIN;
}

static int try_map(size_t at, size_t pages, size_t mapped_at, size_t mapped_pages, void **address)
{
	page->aux_offset = at * PAGE;
	page->aux_size = pages * PAGE;
	return perfsim_event_mmap(event, mapped_pages * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
				  mapped_at * PAGE, address);
}

/* The first round is Linux's transcript for a tracepoint. */
TEST_LOOP(mapping_follows_the_page, 2)
{
	void *address, *again;

	open_feed(RIG(), 0);
	if (_i == 0) {
		event = open_self(MARK_SAMPLES());
		ck_assert_int_eq(
			perfsim_event_mmap(event, PAGE, PROT_READ, MAP_SHARED, 2 * PAGE, &address),
			-EINVAL);
		page = map_pages(event, 1);
	}
	ck_assert_int_eq(try_map(0, 0, 2, 1, &address), -EINVAL);
	ck_assert_int_eq(try_map(1, 1, 1, 1, &address), -EINVAL);
	ck_assert_int_eq(try_map(2, 1, 3, 1, &address), -EINVAL);
	ck_assert_int_eq(try_map(2, 1, 2, 2, &address), -EINVAL);
	ck_assert_int_eq(try_map(2, 3, 2, 3, &address), -EINVAL);
	ck_assert_int_eq(try_map(2, 4, 2, 4, &address), _i ? 0 : -EOPNOTSUPP);
	if (_i == 0)
		return;
	ck_assert_int_eq(try_map(3, 4, 3, 4, &again), -EINVAL);
	ck_assert_int_eq(try_map(2, 8, 2, 8, &again), -EINVAL);
	assert_ok(try_map(2, 4, 2, 4, &again));
	ck_assert_ptr_eq(again, address);

	/* The area keeps the ring, and the event, until its last mapping goes. */
	assert_ok(perfsim_event_munmap(event, page));
	ck_assert_int_eq(perfsim_event_munmap(event, page), -EINVAL);
	assert_ok(perfsim_event_munmap(event, address));
	assert_ok(feed(0, 10, 1, 0));
	assert_ok(perfsim_event_munmap(event, address));
	ck_assert_int_eq(feed(0, 10, 1, 0), -ENODATA);
}

TEST(the_area_counts_as_locked_memory)
{
	open_feed(RIG(), 0);
	assert_ok(perfsim_machine_set(machine, PERFSIM_MLOCK_KB, 24));
	assert_ok(perfsim_machine_set(machine, PERFSIM_MEMLOCK_KB, 0));
	assert_ok(perfsim_task_set_credentials(perfsim_current_task(), 0, 0));
	for (int round = 0; round < 2; round++) {
		ck_assert_int_eq(perfsim_event_map_aux(event, 8, false, &buffer), -EPERM);
		map_area(4, FULL);
		assert_ok(perfsim_event_munmap(event, (void *)buffer.bytes));
	}
}

static void *lend(size_t length, void *data)
{
	*(size_t *)data += length;
	return memset(aligned_alloc(PAGE, length), 0, length);
}

static void take_back(void *memory, size_t length, void *data)
{
	*(size_t *)data -= length;
	free(memory);
}

TEST(the_machines_creator_supplies_the_memory)
{
	static size_t lent;

	open_feed(RIG(.map_ring = lend, .unmap_ring = take_back, .data = &lent), 0);
	map_area(4, FULL);
	ck_assert_uint_eq(lent, 6 * PAGE);
	assert_ok(perfsim_event_munmap(event, (void *)buffer.bytes));
	ck_assert_uint_eq(lent, 2 * PAGE);
}

TEST(the_watermark_moves_in_whole_steps)
{
	open_feed(RIG(), 1000);
	map_area(1, FULL);
	assert_ok(feed(0, 999, 1, 0));
	ck_assert(!was_woken());
	assert_ok(feed(0, 1500, 1, 0));
	ck_assert(was_woken());
	assert_ok(feed(500, 0, 1, 0));
	ck_assert(!was_woken());
	assert_ok(feed(1, 0, 1, PERF_AUX_FLAG_PARTIAL));
	ck_assert(was_woken());
	assert_aux_records(page, "AUX(0,999) AUX(999,1500) AUX(3000,0,P)");
	ck_assert_uint_eq(page->aux_head, 3000);
}

TEST(a_full_area_disables_the_event_with_no_record)
{
	open_feed(RIG(), 0);
	map_area(1, FULL);
	assert_ok(feed(0, PAGE / 2 - 1, 1, 0));
	ck_assert(!was_woken());
	ck_assert_int_eq(feed(0, PAGE, 2, 0), -ENOSPC);
	assert_ok(feed(0, PAGE / 2, 1, 0));
	ck_assert(was_woken());
	aux_records(page);

	ck_assert_int_eq(feed(0, 1, 1, 0), -ENOSPC);
	ck_assert(was_woken());
	assert_state(event, OFF);
	assert_aux_records(page, "");
	ck_assert_ptr_null(memchr(buffer.bytes, 2, PAGE));
}

TEST(snapshot_mode_ignores_the_tail_and_wakes_nobody)
{
	open_feed(RIG(), 100);
	map_area(1, SNAPSHOT);
	assert_ok(feed(0, 0, 1, 0));
	assert_ok(feed(0, 3 * PAGE + 5, 1, 0));
	assert_ok(feed(0, 0, 1, PERF_AUX_FLAG_COLLISION));
	assert_aux_records(page, "AUX(12293,12293,O) AUX(12293,0,OC)");
	ck_assert(!was_woken());
}

TEST_LOOP(only_a_snapshot_has_a_head_of_the_drivers_choice, 2)
{
	open_feed(RIG(), 0);
	map_area(1, _i ? SNAPSHOT : FULL);
	perfsim_irq_disable();
	ck_assert_int_eq(perfsim_aux_end_at(event, 64, 32), -EINVAL);
	assert_ok(perfsim_aux_begin(event));
	assert_ok(perfsim_aux_write(event, "abc", 3));
	assert_ok(perfsim_aux_end_at(event, 64, 32));
	perfsim_irq_enable();
	ck_assert_uint_eq(page->aux_head, _i ? 64 : 3);
	assert_aux_records(page, _i ? "AUX(64,32,O)" : "AUX(0,3)");
}

TEST(the_audit_knows_padding_until_it_is_overwritten)
{
	struct perfsim_aux_reader *reader;
	struct perfsim_aux_audit *audit;
	struct perfsim_aux_verdict verdict;
	struct perfsim_aux_chunk chunk;
	static const struct {
		size_t padding, size;
		uint64_t overwritten, fresh, repeated, padded;
	} steps[] = {
		{ 21, 100, 0, 100, 0, 21 },
		{ 3, PAGE - 124 + 10, 0, PAGE - 114, 100, 14 },
		{ 0, 2 * PAGE, PAGE, PAGE, 0, 0 },
	};

	open_feed(RIG(), 0);
	map_area(1, SNAPSHOT);
	assert_ok(perfsim_aux_reader_create(
		PERFSIM_OPTIONS(aux_reader_options, .rule = PERFSIM_WRAP_SPE), &reader));
	assert_ok(perfsim_aux_audit_create(&buffer, &audit));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		assert_ok(feed(steps[i].padding, steps[i].size, 1, 0));
		assert_ok(perfsim_aux_snapshot(reader, &buffer, &chunk));

		const struct perfsim_aux_truth truth = truth_of(event);

		assert_ok(perfsim_aux_judge(audit, &truth, &chunk, &verdict));
		ck_assert_uint_eq(verdict.overwritten, steps[i].overwritten);
		ck_assert_uint_eq(verdict.fresh, steps[i].fresh);
		ck_assert_uint_eq(verdict.repeated, steps[i].repeated);
		ck_assert_uint_eq(verdict.padding, steps[i].padded);
	}
	perfsim_aux_audit_destroy(audit);
	perfsim_aux_reader_destroy(reader);
}

TEST(a_transaction_needs_its_cpu_and_does_not_outlive_its_area)
{
	open_feed(RIG(), 0);
	map_area(1, FULL);
	assert_misuse("wrong-context", ck_assert_int_eq(perfsim_aux_begin(event), -EINVAL));
	perfsim_irq_disable();
	ck_assert_int_eq(perfsim_aux_write(event, "x", 1), -EINVAL);
	assert_ok(perfsim_aux_begin(event));
	ck_assert_int_eq(perfsim_aux_begin(event), -EBUSY);
	assert_ok(perfsim_aux_write(event, "abc", 3));
	perfsim_irq_enable();
	ck_assert_uint_eq(page->aux_head, 0);
	assert_ok(perfsim_event_munmap(event, (void *)buffer.bytes));
	ck_assert_ptr_null(perfsim_event_aux_handle(event));
	assert_aux_records(page, "AUX(0,3)");
}

static void note_point(const struct perfsim_point *point, void *data)
{
	if (!strncmp(point->name, "aux.", 4))
		sprintf(strchr(data, 0), "%s(%lu,%lu) ", point->name + 4, point->a, point->b);
}

TEST(each_step_is_a_named_point)
{
	static char points[256];

	open_feed(RIG(.points = true), 0);
	map_area(1, FULL);
	assert_ok(feed(0, 4000, 1, 0));
	page->aux_tail = 4000;
	assert_ok(perfsim_observe(machine, note_point, points));
	assert_ok(feed(6, 100, 1, PERF_AUX_FLAG_TRUNCATED));
	ck_assert_str_eq(
		points,
		"begin(4000,4095) padded(4000,6) wrapped(4096,4096) filled(4106,4096) end(4106,100) "
		"truncated(4106,100) ");
}
