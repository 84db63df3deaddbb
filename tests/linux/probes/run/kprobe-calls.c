/* kprobes and kretprobes on the functions of system calls. */
#include "probes.h"

static struct ring ring;
static int fds[8], fd_count;

/* All go to one ring. */
static int watch(const char *name, u64 id)
{
    struct perf_event_attr *attr = ATTR(.type = PERF_TYPE_TRACEPOINT, .config = id, .disabled = 1,
                                        .sample_period = 1, .sample_type = ID_AND_RAW);
    int fd = fds[fd_count] = named(name, open_self(attr));
    if (fd_count++)
        control(fd, SET_OUTPUT, fds[0]);
    else
        ring = map_ring(fd, attr, 2);
    return fd;
}

#define WATCH(kind, name, rest) (must(define("%s", kind ":t/" name " " rest)), watch(name, probe_id(name)))

static void start(void) { prctl(PR_TASK_PERF_EVENTS_ENABLE); }

/* A probe's name says what its fields are: after a '_', 'n' for a number and 's' for a string. */
static void say_all(const char *label)
{
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    say("%s:", label);
    for (struct record r; next_record(&ring, &r);) {
        const char *name = name_of(&event_names, r.word[1]);
        struct decoder line = {0};
        int at = name[0] == 'r' ? 24 : 16;
        for (const char *type = strchr(name, '_') ?: "_"; *++type; at += *type == 's' ? 4 : 8)
            if (*type == 's')
                emit(&line, " %s", raw_string(&r, at));
            else
                emit(&line, " %lld", raw_word(&r, at));
        say("  %s misc=%#x%s", name, r.header.misc, line.text);
    }
    unmap_ring(&ring);
    while (fd_count)
        close(fds[--fd_count]);
    must(write_file("kprobe_events", O_TRUNC, ""));
}

static void entry(void)
{
    WATCH("p", "p_nnnn", "__x64_sys_lseek regs->di +104(%di) +96($arg1) regs->orig_ax");
    WATCH("r", "r_nn", "__x64_sys_lseek $retval regs->si");
    watch("enter", tracepoint_id("sys_enter_lseek"));
    watch("exit", tracepoint_id("sys_exit_lseek"));
    start();
    hit(42);
    say_all("a call's entry");
}

static void workers(void)
{
    char byte;
    int null = open("/dev/null", O_RDWR);
    WATCH("p", "open_nnns", "do_sys_openat2 dfd:u64 how->flags how->mode filename:ustring");
    WATCH("r", "ropen_n", "do_sys_openat2 $retval");
    WATCH("p", "write_ns", "vfs_write $arg3 +0($arg2):ustring");
    WATCH("r", "rwrite_n", "vfs_write $retval");
    WATCH("r", "rread_nns", "vfs_read $retval count file:%pD");
    WATCH("r", "rentry_n", "__x64_sys_write $retval");
    WATCH("p", "clone_n", "kernel_clone args->flags");
    start();
    syscall(SYS_open, "/no/such", O_RDONLY, 0777);
    syscall(SYS_openat, 7, "/no/such/either", O_WRONLY | O_CREAT, 0640);
    syscall(SYS_creat, NULL, 0600);
    must(write(null, "text", 4));
    must(read(null, &byte, 1));
    syscall(SYS_write, HIT_FD, "lost", 4);
    if (!syscall(SYS_clone, CLONE_FS | SIGCHLD, 0, 0, 0, 0))
        _exit(0);
    wait(NULL);
    say_all("the functions that do the work");
    close(null);
}

static int pipe_fds[2];
static void fill_pipe(int signal) { must(write(pipe_fds[1], &signal, 1)); }

static long signal_when_asleep(long tid)
{
    while (!strstr(read_file("/proc/%ld/stat", tid), ") S ") ||
           strncmp(read_file("/proc/%ld/syscall", tid), "19 ", 3))
        usleep(1000);
    return kill(tid, SIGUSR1);
}

static void restart(void)
{
    char byte;
    must(pipe(pipe_fds));
    signal(SIGUSR1, fill_pipe);
    struct task *child = start_process("child");
    WATCH("p", "p", "__x64_sys_readv");
    WATCH("r", "r_n", "__x64_sys_readv $retval");
    send_order(child, signal_when_asleep, getpid());
    start();
    syscall(SYS_readv, pipe_fds[0], (u64[]){(u64)&byte, 1}, 1);
    say_all("a call that a signal restarts");
    await_reply(child);
    finish(child);
}

