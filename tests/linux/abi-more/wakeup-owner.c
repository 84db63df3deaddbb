/* Who gets the signal of O_ASYNC, and how it looks through a signalfd. */
#include "abi.h"
#include <sys/signalfd.h>

static long take_signals(long fd)
{
    say_signals("the thread has", fd);
    return 0;
}

int main(void)
{
    int fd = open_self(SAMPLER());
    signal_me(fd, SIGRTMIN);
    say_yes("F_GETFL shows O_ASYNC", fcntl(fd, F_GETFL) & O_ASYNC);
    say_yes("F_GETOWN", fcntl(fd, F_GETOWN) == getpid());
    say_yes("F_GETSIG", fcntl(fd, F_GETSIG) == SIGRTMIN);

    sigset_t set = wakeup_signals();
    struct signalfd_siginfo info[4];
    int reader = must(signalfd(-1, &set, SFD_NONBLOCK));
    hits(2);
    say_result("signalfd gives", read(reader, info, sizeof info));
    say("code %d, errno %d, band %#x, own fd %d", info[1].ssi_code, info[1].ssi_errno, info[1].ssi_band, info[1].ssi_fd == fd);
    must(fcntl(fd, F_SETSIG, 0));
    hit(1);
    say_result("plain SIGIO", read(reader, info, sizeof info));
    say("signal %d, code %d, band %#x, fd %d", info[0].ssi_signo, info[0].ssi_code, info[0].ssi_band, info[0].ssi_fd);
    must(fcntl(fd, F_SETSIG, SIGRTMIN));

    struct task *thread = start_thread("thread");
    must(fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread->tid}));
    hits(2);
    say_signals("owned by a thread, main has", fd);
    call_in(thread, take_signals, fd);

    must(fcntl(fd, F_SETOWN, 0));
    hits(2);
    say_signals("no owner", fd);
    must(fcntl(fd, F_SETOWN, getpid()));
    must(ioctl(fd, FIOASYNC, &(int){0}));
    hits(2);
    say_signals("FIOASYNC off", fd);
    int copy = dup(fd);
    must(ioctl(copy, FIOASYNC, &(int){1}));
    hits(1);
    say_signals("FIOASYNC on, through a dup", copy);
    control(fd, DISABLE, 0);

    pin(0);
    keep_contexts_apart();
    fd = open_on(SAMPLER(.inherit = 1), 0, 0);
    signal_me(fd, SIGRTMIN);
    thread = start_thread("heir");
    call_in(thread, hits, 2);
    say_signals("2 hits in a thread that inherited it", fd);
}
