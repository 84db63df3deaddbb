/* select, pselect and ppoll on an event. */
#include "abi.h"
#include <sys/select.h>

static void say_select(const char *label, int fd, bool read, bool write)
{
    fd_set in, out;
    FD_ZERO(&in);
    FD_ZERO(&out);
    if (read) FD_SET(fd, &in);
    if (write) FD_SET(fd, &out);
    int n = must(select(fd + 1, &in, &out, NULL, &(struct timeval){0}));
    say("%s: %d, readable %d, writable %d", label, n, FD_ISSET(fd, &in), FD_ISSET(fd, &out));
}

static long block_in_pselect(long fd)
{
    fd_set in;
    FD_ZERO(&in);
    FD_SET(fd, &in);
    return must(pselect(fd + 1, &in, NULL, NULL, &(struct timespec){10, 0}, NULL));
}

int main(void)
{
    struct perf_event_attr *attr = SAMPLER(.wakeup_events = 1);
    int fd = open_self(attr);
    say_select("no buffer", fd, true, true);
    map_ring(fd, attr, 1);
    say_select("empty buffer", fd, true, true);
    hit(1);
    say_select("1 hit", fd, true, true);
    say_select("again", fd, true, false);
    hit(2);
    say_select("1 hit, asking to write", fd, false, true);
    say_select("then to read", fd, true, false);

    hit(3);
    struct pollfd twice[] = {{.fd = -1}, {.fd = fd, .events = POLLIN}, {.fd = dup(fd), .events = POLLIN}};
    say_result("ppoll on a descriptor and its dup", ppoll(twice, 3, &(struct timespec){0}, NULL));
    say_revents("the first", twice[1].revents);
    say_revents("the second", twice[2].revents);
    say_result("ppoll that times out", ppoll(twice, 3, &(struct timespec){0, 5000000}, NULL));

    struct task *thread = start_thread("thread");
    send_order(thread, block_in_pselect, fd);
    usleep(20000);
    hit(4);
    say("a thread waiting in pselect: %ld", await_reply(thread));
    say_poll("afterwards", fd);
}
