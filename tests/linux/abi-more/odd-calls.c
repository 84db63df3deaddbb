/* Calls with a wrong descriptor, a bad pointer, the wrong kind of file, or two errors at once. */
#include "abi.h"
#include <dirent.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#define PMUS "/sys/bus/event_source/devices"
#define TYPE PMUS "/software/type"
#define SYSTEM "/sys/kernel/tracing/events/syscalls"
#define ID SYSTEM "/sys_enter_lseek/id"
#define STACK "/proc/sys/kernel/perf_event_max_stack"
#define CLOSED 99
#define RW (PROT_READ | PROT_WRITE)

#define try(call) say_result(#call, (call))
/* For a result that differs from run to run, such as a descriptor. */
#define try_fd(call) say_fd(#call, (call))
#define try_address(call) say_result(#call, (call) == MAP_FAILED ? -1 : 0)

/* Volatile, so that the compiler does not know what is wrong with them. */
static char *volatile bad, *volatile read_only, *volatile edge, *volatile in_kernel;
static volatile long minus_one = -1;
static int event, counter, host, file, folder, sysctl;
static u64 words[64];

static void say_fd(const char *label, int fd)
{
    say_result(label, fd < 0 ? -1 : 0);
    if (fd >= 0)
        close(fd);
}

static void opening(void)
{
    struct perf_event_attr *good = DUMMY(), *short_attr = ATTR(.size = 8), *unknown = ATTR(.type = 77);
    struct perf_event_attr *contradictory = DUMMY(.inherit_thread = 1);

    try_fd(perf_event_open((void *)bad, 0, -1, -1, 0));
    try_fd(perf_event_open((void *)bad, 0, -1, -1, 1 << 20));
    try_fd(perf_event_open((void *)bad, 0, -1, CLOSED, 0));
    memcpy(edge - 64, good, 64);
    try_fd(perf_event_open((void *)(edge - 64), 0, -1, -1, 0));
    try_fd(perf_event_open(short_attr, 0, -1, CLOSED, 0));
    say("the size that it was told: %u", short_attr->size);
    try_fd(perf_event_open(contradictory, 0, -1, CLOSED, 0));
    try_fd(perf_event_open(good, INT32_MAX, -1, CLOSED, 0));
    try_fd(perf_event_open(good, INT32_MAX, 9999, -1, 0));
    try_fd(perf_event_open(good, -1, -1, CLOSED, 0));
    try_fd(perf_event_open(unknown, 0, -1, CLOSED, 0));
    try_fd(perf_event_open(unknown, INT32_MAX, -1, -1, 0));
    try_fd(perf_event_open(good, 0, -1, host, 0));
    try_fd(perf_event_open(good, 0, -1, file, 0));
    try_fd(perf_event_open(good, 0, -1, -2, 0));
    try_fd(perf_event_open(good, 0, -1, CLOSED, PERF_FLAG_FD_NO_GROUP));
    try_fd(perf_event_open(good, CLOSED, 0, -1, PERF_FLAG_PID_CGROUP));
    try_fd(perf_event_open(good, event, 0, -1, PERF_FLAG_PID_CGROUP));
    try_fd(perf_event_open(good, CLOSED, -1, CLOSED, PERF_FLAG_PID_CGROUP));
    try_fd(perf_event_open(unknown, CLOSED, 0, -1, PERF_FLAG_PID_CGROUP));

    struct rlimit limit;
    const int next = dup(host);
    close(next);
    must(getrlimit(RLIMIT_NOFILE, &limit));
    must(setrlimit(RLIMIT_NOFILE, &(struct rlimit){next, limit.rlim_max}));
    say("with no descriptor to spare");
    try_fd(perf_event_open(good, 0, -1, -1, 0));
    try_fd(perf_event_open(contradictory, 0, -1, -1, 0));
    try_fd(perf_event_open(good, 0, -1, CLOSED, 0));
    try_fd(perf_event_open(unknown, 0, -1, -1, 0));
    try_fd(open(TYPE, O_RDONLY));
    try_fd(open(TYPE "/nothing", O_RDONLY));
    must(setrlimit(RLIMIT_NOFILE, &limit));
}

