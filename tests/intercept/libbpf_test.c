/*
 * libbpf's perf_buffer as it is installed, reading a machine's rings. The test stands in for the
 * BPF map, and for the program that would write to it.
 */
#include "tests/intercept/plain.h"

#ifdef HAVE_CONSUMER
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#define CPUS 8
#define MAP_FD 1000

/* With its header and its size, a record has 112 bytes: 36 fit in a page, and the next wraps. */
struct payload {
	uint32_t words[25];
};

static int map[CPUS];
static uint32_t next_sent, next_expected, received;
static uint64_t lost;

int bpf_obj_get_info_by_fd(int fd UNUSED, void *info, __u32 *size UNUSED)
{
	((struct bpf_map_info *)info)->type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
	((struct bpf_map_info *)info)->max_entries = CPUS;
	return 0;
}

int bpf_map_update_elem(int fd UNUSED, const void *key, const void *value, __u64 flags UNUSED)
{
	map[*(const int *)key] = *(const int *)value;
	return 0;
}

int bpf_map_delete_elem(int fd UNUSED, const void *key)
{
	map[*(const int *)key] = 0;
	return 0;
}

static struct payload payload_for(uint32_t number)
{
	struct payload payload;

	for (uint32_t i = 0; i < ARRAY_SIZE(payload.words); i++)
		payload.words[i] = number * 100 + i;
	return payload;
}

static void emit(int count, int expected_result)
{
	while (count--) {
		const struct payload payload = payload_for(next_sent++);

		ck_assert_int_eq(
			perfsim_event_emit(perfsim_intercept_event(map[perfsim_current_cpu()]),
					   &payload, sizeof(payload)),
			expected_result);
	}
}

static void on_sample(void *context UNUSED, int cpu, void *data, __u32 size)
{
	const struct payload expected = payload_for(next_expected++);

	ck_assert(cpu == 4 && size == sizeof(expected));
	ck_assert_mem_eq(data, &expected, size);
	received++;
}

static void on_lost(void *context UNUSED, int cpu UNUSED, __u64 count)
{
	lost += count;
	next_expected += count;
}

TEST(perf_buffer_reads_a_wrapped_record_and_a_lost_record)
{
	struct perfsim_machine *machine = RIG(.profile = PERFSIM_PROFILE_SPARSE);
	struct perf_buffer *buffer = perf_buffer__new(MAP_FD, 1, on_sample, on_lost, NULL, NULL);

	ck_assert_ptr_nonnull(buffer);
	ck_assert_uint_eq(perf_buffer__buffer_cnt(buffer), 4);
	ck_assert(map[1] && !map[2] && map[4]);
	assert_ok(perfsim_cpu_enter(machine, 4));
	ck_assert_int_eq(perf_buffer__poll(buffer, 0), 0);

	emit(36, 0);
	emit(5, -ENOSPC);
	ck_assert_int_eq(perf_buffer__poll(buffer, -1), 1);
	ck_assert(received == 36 && lost == 0);

	/* From byte 4,032: the LOST record's 24, and then a sample across the end. */
	const struct perf_event_mmap_page *page = map_fd(map[4]);

	ck_assert_uint_eq(page->data_head, 4032);
	emit(1, 0);
	ck_assert_uint_eq(page->data_head, 4032 + 24 + 112);
	ck_assert_int_eq(perf_buffer__poll(buffer, -1), 1);
	ck_assert(received == 37 && lost == 5);
	ck_assert_int_eq(perf_buffer__poll(buffer, 0), 0);
	perf_buffer__free(buffer);
}
#else
TEST(perf_buffer_reads_a_wrapped_record_and_a_lost_record)
{
	test_skip("libbpf is not installed (libbpf-dev)");
}
#endif
