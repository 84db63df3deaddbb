/* SWITCH records around a sleep, and READ records from inherit_stat. */
#include "abi.h"

int main(void)
{
    pin(0);
    struct perf_event_attr *attr = DUMMY(.context_switch = 1, .disabled = 1);
    int fd = open_self(attr);
    struct ring ring = map_ring(fd, attr, 8);
    struct record r;
    int sleeps = 0, balance = 0;
    control(fd, ENABLE, 0);
    usleep(100000);
    control(fd, DISABLE, 0);
    while (next_record(&ring, &r)) {
        sleeps += r.header.type == PERF_RECORD_SWITCH && r.header.misc == PERF_RECORD_MISC_SWITCH_OUT;
        balance += r.header.misc & PERF_RECORD_MISC_SWITCH_OUT ? 1 : -1;
    }
    say_yes("a sleep is a switch out that is no preemption", sleeps >= 1);
    say("switches out, less switches in: %d", balance);

    attr = COUNTER(.inherit = 1, .inherit_stat = 1, .read_format = PERF_FORMAT_ID);
    fd = named("root", open_on(attr, 0, 0));
    ring = map_ring(fd, attr, 1);
    struct task *thread = start_thread("thread");
    call_in(thread, hits, 4);
    finish(thread);
    say_records("inherit_stat", &ring);
    say_count("total", fd);
}
