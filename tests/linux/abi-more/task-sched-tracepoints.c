/* The scheduler's tracepoints, as a task's own events see them. Preemptions are left out, since
 * they depend on what else the machine runs. */
#include "abi.h"
#include "sleeper.h"

#include <sys/resource.h>

#define SCHED(name, ...) ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id_in("sched", name), __VA_ARGS__)
#define SAMPLES(name, ...) SCHED(name, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW, __VA_ARGS__)

static int last_fd;

static struct ring sample(struct perf_event_attr *attr, pid_t pid, int cpu, const char *field, long value)
{
    char filter[64];
    last_fd = open_on(attr, pid, cpu);
    snprintf(filter, sizeof filter, "%s %ld", field, value);
    control(last_fd, SET_FILTER, filter);
    return map_ring(last_fd, attr, 8);
}

static int number_at(const struct record *r, int offset)
{
    int number;
    memcpy(&number, r->raw + offset, sizeof number);
    return number;
}

static const char *task_at(const struct record *r, int offset)
{
    return name_of(&task_names, number_at(r, offset));
}

static long sleep_ms(long ms) { return usleep(ms * 1000); }
static long set_nice(long nice) { return must(setpriority(PRIO_PROCESS, 0, nice)); }

static void sleeps(void)
{
    struct task *child = start_process("child");
    struct record r;
    int stops = 0;

    call_in(child, set_nice, 19);
    await_sleep(child->tid);
    struct ring ring = sample(SAMPLES("sched_switch"), child->tid, -1, "prev_state &", 5);
    call_in(child, hits, 1);
    await_sleep(child->tid);
    while (next_record(&ring, &r))
        say("switch: size=%u from=%s prev=%s prio=%d state=%d", r.raw_size, task_at(&r, 4),
            task_at(&r, 24), number_at(&r, 28), number_at(&r, 32));

    must(kill(child->tid, SIGSTOP));
    must(waitpid(child->tid, NULL, WUNTRACED));
    must(kill(child->tid, SIGCONT));
    call_in(child, hits, 1);
    while (next_record(&ring, &r))
        stops += number_at(&r, 32) == 4;
    say("switches in the state T: %d", stops);
    finish(child);
    close(last_fd);
}

/* A wakeup counts for the waker, and for the events of the woken that are on the waker's CPU. */
static void wakeups(void)
{
    struct task *child = start_process("child");
    struct record r;
    char filter[32];

    await_sleep(child->tid);
    int there = open_on(SCHED("sched_waking"), child->tid, 0);
    int anywhere = open_on(SCHED("sched_waking"), child->tid, -1);
    snprintf(filter, sizeof filter, "pid == %d", child->tid);
    control(there, SET_FILTER, filter);
    control(anywhere, SET_FILTER, filter);
    struct ring ring = sample(SAMPLES("sched_waking"), 0, -1, "target_cpu == 0 && pid ==", child->tid);
    for (int i = 0; i < 3; i++) {
        call_in(child, hits, 1);
        await_sleep(child->tid);
    }
    while (next_record(&ring, &r))
        say("waking for CPU 0: from=%s pid=%s", task_at(&r, 4), task_at(&r, 24));
    say_count("the child's event on that CPU", there);
    say_count("its event on any CPU", anywhere);
    finish(child);
}

static long exec_again(long path) { return execl((char *)path, "again", "stop", NULL); }
static void *exec_in_thread(void *path) { return (void *)exec_again((long)path); }

static long exec_from_thread(long path)
{
    pthread_t thread;
    pthread_create(&thread, NULL, exec_in_thread, (void *)path);
    return pause();
}

static void lives(const char *self)
{
    struct ring forks = sample(SAMPLES("sched_process_fork"), 0, -1, "child_pid >", 0);
    struct ring starts = sample(SAMPLES("sched_wakeup_new"), 0, -1, "target_cpu ==", 0);
    struct task *child = start_process("child");
    struct ring execs = sample(SAMPLES("sched_process_exec"), -1, 0, "pid ==", child->tid);
    struct ring exits = sample(SAMPLES("sched_process_exit"), -1, 0, "pid ==", child->tid);
    struct ring ends = sample(SAMPLES("sched_switch"), -1, 0, "prev_state == 32 && prev_pid ==", child->tid);
    struct record r;

    send_order(child, exec_from_thread, (long)self);
    must(waitid(P_PID, child->tid, &(siginfo_t){0}, WEXITED | WNOWAIT));
    sleep_ms(2);
    while (next_record(&forks, &r))
        say("fork: size=%u parent=%s child=%s", r.raw_size, task_at(&r, 24), task_at(&r, 44));
    while (next_record(&starts, &r))
        say("new for CPU 0: from=%s pid=%s", task_at(&r, 4), task_at(&r, 24));
    while (next_record(&execs, &r))
        say("exec: filename=%s pid=%s old_pid=%s", r.raw + (number_at(&r, 8) & 0xffff),
            task_at(&r, 12), task_at(&r, 16));
    while (next_record(&exits, &r))
        say("exit: size=%u comm=%s pid=%s", r.raw_size, r.raw + 8, task_at(&r, 24));
    say_yes("its last switch is in the state Z", next_record(&ends, &r));
}

static void moves(void)
{
    struct task *child = start_process("child");
    struct ring rings[2];
    struct record r;

    for (int cpu = 0; cpu < 2; cpu++)
        rings[cpu] = sample(SAMPLES("sched_migrate_task"), -1, cpu, "pid ==", child->tid);
    call_in(child, pin, 1);
    for (int cpu = 0; cpu < 2; cpu++)
        while (next_record(&rings[cpu], &r))
            say("migrate: orig_cpu=%d dest_cpu=%d", number_at(&r, 32), number_at(&r, 36));
    finish(child);
}

static u64 cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void runtime(void)
{
    struct perf_event_attr *attr = SAMPLES("sched_stat_runtime", .sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW, .disabled = 1);
    u64 start = cpu_time(), periods = 0, runtimes = 0;
    struct ring ring = sample(attr, 0, -1, "pid ==", getpid());
    struct record r;

    control(last_fd, ENABLE, 0);
    while (cpu_time() - start < 30000000)
        for (volatile int i = 0; i < 500000; i++)
            ;
    control(last_fd, DISABLE, 0);
    u64 used = cpu_time() - start, counted = count(last_fd);
    while (next_record(&ring, &r)) {
        periods += r.word[1];
        runtimes += number_at(&r, 32);
    }
    say_yes("the count is the sum of the runtimes, and of the periods", counted == runtimes && counted == periods);
    say_yes("and is about the CPU time", counted > used / 2 && counted < used * 2);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    pin(0);
    keep_contexts_apart();
    runtime();
    sleeps();
    wakeups();
    moves();
    lives(argv[0]);
}
