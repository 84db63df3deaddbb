/*
 * Defining and registering tracepoints, and their probes.
 */
#include "tests/support/rig.h"

#define NAME_LENGTH 8

PERFSIM_TRACEPOINT(net, rx, NULL, PERFSIM_INT(int16_t, delta),
		   PERFSIM_ARRAY(char, name, NAME_LENGTH), PERFSIM_ARRAY(uint8_t, mac, 6),
		   PERFSIM_STRING(dev), PERFSIM_STRING(peer), PERFSIM_INT(uint64_t, bytes));

static const uint8_t mac[] = { 1, 2, 3, 4, 5, 6 };

TEST(the_macro_describes_its_record)
{
	char text[2048];

	assert_ok(perfsim_format_print(tracepoint_net_rx.format, 7, text, sizeof(text)));
	ck_assert_ptr_nonnull(
		strstr(text, "\tfield:int16_t delta;\toffset:8;\tsize:2;\tsigned:1;\n"
			     "\tfield:char name[8];\toffset:10;\tsize:8;\tsigned:0;\n"
			     "\tfield:uint8_t mac[6];\toffset:18;\tsize:6;\tsigned:0;\n"
			     "\tfield:__data_loc char[] dev;\toffset:24;\tsize:4;\tsigned:0;\n"
			     "\tfield:__data_loc char[] peer;\toffset:28;\tsize:4;\tsigned:0;\n"
			     "\tfield:uint64_t bytes;\toffset:32;\tsize:8;\tsigned:0;\n"));
}

TEST(the_macro_fills_every_kind_of_field)
{
	struct perfsim_machine *machine = RIG();
	struct perf_event_attr *attr = MARK_SAMPLES();
	struct trace_net_rx_record record;

	attr->config = assert_ok(perfsim_tracepoint_register(machine, &tracepoint_net_rx));

	struct perf_event_mmap_page *page = map_pages(open_self(attr), 1);

	trace_net_rx(0, "much too long", mac, "", "", 0);
	trace_net_rx(-3, "abc", mac, "eth0", NULL, 1ULL << 40);
	ck_assert_mem_eq((const char *)take_record(page, attr).raw + 10, "much too\1", 9);

	const struct perfsim_sample sample = take_record(page, attr);

	memcpy(&record, sample.raw, sizeof(record));
	ck_assert_uint_eq(record.header.common_type, 2);
	ck_assert_int_eq(record.header.common_pid, PERFSIM_FIRST_PID);
	ck_assert_int_eq(record.delta, -3);
	ck_assert_mem_eq(record.name, "abc\0\0\0\0\0", 8);
	ck_assert_mem_eq(record.mac, mac, 6);
	ck_assert_uint_eq(record.dev, 5 << 16 | 40);
	ck_assert_uint_eq(record.peer, 7 << 16 | 45);
	ck_assert_uint_eq(record.bytes, 1ULL << 40);
	ck_assert_mem_eq((const char *)sample.raw + 40, "eth0\0(null)", 12);
	ck_assert_uint_eq(sample.header.misc, PERF_RECORD_MISC_KERNEL);
}

TEST(registration_is_counted_and_refuses_removal_while_in_use)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_event *event = open_self(MARKS());

	ck_assert_int_eq(perfsim_tracepoint_register(machine, &tracepoint_test_mark), MARK_ID);
	assert_ok(perfsim_tracepoint_unregister(machine, &tracepoint_test_mark));
	ck_assert_int_eq(perfsim_tracepoint_unregister(machine, &tracepoint_test_mark), -EBUSY);
	trace_test_mark(1);
	assert_count(event, 1);

	assert_ok(perfsim_event_close(event));
	ck_assert(!perfsim_tracepoint_enabled(&tracepoint_test_mark));
	assert_ok(perfsim_tracepoint_unregister(machine, &tracepoint_test_mark));
	ck_assert_int_eq(perfsim_tracepoint_unregister(machine, &tracepoint_test_mark), -ENOENT);
	ck_assert_int_eq(try_open(MARKS(), 0, -1, NULL, 0), -EINVAL);
}