/* Each child takes the only instance there is, and the first kind never gives it back by returning. */
static void ends(void)
{
    must(define("r1:t/ended __x64_sys_exit_group\nr1:t/execed __x64_sys_execve\np:t/exit do_exit"));
    int ended = open_self(PROBE("ended", .inherit = 1)), execed = open_self(PROBE("execed", .inherit = 1));
    int exited = open_self(PROBE("exit", .inherit = 1));
    for (int i = 0; i < 3; i++) {
        if (!fork())
            i ? execl("/proc/self/exe", "again", "and end", NULL) : raise(SIGKILL);
        wait(NULL);
    }
    say_last_count("returns from exit_group", ended);
    say_last_count("from execve", execed);
    say_last_count("exits", exited);
    printf("%s", read_file(TRACING "kprobe_profile"));
    must(write_file("kprobe_events", O_TRUNC, ""));
}

/* What follows each line's time. The offsets in other functions are the kernel's own. */
static void text(void)
{
    must(define("p:t/in __x64_sys_lseek fd=regs->di:s32 bad=+0(\\8):string who=$comm c=\\65:char\n"
                "r:t/out __x64_sys_lseek $retval"));
    must(write_file("trace", O_TRUNC, ""));
    must(write_file("events/t/enable", 0, "1"));
    say_result("remove while enabled", define("-:t/in"));
    hit(1);
    must(write_file("events/t/enable", 0, "0"));
    for (char *line = strtok(read_file(TRACING "trace"), "\n"); line; line = strtok(NULL, "\n")) {
        char *start = strstr(line, ": "), *offset = strstr(line, "+0x");
        if (*line != '#')
            say("%.*s+...%s", (int)(offset - start - 2), start + 2, strpbrk(offset, " )"));
    }
    must(write_file("kprobe_events", O_TRUNC, ""));
}

static void busy(void)
{
    must(define("r8:t/busy __x64_sys_lseek result=$retval:s64"));
    int fd = open_self(PROBE("busy"));
    control(fd, SET_FILTER, "result == -9");
    hits(3);
    say_result("remove while open", define("-:t/busy"));
    say_result("truncate", write_file("kprobe_events", O_TRUNC, ""));
    say_last_count("count", fd);
    say_result("remove once closed", define("-:t/busy"));
}

#define KPROBE(name, ...) ATTR(.type = pmu_type("kprobe"), .config1 = (u64)(name), __VA_ARGS__)
#define UPROBE(name, ...) ATTR(.type = pmu_type("uprobe"), .config1 = (u64)(name), __VA_ARGS__)

static void pmus(void)
{
    static char long_name[5000];
    memset(long_name, 'a', sizeof long_name - 1);
    int in = open_self(KPROBE("__x64_sys_lseek")), out = open_self(KPROBE("__x64_sys_lseek", .config = 1));
    int user = open_self(KPROBE("__x64_sys_lseek", .exclude_kernel = 1));
    hits(2);
    say_yes("the PMU's probes are listed", *read_file(TRACING "kprobe_events"));
    try_control("a filter", in, SET_FILTER, "common_pid != 0");
    say_last_count("entries", in);
    say_last_count("returns", out);
    say_last_count("without the kernel", user);
    try_open("no such function", KPROBE("no_such_function"));
    try_open("no name", KPROBE(NULL));
    try_open("an empty name", KPROBE(""));
    try_open("a bad pointer", KPROBE(8));
    try_open("a long name", KPROBE(long_name));
    try_open("inside an instruction", KPROBE("__x64_sys_lseek", .config2 = 6));
    try_open("a return from the middle", KPROBE("__x64_sys_lseek", .config = 1, .config2 = 9));
    try_open("no such file", UPROBE("/no/such"));
    try_open("a folder", UPROBE("/"));
    try_open("no path", UPROBE(NULL));
    try_open("a long path", UPROBE(long_name));
    try_open("past the end", UPROBE("/proc/self/exe", .config2 = 1 << 30));
    try_open("an odd counter", UPROBE("/proc/self/exe", .config = 1ULL << 32));
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return !argv[1];
    entry();
    workers();
    restart();
    ends();
    text();
    busy();
    pmus();
}
