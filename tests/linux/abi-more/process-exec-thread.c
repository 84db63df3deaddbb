/* A thread that is not the leader calls exec. */
#include "abi.h"

static char *self;
static int orders[2], replies[2];

static void *exec_self(void *unused)
{
    long tid = gettid();
    must(write(replies[1], &tid, sizeof tid));
    must(read(orders[0], &tid, 1));
    hits(2);
    must(execv(self, (char *[]){self, "again", NULL}));
    return unused;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return hits(5);
    self = argv[0];
    must(pipe(orders));
    must(pipe(replies));
    pid_t child = must(fork());
    if (!child) {
        pthread_t thread;
        pthread_create(&thread, NULL, exec_self, NULL);
        pause();
    }
    long tid;
    must(read(replies[0], &tid, sizeof tid));
    add_name(&task_names, child, "leader");
    add_name(&task_names, tid, "thread");

    struct perf_event_attr *attr = SAMPLER(.comm = 1, .task = 1, .sample_type = PERF_SAMPLE_TID, .sample_period = 2);
    int on_leader = open_on(attr, child, -1), on_thread = open_on(attr, tid, -1);
    struct ring of_leader = map_ring(on_leader, attr, 1), of_thread = map_ring(on_thread, attr, 1);
    must(write(orders[1], "", 1));
    int status;
    must(waitpid(child, &status, 0));
    say("status: %d", status);
    say_count("the leader's count", on_leader);
    say_count("the thread's count", on_thread);
    say_records("leader", &of_leader);
    say_records("thread", &of_thread);
    say_poll("leader", on_leader);
    say_poll("thread", on_thread);
}