static void reading_and_writing(void)
{
    struct iovec good = {words, 8}, faulty = {bad, 8}, huge = {words, -1};

    try(read(counter, bad, 8));
    try(read(counter, bad, 4));
    try(read(counter, in_kernel, 4));
    try(read(counter, read_only, 8));
    try(read(counter, edge - 4, 8));
    try(read(counter, edge - 8, 800));
    try(read(counter, words, 0));
    try(syscall(SYS_read, counter, words, minus_one));
    try(syscall(SYS_read, counter | 1L << 32, words, 8));
    try(readv(counter, (void *)bad, 1));
    try(readv(counter, (void *)bad, 0));
    try(readv(counter, (void *)bad, 2000));
    try(readv(counter, &good, minus_one));
    try(readv(counter, &faulty, 1));
    try(readv(counter, &huge, 1));
    try(readv(counter, (struct iovec[]){good, faulty}, 2));
    try(readv(counter, (struct iovec[]){good, {in_kernel, 8}}, 2));
    try(pread(counter, words, 8, 0));
    try(pread(counter, bad, 8, -1));
    try(preadv(counter, &good, 1, 0));
    try(preadv2(counter, &good, 1, -1, RWF_NOWAIT));
    try(preadv2(counter, &good, 1, -1, RWF_HIPRI));
    try(preadv2(counter, &good, 1, -2, 0));
    try(write(counter, words, 8));
    try(write(counter, words, 0));
    try(write(counter, bad, 8));
    try(syscall(SYS_write, counter, words, 8));
    try(writev(counter, (void *)bad, 1));
    try(pwrite(counter, words, 8, 0));
    try(pwritev(counter, &good, 1, 0));
    try(pwritev2(counter, &good, 1, -1, 0));
    try(lseek(counter, 0, SEEK_CUR));
    try(lseek(counter, 0, 99));
    try(fsync(counter));
    try(fdatasync(counter));
    try(ftruncate(counter, 0));
    try(fallocate(counter, 0, 0, 8));
    try(-(errno = posix_fadvise(counter, 0, 0, POSIX_FADV_NORMAL)));
    try(sendfile(host, counter, NULL, 8));
    try(sendfile(counter, file, NULL, 8));
    try(copy_file_range(counter, NULL, host, NULL, 8, 0));
    try(getdents64(counter, words, sizeof words));
    try(fchdir(counter));
    try_fd(openat(counter, "type", O_RDONLY));
    try(fstat(counter, (void *)bad));
    try(fstatfs(counter, (void *)bad));
}

static void controlling(void)
{
    try(ioctl(event, PERF_EVENT_IOC_PERIOD, bad));
    try(ioctl(event, PERF_EVENT_IOC_PERIOD, 1000L));
    try(ioctl(event, PERF_EVENT_IOC_PERIOD, edge - 4));
    try(ioctl(counter, PERF_EVENT_IOC_PERIOD, bad));
    try(ioctl(event, PERF_EVENT_IOC_ID, bad));
    try(ioctl(event, PERF_EVENT_IOC_ID, read_only));
    try(ioctl(event, PERF_EVENT_IOC_SET_FILTER, bad));
    memset(edge - 8, 'x', 8);
    try(ioctl(event, PERF_EVENT_IOC_SET_FILTER, edge - 8));
    strcpy(edge - 8, "fd == 1");
    try(ioctl(event, PERF_EVENT_IOC_SET_FILTER, edge - 8));
    try(ioctl(event, PERF_EVENT_IOC_SET_FILTER, bad));
    try(ioctl(event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, bad));
    try(ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, (long)CLOSED));
    try(ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, (long)file));
    try(ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, 0xffffffffL));
    try(ioctl(event, PERF_EVENT_IOC_SET_OUTPUT, -1L));
    try(ioctl(event, PERF_EVENT_IOC_SET_BPF, (long)CLOSED));
    try(ioctl(event, PERF_EVENT_IOC_SET_BPF, (long)host));
    try(ioctl(event, PERF_EVENT_IOC_SET_BPF, (long)counter));
    try(ioctl(event, PERF_EVENT_IOC_ENABLE | 1UL << 40, 0));
    try(ioctl(event, TCGETS, words));
    try(ioctl(event, FIONREAD, bad));
    try(ioctl(event, FIONBIO, bad));
    try(ioctl(event, FIOASYNC, bad));
    try(ioctl(file, PERF_EVENT_IOC_ENABLE, 0));
    try(ioctl(folder, PERF_EVENT_IOC_ID, bad));
    try(ioctl(file, FIOASYNC, &(int){1}));

    try(fcntl(event, F_SETFL, O_DIRECT | O_ASYNC));
    try(fcntl(event, F_SETFL, O_APPEND | O_WRONLY | O_TRUNC));
    try(fcntl(event, F_GETFL));
    try(fcntl(event, F_SETOWN, INT32_MAX));
    try(fcntl(event, F_SETOWN, INT32_MIN));
    try(fcntl(event, F_SETOWN_EX, bad));
    try(fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){9, INT32_MAX}));
    try(fcntl(event, F_GETOWN_EX, read_only));
    try(fcntl(event, F_GETOWN));
    try(fcntl(event, F_SETSIG, 65));
    try(fcntl(event, F_SETSIG, -1));
    try(fcntl(event, F_SETPIPE_SZ, 4096));
    try(fcntl(event, F_GET_SEALS));
    try(fcntl(event, 9999));
    say("a file's flags: %#x", fcntl(file, F_GETFL) & (O_ACCMODE | O_DIRECTORY));
    say("a folder's flags: %#x", fcntl(folder, F_GETFL) & (O_ACCMODE | O_DIRECTORY));
}

