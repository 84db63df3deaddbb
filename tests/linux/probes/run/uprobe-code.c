/* A probed instruction does what it did before, whatever it is, and each pass is one hit. */
#include "probes.h"

#include <setjmp.h>
#include <sys/epoll.h>
#include <ucontext.h>

/* Each label is probed, and every_kind(n) adds up what the instructions gave. */
#define KINDS(X) X(push) X(load) X(store) X(lea) X(vector) X(taken) X(not_taken) X(far_taken) \
    X(jump) X(call) X(indirect) X(through_memory) X(loop) X(repeat) X(flags) X(cpuid)         \
    X(after_call) X(pop) X(ret)
__asm__(".data; cell: .quad 1000; target: .quad add_one; .text\n"
        "add_one: inc %r8; ret\n"
        "every_kind:\n"
        "at_push: push %rbx\n"
        "at_load: mov cell(%rip), %r8\n"
        "at_store: addq $1, cell(%rip)\n"
        "at_lea: lea cell(%rip), %rsi; add (%rsi), %r8\n"
        "at_vector: movq cell(%rip), %xmm0; movq %xmm0, %rax; add %rax, %r8\n"
        "xor %eax, %eax\n"
        "at_taken: jz 1f; ud2; 1:\n"
        "at_not_taken: jnz 9f\n"
        "at_far_taken: jz 1f; .fill 200, 1, 0xf4; 1:\n"
        "at_jump: jmp 1f; ud2; 1:\n"
        "at_call: call add_one; lea add_one(%rip), %rax\n"
        "at_indirect: call *%rax\n"
        "at_through_memory: call *target(%rip)\n"
        "mov %rdi, %rcx; 1: inc %r8\n"
        "at_loop: loop 1b\n"
        "lea -16(%rsp), %rdi; mov $8, %ecx; mov $1, %al\n"
        "at_repeat: rep stosb; movzbl -9(%rsp), %eax; add %rax, %r8\n"
        "at_flags: pushf; pop %rax\n"
        "xor %eax, %eax\n"
        "at_cpuid: cpuid\n"
        "mov $39, %eax; syscall\n"
        "at_after_call: mov %r8, %rax\n"
        "at_pop: pop %rbx\n"
        "at_ret: ret; 9: ud2\n"
        "load: mov (%rdi), %rax; ret\n"
        "divide: mov %rdi, %rcx; at_divide: div %rcx; ret\n"
        "tail_call: nop; jmp identity\n"
        "identity: mov %rdi, %rax; ret\n"
        "locked: lock incq (%rdi); ret\n"
        "trap: int3; ret\n");
#define DECLARE(name) extern char at_##name[];
KINDS(DECLARE)
extern char at_divide[], locked[];
extern long cell;
long every_kind(long), load(long *), divide(long), tail_call(long), identity(long), trap(void);

static void instructions(void)
{
#define ROW(name) {#name, at_##name, 0},
    struct { const char *name; char *code; int fd; } kinds[] = {KINDS(ROW)};
    cell = 1000;
    say("unprobed: %ld", every_kind(3));
    for (size_t i = 0; i < LENGTH(kinds); i++)
        kinds[i].fd = count_entries(kinds[i].code);
    cell = 1000;
    say("probed: %ld", every_kind(3));
    say("again: %ld", every_kind(2));
    say("its first byte: %#x", *(unsigned char *)at_push);
    for (size_t i = 0; i < LENGTH(kinds); i++)
        say_last_count(kinds[i].name, kinds[i].fd);
    say("and afterwards: %#x", *(unsigned char *)at_push);
    say("a locked instruction: errno %d", open_uprobe(locked, 0, ATTR()) < 0 ? errno : 0);
    say("a breakpoint: errno %d", open_uprobe(trap, 0, ATTR()) < 0 ? errno : 0);
}

struct item { long number; const char *name; };
long global = 77;

static long take_item(const struct item *item, long step) { return item->number + step; }

