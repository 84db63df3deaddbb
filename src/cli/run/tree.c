/*
 * The machine's files, in a sorted table with the folders above them. Linux: sysfs and tracefs.
 *
 * An open file or folder is a sealed memfd that holds its text, or its listing in the form that
 * getdents64() gives. Its modification time says which node it is, in whatever process has it.
 */
#include "src/cli/run/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define TRACEFS "/sys/kernel/tracing"
#define EVENT_SOURCE "/sys/bus/event_source"
#define MOUNTS "/proc/mounts"

/* perf record must be able to open it. It is not listed: an empty system fails perf's globs. */
#define FTRACE TRACEFS "/events/ftrace"

/* The tv_sec of every such memfd. Its tv_nsec is the node's index. */
#define MARK 0x70657266

/* Nothing of the host's shows in these folders. In others, the machine replaces single files. */
static const char *const roots[] = { TRACEFS, EVENT_SOURCE };

static const struct {
	const char *from, *to;
} aliases[] = {
	{ "/sys/kernel/debug/tracing", TRACEFS },
	{ "/sys/devices/cpu", EVENT_SOURCE "/devices/cpu" },
	{ "/sys/devices/cpu_core", EVENT_SOURCE "/devices/cpu_core" },
	{ "/sys/devices/cpu_atom", EVENT_SOURCE "/devices/cpu_atom" },
	{ "/sys/devices/software", EVENT_SOURCE "/devices/software" },
	{ "/sys/devices/tracepoint", EVENT_SOURCE "/devices/tracepoint" },
	{ "/proc/self/mounts", MOUNTS },
};

static struct node *nodes;
static size_t node_count;
static bool any_opened;

/* What follows @folder in @path, if it is that folder or inside it; otherwise NULL. */
static const char *within(const char *path, const char *folder)
{
	const size_t length = strlen(folder);

	if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
		return NULL;
	return path + length;
}

static bool is_in_root(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(roots); i++)
		if (within(path, roots[i]))
			return true;
	return false;
}

static void add_node(const char *path, const char *text)
{
	if (!node_count || is_power_of_2(node_count))
		nodes = cli_allocated(reallocarray(nodes, 2 * node_count + 1, sizeof(*nodes)));
	nodes[node_count++] = (struct node){ cli_allocated(strdup(path)),
					     text ? cli_allocated(strdup(text)) : NULL };
}

static int add_file(const char *path, const char *text, void *unused UNUSED)
{
	const char *previous = node_count ? nodes[node_count - 1].path : "";
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s", path);
	*strrchr(folder, '/') = '\0';
	for (; is_in_root(folder) && !within(previous, folder); *strrchr(folder, '/') = '\0')
		add_node(folder, NULL);
	add_node(path, text);
	return 0;
}

static int compare_nodes(const void *a, const void *b)
{
	return strcmp(((const struct node *)a)->path, ((const struct node *)b)->path);
}

static void load(void)
{
	size_t kept = 1;

	add_node(MOUNTS, "");
	add_node(FTRACE, NULL);
	cli_check(perfsim_file_walk(run_machine, NULL, add_file, NULL));
	qsort(nodes, node_count, sizeof(*nodes), compare_nodes);
	for (size_t i = 1; i < node_count; i++) {
		if (compare_nodes(&nodes[i], &nodes[kept - 1]))
			nodes[kept++] = nodes[i];
		else
			free(nodes[i].path); /* a folder that the walk came back to */
	}
	node_count = kept;
}

static const struct node *lookup(char *path)
{
	if (!nodes)
		load();
	return bsearch(&(struct node){ .path = path }, nodes, node_count, sizeof(*nodes),
		       compare_nodes);
}

int tree_join(char to[PATH_MAX], const char *path)
{
	size_t length = *path == '/' || strcmp(to, "/") == 0 ? 0 : strlen(to);

	for (size_t size; *(path += strspn(path, "/")); path += size) {
		size = strcspn(path, "/");
		if (size == 2 && strncmp(path, "..", size) == 0) {
			while (length && to[--length] != '/')
				continue;
		} else if (size != 1 || *path != '.') {
			if (length + size + 2 > PATH_MAX)
				return -ENAMETOOLONG;
			to[length++] = '/';
			memcpy(to + length, path, size);
			length += size;
		}
	}
	if (!length)
		to[length++] = '/';
	to[length] = '\0';
	return 0;
}

