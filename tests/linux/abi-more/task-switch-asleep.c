/* A thread's switch out is in the ring while it still sleeps. */
#include "abi.h"

int main(void)
{
    struct task *thread = start_thread("thread");
    pin(0);
    call_in(thread, pin, 1);

    struct perf_event_attr *attr = DUMMY(.context_switch = 1);
    struct ring ring = map_ring(open_on(attr, thread->tid, -1), attr, 4);
    call_in(thread, hits, 1);

    struct record r;
    int last = 0;
    for (int tries = 0; tries < 1000 && last != PERF_RECORD_MISC_SWITCH_OUT; tries++) {
        usleep(10000);
        while (next_record(&ring, &r))
            last = r.header.misc;
    }
    say("the last record: misc=%#x", last);
}
