/* Common code for the programs that define probes. */
#include "abi.h"

#include <dlfcn.h>

#define TRACING "/sys/kernel/tracing/"

static inline long write_file(const char *name, int flags, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, TRACING "%s", name);
    int fd = open(path, O_WRONLY | flags);
    if (fd < 0)
        return -1;
    long result = write(fd, text, strlen(text));
    int error = errno;
    close(fd);
    errno = error;
    return result < 0 ? -1 : 0;
}

/* The text lasts until the next call, and is empty if there is no such file. */
__attribute__((format(printf, 1, 2))) static inline char *read_file(const char *format, ...)
{
    static char text[65536];
    char path[512];
    va_list args;
    va_start(args, format);
    vsnprintf(path, sizeof path, format, args);
    va_end(args);
    int fd = open(path, O_RDONLY);
    long used = 0, got;
    while (fd >= 0 && (got = read(fd, text + used, sizeof text - 1 - used)) > 0)
        used += got;
    close(fd);
    text[used] = 0;
    return text;
}

__attribute__((format(printf, 1, 2))) static inline long define(const char *format, ...)
{
    char line[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    return write_file("dynamic_events", O_APPEND, line);
}

static inline u64 probe_id(const char *name)
{
    return atol(read_file(TRACING "events/t/%s/id", name));
}

#define PROBE(name, ...) ATTR(.type = PERF_TYPE_TRACEPOINT, .config = probe_id(name), __VA_ARGS__)

static inline u32 pmu_type(const char *name)
{
    return atol(read_file("/sys/bus/event_source/devices/%s/type", name));
}

/* The file that is mapped at an address, and the offset there. */
struct place {
    char path[256];
    u64 offset;
};

static inline struct place place_of(const void *address)
{
    struct place place = {0};
    u64 start, end;
    for (char *line = strtok(read_file("/proc/self/maps"), "\n"); line; line = strtok(NULL, "\n"))
        if (sscanf(line, "%llx-%llx %*s %llx %*s %*s %255s", &start, &end, &place.offset,
                   place.path) == 4 && (u64)address - start < end - start) {
            place.offset += (u64)address - start;
            break;
        }
    return place;
}

/* KIND is 'p' or 'r'. The event is t/NAME. */
static inline void add_uprobe(char kind, const char *name, const void *code, const char *fetches)
{
    struct place place = place_of(code);
    must(define("%c:t/%s %s:%#llx %s", kind, name, place.path, place.offset, fetches));
}

/* An event of the uprobe PMU. */
static inline int open_uprobe(const void *code, u64 config, struct perf_event_attr *attr)
{
    struct place place = place_of(code);
    attr->type = pmu_type("uprobe");
    attr->config = config;
    attr->config1 = (u64)place.path;
    attr->config2 = place.offset;
    return perf_event_open(attr, 0, -1, -1, 0);
}

#define count_entries(code, ...) must(open_uprobe(code, 0, ATTR(__VA_ARGS__)))
#define count_returns(code, ...) must(open_uprobe(code, 1, ATTR(__VA_ARGS__)))

static inline void say_last_count(const char *label, int fd)
{
    say_count(label, fd);
    close(fd);
}

static inline u64 raw_word(const struct record *r, int offset)
{
    u64 word;
    memcpy(&word, r->raw + offset, sizeof word);
    return word;
}

static inline const char *raw_string(const struct record *r, int offset)
{
    u32 location;
    memcpy(&location, r->raw + offset, sizeof location);
    return location >> 16 ? (const char *)r->raw + (location & 0xffff) : "(fault)";
}

/* Runs all twice. The second time, instructions are being counted if there is a PMU. */
static inline void with_and_without_counter(void (*all)(void))
{
    all();
    must(write_file("dynamic_events", O_TRUNC, ""));
    say("-- with a counter --");
    perf_event_open(ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, .exclude_kernel = 1, .inherit = 1),
                    0, -1, -1, 0);
    all();
    must(write_file("dynamic_events", O_TRUNC, ""));
}