static void mapping(void)
{
    try_address(mmap(NULL, 0, RW, MAP_SHARED, event, 0));
    try_address(mmap(NULL, 2 * PAGE, RW, 0, event, 0));
    try_address(mmap(NULL, 2 * PAGE, RW, MAP_SHARED_VALIDATE | MAP_SYNC, event, 0));
    try_address(mmap(NULL, 2 * PAGE, RW, MAP_SHARED | MAP_HUGETLB, event, 0));
    try_address(mmap(NULL, 2 * PAGE, RW, MAP_SHARED | MAP_GROWSDOWN, event, 0));
    try_address(mmap(bad + 1, 2 * PAGE, RW, MAP_SHARED | MAP_FIXED, event, 0));
    try_address(mmap(read_only, 4 * PAGE, RW, MAP_SHARED | MAP_FIXED_NOREPLACE, event, 0));
    try_address(mmap(NULL, 1L << 60, RW, MAP_PRIVATE, event, 0));
    try_address(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0));
    try_address(mmap(NULL, PAGE, RW, MAP_SHARED, file, 0));
    try_address(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, folder, 0));
    try_address(mmap(NULL, 0, PROT_READ, MAP_PRIVATE, folder, 0));
    say_poll("the event has no ring yet", event);

    char *ring = mmap(NULL, 3 * PAGE, RW, MAP_SHARED, event, 0);
    try(munmap(ring, 0));
    try(munmap(ring + PAGE, 2 * PAGE));
    try(mprotect(ring, PAGE, PROT_READ));
    try(mprotect(ring, PAGE, RW));
    try(madvise(ring, 3 * PAGE, MADV_DONTNEED));
    try(madvise(ring, 3 * PAGE, MADV_DOFORK));
    try_address(mremap(ring, 3 * PAGE, 9 * PAGE, MREMAP_MAYMOVE));
    try_address(mremap(ring, 3 * PAGE, 3 * PAGE, 99));
    try(read(counter, ring + PAGE, 8));
    try(munmap(ring, 3 * PAGE));
}

