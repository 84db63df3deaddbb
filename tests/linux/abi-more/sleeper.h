/* For programs that look at tracepoints of any system, and at tasks that sleep. */
#ifndef SLEEPER_H
#define SLEEPER_H

static inline void read_text(const char *path, char *text, size_t size)
{
    int fd = must(open(path, O_RDONLY));
    text[must(read(fd, text, size - 1))] = '\0';
    close(fd);
}

static inline u64 id_in(const char *system, const char *name)
{
    char path[128], text[32];
    snprintf(path, sizeof path, "/sys/kernel/tracing/events/%s/%s/id", system, name);
    read_text(path, text, sizeof text);
    return strtoull(text, NULL, 10);
}

/* Returns once the task is asleep, and has had time to leave its CPU. */
static inline void await_sleep(pid_t tid)
{
    char path[64], text[128];
    for (;; usleep(500)) {
        snprintf(path, sizeof path, "/proc/%d/stat", tid);
        read_text(path, text, sizeof text);
        if (strrchr(text, ')')[2] == 'S')
            break;
    }
    usleep(2000);
}

#endif