int tree_find(const char *path, const struct node **node)
{
	char own[2 * PATH_MAX];
	const char *rest;

	*node = NULL;
	snprintf(own, sizeof(own), "%s", path);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if ((rest = within(path, aliases[i].from)))
			snprintf(own, sizeof(own), "%s%s", aliases[i].to, rest);
	if (!within(own, "/sys") && !within(own, "/proc/sys/kernel") && !within(own, MOUNTS))
		return 0;
	*node = lookup(own);
	if (*node || !is_in_root(own))
		return 0;

	const struct node *above = NULL;

	while (!above && is_in_root(own)) {
		*strrchr(own, '/') = '\0';
		above = lookup(own);
	}
	return above && above->text ? -ENOTDIR : -ENOENT;
}

struct stat tree_stat(const struct node *node)
{
	return (struct stat){
		.st_dev = makedev(0, 0xfffff),
		.st_ino = node - nodes + 1,
		.st_nlink = 1,
		.st_mode = node->text ? S_IFREG | 0444 : S_IFDIR | 0555,
		.st_size = node->text && tree_magic(node) == SYSFS_MAGIC ? PAGE_SIZE : 0,
		.st_blksize = PAGE_SIZE,
	};
}

long tree_magic(const struct node *node)
{
	if (within(node->path, TRACEFS))
		return TRACEFS_MAGIC;
	return within(node->path, "/sys") ? SYSFS_MAGIC : PROC_SUPER_MAGIC;
}

static void write_entry(FILE *stream, const struct node *node, const char *name)
{
	struct dirent64 entry;

	memset(&entry, 0, sizeof(entry));
	entry.d_ino = tree_stat(node).st_ino;
	entry.d_off = ftell(stream) + ENTRY_SIZE;
	entry.d_reclen = ENTRY_SIZE;
	entry.d_type = node->text ? DT_REG : DT_DIR;
	snprintf(entry.d_name, ENTRY_SIZE - offsetof(struct dirent64, d_name), "%s", name);
	fwrite(&entry, ENTRY_SIZE, 1, stream);
}

static void write_listing(FILE *stream, const struct node *folder)
{
	const size_t length = strlen(folder->path);

	write_entry(stream, folder, ".");
	write_entry(stream, folder, "..");
	for (const struct node *node = folder + 1;
	     node < nodes + node_count && strncmp(node->path, folder->path, length) == 0; node++)
		if (strrchr(node->path, '/') == node->path + length &&
		    strcmp(node->path, FTRACE) != 0)
			write_entry(stream, node, node->path + length + 1);
}

/* A tool that finds tracefs here has no cause to mount it. */
static void write_mounts(FILE *stream)
{
	FILE *host = fopen(MOUNTS, "r");
	char *line = NULL;
	size_t size = 0;

	while (host && getline(&line, &size, host) > 0)
		if (!strstr(line, " tracefs "))
			fputs(line, stream);
	fputs("tracefs " TRACEFS " tracefs ro,nosuid,nodev,noexec,relatime 0 0\n", stream);
	free(line);
	if (host)
		fclose(host);
}

int tree_fill(int fd, const struct node *node)
{
	const struct timespec mark = { MARK, node - nodes };
	char *bytes = NULL;
	size_t size = 0;
	FILE *stream = cli_allocated(open_memstream(&bytes, &size));

	if (!node->text)
		write_listing(stream, node);
	else if (strcmp(node->path, MOUNTS) == 0)
		write_mounts(stream);
	else
		fputs(node->text, stream);
	fclose(stream);

	const bool is_done = write(fd, bytes, size) == (ssize_t)size &&
			     !fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) &&
			     !futimens(fd, (struct timespec[]){ mark, mark });

	free(bytes);
	any_opened = true;
	return is_done ? 0 : -ENOMEM;
}

const struct node *tree_node_of_fd(const struct tracee *tracee, int fd)
{
	struct stat status;

	if (!any_opened || !tracee_stat_fd(tracee, fd, &status) || status.st_nlink ||
	    status.st_mtim.tv_sec != MARK || (size_t)status.st_mtim.tv_nsec >= node_count)
		return NULL;
	return &nodes[status.st_mtim.tv_nsec];
}
