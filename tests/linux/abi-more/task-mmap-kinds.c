/* Which changes to the address space have an MMAP2 record, and what it says. */
#include "abi.h"
#include <sys/shm.h>

#define READ_WRITE (PROT_READ | PROT_WRITE)

static struct ring ring;

static void say_maps(const char *label)
{
    struct record r;
    if (ring.meta->data_tail == ring_head(&ring))
        say("%s: nothing", label);
    while (next_record(&ring, &r)) {
        const char *path = (const char *)&r.word[9];
        say("%s: misc=%#x pages=%lld prot=%u flags=%#x %s", label, r.header.misc, r.word[3] / PAGE,
            (u32)r.word[8], (u32)(r.word[8] >> 32), strrchr(path, '/') ?: path);
    }
}

static void watch(struct perf_event_attr *attr)
{
    if (ring.meta)
        unmap_ring(&ring);
    int fd = open_self(attr);
    ring = map_ring(fd, attr, 2);
    close(fd);
}

int main(void)
{
    int self = must(open("/proc/self/exe", O_RDONLY)), fixed = MAP_FIXED | MAP_PRIVATE;
    char *base = mmap(NULL, 8 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct record r;
    say("stdout has its buffer");

    watch(DUMMY(.mmap = 1, .mmap2 = 1, .mmap_data = 1));
    say_maps("the ring itself");
    mmap(base + PAGE, PAGE, READ_WRITE, fixed | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    say_maps("locked");
    mmap(base + 3 * PAGE, PAGE, READ_WRITE, fixed | MAP_ANONYMOUS, -1, 0);
    say_maps("anonymous");
    must(mprotect(base + 3 * PAGE, PAGE, READ_WRITE));
    say_maps("the same protection");
    must(mprotect(base + 3 * PAGE, PAGE, PROT_READ));
    say_maps("another");
    int segment = must(shmget(IPC_PRIVATE, PAGE, 0600));
    shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL);
    say_maps("shmat");
    sbrk(4 * PAGE);
    say_yes("the heap grows", next_record(&ring, &r));
    sbrk(-PAGE);
    say_maps("it shrinks");

    watch(DUMMY(.mmap2 = 1));
    mmap(base + 5 * PAGE, PAGE, PROT_READ | PROT_EXEC, fixed, self, 0);
    say_maps("mmap2 alone");

    /* The linker puts the program's own build id in its first page. */
    watch(DUMMY(.mmap = 1, .mmap2 = 1, .build_id = 1));
    char *file = mmap(base + 5 * PAGE, PAGE, PROT_READ | PROT_EXEC, fixed, self, 0);
    next_record(&ring, &r);
    const unsigned char *id = (const unsigned char *)&r.word[5];
    say("build_id: misc=%#x", r.header.misc);
    say_yes("it is the file's", id[0] >= 8 && id[0] <= 20 && memmem(file, PAGE, id + 4, id[0]));
}
