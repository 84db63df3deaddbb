/* What epoll reports of an event, by level and by edge. */
#include "abi.h"
#include <sys/epoll.h>

static void watch(int epoll, int op, int fd, u32 events, u64 data)
{
    must(epoll_ctl(epoll, op, fd, &(struct epoll_event){events, {.u64 = data}}));
}

static void say_ready(const char *label, int epoll)
{
    struct epoll_event ready[4];
    struct decoder line = {0};
    int n = must(epoll_wait(epoll, ready, 4, 0));
    for (int i = 0; i < n; i++)
        emit(&line, " %llu:%#x", (u64)ready[i].data.u64, ready[i].events);
    say("%s:%s", label, n ? line.text : " none");
}

static long block_in_epoll(long epoll)
{
    struct epoll_event ready;
    return must(epoll_wait(epoll, &ready, 1, 10000)) ? ready.events : 0;
}

int main(void)
{
    struct perf_event_attr *attr = SAMPLER(.wakeup_events = 1);
    int fd = open_self(attr), epoll = must(epoll_create1(0));
    struct ring ring = map_ring(fd, attr, 1);

    hit(1);
    watch(epoll, EPOLL_CTL_ADD, fd, EPOLLIN, 7);
    say_ready("a hit before it was added", epoll);
    say_poll("then poll", fd);
    hits(2);
    say_ready("2 hits", epoll);
    say_ready("again", epoll);
    hit(3);
    say_poll("1 hit, poll first", fd);
    say_ready("then epoll", epoll);

    watch(epoll, EPOLL_CTL_MOD, fd, EPOLLIN | EPOLLET, 8);
    hit(4);
    say_ready("edge, 1 hit", epoll);
    say_ready("again", epoll);
    hit(5);
    say_ready("edge, another hit", epoll);
    watch(epoll, EPOLL_CTL_MOD, fd, EPOLLIN | EPOLLONESHOT, 9);
    hit(6);
    say_ready("one shot", epoll);
    hit(7);
    say_ready("one shot, another hit", epoll);
    say_poll("then poll", fd);

    watch(epoll, EPOLL_CTL_MOD, fd, EPOLLIN | EPOLLOUT, 10);
    struct task *thread = start_thread("thread");
    send_order(thread, block_in_epoll, epoll);
    usleep(20000);
    hit(8);
    say("a thread waiting in epoll: %#lx", await_reply(thread));

    int other = open_self(DUMMY());
    control(other, SET_OUTPUT, fd);
    watch(epoll, EPOLL_CTL_ADD, other, EPOLLIN, 10);
    hit(9);
    say_ready("two events on one buffer", epoll);
    say_ready("again", epoll);
    close(other);
    unmap_ring(&ring);
    say_ready("unmapped", epoll);
    say_ready("again", epoll);
    close(fd);
    say_ready("closed", epoll);
}
