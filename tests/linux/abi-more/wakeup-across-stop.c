/* What a signal that runs no handler leaves alone: a poll's wakeup, and a stopped task's clock. */
#include "abi.h"
#include "sleeper.h"

static void await_stop(pid_t tid)
{
    char path[64], text[128];
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    do {
        usleep(2000);
        read_text(path, text, sizeof text);
    } while (!strchr("Tt", strrchr(text, ')')[2]));
}

static long signal_parent_and_hit(long signal)
{
    await_sleep(getppid());
    must(kill(getppid(), signal));
    if (signal == SIGSTOP) {
        await_stop(getppid());
        must(kill(getppid(), SIGCONT));
    }
    await_sleep(getppid());
    return hits(1);
}

static void poll_across(const char *label, int signal)
{
    struct task *child = start_process("child");
    struct perf_event_attr *attr = SAMPLER(.wakeup_events = 1);
    int fd = open_on(attr, child->tid, -1);
    map_ring(fd, attr, 1);
    send_order(child, signal_parent_and_hit, signal);
    say_result(label, syscall(SYS_poll, &(struct pollfd){fd, POLLIN, 0}, 1, 100000));
    await_reply(child);
    say_poll("  that took the wakeup, and left", fd);
    finish(child);
}

static long spin(long unused)
{
    for (;;)
        __asm__ volatile("");
    return unused;
}

static void clock_across_stop(void)
{
    struct task *child = start_process("child");
    int clock = open_on(ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK), child->tid, -1);
    send_order(child, spin, 0);
    must(kill(child->tid, SIGSTOP));
    must(waitpid(child->tid, NULL, WUNTRACED));
    /* Its parent is told just before it leaves its CPU. */
    u64 before, after = count(clock);
    int looks = 0;
    do {
        before = after;
        usleep(20000);
        after = count(clock);
    } while (after != before && ++looks < 200);
    say_yes("the clock of a stopped task stands", after == before);
    must(kill(child->tid, SIGCONT));
    while (count(clock) == after)
        usleep(1000);
    say("and runs when it is continued");
    must(kill(child->tid, SIGKILL));
    must(waitpid(child->tid, NULL, 0));
}

int main(void)
{
    pin(0);
    keep_contexts_apart();
    poll_across("poll across SIGCHLD", SIGCHLD);
    poll_across("poll across SIGSTOP and SIGCONT", SIGSTOP);
    clock_across_stop();
}
