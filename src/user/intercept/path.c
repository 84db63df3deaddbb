/*
 * Looking a path up among a machine's files. Linux: path_lookupat(), over sysfs and tracefs.
 */
#include "src/user/intercept/path.h"
#include "src/user/intercept/guest.h"

#include <limits.h>
#include <perfsim/files.h>
#include <stdlib.h>
#include <string.h>

#define CPUS "/sys/devices/system/cpu"
#define PMUS "/sys/bus/event_source/devices"
#define TRACEFS "/sys/kernel/tracing"

/* The first that fits decides. Any other path is the host's. */
static const struct tree {
	const char *path;
	const char *stands_for;
	enum {
		WHOLE,	    /* what the machine does not have there does not exist */
		SOME_FILES, /* what it does not have is the host's, as are the directories */
		SOME_TREES, /* the same, but a directory that it has is its own */
	} share;
} trees[] = {
	{ "/sys/bus/event_source", "/sys/bus/event_source", WHOLE },
	{ TRACEFS, TRACEFS, WHOLE },
	{ "/sys/kernel/debug/tracing", TRACEFS, WHOLE },
	{ "/sys/devices/cpu", PMUS "/cpu", WHOLE },
	{ "/sys/devices/cpu_core", PMUS "/cpu_core", WHOLE },
	{ "/sys/devices/cpu_atom", PMUS "/cpu_atom", WHOLE },
	{ CPUS, CPUS, SOME_FILES },
	{ "/sys/devices", PMUS, SOME_TREES },
	{ "/proc/sys/kernel", "/proc/sys/kernel", SOME_FILES },
};

/* Write the absolute @path without ".", ".." and spare slashes. It cannot become longer. */
static void tidy(const char *path, char *tidied)
{
	size_t length = 0;

	while (*(path += strspn(path, "/"))) {
		const size_t part = strcspn(path, "/");

		if (part == 2 && !strncmp(path, "..", 2)) {
			while (length && tidied[--length] != '/')
				continue;
		} else if (part != 1 || *path != '.') {
			tidied[length++] = '/';
			memcpy(tidied + length, path, part);
			length += part;
		}
		path += part;
	}
	tidied[length] = '\0';
}

/* What follows @directory in @path: "" or "/...", or NULL if @path is not there. */
static const char *inside(const char *path, const char *directory)
{
	const size_t length = strlen(directory);

	return !strncmp(path, directory, length) && (!path[length] || path[length] == '/')
		       ? path + length
		       : NULL;
}

static int add_entry(struct path_node *node, const char *name)
{
	const size_t length = strcspn(name, "/");

	for (size_t i = node->entry_count; i--;)
		if (!strncmp(node->entries[i].name, name, length) && !node->entries[i].name[length])
			return 0;

	struct path_entry *entries =
		reallocarray(node->entries, node->entry_count + 1, sizeof(*entries));

	if (!entries)
		return -ENOMEM;
	node->entries = entries;
	entries[node->entry_count] = (struct path_entry){ strndup(name, length), name[length] };
	return entries[node->entry_count++].name ? 0 : -ENOMEM;
}

struct search {
	const char *path;
	struct path_node *node;
};

static int visit(const char *path, const char *text, void *data)
{
	const struct search *search = data;
	const char *rest = inside(path, search->path);

	if (!rest)
		return 0;
	if (*rest)
		return add_entry(search->node, rest + 1);
	search->node->text = strdup(text);
	return search->node->text ? 1 : -ENOMEM;
}

static void set_error(struct path_node *node, int error)
{
	path_node_free(node);
	memset(node, 0, sizeof(*node));
	node->error = error;
}

static bool find_in(const struct tree *tree, const char *rest, struct path_node *node)
{
	struct guest *guest = *rest || tree->share == WHOLE ? guest_enter_current() : NULL;
	char path[PATH_MAX + sizeof(PMUS "/cpu_core")];

	if (!guest)
		return false;
	snprintf(path, sizeof(path), "%s%s", tree->stands_for, rest);
	*node = (struct path_node){ 0 };

	const int result =
		perfsim_file_walk(guest->machine, path, visit, &(struct search){ path, node });

	guest_leave(guest);
	if (result >= 0 && (node->text || (node->entry_count && tree->share != SOME_FILES)))
		return true;
	set_error(node, result < 0 ? result : -ENOENT);
	return result < 0 || tree->share == WHOLE;
}

/* Apart from path_find(), so that other paths do not need the stack for it. */
NOINLINE static bool find_tidied(const char *path, struct path_node *node)
{
	char tidied[PATH_MAX];

	tidy(path, tidied);
	for (const struct tree *tree = trees; tree < trees + ARRAY_SIZE(trees); tree++) {
		const char *rest = inside(tidied, tree->path);

		if (rest)
			return find_in(tree, rest, node);
	}
	return false;
}

bool path_find(const char *path, struct path_node *node)
{
	if (!path || *path != '/' || !strstr(path, "/sys/") || strlen(path) >= PATH_MAX ||
	    !find_tidied(path, node))
		return false;
	if (node->text && path[strlen(path) - 1] == '/')
		set_error(node, -ENOTDIR);
	return true;
}

void path_node_free(const struct path_node *node)
{
	for (size_t i = 0; i < node->entry_count; i++)
		free(node->entries[i].name);
	free(node->entries);
	free(node->text);
}
