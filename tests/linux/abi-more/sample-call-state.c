/* What an event sees of a system call: its result in ax, its strings, and its page faults. */
#include "abi.h"
#include <asm/perf_regs.h>

static void say_ax(const char *tracepoint)
{
    struct perf_event_attr *attr = TRACEPOINT(tracepoint, .sample_period = 1,
                                              .sample_type = PERF_SAMPLE_REGS_USER,
                                              .sample_regs_user = 1 << PERF_REG_X86_AX);
    struct ring ring = map_ring(open_self(attr), attr, 1);
    struct record r;
    hit(1);
    next_record(&ring, &r);
    say("ax at %s: %lld", tracepoint, r.word[2]);
}

static void say_matches(const char *filter)
{
    int fd = open_self(TRACEPOINT("sys_enter_access"));
    control(fd, SET_FILTER, filter);
    syscall(SYS_access, "/absent/one", F_OK);
    syscall(SYS_access, "/absent/two", F_OK);
    syscall(SYS_access, PAGE, F_OK);
    say_count(filter, fd);
}

int main(void)
{
    say_ax("sys_enter_lseek");
    say_ax("sys_exit_lseek");
    say_matches("filename.ustring == \"/absent/one\"");
    say_matches("filename.ustring ~ \"/absent/*\"");
    say_matches("filename.ustring != \"/absent/one\"");
    say_matches("filename == \"/absent/one\"");

    int zero = must(open("/dev/zero", O_RDONLY));
    char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int fd = open_self(ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS,
                            .exclude_user = 1));
    must(read(zero, pages, 4 * PAGE));
    say_yes("a read() into new pages faults in the kernel", count(fd) > 0);
}
