/* The parts of a filter's syntax that came in one release or another. */
#include "abi.h"

int main(void)
{
    static const char *const filters[] = {
        "cpu == 0", "CPU == 0", "common_cpu == 0", "cpu & 1", "comm == \"x\"", "COMM ~ \"f*\"",
        "stacktrace == 1", "STACKTRACE == 1", "offset & CPUS{1}", "cpu == CPUS{0}", "cpu & CPUS{0-1}",
        "offset.function == schedule_x", "offset.function != 0", "offset.ustring == 1",
        "comm.ustring == \"x\"", "offset == -1", "common_pid != -1", "!(offset & 1)", "!offset",
        "offset == 1 &&", "(offset == 1", "offset == 1)", "comm == \"x", "offset == 1 x", "", "0", "()",
        "offset == 0x1", "offset == 01", "offset ~ 1", "comm ~ \"!f*\"", "comm ~ \"*ntax\"",
    };
    keep_contexts_apart();
    open_self(COUNTER());
    pin(0);
    for (size_t i = 0; i < LENGTH(filters); i++) {
        int fd = open_self(COUNTER());
        if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filters[i])) {
            say("'%s': %s", filters[i], strerrorname_np(errno));
        } else {
            hits(3);
            say("'%s': %llu of 3", filters[i], count(fd));
        }
        close(fd);
    }
}
