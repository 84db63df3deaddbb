/* An event lasts while any process has it, or while it is on its way to one. */
#include "abi.h"
#include <sys/resource.h>
#include <sys/socket.h>

static int pair[2], leader;

static long pass(long fd)
{
    union { struct cmsghdr header; char bytes[CMSG_SPACE(sizeof(int))]; } extra = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){(char[1]){0}, 1}, .msg_iovlen = 1,
                             .msg_control = &extra, .msg_controllen = sizeof extra};
    int number = fd;
    memcpy(CMSG_DATA(&extra.header), &number, sizeof number);
    must(fd < 0 ? recvmsg(pair[1], &message, 0) : sendmsg(pair[0], &message, 0));
    memcpy(&number, CMSG_DATA(&extra.header), sizeof number);
    return number;
}

static long read_count(long fd) { return count(fd); }
static void say_members(const char *label) { say("%s: %llu members", label, count(leader)); }

int main(void)
{
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    struct task *child = start_process("child");
    leader = open_self(COUNTER(.read_format = PERF_FORMAT_GROUP));
    int fd = open_sibling(COUNTER(), leader);
    hits(2);
    pass(fd);
    close(fd);
    say_members("sent and closed");
    hits(3);
    say("the child reads: %ld", call_in(child, read_count, call_in(child, pass, -1)));
    finish(child);
    say_members("the child has exited");

    fd = open_sibling(COUNTER(), leader);
    int high = must(fcntl(fd, F_DUPFD, 100));
    close(fd);
    say_members("moved by F_DUPFD");
    must(syscall(SYS_close_range, high, high + 10, 0));
    say_members("close_range");

    fd = open_sibling(COUNTER(), leader);
    child = start_process("second");
    close(fd);
    say_members("only a forked child has it");
    kill(child->tid, SIGKILL);
    waitpid(child->tid, NULL, 0);
    say_members("the child is killed");

    struct perf_event_attr *attr = COUNTER();
    must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, 40}));
    while (perf_event_open(attr, 0, -1, -1, 0) >= 0)
        ;
    say_result("out of descriptors", -1);
}
