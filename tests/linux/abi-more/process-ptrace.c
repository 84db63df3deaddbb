/* Holding another thread with ptrace(), and what its tracer's waits and SIGCHLD then say. */
#include "abi.h"
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#define try_request(label, request, pid, data) \
    say_result(label, ptrace(PTRACE_##request, pid, 0, (long)(data)))
#define request(request, pid, data) must(ptrace(PTRACE_##request, pid, 0, (long)(data)))

static char *self;
static int to_child[2], to_parent[2];

static void send_number(const int pipe[2], int number)
{
    must(write(pipe[1], &number, sizeof number));
}

static int receive_number(const int pipe[2])
{
    int number = 0;
    must(read(pipe[0], &number, sizeof number));
    return number;
}

static pid_t start(void (*body)(void))
{
    pid_t pid = must(fork());
    if (!pid) {
        body();
        _exit(7);
    }
    return pid;
}

static void say_wait_for(const char *label, pid_t which, pid_t expected, int options)
{
    int status = 0;
    pid_t pid = waitpid(which, &status, options);
    if (pid <= 0)
        say_result(label, pid);
    else
        say("%s: %s, status %#x", label, pid == expected ? "it" : "another", status);
}

static void say_wait(const char *label, pid_t pid)
{
    say_wait_for(label, pid, pid, 0);
}

static void say_info(const char *label, long result, const siginfo_t *info, pid_t pid)
{
    if (result < 0)
        say_result(label, result);
    else
        say("%s: signal %d, code %#x, from %s, status %#x", label, info->si_signo, info->si_code,
            info->si_pid == pid        ? "it"
            : info->si_pid == getpid() ? "the tracer"
            : info->si_pid             ? "another"
                                       : "nobody",
            info->si_signo == SIGCHLD ? info->si_status : 0);
}

static void say_waitid(const char *label, idtype_t kind, id_t id, pid_t pid, int options)
{
    siginfo_t info = {0};
    say_info(label, waitid(kind, id, &info, options), &info, pid);
}

static void say_cause(pid_t pid)
{
    siginfo_t info = {0};
    say_info("  its cause", ptrace(PTRACE_GETSIGINFO, pid, 0, &info), &info, pid);
}

static void exec_self(void)
{
    execl(self, self, "again", NULL);
}

static void be_traced_and_exec(void)
{
    request(TRACEME, 0, 0);
    try_request("TRACEME twice", TRACEME, 0, 0);
    hits(100);
    exec_self();
}

static void held_at_exec(void)
{
    say("-- TRACEME and exec");
    pid_t pid = start(be_traced_and_exec);
    say_waitid("a look", P_PID, pid, pid, WEXITED | WNOWAIT);
    say_wait_for("bad options", pid, pid, WEXITED);
    say_wait("the stop", pid);
    say_cause(pid);
    say_wait_for("no second report", pid, pid, WNOHANG);
    int fd = open_on(COUNTER(), pid, -1);
    usleep(10000);
    say_count("while it is held", fd);
    try_request("ATTACH as well", ATTACH, pid, 0);
    try_request("INTERRUPT without SEIZE", INTERRUPT, pid, 0);
    try_request("CONT with no such signal", CONT, pid, 65);
    try_request("an unknown option", SETOPTIONS, pid, 1 << 30);
    try_request("CONT", CONT, pid, 0);
    say_wait("its end", pid);
    say_count("after exec", fd);
    try_request("CONT after that", CONT, pid, 0);
}

static void note_signal(int signal, siginfo_t *info, void *context)
{
    (void)context;
    say("the child takes signal %d, code %#x, from %s", signal, info->si_code,
        info->si_pid == getppid() ? "its tracer" : "itself");
}

static void raise_signals(void)
{
    struct sigaction action = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    request(TRACEME, 0, 0);
    for (int i = 0; i < 3; i++)
        raise(SIGUSR1);
    raise(SIGWINCH);
    raise(SIGTERM);
}

static void signals(void)
{
    say("-- signals");
    pid_t pid = start(raise_signals);
    struct rusage usage = {0};
    say_yes("wait4 gives its faults", wait4(pid, NULL, 0, &usage) == pid && usage.ru_minflt > 0);
    say_cause(pid);
    request(CONT, pid, 0);
    say_wait_for("after one is dropped", -1, pid, 0);
    request(CONT, pid, SIGUSR1);
    say_wait_for("after one is passed on", 0, pid, 0);
    request(CONT, pid, SIGUSR2);
    say_waitid("after one is changed, an ignored one", P_ALL, 0, pid, WSTOPPED);
    request(CONT, pid, SIGWINCH);
    int pidfd = must(syscall(SYS_pidfd_open, pid, 0));
    say_waitid("a fatal one", (idtype_t)3, pidfd, pid, WEXITED);
    request(DETACH, pid, SIGTERM);
    say_wait("DETACH with it", pid);
}

/* Makes as many hits as it is told, until that is 0. With -1 it execs. */
static void serve(void)
{
    send_number(to_parent, gettid());
    for (int n; (n = receive_number(to_child));) {
        if (n < 0)
            exec_self();
        hits(n);
        send_number(to_parent, n);
    }
}

static pid_t start_server(void)
{
    start(serve);
    return receive_number(to_parent);
}

static void attached(void)
{
    say("-- ATTACH");
    pid_t pid = start_server();
    try_request("CONT of one that is not traced", CONT, pid, 0);
    try_request("ATTACH to itself", ATTACH, getpid(), 0);
    try_request("ATTACH", ATTACH, pid, 0);
    say_wait("the stop", pid);
    say_cause(pid);
    send_number(to_child, 5);
    int fd = open_on(COUNTER(), pid, -1);
    usleep(10000);
    say_count("while it is held", fd);
    request(CONT, pid, 0);
    receive_number(to_parent);
    say_count("after CONT", fd);
    try_request("CONT while it runs", CONT, pid, 0);
    try_request("DETACH while it runs", DETACH, pid, 0);

    kill(pid, SIGSTOP);
    say_wait("SIGSTOP", pid);
    request(CONT, pid, SIGSTOP);
    say_wait_for("the job stop", pid, pid, WUNTRACED);
    say_cause(pid);
    say_wait_for("no second report", pid, pid, WUNTRACED | WNOHANG);
    request(CONT, pid, 0);
    send_number(to_child, 10);
    receive_number(to_parent);
    say_count("CONT lets it run", fd);
    kill(pid, SIGCONT);
    say_wait("SIGCONT", pid);
    try_request("DETACH", DETACH, pid, 0);
    send_number(to_child, -1);
    say_wait("no stop at exec after that", pid);
    say_count("in all", fd);

    pid = start_server();
    kill(pid, SIGSTOP);
    say_wait_for("one that is stopped", pid, pid, WUNTRACED);
    request(ATTACH, pid, 0);
    say_wait("ATTACH to it", pid);
    request(DETACH, pid, 0);
    send_number(to_child, 0);
    usleep(10000);
    say_wait_for("it stays stopped", pid, pid, WNOHANG);
    kill(pid, SIGCONT);
    say_wait("until SIGCONT", pid);
}

static void spin(void)
{
    for (;;)
        continue;
}

static void seized(void)
{
    say("-- SEIZE");
    pid_t pid = start_server();
    say_result("with an address", ptrace(PTRACE_SEIZE, pid, 1, 0));
    try_request("with an unknown option", SEIZE, pid, 1 << 30);
    try_request("SEIZE", SEIZE, pid, 0);
    say_wait_for("it runs on", pid, pid, WNOHANG);
    try_request("INTERRUPT", INTERRUPT, pid, 0);
    say_waitid("in a call", P_PID, pid, pid, WEXITED);
    say_cause(pid);
    request(CONT, pid, 0);
    kill(pid, SIGSTOP);
    say_wait("SIGSTOP", pid);
    request(CONT, pid, SIGSTOP);
    say_wait("the job stop", pid);
    kill(pid, SIGCONT);
    request(CONT, pid, 0);
    say_wait("it has been continued", pid);
    request(CONT, pid, 0);
    say_wait("SIGCONT", pid);
    request(CONT, pid, SIGCONT);
    send_number(to_child, -1);
    say_wait("no stop at exec", pid);

    pid = start_server();
    request(SEIZE, pid, PTRACE_O_TRACEEXEC);
    send_number(to_child, -1);
    say_wait("with TRACEEXEC", pid);
    int fd = open_on(COUNTER(), pid, -1);
    request(DETACH, pid, 0);
    say_wait("its end", pid);
    say_count("after exec", fd);

    pid = start(spin);
    request(SEIZE, pid, 0);
    request(INTERRUPT, pid, 0);
    say_wait("INTERRUPT in a loop", pid);
    try_request("KILL", KILL, pid, 0);
    try_request("CONT after that", CONT, pid, 0);
    say_wait("its end", pid);
}

static void say_sigchld(const char *label, pid_t pid, long seconds)
{
    sigset_t set;
    siginfo_t info;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    say_info(label, sigtimedwait(&set, &info, &(struct timespec){seconds, 0}), &info, pid);
}

static void block_sigchld(int how)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigprocmask(how, &set, NULL);
}

static void stop_soon(void)
{
    request(TRACEME, 0, 0);
    usleep(10000);
    raise(SIGUSR1);
}

static void do_nothing(int signal)
{
    (void)signal;
}

static void sigchld(void)
{
    say("-- SIGCHLD");
    block_sigchld(SIG_BLOCK);
    pid_t pid = start_server();
    request(SEIZE, pid, 0);
    kill(pid, SIGUSR1);
    say_sigchld("at a signal", pid, 20);
    request(CONT, pid, 0);
    request(INTERRUPT, pid, 0);
    say_sigchld("at INTERRUPT", pid, 20);
    request(CONT, pid, 0);

    sigset_t set;
    struct signalfd_siginfo got;
    sigprocmask(SIG_BLOCK, NULL, &set);
    kill(pid, SIGUSR2);
    must(read(must(signalfd(-1, &set, 0)), &got, sizeof got));
    say("by signalfd: code %d, from %s, status %d", got.ssi_code,
        (pid_t)got.ssi_pid == pid && got.ssi_uid == getuid() ? "it" : "another", got.ssi_status);
    request(CONT, pid, 0);

    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_NOCLDSTOP}, NULL);
    kill(pid, SIGUSR1);
    say_wait("with SA_NOCLDSTOP", pid);
    say_sigchld("  its signal", pid, 0);
    request(CONT, pid, SIGUSR1);
    say_sigchld("at its end", pid, 20);
    must(wait(NULL));

    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    block_sigchld(SIG_UNBLOCK);
    pid = start(stop_soon);
    say_wait("a handler does not cut the wait short", pid);
    signal(SIGCHLD, SIG_DFL);
    request(CONT, pid, 0);
    must(wait(NULL));
}

