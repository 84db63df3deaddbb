/* The debug registers that a tracer sets with ptrace(), which are breakpoint events inside. */
#include "abi.h"
#include <linux/hw_breakpoint.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/user.h>

#define DR(number) (offsetof(struct user, u_debugreg) + (number) * sizeof(long))
/* DR7's bits for one register. */
#define ON(number, access, length) (1L << 2 * (number) | (long)((access) | (length) << 2) << (16 + 4 * (number)))
enum { CODE, WRITE, PORT, ACCESS };
enum { BYTE_1, BYTES_2, BYTES_8, BYTES_4 };

static _Alignas(8) volatile long word, other_word;
static char *self;
static pid_t child;

__attribute__((noinline)) static void first(void)
{
    word = 1;
}

__attribute__((noinline)) static void second(void)
{
    (void)word;
    (void)other_word;
}

static void start(void (*body)(void))
{
    child = must(fork());
    if (!child) {
        must(ptrace(PTRACE_TRACEME, 0, 0, 0));
        raise(SIGSTOP);
        body();
        _exit(0);
    }
    must(waitpid(child, NULL, 0));
}

static long poke(size_t offset, unsigned long value)
{
    return ptrace(PTRACE_POKEUSER, child, offset, value);
}

static const char *place(unsigned long address)
{
    return address == (uintptr_t)first    ? "first"
           : address == (uintptr_t)second ? "second"
           : address == (uintptr_t)&word  ? "word"
           : address                      ? "elsewhere"
                                          : "0";
}

static unsigned long peek(size_t offset)
{
    unsigned long value;
    must(syscall(SYS_ptrace, PTRACE_PEEKUSER, child, offset, &value));
    return value;
}

static void say_registers(const char *label)
{
    say("%s: %s %s, DR6 %#lx, DR7 %#lx", label, place(peek(DR(0))), place(peek(DR(1))), peek(DR(6)),
        peek(DR(7)));
}

/* Let the child run to its end, and say where it stops. */
static void follow(const char *label)
{
    int status;
    say("-- %s", label);
    while (must(ptrace(PTRACE_CONT, child, 0, 0)), must(waitpid(child, &status, 0)), WIFSTOPPED(status)) {
        struct user_regs_struct regs;
        siginfo_t info;
        must(ptrace(PTRACE_GETREGS, child, 0, &regs));
        must(ptrace(PTRACE_GETSIGINFO, child, 0, &info));
        if (info.si_code != TRAP_HWBKPT) {
            say_registers("at exec");
            continue;
        }
        say("signal %d at %s, DR6 %#lx", WSTOPSIG(status), place(regs.rip), peek(DR(6)));
        if (regs.rip != (uintptr_t)info.si_addr || regs.rip != peek(offsetof(struct user, regs.rip)))
            say("  which si_addr or PEEKUSER denies");
    }
    say("status %#x", status);
}

static void call_both_twice(void)
{
    for (int i = 0; i < 2; i++) {
        first();
        second();
    }
}

static void block_and_call(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    first();
}

static void fork_and_exec(void)
{
    int status;
    sigset_t child_only;
    sigemptyset(&child_only);
    sigaddset(&child_only, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_only, NULL); /* or its tracer would be told */
    if (!must(fork())) {
        first();
        _exit(0);
    }
    must(wait(&status));
    say("a child of it: status %#x", status);
    execl(self, self, "again", NULL);
}

static void refusals(void)
{
    unsigned long value;
    start(call_both_twice);
    say_registers("at first");
    say_result("read between two words", syscall(SYS_ptrace, PTRACE_PEEKUSER, child, DR(0) + 4, &value));
    say_result("read the last word", syscall(SYS_ptrace, PTRACE_PEEKUSER, child, 920L, &value));
    say_result("read past the end", syscall(SYS_ptrace, PTRACE_PEEKUSER, child, 928L, &value));
    say_result("read to nowhere", syscall(SYS_ptrace, PTRACE_PEEKUSER, child, DR(0), NULL));
    say("DR4 and u_tsize: %lu %lu", peek(DR(4)), peek(offsetof(struct user, u_tsize)));
    say_result("write DR4", poke(DR(4), 0));
    say_result("write between two words", poke(DR(0) + 4, 0));
    say_result("write u_tsize", poke(offsetof(struct user, u_tsize), 0));
    say_result("write DR6", poke(DR(6), 3));
    say_result("an address of the kernel's", poke(DR(0), 0xffff888000001000));
    must(poke(DR(0), (uintptr_t)second));
    must(poke(DR(0), (uintptr_t)first));
    must(poke(DR(7), ON(0, CODE, BYTE_1)));
    say_result("the last address", poke(DR(0), -1));
    say_result("a port", poke(DR(7), ON(1, PORT, BYTE_1)));
    say_result("two bytes of code", poke(DR(7), ON(1, CODE, BYTES_2)));
    must(poke(DR(1), (uintptr_t)&word + 2));
    say_result("four bytes that are not aligned", poke(DR(7), ON(1, WRITE, BYTES_4)));
    say_registers("after all that");
    follow("what was refused has changed nothing");
}

static void hits_of_each_kind(void)
{
    start(call_both_twice);
    must(poke(DR(0), (uintptr_t)second));
    must(poke(DR(1), (uintptr_t)&word));
    must(poke(DR(2), (uintptr_t)&other_word + 4));
    must(poke(DR(3), (uintptr_t)first));
    must(poke(DR(7), ON(0, CODE, BYTE_1) | ON(1, WRITE, BYTES_8) | ON(2, ACCESS, BYTES_4)));
    follow("code, writes and any access");
}

static void with_events(void)
{
    struct perf_event_attr *attr = ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_type = HW_BREAKPOINT_X,
                                        .bp_addr = (uintptr_t)first, .bp_len = 8, .exclude_kernel = 1);
    int fds[3];
    start(call_both_twice);
    for (int i = 0; i < 3; i++)
        fds[i] = open_on(attr, child, -1);
    must(poke(DR(2), (uintptr_t)first));
    say_result("a fifth by ptrace", poke(DR(0), (uintptr_t)second));
    say_result("a fifth by DR7", poke(DR(7), ON(3, CODE, BYTE_1)));
    try_open_with("a fifth by perf", attr, child, -1, -1, 0);
    must(poke(DR(7), ON(2, CODE, BYTE_1)));
    follow("beside events");
    say_count("which count too", fds[0]);
}

static void start_with_breakpoint(void (*body)(void))
{
    start(body);
    must(poke(DR(0), (uintptr_t)first));
    must(poke(DR(7), ON(0, CODE, BYTE_1)));
}

int main(int argc, char **argv)
{
    int status;
    self = argv[0];
    if (argc > 1)
        return first(), 0;
    refusals();
    hits_of_each_kind();
    with_events();
    start_with_breakpoint(block_and_call);
    follow("with SIGTRAP blocked");
    start_with_breakpoint(fork_and_exec);
    follow("fork and exec");
    must(setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    start_with_breakpoint(first);
    must(ptrace(PTRACE_DETACH, child, 0, 0));
    must(waitpid(child, &status, 0));
    say("after DETACH: signal %d", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
}
