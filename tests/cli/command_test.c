/*
 * The command line: help, lists, and what is said of each mistake.
 */
#include "tests/support/shell.h"
#include "tests/support/test.h"

#include <string.h>

TEST(version_and_help)
{
	static const char *const commands[] = { "list", "stat", "record", "help" };

	assert_contains(test_shell(0, "perfsim --version"), perfsim_version());
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		const char *name = commands[i];

		assert_contains(test_shell(0, "perfsim --help 2>/dev/null"), name);
		test_shell(0, "perfsim %s --help | grep '^Usage: perfsim %s'", name, name);
		test_shell(0, "test \"$(perfsim %s -h)\" = \"$(perfsim help %s)\"", name, name);
	}
}

TEST(list_shows_events_and_workloads)
{
	const char *all = test_shell(0, "perfsim list");

	assert_contains(all, "cpu-clock");
	assert_contains(all, "sched:sched_switch");
	assert_contains(all, "demo");
	ck_assert_str_eq(test_shell(0, "perfsim list 'irq:*exit' nmi | cut -c-40 | xargs"),
			 "irq:irq_handler_exit irq:softirq_exit nmi:nmi_handler\n");
	assert_contains(test_shell(0, "perfsim list --details sched"), "pid_t next_pid");
}

TEST(every_listed_event_can_be_counted_and_recorded)
{
	test_shell(0,
		   "events=$(perfsim list sw tracepoint | awk '{ print $1 }' | paste -sd,) && "
		   "perfsim stat -e $events demo && perfsim record -e $events -o /dev/null demo");
}

static const struct {
	const char *arguments;
	int status;
	const char *cause;
} mistakes[] = {
	{ "", 2, "Usage" },
	{ "top", 2, "unknown command 'top'" },
	{ "report -i perf.data", 2, "use 'perf report'" },
	{ "--verbose", 2, "unknown option '--verbose'" },
	{ "list nothing-like-this", 1, "nothing-like-this" },
	{ "list >/dev/full", 1, "No space left" },
	{ "stat", 2, "name a workload" },
	{ "stat ls", 2, "unknown workload 'ls'" },
	{ "record -a sleep 1", 2, "perfsim run -- perf" },
	{ "stat demo -a", 2, "'-a' follows the workload" },
	{ "stat -e", 2, "-e needs a value" },
	{ "stat --event", 2, "--event needs a value" },
	{ "stat --all-cpus -Za demo", 2, "unknown option -Z" },
	{ "stat --colour demo", 2, "unknown option --colour" },
	{ "stat --all demo", 2, "--all is ambiguous: it could be --all-cpus or" },
	{ "stat --append=1 demo", 2, "--append takes no value" },
	{ "stat -e '{cs,faults' demo", 2, "a } at the end" },
	{ "stat -e cpu/event=1 demo", 2, "a / after" },
	{ "stat -e $(printf %01024d 0) demo", 2, "at most 1023 characters" },
	{ "stat -e cs/name=/ demo", 2, "'name' needs a word" },
	{ "stat -e \"cs/name='a/\" demo", 2, "'name' needs a word" },
	{ "stat -e \"cs/name='a'b/\" demo", 2, "'name' needs a word" },
	{ "stat -e '' demo", 2, "commas" },
	{ "stat -e cs, demo", 2, "commas" },
	{ "stat -e 'cs faults' demo", 2, "commas" },
	{ "stat -e sched:nothing demo", 2, "unknown event 'sched:nothing'" },
	{ "stat -e cs,nothing demo", 2, "unknown event 'nothing'" },
	{ "stat $(yes -- '-e *:*' | head -n 40) demo", 2, "at most 256" },
	{ "stat -e L1-dcache- demo", 2, "unknown event" },
	{ "stat -e LLC-loads-stores demo", 2, "unknown event" },
	{ "stat -e cycles/umask=1/ demo", 2, "period, freq and name, not 'umask'" },
	{ "stat --all-user --all-kernel demo", 2, "not both" },
	{ "stat -A demo", 2, "needs -a or -C" },
	{ "stat --log-fd 1 -o file demo", 2, "not both" },
	{ "stat --log-fd 99 demo", 1, "descriptor 99: Bad file" },
	{ "stat --log-fd 1 demo >/dev/full", 1, "No space left" },
	{ "record -e cycles/period=0/ demo", 2, "period needs a number from 1" },
	{ "record --call-graph dwarf demo", 2, "only fp" },
	{ "stat -C 4 demo", 2, "no CPU 4" },
	{ "stat -C 2-1 demo", 2, "-C needs" },
	{ "stat -C 1, demo", 2, "-C needs" },
	{ "stat -o missing/file demo", 1, "missing/file" },
	{ "stat -o /dev/full demo", 1, "No space left" },
	{ "record --filter 'irq == 1' -e irq:* demo", 2, "after the -e" },
	{ "record -e cs --filter 'irq == 1' demo", 2, "cs is not one" },
	{ "record -e sched:* --filter 'pid == 1' demo", 1, "Field not found" },
	{ "record -c 0 demo", 2, "-c needs" },
	{ "record -c -1 demo", 2, "-c needs" },
	{ "record -c 99999999999999999999 demo", 2, "-c needs" },
	{ "record -m 0 demo", 2, "-m needs" },
	{ "record -m 2G demo", 2, "-m needs" },
	{ "record -m 8KB demo", 2, "-m needs" },
	{ "record -o - demo", 2, "pipe" },
	{ "lesson 1 --html -", 2, "pipe" },
	{ "explore preempt-leak --html -", 2, "pipe" },
	{ "filter /dev/zero 'a == 1'", 1, "over the limit of 262144 bytes" },
	{ "record -o . demo", 1, "Is a directory" },
	{ "record -o missing/file demo", 1, "missing/file" },
	{ "record -o /dev/full demo", 1, "No space left" },
};

TEST(a_mistake_is_named_and_leaves_no_file)
{
	test_enter_scratch_folder();
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		assert_contains(test_shell(mistakes[i].status, "perfsim %s", mistakes[i].arguments),
				mistakes[i].cause);
	ck_assert_str_eq(test_shell(0, "ls -A"), "");
}

TEST(a_limit_on_file_size_is_an_error_and_leaves_no_file)
{
	static const char *const writers[] = { "record demo", "lesson 1 --html page",
					       "explore preempt-leak --html page" };

	test_enter_scratch_folder();
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++)
		assert_contains(test_shell(1, "ulimit -f 1; perfsim %s >/dev/null", writers[i]),
				"File too large");
	ck_assert_str_eq(test_shell(0, "ls -A"), "");
}