TEST(ids_and_names_belong_to_one_tracepoint_each)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_tracepoint *twin, *found;

	assert_ok(perfsim_tracepoint_define(tracepoint_test_mark.format, &twin));
	ck_assert_int_eq(perfsim_tracepoint_register(machine, twin), -EEXIST);
	assert_ok(perfsim_tracepoint_free(twin));
	ck_assert_int_eq(perfsim_tracepoint_free(&tracepoint_net_rx), -EINVAL);

	ck_assert_int_eq(perfsim_tracepoint_register_as(machine, &tracepoint_net_rx, 1), -EEXIST);
	ck_assert_int_eq(perfsim_tracepoint_register_as(machine, &tracepoint_net_rx, 65536),
			 -EINVAL);
	ck_assert_int_eq(perfsim_tracepoint_register_as(machine, &tracepoint_net_rx, 310), 310);
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "net:rx"), 310);
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "ne:rx"), -ENOENT);
	ck_assert_int_eq(perfsim_tracepoint_find(machine, "rx"), -ENOENT);
	ck_assert_int_eq(perfsim_tracepoint_next(machine, MARK_ID, &found), 310);
	ck_assert_ptr_eq(found, &tracepoint_net_rx);
	ck_assert_int_eq(perfsim_tracepoint_next(machine, 310, &found), 0);
}

TEST(a_registered_tracepoint_cannot_be_freed)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_tracepoint *tracepoint;

	assert_ok(perfsim_tracepoint_define(tracepoint_net_rx.format, &tracepoint));
	assert_ok(perfsim_tracepoint_register(machine, tracepoint));
	ck_assert_int_eq(perfsim_tracepoint_free(tracepoint), -EBUSY);
	assert_ok(perfsim_tracepoint_unregister(machine, tracepoint));
	assert_ok(perfsim_tracepoint_free(tracepoint));
}

static char calls[16];

static void note_call(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size,
		      void *data)
{
	ck_assert_ptr_eq(tracepoint, &tracepoint_test_mark);
	ck_assert_uint_eq(((const struct trace_test_mark_args *)args)->value, 7);
	ck_assert_uint_eq(size, sizeof(struct trace_test_mark_record));
	calls[strlen(calls)] = *(const char *)data;
}

TEST(probes_run_in_order_beside_perf)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_tracepoint *mark = &tracepoint_test_mark;
	static char a = 'a', b = 'b';

	assert_ok(perfsim_probe_add(machine, mark, note_call, &a));

	struct perfsim_event *event = open_self(MARKS());

	assert_ok(perfsim_probe_add(machine, mark, note_call, &b));
	ck_assert_int_eq(perfsim_probe_add(machine, mark, note_call, &b), -EEXIST);
	ck_assert_int_eq(perfsim_probe_add(machine, &tracepoint_net_rx, note_call, &b), -ENOENT);
	trace_test_mark(7);
	assert_ok(perfsim_probe_remove(machine, mark, note_call, &a));
	ck_assert_int_eq(perfsim_probe_remove(machine, mark, note_call, &a), -ENOENT);
	trace_test_mark(7);
	ck_assert_str_eq(calls, "abb");
	assert_count(event, 2);
}

TEST(each_machine_has_its_own_ids_and_events)
{
	struct perfsim_machine *first = RIG(), *second;
	struct perfsim_event *on_first = open_on(MARKS(), -1, 0), *on_second;

	assert_ok(perfsim_machine_create(NULL, &second));
	assert_ok(perfsim_cpu_enter(second, 0));
	trace_test_mark(1); /* enabled, but unknown here */
	ck_assert_int_eq(perfsim_tracepoint_register(second, &tracepoint_net_rx), 1);
	ck_assert_int_eq(perfsim_tracepoint_register(second, &tracepoint_test_mark), 2);
	assert_ok(perfsim_event_open(second,
				     PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = 2), -1, 0,
				     NULL, 0, &on_second));
	mark_range(1, 2);
	assert_ok(perfsim_cpu_enter(first, 0));
	mark_range(1, 5);
	assert_count(on_first, 5);
	assert_count(on_second, 2);
	assert_ok(perfsim_machine_destroy(second));
}

TEST(a_hit_from_no_cpu_is_misuse)
{
	RIG();
	assert_ok(perfsim_cpu_leave());
	trace_test_mark(1); /* disabled, so the library is not even called */

	struct perfsim_event *event = open_on(MARKS(), -1, 0);

	assert_misuse("no-cpu", trace_test_mark(1));
	assert_count(event, 0);
}
