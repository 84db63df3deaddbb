/* The ways in which a mapping ends, moves or changes. */
#include "abi.h"

#define RW (PROT_READ | PROT_WRITE)

int main(void)
{
    struct perf_event_attr *attr = SAMPLER();
    int fd = open_self(attr);
    struct ring ring = map_ring(fd, attr, 2);
    char *base = (char *)ring.meta;
    must(mmap(base, 3 * PAGE, RW, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == base ? 0 : -1);
    say_poll("covered by another mapping", fd);

    say_yes("MAP_FIXED is honoured", mmap(base, 3 * PAGE, RW, MAP_FIXED | MAP_SHARED, fd, 0) == base);
    hits(2);
    say_hits("there", &ring);
    say_result("grow it", mremap(base, 3 * PAGE, 5 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED ? -1 : 0);
    say_result("munmap off a page boundary", munmap(base + 1, PAGE));
    say_result("munmap of the first page", munmap(base, PAGE));
    say_result("munmap of the last page", munmap(base + 2 * PAGE, PAGE));
    say_result("mprotect of a part", mprotect(base + PAGE, PAGE, PROT_READ));
    say_result("mprotect of the whole", mprotect(base, 3 * PAGE, PROT_READ) ?: mprotect(base, 3 * PAGE, RW));
    say_result("shrink it", mremap(base, 3 * PAGE, 2 * PAGE, 0) == MAP_FAILED ? -1 : 0);
    say_result("cover a part", mmap(base, PAGE, RW, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? -1 : 0);
    say_poll("still", fd);

    char *room = mmap(NULL, 5 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    base = mremap(base, 3 * PAGE, 3 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, room + PAGE);
    say_yes("moved", base == room + PAGE);
    ring.meta = (void *)base;
    ring.data = (unsigned char *)base + PAGE;
    hit(3);
    say_hits("after the move", &ring);
    must(munmap(room, 5 * PAGE));
    say_poll("unmapped with its neighbours", fd);

    ring = map_ring(fd, attr, 1);
    say_result("a mapping that is refused", mmap((void *)ring.meta, 2 * PAGE, RW, MAP_SHARED | MAP_FIXED_NOREPLACE, fd, 0) == MAP_FAILED ? -1 : 0);
    unmap_ring(&ring);
    say_poll("leaves nothing behind", fd);
    try_map("MAP_SHARED_VALIDATE", fd, 2 * PAGE, RW, MAP_SHARED_VALIDATE, 0);
    try_map("PROT_NONE", fd, 2 * PAGE, PROT_NONE, MAP_SHARED, 0);
    try_map("offset off a page boundary", fd, 2 * PAGE, RW, MAP_SHARED, 1);
}
