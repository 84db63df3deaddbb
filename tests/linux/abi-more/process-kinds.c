/* Inheritance through vfork and posix_spawn, to a grandchild, and by a child that is killed. */
#include "abi.h"
#include <spawn.h>

static long fork_again(long n)
{
    if (must(fork()) == 0)
        _exit(hits(n));
    return must(wait(NULL));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return hits(10);
    keep_contexts_apart();
    int fd = open_self(COUNTER(.inherit = 1)), threads_only = open_self(COUNTER(.inherit = 1, .inherit_thread = 1));
    int returns = open_self(TRACEPOINT("sys_exit_clone", .inherit = 1));

    if (vfork() == 0) {
        hit(1);
        _exit(0);
    }
    must(wait(NULL));
    say_count("1 hit after vfork", fd);

    struct task *child = start_process("child");
    say_count("returns from one fork", returns);
    call_in(child, fork_again, 100);
    say_count("100 in a grandchild", fd);
    call_in(child, hits, 1000);
    int attached = open_on(COUNTER(), child->tid, -1);
    struct ring ring = map_ring(attached, COUNTER(), 1);
    kill(child->tid, SIGKILL);
    siginfo_t info;
    must(waitid(P_PID, child->tid, &info, WEXITED | WNOWAIT));
    say_count("1000 in a child that is killed", fd);
    say_poll("an event on it", attached);
    try_open_with("open on the zombie", COUNTER(), child->tid, -1, -1, 0);
    must(wait(NULL));
    unmap_ring(&ring);

    pid_t pid;
    must(-posix_spawn(&pid, argv[0], NULL, NULL, (char *[]){argv[0], "again", NULL}, environ));
    must(wait(NULL));
    say_count("10 after posix_spawn", fd);
    say_count("inherit_thread", threads_only);
}
