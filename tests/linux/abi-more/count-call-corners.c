/* The tracepoints of system calls where a call does not simply begin and end: signals, exec,
 * seccomp and death. The subject is a child, and each line lists what it fired. */
#include "abi.h"
#include "sleeper.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>

static struct ring ring;

/* Sample the raw tracepoints of a new child, for the calls that the filter names. */
static struct task *start_subject(const char *filter)
{
    struct task *child = start_process("child");
    struct perf_event_attr *attr =
        ATTR(.type = PERF_TYPE_TRACEPOINT, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW);

    await_sleep(child->tid);
    attr->config = id_in("raw_syscalls", "sys_enter");
    int entries = open_on(attr, child->tid, -1);
    attr->config = id_in("raw_syscalls", "sys_exit");
    int exits = open_on(attr, child->tid, -1);
    ring = map_ring(entries, attr, 4);
    control(exits, SET_OUTPUT, entries);
    control(entries, SET_FILTER, filter);
    control(exits, SET_FILTER, filter);
    return child;
}

/* An entry is "NUMBER(", and an exit ")NUMBER=RESULT". */
static void say_calls(const char *label)
{
    struct decoder line = {0};
    struct record r;
    while (next_record(&ring, &r)) {
        long words[3];
        memcpy(words, r.raw, sizeof words);
        if (r.raw_size > 32)
            emit(&line, " %ld(", words[1]);
        else
            emit(&line, " )%ld=%ld", words[1], words[2]);
    }
    say("%s:%s", label, line.text);
}

static void reap(struct task *child, const char *label)
{
    must(waitpid(child->tid, NULL, 0));
    say_calls(label);
}

/* ---- Signals ---- */

static int ends[2];

static void do_nothing(int number) { (void)number; }

static long set_up_signals(long unused)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    signal(SIGUSR2, SIG_IGN);
    return unused;
}

static long wait_in(long number)
{
    char byte;
    struct timespec long_time = {100, 0};
    switch (number) {
    case SYS_poll: return syscall(number, &(struct pollfd){ends[0], POLLIN, 0}, 1, 100000);
    case SYS_readv: return syscall(number, ends[0], (void *[]){&byte, (void *)1}, 1);
    case SYS_nanosleep: return syscall(number, &long_time, NULL);
    case SYS_futex: return syscall(number, &(int){0}, 0, 0, NULL);
    default: return syscall(number);
    }
}

static struct task *start_waiter(long call)
{
    char filter[80];
    snprintf(filter, sizeof filter, "id == %ld || id == %d || id == %d || id == -1", call,
             SYS_restart_syscall, SYS_rt_sigreturn);
    must(pipe(ends));

    struct task *child = start_subject(filter);
    call_in(child, set_up_signals, 0);
    send_order(child, wait_in, call);
    await_sleep(child->tid);
    return child;
}

static void signal_in(const char *label, long call, int number)
{
    struct task *child = start_waiter(call);

    must(kill(child->tid, number));
    if (number == SIGSTOP) {
        must(waitpid(child->tid, NULL, WUNTRACED));
        must(kill(child->tid, SIGCONT));
    }
    await_sleep(child->tid);
    must(write(ends[1], "", 1));
    send_order(child, NULL, 0);
    reap(child, label);
}

static void kill_in(const char *label, long call)
{
    struct task *child = start_waiter(call);

    must(kill(child->tid, SIGKILL));
    reap(child, label);
}

static long kill_self(long number) { return kill(getpid(), number); }

/* ---- Exec ---- */

static long exec_at(long path)
{
    return syscall(SYS_execveat, AT_FDCWD, path, (char *[]){"again", "stop", NULL}, NULL, 0);
}

/* ---- seccomp ---- */

static long add_filter(struct sock_filter *code, unsigned short length, int flags)
{
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    return must(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){length, code}));
}

/* Answer lseek() with the action if three times its offset, less 1, is over 6 and odd. */
static long filter_hits(long action)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_lseek, 0, 10),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_STMT(BPF_MISC | BPF_TAX, 0),
        BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 1),
        BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_K, 1),
        BPF_STMT(BPF_ST, 3),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, 6, 0, 3),
        BPF_STMT(BPF_LD | BPF_MEM, 3),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 1, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return add_filter(code, LENGTH(code), SECCOMP_FILTER_FLAG_TSYNC);
}

static long allow_all(long unused)
{
    return unused + add_filter(&(struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), 1, 0);
}

static long filter_from_thread(long action)
{
    struct task *thread = start_thread("thread");
    call_in(thread, filter_hits, action);
    finish(thread);
    return 0;
}

static void filtered(const char *label, long (*install)(long), long action)
{
    struct task *child = start_subject("id == 8");

    call_in(child, install, action);
    call_in(child, allow_all, 0);
    send_order(child, hits, 5);
    send_order(child, NULL, 0);
    reap(child, label);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return 0;
    signal_in("readv, SIGWINCH", SYS_readv, SIGWINCH);
    signal_in("readv, an ignored signal", SYS_readv, SIGUSR2);
    signal_in("readv, a handler that restarts", SYS_readv, SIGUSR1);
    signal_in("readv, a handler", SYS_readv, SIGURG);
    signal_in("readv, a stop", SYS_readv, SIGSTOP);
    signal_in("poll, SIGCHLD", SYS_poll, SIGCHLD);
    signal_in("poll, a handler", SYS_poll, SIGUSR1);
    signal_in("poll, a stop", SYS_poll, SIGSTOP);

    kill_in("killed in readv", SYS_readv);
    kill_in("killed in poll", SYS_poll);
    kill_in("killed in nanosleep", SYS_nanosleep);
    kill_in("killed in futex", SYS_futex);
    kill_in("killed in pause", SYS_pause);

    struct task *child = start_subject("id == 62");
    send_order(child, kill_self, SIGKILL);
    reap(child, "kills itself");

    child = start_subject("id == 59 || id == 322");
    call_in(child, exec_at, (long)"/nowhere");
    send_order(child, exec_at, (long)argv[0]);
    reap(child, "execveat fails, and then does not");

    filtered("seccomp refuses the fourth", filter_hits, SECCOMP_RET_ERRNO | EPERM);
    filtered("by another thread's filter", filter_from_thread, SECCOMP_RET_ERRNO | EPERM);
    filtered("seccomp logs it", filter_hits, SECCOMP_RET_LOG);
    filtered("seccomp asks for a tracer", filter_hits, SECCOMP_RET_TRACE);
}
