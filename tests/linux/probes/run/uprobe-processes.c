/* uprobes with threads, fork, vfork, exec and a shared library. */
#include "probes.h"

#include <sys/time.h>

#define THREADS 3
#define CALLS 100

static long work(long n) { return n + 1; }

static long work_often(long calls)
{
    long done = 0;
    while (done < calls)
        done = work(done);
    return done;
}

static void *work_blocked(void *calls)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return (void *)work_often((long)calls);
}

static void ignore(int signal) { (void)signal; }

static void threads(void)
{
    int in = count_entries(work, .inherit = 0), out;
    pthread_t thread[THREADS];
    struct task *other = start_thread("other");
    call_in(other, work_often, 5);
    work_often(2);
    finish(other);
    say_last_count("one thread's own", in);

    add_uprobe('p', "in", work, "");
    add_uprobe('r', "out", work, "");
    in = open_self(PROBE("in", .inherit = 1));
    out = open_self(PROBE("out", .inherit = 1));
    signal(SIGALRM, ignore);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 1}}, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread[i], NULL, work_blocked, (void *)CALLS);
    work_often(CALLS);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(thread[i], NULL);
    say_last_count("entries of all threads at once", in);
    say_last_count("returns", out);
}

static volatile long spins, must_stop;

static long spin(long unused)
{
    while (!must_stop)
        spins = work(spins);
    return unused;
}

/* The thread makes no system call that would tell it of a probe. */
static void running_thread(void)
{
    struct task *spinner = start_thread("spinner");
    must_stop = 0;
    send_order(spinner, spin, 0);
    for (int round = 0; round < 4; round++) {
        int fd = open_on(PROBE(round % 2 ? "out" : "in"), spinner->tid, -1);
        while (count(fd) < 3)
            usleep(1000);
        close(fd);
    }
    must_stop = 1;
    await_reply(spinner);
    finish(spinner);
    say("probes come and go under a thread that is running");
}

static long has_breakpoint(long unused) { return *(unsigned char *)work + unused == 0xcc; }

static void wait_for(pid_t child)
{
    int status;
    must(waitpid(must(child), &status, 0));
    if (status)
        say("the child's status: %#x", status);
}

static pid_t fork_inside(void) { return fork(); }

static void processes(void)
{
    struct task *before = start_process("before");
    int own = open_self(PROBE("in"));
    struct task *after = start_process("after");
    say_yes("a breakpoint here", has_breakpoint(0));
    say_yes("in another process", call_in(before, has_breakpoint, 0));
    int theirs = open_on(PROBE("in"), before->tid, -1);
    call_in(before, work_often, 3);
    call_in(after, work_often, 4);
    work_often(5);
    say_last_count("our hits", own);
    say_last_count("the other's", theirs);
    finish(after);
    finish(before);

    add_uprobe('r', "forked", fork_inside, "");
    int fd = open_self(PROBE("forked", .inherit = 1));
    pid_t child = fork_inside();
    if (!child)
        _exit(0);
    wait_for(child);
    say_last_count("returns of a function that forks", fd);

    fd = open_self(PROBE("in", .inherit = 1));
    if (!(child = vfork())) {
        work_often(2);
        execl("/proc/self/exe", "again", "7", NULL);
        _exit(1);
    }
    wait_for(child);
    say_last_count("hits before and after vfork and exec", fd);
}

static char word[8];
static long say_word(long letter) { word[0] = letter; return work((long)word); }

static void own_memory(void)
{
    add_uprobe('p', "word", work, "word=+0(%di):string");
    struct task *child = start_process("child");
    struct perf_event_attr *attr = PROBE("word", .sample_period = 1, .sample_type = PERF_SAMPLE_RAW);
    int fd[2] = {open_self(attr), open_on(attr, child->tid, -1)};
    struct ring rings[2] = {map_ring(fd[0], attr, 1), map_ring(fd[1], attr, 1)};
    call_in(child, say_word, 'c');
    say_word('p');
    call_in(child, work, (long)word);
    for (int i = 0; i < 2; i++) {
        for (struct record r; next_record(&rings[i], &r);)
            say("%s has at that address: %s", i ? "the child" : "the parent", raw_string(&r, 16));
        unmap_ring(&rings[i]);
        close(fd[i]);
    }
    finish(child);
}

/* A second copy of libc has the same probe at another address. */
static void library(void)
{
    int fd = count_entries(dlsym(RTLD_DEFAULT, "labs"));
    void *handle = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW);
    must(handle ? 0 : -1);
    long (*first)(long) = dlsym(RTLD_DEFAULT, "labs"), (*second)(long) = dlsym(handle, "labs");
    say_yes("two copies of a library", first != second && first(-1) + second(-2) == 3);
    dlclose(handle);
    say_last_count("hits in both", fd);

    struct place place = place_of(work);
    int file = must(open(place.path, O_RDONLY));
    fd = count_entries(work);
    for (int flags = MAP_SHARED; flags <= MAP_PRIVATE; flags++) {
        char *code = mmap(NULL, 2 * PAGE, PROT_READ | PROT_EXEC, flags, file, place.offset & -PAGE);
        ((long (*)(long))(code + place.offset % PAGE))(0);
        munmap(code, 2 * PAGE);
        say_count(flags == MAP_SHARED ? "after a call in a shared mapping" : "in a private one", fd);
    }
    close(fd);
    close(file);
}

/* tracefs sees every process, also one that was there first. */
static void by_tracefs(void)
{
    struct task *child = start_process("child");
    add_uprobe('p', "seen", work, "n=%di:s32");
    must(write_file("trace", O_TRUNC, ""));
    must(write_file("events/t/seen/enable", 0, "1"));
    try_open("perf, while tracefs has it", PROBE("seen"));
    call_in(child, work, -1);
    work(-2);
    must(write_file("events/t/seen/enable", 0, "0"));
    say_yes("a breakpoint afterwards", call_in(child, has_breakpoint, 0));
    finish(child);

    for (int n = -1; n >= -2; n--) {
        char line[64];
        snprintf(line, sizeof line, ": seen: (%p) n=%d\n", work, n);
        say_yes(n == -1 ? "trace has the child's hit" : "and ours", strstr(read_file(TRACING "trace"), line));
    }
    int fd = open_self(PROBE("seen"));
    say_result("tracefs, while perf has it", write_file("events/t/seen/enable", 0, "1"));
    close(fd);
}

static void all(void)
{
    threads();
    running_thread();
    processes();
    own_memory();
    library();
    by_tracefs();
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return !work_often(atol(argv[1]));
    with_and_without_counter(all);
}
