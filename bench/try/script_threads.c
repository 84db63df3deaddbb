/*
 * Searches decide grace periods themselves, so they never run liburcu or the production read side
 * against each other. Here a real thread stands still inside a hit, and each call that frees what
 * a hit may use must wait for it. On a busy host a fault may be missed, but right code never fails.
 */
#include "bench/try/script.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#define HOLD_MICROSECONDS 30000

PERFSIM_TRACEPOINT(script, held, NULL, PERFSIM_INT(int, value));

static sem_t is_inside;
static bool has_gone_on;
static struct perfsim_event *events[2];
static struct perf_event_mmap_page *page;

static void fire(void *unused UNUSED)
{
	trace_script_held(0);
}

/* The NMI's read section ends inside this one, which must outlast it. */
static void hold(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		 size_t size UNUSED, void *data UNUSED)
{
	if (perfsim_current_context() != PERFSIM_TASK)
		return;
	perfsim_interrupt(PERFSIM_NMI, fire, NULL);
	sem_post(&is_inside);
	usleep(HOLD_MICROSECONDS);
	WRITE_ONCE(has_gone_on, true);
}

static void idle(const struct perfsim_tracepoint *tracepoint UNUSED, const void *args UNUSED,
		 size_t size UNUSED, void *data UNUSED)
{
}

/* A thread's first read section registers it, so the usual way is taken only from the second. */
static void *fire_on_other_cpu(void *unused UNUSED)
{
	cli_check(perfsim_cpu_enter(script.machine, 1));
	perfsim_interrupt(PERFSIM_NMI, fire, NULL);
	fire(NULL);
	cli_check(perfsim_cpu_leave());
	return NULL;
}

static int unmap_ring(void)
{
	return perfsim_event_munmap(events[0], page);
}

static int close_events(void)
{
	return perfsim_event_close(events[0]) ?: perfsim_event_close(events[1]);
}

static int remove_probe(void)
{
	return perfsim_probe_remove(script.machine, &tracepoint_script_held, idle, NULL);
}

static void hold_against(const char *what, int (*call)(void))
{
	pthread_t thread;

	printf("%s, while another CPU is in a hit\n", what);
	has_gone_on = false;
	bench_require(!pthread_create(&thread, NULL, fire_on_other_cpu, NULL),
		      "cannot start a thread");
	while (sem_wait(&is_inside))
		continue;
	cli_check(call());
	puts(READ_ONCE(has_gone_on) ? " it waits for the hit" : " it returns with no grace period");
	pthread_join(thread, NULL);
}

void script_hold_hits(void)
{
	sem_init(&is_inside, 0, 0);
	cli_check(perfsim_machine_create(PERFSIM_OPTIONS(machine_options, .cpus = 2),
					 &script.machine));

	const long id =
		cli_check(perfsim_tracepoint_register(script.machine, &tracepoint_script_held));

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		cli_check(perfsim_event_open(
			script.machine, PERFSIM_ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id),
			-1, 0, NULL, 0, &events[i]));
	cli_check(perfsim_event_map(events[0], 1, &page));
	cli_check(perfsim_probe_add(script.machine, &tracepoint_script_held, hold, NULL));
	cli_check(perfsim_probe_add(script.machine, &tracepoint_script_held, idle, NULL));
	hold_against("unmapping a ring", unmap_ring);
	hold_against("the last close", close_events);
	hold_against("removing a probe", remove_probe);
	cli_check(perfsim_machine_destroy(script.machine));
}
