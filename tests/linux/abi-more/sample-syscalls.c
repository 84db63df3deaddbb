/* Calls that are interrupted, restarted or about perf itself fire their tracepoints as any other. */
#include "abi.h"

static int ends[2];

static void fill_pipe(int signal)
{
    must(write(ends[1], &signal, 1));
}

static long interrupt_once_asleep(long tid)
{
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", tid);
    for (int fd = must(open(path, O_RDONLY)); !strstr(text, ") S "); usleep(1000))
        must(pread(fd, text, sizeof text - 1, 0));
    return tgkill(getpid(), tid, SIGALRM);
}

static void say_returns(const char *label, struct ring *ring)
{
    struct decoder line = {0};
    struct record r;
    long value;
    while (next_record(ring, &r)) {
        memcpy(&value, r.raw + 16, sizeof value);
        emit(&line, " %ld", value);
    }
    say("%s:%s", label, line.text);
}

int main(void)
{
    struct task *thread = start_thread("thread");
    struct perf_event_attr *attr = TRACEPOINT("sys_exit_read", .sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
    struct perf_event_attr *ioctls = TRACEPOINT("sys_enter_ioctl"), *closes = TRACEPOINT("sys_enter_close");
    struct perf_event_attr *opens = TRACEPOINT("sys_exit_perf_event_open"), *reads = TRACEPOINT("sys_enter_read");
    int closed = open_self(closes), opened = open_self(opens), counted = open_self(reads), controlled = open_self(ioctls);
    int fd = open_self(attr);
    struct ring ring = map_ring(fd, attr, 1);

    say_count("a read counts its own entry", counted);
    say_count("opens that have returned", opened);
    say_count("closes", closed);
    control(controlled, DISABLE, 0);
    control(controlled, ENABLE, 0);
    say_count("DISABLE counts its entry, and ENABLE does not", controlled);
    say_returns("reads of events returned", &ring);

    char byte;
    must(pipe(ends));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fill_pipe, .sa_flags = SA_RESTART}, NULL);
    send_order(thread, interrupt_once_asleep, gettid());
    say_result("a read that is restarted", read(ends[0], &byte, 1));
    say_returns("it returned", &ring);
}
