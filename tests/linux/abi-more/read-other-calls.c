/* readv, and the other calls that take a file. */
#include "abi.h"
#include <sys/stat.h>
#include <sys/uio.h>

int main(void)
{
    u64 words[8] = {0};
    int fd = open_self(COUNTER());
    hits(3);
    say_result("readv of 8 and 8", readv(fd, (struct iovec[]){{words, 8}, {words + 1, 8}}, 2));
    say("values: %llu %llu", words[0], words[1]);
    say_result("readv of 16 and 8", readv(fd, (struct iovec[]){{words, 16}, {words + 2, 8}}, 2));
    say_result("readv of 4 and 4", readv(fd, (struct iovec[]){{words, 4}, {words + 1, 4}}, 2));
    say_result("readv of 8 and 4", readv(fd, (struct iovec[]){{words, 8}, {words + 1, 4}}, 2));
    say_result("readv of 0 and 8", readv(fd, (struct iovec[]){{words, 0}, {words + 1, 8}}, 2));
    say_result("readv of 8, 0 and 8", readv(fd, (struct iovec[]){{words, 8}, {words, 0}, {words + 1, 8}}, 3));
    say_result("readv of 0", readv(fd, (struct iovec[]){{words, 0}}, 1));
    say_result("preadv2 without an offset", preadv2(fd, (struct iovec[]){{words, 8}}, 1, -1, 0));
    say_result("pread", pread(fd, words, 8, 0));
    say_result("writev", writev(fd, (struct iovec[]){{words, 8}}, 1));
    say_result("lseek", lseek(fd, 0, SEEK_SET));
    say_result("fsync", fsync(fd));
    say_result("FIONREAD", ioctl(fd, FIONREAD, words));
    say_result("F_GETPIPE_SZ", fcntl(fd, F_GETPIPE_SZ));
    say_result("FIONBIO", ioctl(fd, FIONBIO, &(int){1}));
    say("F_GETFL: %#x", fcntl(fd, F_GETFL));

    char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    say_result("read into a read-only page", read(fd, page, 8));
    try_control("ID into a read-only page", fd, ID, page);
    munmap(page, PAGE);
    try_control("SET_FILTER from an unmapped page", fd, SET_FILTER, page);
    try_control("PERIOD from an unmapped page", fd, PERIOD, page);
    try_open("attr in an unmapped page", (void *)page);

    struct stat status;
    must(fstat(fd, &status));
    say("mode: %#o", status.st_mode);
    char path[64], name[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    must(readlink(path, name, sizeof name - 1));
    say("name: %s", name);
}
