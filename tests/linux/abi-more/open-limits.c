/* RLIMIT_NOFILE: an event takes one descriptor, and can take the last. */
#include "abi.h"
#include <sys/resource.h>

int main(void)
{
    struct perf_event_attr attr = *SAMPLER(.wakeup_events = 1);
    closefrom(3);
    must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){6, 6}));
    for (int i = 0; i < 4; i++)
        say_result("open", perf_event_open(&attr, 0, -1, -1, i == 2 ? PERF_FLAG_FD_CLOEXEC : 0));
    say("the last has F_GETFD %d and F_GETFL %#x", fcntl(5, F_GETFD), fcntl(5, F_GETFL));
    say_poll("without a ring", 5);

    close(3);
    map_ring(5, &attr, 1);
    hits(2);
    say_count("count", 5);
    say_poll("with one", 5);
}
