/* The order of exec's MMAP records, and an event on init. */
#include "abi.h"

static long exec_self(long unused)
{
    return unused + execl("/proc/self/exe", "again", "quit", NULL);
}

int main(int argc, char **argv)
{
    if (argc > 1 && argv[1])
        _exit(0);
    struct task *child = start_process("child");
    struct perf_event_attr *attr = DUMMY(.mmap = 1, .disabled = 1, .enable_on_exec = 1);
    struct ring ring = map_ring(open_on(attr, child->tid, -1), attr, 4);
    send_order(child, exec_self, 0);
    must(waitpid(child->tid, NULL, 0));

    struct record r;
    for (int i = 0; i < 3 && next_record(&ring, &r); i++) {
        const char *path = (const char *)&r.word[5];
        say("%s", strrchr(path, '/') ?: path);
    }
    try_open_with("init", COUNTER(), 1, -1, -1, 0);
}