static void fetches(void)
{
    char text[256];
    snprintf(text, sizeof text, "step=%%si number=+0(%%di) global=@%p from=$stack0 ip=%%ip "
             "name=+0(+8(%%di)):string bad=+0(%%si):string comm=$comm", &global);
    add_uprobe('p', "in", take_item, text);
    add_uprobe('r', "out", take_item, "result=$retval");
    struct perf_event_attr attr =
        *PROBE("in", .sample_period = 1, .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
    int in = open_self(&attr);
    struct ring ring = map_ring(in, &attr, 1);
    attr.config = probe_id("out");
    int out = open_self(&attr);
    control(out, SET_OUTPUT, in);
    control(in, SET_FILTER, "name ~ \"s*\"");
    take_item(&(struct item){40, "second"}, 2);

    struct record entry, leaving;
    must(next_record(&ring, &entry) - 1);
    must(next_record(&ring, &leaving) - 1);
    say("entry: %s", strndupa(entry.decoded.text, strstr(entry.decoded.text, " offset") - entry.decoded.text));
    say("step=%lld number=%lld global=%lld name=%s bad=%s comm=%s", raw_word(&entry, 16),
        raw_word(&entry, 24), raw_word(&entry, 32), raw_string(&entry, 56),
        raw_string(&entry, 60), raw_string(&entry, 64));
    say_yes("each ip is the function", entry.word[1] == (u64)take_item &&
            raw_word(&entry, 8) == (u64)take_item && raw_word(&entry, 48) == (u64)take_item);
    say("return: misc=%#x size=%d result=%lld", leaving.header.misc, leaving.header.size,
        raw_word(&leaving, 24));
    say_yes("from the function to its caller", raw_word(&leaving, 8) == (u64)take_item &&
            raw_word(&leaving, 16) == raw_word(&entry, 40) && leaving.word[1] == raw_word(&entry, 40));
    take_item(&(struct item){1, "first"}, 2);
    unmap_ring(&ring);
    say_last_count("entries that pass the filter", in);
    say_last_count("returns", out);
}

static jmp_buf back;
static long recurse(long depth) { return depth ? 1 + recurse(depth - 1) : 0; }
static void jump_back(void) { longjmp(back, 1); }
static long catch_jump(void) { if (!setjmp(back)) jump_back(); return 5; }

static void returns(void)
{
    int fd = count_returns(recurse);
    say("recursion: %ld", recurse(99));
    say_last_count("its returns", fd);

    int outer = count_returns(tail_call), inner = count_returns(identity);
    say("a tail call: %ld", tail_call(9));
    say_last_count("the caller's returns", outer);
    say_last_count("the callee's", inner);

    outer = count_returns(catch_jump), inner = count_returns(jump_back);
    for (int i = 0; i < 70; i++)
        catch_jump();
    say_last_count("returns after longjmp", outer);
    say_last_count("of the function that it left", inner);
}

static long close_probe(int fd) { close(fd); return 6; }

static void *callers[2];
static void leaf(void) { callers[0] = __builtin_return_address(0); }
static void middle(void) { callers[1] = callers[1] ?: __builtin_return_address(0); leaf(); }
static void outer_call(void) { middle(); }

static void callchain(void)
{
    struct perf_event_attr *attr = ATTR(.sample_period = 1, .sample_type = PERF_SAMPLE_CALLCHAIN);
    outer_call();
    int hijacker = count_returns(middle), fd = must(open_uprobe(leaf, 0, attr));
    struct ring ring = map_ring(fd, attr, 1);
    struct record r;
    outer_call();
    must(next_record(&ring, &r) - 1);
    say_yes("a callchain has the true callers", r.word[2] == PERF_CONTEXT_USER &&
            r.word[3] == (u64)leaf && r.word[4] == (u64)callers[0] && r.word[5] == (u64)callers[1]);
    unmap_ring(&ring);
    close(fd);
    close(hijacker);
    say("a return whose probe has gone: %ld", close_probe(count_returns(close_probe)));
}

static volatile long handled, is_at_probe, seven = 7;

static void mend_fault(int signal, siginfo_t *info, void *context)
{
    greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)info;
    is_at_probe = regs[REG_RIP] == (signal == SIGSEGV ? (greg_t)load : (greg_t)at_divide);
    regs[REG_RDI] = (greg_t)&seven;
    regs[REG_RCX] = 1;
    regs[REG_RDX] = 0;
}

static void call_identity(int signal) { handled += identity(signal > 0); }
static void note_signal(int signal) { handled += signal > 0; }

static void on(int signal, void *handler)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    must(sigaction(signal, &action, NULL));
}

static void signals(void)
{
    on(SIGSEGV, mend_fault);
    on(SIGFPE, mend_fault);
    int fd = count_entries(load);
    say("a load that faults once: %ld", load(NULL));
    say_yes("the handler finds it in its place", is_at_probe);
    say_last_count("its hits", fd);
    fd = count_entries(at_divide);
    divide(0);
    say_yes("and a division too", is_at_probe);
    say_last_count("its hits", fd);

    on(SIGUSR1, call_identity);
    on(SIGTRAP, note_signal);
    handled = 0;
    fd = count_entries(identity);
    int back_fd = count_returns(identity);
    raise(SIGUSR1);
    say_last_count("hits in a handler that blocks SIGTRAP", fd);
    say_last_count("returns", back_fd);
    fd = count_entries(identity);
    sigset_t every, before;
    sigfillset(&every);
    sigprocmask(SIG_BLOCK, &every, &before);
    raise(SIGUSR1);
    epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &before);
    say_count("and in one that only epoll_pwait() lets in", fd);
    sigprocmask(SIG_SETMASK, &before, NULL);
    trap();
    say("handlers run, with the program's own breakpoint: %ld", handled);
    close(fd);

    handled = 0;
    fd = count_entries(identity, .sample_period = 1, .sigtrap = 1, .remove_on_exec = 1);
    for (int i = 0; i < 3; i++)
        identity(i);
    say_last_count("hits of an event that signals", fd);
    say("its signals: %ld", handled);
}

short semaphore __attribute__((section(".probes"))) = 0;

static void reference_counter(void)
{
    u64 config = place_of(&semaphore).offset << 32;
    int first = must(open_uprobe(identity, config, ATTR()));
    say("a reference counter: %d", *(volatile short *)&semaphore);
    int second = must(open_uprobe(identity, config | 1, ATTR()));
    say("with two probes: %d", *(volatile short *)&semaphore);
    say_result("with another counter", open_uprobe(identity, 0, ATTR()));
    close(first);
    close(second);
    say("with none: %d", *(volatile short *)&semaphore);
}

static void breakpoint_too(void)
{
    int watch = open_self(ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_type = 4, .bp_addr = (u64)identity,
                               .bp_len = sizeof(long), .exclude_kernel = 1));
    int fd = count_entries(identity);
    identity(1);
    identity(2);
    say_last_count("a uprobe where a breakpoint is", fd);
    say_last_count("the breakpoint", watch);
}

static void all(void)
{
    instructions();
    fetches();
    returns();
    callchain();
    signals();
    reference_counter();
    breakpoint_too();
}

int main(void)
{
    with_and_without_counter(all);
}