static void *serve_in_thread(void *unused)
{
    serve();
    return unused;
}

static void run_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, serve_in_thread, NULL);
    pthread_join(thread, NULL);
    receive_number(to_child);
}

static void *continue_from_here(void *pid)
{
    say_wait("another thread of the tracer can wait", *(pid_t *)pid);
    try_request("but CONT from it", CONT, *(pid_t *)pid, 0);
    return NULL;
}

static void no_child(void)
{
    say("-- a thread that is no child");
    pid_t pid = start(run_thread), tid = receive_number(to_parent);
    pthread_t thread;
    say_wait("before ATTACH", tid);
    request(ATTACH, tid, 0);
    pthread_create(&thread, NULL, continue_from_here, &tid);
    pthread_join(thread, NULL);
    request(CONT, tid, 0);
    say_wait_for("while it runs", tid, tid, WNOHANG);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    ualarm(10000, 10000);
    say_wait("a signal ends the wait", tid);
    ualarm(0, 0);
    send_number(to_child, 0);
    say_wait("its end", tid);
    say_wait("after that", tid);
    send_number(to_child, 0);
    say_wait("its process", pid);
}

static pid_t victim;
static long victim_options;
static bool takes_report;

static void trace_and_exit(void)
{
    request(SEIZE, victim, victim_options);
    kill(victim, SIGTERM);
    must(waitid(P_PID, victim, &(siginfo_t){0}, WEXITED | (takes_report ? 0 : WNOWAIT)));
}

static void allow_and_serve(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    serve();
}

static void tracer_ends(const char *label, long options, bool takes, bool survives)
{
    start(allow_and_serve);
    victim = receive_number(to_parent);
    victim_options = options;
    takes_report = takes;
    must(waitpid(start(trace_and_exit), NULL, 0));
    if (survives)
        send_number(to_child, 0);
    say_wait(label, victim);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return hits(3), 7;
    self = argv[0];
    must(pipe(to_child));
    must(pipe(to_parent));
    held_at_exec();
    signals();
    attached();
    seized();
    sigchld();
    no_child();
    say("-- the tracer ends");
    tracer_ends("a signal that it was told of", 0, true, true);
    tracer_ends("one that it was not", 0, false, false);
    tracer_ends("with EXITKILL", PTRACE_O_EXITKILL, true, false);
}
