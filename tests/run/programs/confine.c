/*
 * confine refuse|kill|no-ptrace COMMAND...: run it as a user who is not root, under a seccomp
 * filter that refuses perf_event_open(), kills whoever calls it, or refuses ptrace().
 */
#include <err.h>
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "too few arguments");

	const unsigned int call = strcmp(argv[1], "no-ptrace") ? SYS_perf_event_open : SYS_ptrace;
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, strcmp(argv[1], "kill") ? SECCOMP_RET_ERRNO | EPERM
								  : SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	/* EINVAL is a user namespace that has no other user, whose root has no privilege either. */
	if (geteuid() == 0 && (setgroups(0, NULL) | setgid(NOBODY) | setuid(NOBODY)) &&
	    errno != EINVAL)
		err(2, "cannot give up root");
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
		err(2, "cannot install the filter");
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
