/* A seeded series of markers, reads and resizes: the entries of each raw page, and the stats. */
#include "abi.h"
#include <sched.h>
#include <sys/stat.h>

#define INSTANCE "/sys/kernel/tracing/instances/pages"
#ifndef STEPS
#define STEPS 400
#endif

static uint64_t seed = 1, first_time;

static unsigned draw(unsigned limit)
{
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (seed >> 33) % limit;
}

static void put(const char *path, const char *text)
{
    int fd = must(open(path, O_WRONLY | O_TRUNC));
    must(write(fd, text, strlen(text)));
    close(fd);
}

static ssize_t get(const char *path, void *to, size_t size)
{
    int fd = must(open(path, O_RDONLY | O_NONBLOCK));
    ssize_t length = read(fd, to, size);
    close(fd);
    return length;
}

static void mark(int marker, unsigned count)
{
    static const unsigned limits[] = { 110, 110, 1500, 4100 };
    char text[4100];
    unsigned refused = 0;

    memset(text, 'x', sizeof text);
    for (unsigned i = 0; i < count; i++)
        refused += write(marker, text, 1 + draw(limits[draw(4)])) < 0;
    say("%u markers, of which %u are refused", count, refused);
}

/* Each entry is shown as type_len/bytes+delta. The clock counts its own readings. */
static void say_page(size_t size)
{
    struct { uint64_t time, commit; uint32_t words[1020]; } page = { 0 };
    char text[8192] = "";

    if (get(INSTANCE "/per_cpu/cpu0/trace_pipe_raw", &page, size) <= 0) {
        say("read %zu: nothing", size);
        return;
    }
    const uint32_t *end = page.words + (page.commit & 0xfffff) / 4;
    for (const uint32_t *entry = page.words; entry < end;) {
        unsigned type = entry[0] & 31, bytes = type >= 30 ? 8 : type % 29 ? 4 + 4 * type : 4 + entry[1];
        sprintf(strchr(text, 0), " %u/%u+%u", type, bytes, entry[0] >> 5);
        entry += bytes / 4;
    }
    first_time = first_time ?: page.time;
    say("read %zu: time %d, commit %#llx, lost %u:%s", size, (int)(page.time - first_time),
        (unsigned long long)page.commit,
        page.commit >> 30 & 1 && (char *)(end + 1) <= (char *)&page + size ? *end : 0, text);
}

static void say_stats(void)
{
    char stats[512] = "", text[512] = "";

    must(get(INSTANCE "/per_cpu/cpu0/stats", stats, sizeof stats - 1));
    for (char *line = strtok(stats, "\n"); line; line = strtok(NULL, "\n"))
        if (!strstr(line, " ts:"))
            sprintf(strchr(text, 0), "%s; ", line);
    say("%s", text);
}

int main(void)
{
    static const char *const sizes[] = { "4", "11", "15", "19" };
    cpu_set_t cpus;

    CPU_ZERO(&cpus);
    CPU_SET(0, &cpus);
    must(sched_setaffinity(0, sizeof cpus, &cpus));
    must(mkdir(INSTANCE, 0700));
    put(INSTANCE "/buffer_size_kb", "11");
    put(INSTANCE "/trace_clock", "counter");
    int marker = must(open(INSTANCE "/trace_marker", O_WRONLY));

    for (int step = 0; step < STEPS; step++) {
        unsigned choice = draw(24);
        if (choice < 8) {
            mark(marker, 1 + draw(choice < 5 ? 4 : 25));
        } else if (choice < 19) {
            say_page(choice < 15 ? 4096 : 24 + draw(3000));
        } else if (choice < 21) {
            say_stats();
        } else if (choice == 21) {
            const char *value = draw(3) ? "1" : "0";
            say("overwrite %s", value);
            put(INSTANCE "/options/overwrite", value);
        } else if (choice == 22) {
            const char *size = sizes[draw(4)];
            say("resize %s", size);
            put(INSTANCE "/buffer_size_kb", size);
        } else if (!draw(4)) {
            say("reset");
            put(INSTANCE "/trace", "\n");
        }
    }
    close(marker);
    must(rmdir(INSTANCE));
    return 0;
}
