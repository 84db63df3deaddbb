/*
 * Use libperfsim on a thread, close the libraries, and go on: the thread ends, and the process
 * forks.
 *
 *   unload LIBRARY [perfsim-jemalloc or perfsim-intercept]
 *
 * The second is closed first, while libperfsim still has pointers into it.
 */
#include <dlfcn.h>
#include <perfsim/jemalloc.h>
#include <perfsim/perfsim.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "%s failed\n", what);
	exit(EXIT_FAILURE);
}

static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	require(library, library ? path : dlerror());
	return library;
}

static void *use(void *data)
{
	char **paths = data;
	void *library = load(paths[0]), *other = paths[1] ? load(paths[1]) : NULL;
	struct perfsim_machine *machine;

	if (other && FUNCTION(other, perfsim_jemalloc))
		require(!FUNCTION(library,
				  perfsim_set_allocator)(FUNCTION(other, perfsim_jemalloc)()),
			"choosing jemalloc");
	if (other)
		dlclose(other);
	require(!FUNCTION(library, perfsim_machine_create)(NULL, &machine), "creating a machine");
	require(!FUNCTION(library, perfsim_machine_destroy)(machine), "destroying it");
	dlclose(library);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int status;

	require(argc > 1, "reading the arguments");
	require(!pthread_create(&thread, NULL, use, argv + 1) && !pthread_join(thread, NULL),
		"the thread");
	if (!fork())
		_exit(EXIT_SUCCESS);
	require(wait(&status) > 0 && !status, "the child");
	return EXIT_SUCCESS;
}
