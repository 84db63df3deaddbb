/* Naming another thread, moving it, and what a thread's events see of its end. */
#include "abi.h"

int main(void)
{
    pin(0);
    keep_contexts_apart();
    struct task *thread = start_thread("thread");
    struct perf_event_attr *attr = DUMMY(.comm = 1, .sample_id_all = 1, .sample_type = PERF_SAMPLE_TID);
    struct ring own = map_ring(open_self(attr), attr, 1), theirs = map_ring(open_on(attr, thread->tid, -1), attr, 1);
    must(-pthread_setname_np(thread->thread, "named"));
    say_records("the namer's event", &own);
    say_records("the named thread's event", &theirs);

    attr = SAMPLER(.sample_type = PERF_SAMPLE_CPU);
    int fd = open_on(attr, thread->tid, -1);
    int moves = open_on(ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_MIGRATIONS), thread->tid, -1);
    struct ring ring = map_ring(fd, attr, 1);
    control(fd, SET_FILTER, "comm == \"named\"");
    call_in(thread, hits, 1);
    cpu_set_t set;
    CPU_ZERO(&set);
    say_result("an empty affinity", sched_setaffinity(thread->tid, sizeof set, &set));
    CPU_SET(1, &set);
    must(sched_setaffinity(thread->tid, sizeof set, &set));
    call_in(thread, hits, 1);
    say_records("moved by another thread", &ring);
    say_count("migrations", moves);
    must(sched_getaffinity(thread->tid, sizeof set, &set));
    say("its affinity: %d CPU, CPU 1 %d", CPU_COUNT(&set), CPU_ISSET(1, &set));
}
