/* Only a ring's first page can be written, wherever it is and whatever its protection. */
#include "abi.h"
#include <setjmp.h>

static sigjmp_buf before;
static siginfo_t fault;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    fault = *info;
    siglongjmp(before, number);
}

static void poke(const char *label, volatile char *address)
{
    if (sigsetjmp(before, 1)) {
        say("%s: SIG%s, code %d, %s address", label, sigabbrev_np(fault.si_signo), fault.si_code,
            fault.si_addr == address ? "its" : "another");
        return;
    }
    *address = 0;
    say("%s: ok", label);
}

static void poke_both(const char *label, char *base)
{
    say("%s", label);
    poke("  first page", base + PAGE - 1);
    poke("  data", base + 2 * PAGE - 1);
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGBUS, &action, NULL);

    struct perf_event_attr *attr = SAMPLER();
    int fd = open_self(attr);
    struct ring ring = map_ring(fd, attr, 1);
    char *base = (char *)ring.meta;
    poke_both("writable", base);
    say_result("read() into the data", read(fd, base + PAGE, 8));
    hits(2);
    say_result("MADV_REMOVE", madvise(base, 2 * PAGE, MADV_REMOVE));
    say_result("MS_SYNC", msync(base, 2 * PAGE, MS_SYNC));
    say_result("MS_ASYNC", msync(base, 2 * PAGE, MS_ASYNC));
    say_hits("records", &ring);

    must(mprotect(base, 2 * PAGE, PROT_READ));
    poke_both("made read-only", base);
    must(mprotect(base, 2 * PAGE, PROT_READ | PROT_WRITE));
    poke_both("made writable", base);

    char *room = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    poke_both("moved", mremap(base, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, room));
    poke_both("mapped read-only", (char *)map_ring_with(fd, attr, 1, PROT_READ).meta);
}