static void waiting(void)
{
    struct pollfd entries[] = {{event, POLLOUT, 0}, {CLOSED, POLLIN, 0}, {file, POLLIN | POLLOUT, 0}};
    struct epoll_event asked = {.events = EPOLLIN}, found;
    const int set = must(epoll_create1(0));
    fd_set writable;

    try(poll((void *)bad, 1, 0));
    try(poll(entries, 3, -1));
    say("asked %#x, and got %#x %#x %#x", entries[0].events, entries[0].revents, entries[1].revents,
        entries[2].revents & (POLLIN | POLLOUT));
    try(poll(&(struct pollfd){event, 0, 0}, 1, -1));
    try(ppoll(entries, 1, &(struct timespec){0, -1}, NULL));
    try(ppoll(entries, 1, NULL, (void *)bad));
    try(select(event + 1, (void *)bad, NULL, NULL, &(struct timeval){0}));
    FD_ZERO(&writable);
    FD_SET(event, &writable);
    FD_SET(file, &writable);
    try(select(64, NULL, &writable, NULL, NULL));
    say("writable: %d %d", FD_ISSET(event, &writable), FD_ISSET(file, &writable));

    try(epoll_ctl(set, EPOLL_CTL_ADD, event, (void *)bad));
    try(epoll_ctl(CLOSED, EPOLL_CTL_ADD, event, (void *)bad));
    try(epoll_ctl(CLOSED, EPOLL_CTL_ADD, event, &asked));
    try(epoll_ctl(counter, EPOLL_CTL_ADD, event, &asked));
    try(epoll_ctl(set, 99, event, &asked));
    try(epoll_ctl(set, EPOLL_CTL_DEL, event, (void *)bad));
    const int id = must(open(ID, O_RDONLY));
    try(epoll_ctl(set, EPOLL_CTL_ADD, id, &asked));
    try(epoll_ctl(set, EPOLL_CTL_ADD, folder, &asked));
    try(epoll_wait(event, &found, 1, 0));
    asked.events = EPOLLOUT | EPOLLET;
    try(epoll_ctl(set, EPOLL_CTL_ADD, event, &asked));
    try(epoll_wait(set, (void *)bad, 1, 0));
    try(epoll_wait(set, &found, 1, 0));
    say("it found %#x", found.events);
    try(epoll_wait(set, &found, 1, 0));
    try(epoll_ctl(set, EPOLL_CTL_ADD, file, &asked));
    try(epoll_wait(set, &found, 1, 0));
    say("it found %#x", found.events & (EPOLLIN | EPOLLOUT));
}

static void naming(void)
{
    struct stat status;
    struct statx extended;
    char long_name[400] = SYSTEM "/", link[64] = "", path[64];

    memset(long_name + strlen(long_name), 'x', 300);
    try_fd(open(bad, O_RDONLY));
    try_fd(open(TYPE, O_WRONLY));
    try_fd(open(TYPE, O_WRONLY | O_DIRECTORY));
    try_fd(open(TYPE, O_WRONLY | O_CREAT | O_EXCL, 0600));
    try_fd(open(TYPE "/", O_RDONLY));
    try_fd(open(TYPE "/.", O_RDONLY));
    try_fd(open(TYPE "/../type", O_RDONLY));
    try_fd(open(PMUS "/nothing/../software/type", O_RDONLY));
    try_fd(open(PMUS "/software/new", O_WRONLY | O_CREAT, 0600));
    try_fd(open(PMUS "/nothing/new", O_WRONLY | O_CREAT, 0600));
    try_fd(open(SYSTEM, O_RDONLY));
    try_fd(open(SYSTEM, O_RDWR));
    try_fd(open(SYSTEM, O_RDONLY | O_CREAT, 0600));
    try_fd(open(SYSTEM, O_RDONLY | O_CREAT | O_DIRECTORY, 0600));
    try_fd(open(SYSTEM, O_RDWR | O_TMPFILE, 0600));
    try_fd(open(long_name, O_RDONLY));
    try_fd(openat(folder, "", O_RDONLY));
    try_fd(openat(folder, "sys_enter_lseek/id", O_RDONLY));
    try_fd(openat(file, "type", O_RDONLY));
    try_fd(openat(event, TYPE, O_RDONLY));
    try_fd(openat(CLOSED, TYPE, O_RDONLY));
    try(stat(TYPE, (void *)bad));
    try(stat(TYPE "s", (void *)bad));
    try(fstatat(folder, "", &status, 0));
    try(fstatat(folder, "", &status, AT_EMPTY_PATH));
    say_yes("it is a folder", S_ISDIR(status.st_mode));
    try(fstatat(folder, "nothing", &status, 1));
    try(stat(TYPE, &status));
    say("sysfs: mode %#o, size %ld", status.st_mode, (long)status.st_size);
    try(stat(STACK, &status));
    say("sysctl: mode %#o, size %ld", status.st_mode, (long)status.st_size);
    try(statx(AT_FDCWD, ID, 0, STATX_SIZE, &extended));
    say("tracefs: regular %d, size %llu", S_ISREG(extended.stx_mode), extended.stx_size);
    try(statx(event, "", AT_EMPTY_PATH, STATX_MODE, &extended));
    say("an event: mode %#o", extended.stx_mode);
    try(statfs(ID, (void *)bad));
    try(access(TYPE, X_OK));
    try(access(TYPE "s", 99));
    try(readlink(TYPE, link, sizeof link));
    try(chdir(TYPE));
    try(mkdir(SYSTEM, 0700));
    try(mkdir(SYSTEM "/new", 0700));
    try(unlink(TYPE));
    try(unlink(SYSTEM "/nothing"));
    try(rmdir(TYPE));
    try(getxattr(TYPE, "user.x", link, sizeof link));

    snprintf(path, sizeof path, "/proc/self/fd/%d", event);
    try_fd(open(path, O_RDONLY));
    try(readlink(path, bad, 8));
    try(readlink(path, link, 4));
    snprintf(path, sizeof path, "/proc/self/fd/%d", folder);
    try(readlink(path, link, sizeof link));
    say("it is %s", link);
}

