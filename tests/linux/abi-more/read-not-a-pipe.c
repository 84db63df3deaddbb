/* An event is an anonymous inode, and has none of a pipe's operations. */
#include "abi.h"
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>

int main(void)
{
    struct perf_event_attr *attr = SAMPLER(.wakeup_events = 1);
    int fd = open_self(attr), ends[2];
    struct stat one, other;
    struct statfs system;
    char bytes[8];

    must(fstat(fd, &one));
    must(fstat(open_self(DUMMY()), &other));
    say_yes("two events have one inode", one.st_ino == other.st_ino);
    must(fstatfs(fd, &system));
    say("file system: %#lx", system.f_type);

    map_ring(fd, attr, 1);
    hit(1);
    must(pipe(ends));
    say_result("splice", splice(fd, NULL, ends[1], NULL, 8, SPLICE_F_NONBLOCK));
    say_result("tee", tee(fd, ends[1], 8, SPLICE_F_NONBLOCK));
    say_result("vmsplice", vmsplice(fd, &(struct iovec){bytes, 8}, 1, SPLICE_F_NONBLOCK));
    say_result("O_DIRECT", fcntl(fd, F_SETFL, O_DIRECT));
    say_poll("afterwards", fd);
}
