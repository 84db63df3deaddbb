/* No time passes for an event on a thread that is asleep, whatever the other threads do. */
#include "abi.h"

static bool is_asleep(pid_t tid)
{
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    int fd = must(open(path, O_RDONLY));
    must(read(fd, text, sizeof text - 1));
    close(fd);
    return strstr(text, ") S ") != NULL;
}

static void wait_until_asleep(struct task *task)
{
    do
        usleep(10000);
    while (!is_asleep(task->tid));
}

int main(void)
{
    struct task *thread = start_thread("thread");
    pin(0);
    call_in(thread, pin, 1);
    wait_until_asleep(thread);

    int fd = open_on(COUNTER(.read_format = BOTH_TIMES), thread->tid, -1);
    usleep(1000);
    close(open_on(DUMMY(), thread->tid, -1));
    say_read("it has not run", fd, BOTH_TIMES);
    call_in(thread, hits, 2);
    wait_until_asleep(thread);
    say_read("it has", fd, BOTH_TIMES);
}
