/* Software counters follow what the program does: computing, sleeping and touching pages. */
#include "abi.h"

#define MS 1000000ULL
#define SOFTWARE(name, ...) ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name, __VA_ARGS__)

static u64 cpu_time(void)
{
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return t.tv_sec * 1000 * MS + t.tv_nsec;
}

static void compute(u64 ns)
{
    for (u64 end = cpu_time() + ns; cpu_time() < end;)
        for (volatile int i = 0; i < 5000000; i++)
            ;
}

int main(void)
{
    int clock = open_self(SOFTWARE(TASK_CLOCK)), switches = open_self(SOFTWARE(CONTEXT_SWITCHES));
    compute(30 * MS);
    say_yes("task-clock counts computing", count(clock) >= 25 * MS);
    u64 before = count(clock), switched = count(switches);
    for (int i = 0; i < 3; i++)
        usleep(70000);
    say_yes("but not sleeping", count(clock) - before < 100 * MS);
    say_yes("each sleep is a context switch", count(switches) - switched >= 3);

    char *pages = mmap(NULL, 50 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int faults = open_self(SOFTWARE(PAGE_FAULTS)), minor = open_self(SOFTWARE(PAGE_FAULTS_MIN, .exclude_kernel = 1));
    for (int i = 0; i < 50; i++)
        pages[i * PAGE] = 1;
    u64 all = count(faults), in_user = count(minor);
    say_yes("50 new pages are 50 faults, or a few more", all >= 50 && all < 60 && in_user >= 50 && in_user < 60);

    struct perf_event_attr *attr = SOFTWARE(CPU_CLOCK, .sample_period = MS, .sample_type = PERF_SAMPLE_IP, .exclude_kernel = 1);
    struct ring ring = map_ring(open_self(attr), attr, 8);
    struct record r;
    int samples = 0, inside = 0;
    compute(100 * MS);
    for (; next_record(&ring, &r); samples++)
        inside += r.word[1] - (u64)compute < 128;
    say_yes("cpu-clock samples", samples >= 10);
    say_yes("and finds the loop", inside > 0);

    int wide = open_on(SOFTWARE(CPU_CLOCK), -1, 1);
    pin(0);
    usleep(50000);
    say_yes("a whole CPU's clock runs while it is idle", count(wide) >= 45 * MS);
}
