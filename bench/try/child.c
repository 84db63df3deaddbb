/*
 * Starting a program with a pipe at each end, and learning how it ended.
 */
#include "bench/try/try.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

struct child child_start(const char *folder, const char *program, const char *const *arguments)
{
	char *path = folder ? cli_format("%s/%s", folder, program) : cli_format("%s", program);
	posix_spawn_file_actions_t actions;
	int input[2], output[2];
	struct child child;
	size_t count = 0;

	while (arguments[count])
		count++;

	char **words = cli_allocated(calloc(count + 2, sizeof(*words)));

	words[0] = path;
	memcpy(words + 1, arguments, count * sizeof(*words));
	bench_require(!pipe2(input, O_CLOEXEC) && !pipe2(output, O_CLOEXEC),
		      "cannot make a pipe: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);

	const int error = posix_spawnp(&child.pid, path, &actions, NULL, words, environ);

	bench_require(!error, "cannot start %s: %s", path, strerror(error));
	posix_spawn_file_actions_destroy(&actions);
	close(input[0]);
	close(output[1]);
	child.input = cli_allocated(fdopen(input[1], "w"));
	child.output = cli_allocated(fdopen(output[0], "r"));
	free(words);
	free(path);
	return child;
}

const char *child_finish(struct child *child, bool unwanted)
{
	static char how[48];
	int status = 0;

	if (unwanted)
		kill(child->pid, SIGKILL);
	fclose(child->input);
	fclose(child->output);
	waitpid(child->pid, &status, 0);
	if (!WIFSIGNALED(status))
		return status ? "failed" : NULL;
	if (WTERMSIG(status) == SIGALRM)
		return "hung";
	snprintf(how, sizeof(how), "was killed by SIG%s", sigabbrev_np(WTERMSIG(status)) ?: "RT");
	return how;
}
