/* MMAP and MMAP2 records, and which attr bits ask for them. */
#include "abi.h"

static char *base;

static void say_maps(const char *label, struct ring *ring)
{
    struct record r;
    bool any = false;
    while (next_record(ring, &r)) {
        bool second = r.header.type == PERF_RECORD_MMAP2;
        const char *path = (const char *)&r.word[second ? 9 : 5], *name = strrchr(path, '/');
        if (r.word[2] < (u64)base || r.word[2] >= (u64)base + 16 * PAGE)
            continue;
        any = true;
        struct decoder line = {0};
        if (second)
            emit(&line, " inode=%s prot=%u flags=%#x", r.word[6] ? "set" : "0", (u32)r.word[8], (u32)(r.word[8] >> 32));
        say("%s: type=%u misc=%#x page=%lld pages=%lld offset=%s%s %s", label, r.header.type, r.header.misc,
            (r.word[2] - (u64)base) / PAGE, r.word[3] / PAGE,
            r.word[4] == r.word[2] ? "address" : r.word[4] == PAGE ? "1 page" : r.word[4] ? "other" : "0", line.text, name ? name : path);
    }
    if (!any)
        say("%s: nothing", label);
}

static struct ring watch(struct perf_event_attr *attr)
{
    return map_ring(open_self(attr), attr, 1);
}

int main(int argc, char **argv)
{
    int file = must(open(argv[argc - 1], O_RDONLY));
    base = mmap(NULL, 16 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct ring code = watch(DUMMY(.mmap = 1)), second = watch(DUMMY(.mmap = 1, .mmap2 = 1));
    struct ring data = watch(DUMMY(.mmap_data = 1)), none = watch(DUMMY(.comm = 1));

    mmap(base + PAGE, 2 * PAGE, PROT_READ | PROT_EXEC, MAP_FIXED | MAP_PRIVATE, file, PAGE);
    mmap(base + 4 * PAGE, PAGE, PROT_READ, MAP_FIXED | MAP_PRIVATE, file, 0);
    mmap(base + 6 * PAGE, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(mprotect(base + 7 * PAGE, PAGE, PROT_READ | PROT_EXEC));
    must(munmap(base + PAGE, 2 * PAGE));
    say_maps("mmap", &code);
    say_maps("mmap2", &second);
    say_maps("mmap_data", &data);
    say_maps("neither", &none);
}