static void using_files(void)
{
    char text[16] = "";
    const int path_only = must(open(TYPE, O_PATH)), write_only = must(open(STACK, O_WRONLY));

    try(read(file, bad, 8));
    try(read(file, text, 1));
    try(lseek(file, 0, SEEK_CUR));
    try(read(file, text + 1, 8));
    try(read(file, bad, 8));
    try(pread(file, text + 2, 8, 0));
    say_yes("it has read the text twice", !strcmp(text, "1\n1\n"));
    try(lseek(file, -9, SEEK_CUR));
    try(lseek(file, 0, SEEK_END));
    try(lseek(file, 0, SEEK_SET));
    try(readv(file, (struct iovec[]){{text, 1}, {text, 0}, {text + 1, 8}}, 3));
    try(write(file, "1", 1));
    try(write(file, bad, 1));
    try(ftruncate(file, 0));
    try(fsync(file));
    try(getdents64(file, words, sizeof words));
    try(read(folder, bad, 8));
    try(write(folder, "1", 1));
    try(getdents64(folder, words, 8));
    try(getdents64(folder, bad, 512));
    try(read(path_only, text, 8));
    try(lseek(path_only, 0, SEEK_SET));
    try(ioctl(path_only, FIONBIO, &(int){1}));
    try(fcntl(path_only, F_GETFL));

    try(read(write_only, text, 8));
    try(write(write_only, bad, 3));
    try(pwrite(write_only, "many", 4, 0));
    try(pwrite(write_only, "-1", 2, 0));
    try(pwrite(write_only, " 0x40\n", 6, 0));
    memset(text, 0, sizeof text);
    try(pread(sysctl, text, sizeof text, 0));
    say("the setting: %d", atoi(text));
    try(write(write_only, "127\n", 4));
    try(write(write_only, "5\n", 2));
    try(pread(sysctl, text, sizeof text, 0));
    say("the setting: %d", atoi(text));
}

int main(void)
{
    char *pages = mmap(NULL, 8 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    must(mprotect(pages, PAGE, RW));
    must(mprotect(pages + 2 * PAGE, PAGE, PROT_READ));
    edge = bad = pages + PAGE;
    read_only = pages + 2 * PAGE;
    in_kernel = (char *)-PAGE;
    event = open_self(SAMPLER());
    counter = open_self(DUMMY());
    host = must(memfd_create("host", 0));
    file = must(open(TYPE, O_RDONLY));
    folder = must(open(SYSTEM, O_RDONLY | O_DIRECTORY));
    sysctl = must(open(STACK, O_RDONLY));

    opening();
    reading_and_writing();
    controlling();
    mapping();
    waiting();
    naming();
    using_files();
}
