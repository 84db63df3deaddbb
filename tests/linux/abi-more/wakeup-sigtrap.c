/* sigtrap: a SIGTRAP to the thread that overflowed. */
#include "abi.h"

struct perf_fields { u64 data; u32 type, flags; };

static volatile int traps, trapped_in;
static siginfo_t seen;

static void remember(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    traps++;
    trapped_in = gettid();
    seen = *info;
}

static void say_traps(const char *label)
{
    struct perf_fields fields;
    memcpy(&fields, (char *)&seen.si_addr + 8, sizeof fields);
    say("%s: %d, last in %s, code=%d errno=%d addr=%p data=%llu type=%u flags=%u", label, traps,
        name_of(&task_names, trapped_in), seen.si_code, seen.si_errno, seen.si_addr, fields.data, fields.type, fields.flags);
    traps = 0;
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = remember, .sa_flags = SA_SIGINFO}, NULL);
    keep_contexts_apart();
    struct perf_event_attr *attr =
        SAMPLER(.sample_period = 2, .sigtrap = 1, .remove_on_exec = 1, .sig_data = 77, .inherit = 1, .inherit_thread = 1);
    try_open_with("for a whole CPU", attr, -1, 0, -1, 0);
    int fd = open_self(attr);
    hits(6);
    say_traps("6 hits, period 2");

    struct task *thread = start_thread("thread");
    call_in(thread, hits, 4);
    say_traps("4 hits in a thread");

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGTRAP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    hits(4);
    say("4 hits while blocked: %d", traps);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    say_traps("unblocked");
    say_count("count", fd);
    close(fd);
    hits(4);
    say("closed: %d", traps);
}
