/*
 * NULL where a call needs an object, a name or a place for its result: an error, and no change.
 */
#include "tests/support/rig.h"

#include <string.h>
#include <sys/mman.h>

/* @call must fail with @error, and say why. */
#define assert_refused(error, call)                                              \
	do {                                                                     \
		perfsim_profile_find("an earlier failure");                      \
		ck_assert_msg((call) == -(error), "%s", #call);                  \
		ck_assert_msg(!strstr(perfsim_error(), "earlier"), "%s", #call); \
	} while (0)
#define assert_invalid(call) assert_refused(EINVAL, call)

static void handler(void *data UNUSED)
{
}

static void probe(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		  size_t size UNUSED, void *data UNUSED)
{
}

static int visit(const char *path UNUSED, const char *text UNUSED, void *data UNUSED)
{
	return 0;
}

static struct perfsim_tracepoint *mark_on(struct perfsim_machine *machine)
{
	struct perfsim_tracepoint *mark;

	assert_ok(perfsim_tracepoint_next(machine, 0, &mark));
	return mark;
}

TEST(no_machine)
{
	struct perfsim_tracepoint *mark = mark_on(RIG());
	struct perfsim_kprobe_counts counts;
	struct perfsim_event *event;
	char text[8];
	int value;

	assert_invalid(perfsim_cpu_enter(NULL, 0));
	assert_invalid(perfsim_interrupt_cpu(NULL, 0, PERFSIM_NMI, handler, NULL));
	assert_invalid(perfsim_machine_cpus(NULL));
	assert_invalid(perfsim_machine_advance(NULL, 1));
	assert_invalid(perfsim_machine_set(NULL, PERFSIM_PARANOID, 1));
	assert_invalid(perfsim_machine_get(NULL, PERFSIM_PARANOID, &value));
	assert_invalid(perfsim_cpu_set_online(NULL, 1, false));
	assert_invalid(perfsim_cgroup_create(NULL, PERFSIM_ROOT_CGROUP, "a"));
	assert_invalid(perfsim_event_open(NULL, MARKS(), 0, -1, NULL, 0, &event));
	assert_invalid(perfsim_counter_create(NULL, MARKS(), NULL, 0, NULL, NULL, &event));
	assert_invalid(perfsim_pmu_register(NULL, PERFSIM_OPTIONS(pmu, .name = "a")));
	assert_invalid(perfsim_pmu_find(NULL, "cpu"));
	assert_invalid(perfsim_file_walk(NULL, "/", visit, NULL));
	assert_invalid(perfsim_file_read(NULL, "/a", text, sizeof(text)));
	assert_invalid(perfsim_observe(NULL, NULL, NULL));
	assert_invalid(perfsim_inject_at(NULL, "hit.begin", 1, PERFSIM_NMI, handler, NULL));
	assert_invalid(perfsim_inject_cancel(NULL));
	assert_invalid(perfsim_tracepoint_register(NULL, mark));
	assert_invalid(perfsim_tracepoint_register_as(NULL, mark, 2));
	assert_invalid(perfsim_tracepoint_unregister(NULL, mark));
	assert_invalid(perfsim_tracepoint_find(NULL, "test:mark"));
	assert_invalid(perfsim_tracepoint_next(NULL, 0, &mark));
	assert_invalid(perfsim_probe_add(NULL, mark, probe, NULL));
	assert_invalid(perfsim_probe_remove(NULL, mark, probe, NULL));
	assert_invalid(perfsim_tracefs_enable(NULL, "test", probe, NULL));
	assert_invalid(perfsim_tracefs_disable(NULL, "test"));
	assert_invalid(perfsim_tracefs_write_filter(NULL, "test", "0"));
	assert_invalid(perfsim_tracefs_read_filter(NULL, "test", text, sizeof(text)));
	assert_invalid(perfsim_module_load(NULL, "a", &mark, 1));
	assert_invalid(perfsim_module_unload(NULL, "a"));
	assert_invalid(perfsim_module_references(NULL, "a"));
	assert_invalid(perfsim_kprobe_add(NULL, NULL));
	assert_invalid(perfsim_kprobe_remove(NULL, 1));
	assert_invalid(perfsim_kprobe_read(NULL, 1, &counts));
	assert_invalid(perfsim_syscalls_register(NULL));
	assert_invalid(perfsim_trace_unit_add(NULL, PERFSIM_INTEL_PT));
	assert_invalid(perfsim_storm(NULL, NULL, NULL));
	ck_assert(!perfsim_cpu_is_online(NULL, 0));
	ck_assert_ptr_null(perfsim_machine_memory(NULL));
}

TEST(no_event)
{
	struct perf_event_mmap_page *page;
	struct perfsim_hits hits;

	RIG();
	assert_refused(EBADF, perfsim_event_count(NULL));
	assert_refused(EBADF, perfsim_event_enable(NULL));
	assert_refused(EBADF, perfsim_event_map(NULL, 1, &page));
	assert_refused(EBADF, perfsim_event_munmap(NULL, &hits));
	assert_refused(EBADF, perfsim_event_poll(NULL, 0));
	assert_refused(EBADF, perfsim_event_fd(NULL));
	assert_refused(EBADF,
		       perfsim_event_map_aux(NULL, 1, false, &(struct perfsim_aux_buffer){ 0 }));
	assert_refused(EBADF, perfsim_event_aux_truth(NULL, &(struct perfsim_aux_truth){ 0 }));
	assert_refused(EBADF, perfsim_event_hits(NULL, -1, &hits));
	assert_refused(EBADF, perfsim_event_emit(NULL, "a", 1));
	assert_refused(EBADF, perfsim_event_gate_after_exec(NULL));
	ck_assert_int_eq(perfsim_event_get_state(NULL), PERFSIM_EVENT_DEAD);
}

TEST(no_task)
{
	assert_invalid(perfsim_task_pid(perfsim_current_task()));
	assert_invalid(perfsim_task_tid(NULL));
	assert_invalid(perfsim_task_set_credentials(NULL, 0, 0));
	ck_assert_ptr_null(perfsim_task_comm(NULL));
	ck_assert_int_eq(perfsim_task_cpu(NULL), -1);
	ck_assert(!perfsim_task_is_gated(NULL));
}

TEST(no_tracepoint_or_name)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_tracepoint *tracepoint = NULL;
	char text[8];

	assert_invalid(perfsim_tracepoint_register(machine, NULL));
	assert_invalid(perfsim_tracepoint_register_as(machine, NULL, 2));
	assert_invalid(perfsim_tracepoint_unregister(machine, NULL));
	assert_invalid(perfsim_probe_add(machine, NULL, probe, NULL));
	assert_invalid(perfsim_probe_remove(machine, NULL, probe, NULL));
	assert_invalid(perfsim_module_load(machine, "a", &tracepoint, 1));
	assert_invalid(perfsim_module_load(machine, "a", NULL, 1));
	assert_invalid(perfsim_tracepoint_define(NULL, &tracepoint));
	assert_invalid(perfsim_tracepoint_find(machine, NULL));
	assert_invalid(perfsim_pmu_find(machine, NULL));
	assert_invalid(perfsim_file_read(machine, NULL, text, sizeof(text)));
	assert_invalid(perfsim_file_walk(machine, "/", NULL, NULL));
	assert_refused(EFAULT, perfsim_tracefs_write_filter(machine, "test", NULL));
	assert_invalid(perfsim_schedule(NULL, 1, 0));
	assert_invalid(perfsim_call_enter(NULL));
	assert_invalid(perfsim_call_return(NULL, 0));
	ck_assert_int_lt(perfsim_profile_find(NULL), 0);
	ck_assert_int_lt(perfsim_module_unload(machine, NULL), 0);
	ck_assert_int_lt(perfsim_module_references(machine, NULL), 0);
}

TEST(no_place_for_the_result)
{
	struct perfsim_machine *machine = RIG();
	struct perfsim_event *event = open_self(MARKS());
	const size_t blocks = perfsim_live_blocks();

	assert_invalid(perfsim_machine_create(NULL, NULL));
	assert_invalid(perfsim_machine_get(machine, PERFSIM_PARANOID, NULL));
	assert_invalid(perfsim_task_fork(NULL, NULL));
	assert_invalid(perfsim_rdpmc(0, NULL));
	assert_invalid(perfsim_tracepoint_define(mark_on(machine)->format, NULL));
	assert_invalid(perfsim_tracepoint_next(machine, 0, NULL));
	assert_invalid(perfsim_event_open(machine, MARKS(), 0, -1, NULL, 0, NULL));
	assert_invalid(perfsim_counter_create(machine, MARKS(), NULL, 0, NULL, NULL, NULL));
	assert_invalid(perfsim_event_map(event, 1, NULL));
	assert_invalid(
		perfsim_event_mmap(event, PERFSIM_PAGE_SIZE, PROT_READ, MAP_SHARED, 0, NULL));
	assert_invalid(perfsim_event_hits(event, -1, NULL));
	ck_assert_uint_eq(perfsim_live_blocks(), blocks);
}

TEST(the_tools_refuse_it_too)
{
	struct perfsim_machine *machine = RIG();
	const struct perfsim_format *format = mark_on(machine)->format;
	struct perf_event_mmap_page *page = map_pages(open_self(MARK_SAMPLES()), 1);
	const struct perf_event_header header = { PERF_RECORD_SAMPLE, 0, sizeof(header) };
	static struct perfsim_reader reader;
	const struct perf_event_header *record;
	struct perfsim_format *parsed;
	struct perfsim_filter *filter;
	struct perfsim_sample sample;
	struct perfsim_counts counts;
	struct perfsim_data *data;
	char text[16] = "";

	assert_invalid(perfsim_filter_compile(NULL, "value == 1", NULL, &filter, NULL));
	assert_refused(EFAULT, perfsim_filter_compile(format, NULL, NULL, &filter, NULL));
	assert_invalid(perfsim_filter_compile(format, "value == 1", NULL, NULL, NULL));
	assert_invalid(perfsim_filter_explain(NULL, NULL, 0));
	assert_invalid(perfsim_filter_warnings(NULL, NULL, 0));
	assert_invalid(perfsim_format_parse(NULL, text, 1, &parsed));
	assert_invalid(perfsim_format_parse("a", NULL, 1, &parsed));
	assert_invalid(perfsim_format_print(NULL, 1, text, sizeof(text)));
	assert_invalid(perfsim_format_print_record(NULL, text, sizeof(text), NULL, 0));
	assert_invalid(perfsim_format_print_record(format, NULL, sizeof(text), NULL, 0));
	ck_assert_ptr_null(perfsim_format_field(NULL, "value"));
	ck_assert_ptr_null(perfsim_format_field(format, NULL));

	mark_range(1, 1);
	assert_invalid(perfsim_reader_init(NULL, page, MARK_SAMPLES(), 0));
	assert_invalid(perfsim_reader_init(&reader, NULL, MARK_SAMPLES(), 0));
	assert_invalid(perfsim_reader_init(&reader, page, NULL, 0));
	assert_invalid(perfsim_reader_next(NULL, &record));
	assert_invalid(perfsim_reader_next_sample(NULL, &sample));
	assert_ok(perfsim_reader_init(&reader, page, MARK_SAMPLES(), 0));
	assert_invalid(perfsim_reader_next(&reader, NULL));
	assert_invalid(perfsim_reader_next_sample(&reader, NULL));
	assert_drains(page, "1");
	assert_invalid(perfsim_record_decode(NULL, &header, &sample));
	assert_invalid(perfsim_record_decode(MARKS(), NULL, &sample));
	assert_invalid(perfsim_record_decode(MARKS(), &header, NULL));
	assert_invalid(perfsim_counts_decode(0, NULL, 8, &counts));
	assert_invalid(perfsim_counts_decode(0, &header, 8, NULL));

	assert_invalid(perfsim_data_create(NULL, NULL, &data));
	assert_invalid(perfsim_data_create("/dev/null", NULL, NULL));
	assert_invalid(perfsim_data_add_event(NULL, PERFSIM_OPTIONS(data_event, .attr = MARKS())));
	assert_invalid(perfsim_data_write(NULL, &header));
	assert_invalid(perfsim_data_drain(NULL, &reader));
	assert_invalid(perfsim_data_write_comm(NULL, 1, 1, "a"));
	assert_invalid(perfsim_data_write_mmap(NULL, NULL));
	assert_invalid(perfsim_data_commit(NULL));
	assert_invalid(perfsim_image_write(NULL, NULL));
}

TEST(so_do_locks_searches_oprofile_and_aux_readers)
{
	struct perfsim_machine *machine = RIG();

	assert_invalid(perfsim_mutex_lock(NULL));
	assert_invalid(perfsim_mutex_unlock(NULL));
	assert_invalid(perfsim_spin_lock(NULL));
	assert_invalid(perfsim_spin_unlock(NULL));
	assert_invalid(perfsim_wait_until(NULL, NULL, NULL));
	assert_invalid(perfsim_explore(NULL, NULL, NULL));
	assert_invalid(perfsim_sweep(NULL, NULL));
	assert_invalid(perfsim_fault_explore(NULL, false, NULL, NULL));
	assert_invalid(perfsim_machine_masking(machine, -1, NULL));
	assert_invalid(perfsim_oprofile_start(NULL));
	assert_invalid(perfsim_oprofile_next(machine, NULL));
	assert_invalid(perfsim_oprofile_read(machine, "0/count", NULL));
	assert_invalid(perfsim_op_assemble(PERFSIM_ARCH_X86_64, NULL, NULL));
	assert_invalid(perfsim_aux_reader_create(NULL, NULL));
	assert_invalid(perfsim_aux_peek(NULL, NULL, NULL));
	assert_invalid(perfsim_aux_snapshot(NULL, NULL, NULL));
	assert_invalid(perfsim_aux_search(NULL, 0, NULL, 8));
	assert_invalid(perfsim_aux_audit_create(NULL, NULL));
	assert_invalid(perfsim_aux_judge(NULL, NULL, NULL, NULL));
	assert_invalid(perfsim_aux_survey(NULL, NULL));
	assert_invalid(perfsim_data_add_trace_unit(NULL, PERFSIM_INTEL_PT, 8, false));
	assert_invalid(perfsim_data_write_aux(NULL, NULL, 0));
}
