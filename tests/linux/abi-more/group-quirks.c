/* Harmless faults of Linux's that the differential tester cannot see. */
#include "abi.h"

static void spin_ms(long ms)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - start.tv_sec) * 1000 + (now.tv_nsec - start.tv_nsec) / 1000000 < ms);
}

static u64 time_enabled(int fd)
{
    u64 words[2];
    must(read(fd, words, sizeof words));
    return words[1];
}

static void close_disabled_leader(const char *label, bool reads_first)
{
    int leader = open_self(COUNTER(.disabled = 1));
    int sibling = open_sibling(COUNTER(.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED), leader);
    spin_ms(300);
    if (reads_first)
        say("%s, before: %llu", label, time_enabled(sibling));
    close(leader);
    say_yes(label, time_enabled(sibling) > 200000000);
    close(sibling);
}

static void order_of_probes(const char *label)
{
    char text[32] = "";
    int file = must(open("/sys/kernel/tracing/events/raw_syscalls/sys_enter/id", O_RDONLY));
    must(read(file, text, sizeof text - 1));
    close(file);

    struct perf_event_attr raw = *SAMPLER(.sample_type = ID_AND_RAW, .disabled = 1);
    struct perf_event_attr call = *SAMPLER(.sample_type = ID_AND_RAW, .disabled = 1);
    raw.config = atoi(text);
    int of_call = named("named", open_self(&call));
    int of_raw = named("raw", open_self(&raw));
    struct ring ring = map_ring(of_call, &call, 1);
    struct record record;
    control(of_raw, SET_OUTPUT, of_call);
    control(of_raw, SET_FILTER, "id == 8");
    control(of_call, ENABLE, 0);
    control(of_raw, ENABLE, 0);
    hit(1);
    while (next_record(&ring, &record))
        say("%s: %s", label, name_of(&event_names, record.word[1]));
    unmap_ring(&ring);
    close(of_call);
    close(of_raw);
}

static void orphan(void)
{
    struct perf_event_attr attr = *DUMMY(.task = 1, .inherit = 1);
    pin(0);
    keep_contexts_apart();
    struct ring ring = map_ring(open_on(&attr, 0, 0), &attr, 1);
    int parent_gone[2], orphan_gone[2];
    char byte;
    must(pipe(parent_gone));
    must(pipe(orphan_gone));
    pid_t parent = must(fork());
    if (!parent) {
        close(parent_gone[1]);
        _exit(must(fork()) ? 0 : read(parent_gone[0], &byte, 1));
    }
    close(orphan_gone[1]);
    must(waitpid(parent, NULL, 0));
    discard_records(&ring);
    close(parent_gone[1]);
    must(read(orphan_gone[0], &byte, 1));

    struct record record;
    while (!next_record(&ring, &record))
        usleep(1000);
    say("an orphan's %s has the parent %llu", record_name(&record), record.word[1] >> 32);
}

int main(void)
{
    order_of_probes("named opened first");
    close_disabled_leader("a sibling gains the time that its leader held it back", false);
    close_disabled_leader("and so it does if it has just been read", true);
    orphan();
}
