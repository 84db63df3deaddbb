/*
 * Listing a machine's directories. The caller holds a real DIR, so that a call which we do not
 * define finds a valid one. Linux: fs/readdir.c.
 */
#include "src/user/intercept/guest.h"
#include "src/user/intercept/path.h"

#include <stdlib.h>
#include <string.h>

/* It holds only numbers, so no name is found by openat() on the caller's dirfd(). */
#define STAND_IN "/proc/self/task"

#define DOTS 2 /* "." and ".." come first */

struct listing {
	DIR *stream;
	struct path_node directory;
	size_t position;
	struct dirent entry;
	struct cds_list_head node;
};

static CDS_LIST_HEAD(listings);
static uint32_t listing_count;

static struct listing *find(const DIR *stream)
{
	struct listing *listing, *found = NULL;

	if (!READ_ONCE(listing_count))
		return NULL;
	tables_lock();
	cds_list_for_each_entry(listing, &listings, node)
		if (listing->stream == stream)
			found = listing;
	tables_unlock();
	return found;
}

static struct dirent *next_entry(struct listing *listing)
{
	const size_t at = listing->position;

	if (at == DOTS + listing->directory.entry_count)
		return NULL;

	const struct path_entry *entry = at < DOTS ? NULL : &listing->directory.entries[at - DOTS];

	listing->position++;
	listing->entry =
		(struct dirent){ .d_ino = listing->position,
				 .d_off = (off_t)listing->position,
				 .d_reclen = sizeof(struct dirent),
				 .d_type = !entry || entry->is_directory ? DT_DIR : DT_REG };
	snprintf(listing->entry.d_name, sizeof(listing->entry.d_name), "%s",
		 entry ? entry->name
		 : at  ? ".."
		       : ".");
	return &listing->entry;
}

/* Returns 0, or a negative errno having freed @node. */
static int check_directory(const struct path_node *node)
{
	if (!node->text)
		return node->error;
	path_node_free(node);
	return -ENOTDIR;
}

INTERCEPT(DIR *, opendir, const char *path)
{
	struct path_node node;

	if (!path_find(path, &node))
		return REAL(opendir)(path);
	if (libc_result(check_directory(&node)))
		return NULL;

	struct listing *listing = malloc(sizeof(*listing));
	DIR *stream = listing ? REAL(opendir)(STAND_IN) : NULL;

	if (!stream) {
		path_node_free(&node);
		free(listing);
		return NULL;
	}
	*listing = (struct listing){ .stream = stream, .directory = node };
	tables_lock();
	list_append(&listing->node, &listings);
	WRITE_ONCE(listing_count, listing_count + 1);
	tables_unlock();
	return stream;
}

INTERCEPT(struct dirent *, readdir, DIR *stream)
{
	struct listing *listing = find(stream);

	return listing ? next_entry(listing) : REAL(readdir)(stream);
}
ALIAS(readdir64, readdir);

INTERCEPT(void, rewinddir, DIR *stream)
{
	struct listing *listing = find(stream);

	if (listing)
		listing->position = 0;
	else
		REAL(rewinddir)(stream);
}

INTERCEPT(int, closedir, DIR *stream)
{
	struct listing *listing = find(stream);

	if (listing) {
		tables_lock();
		list_remove(&listing->node);
		WRITE_ONCE(listing_count, listing_count - 1);
		tables_unlock();
		path_node_free(&listing->directory);
		free(listing);
	}
	return REAL(closedir)(stream);
}

typedef int choose_fn(const struct dirent *entry);
typedef int compare_fn(const struct dirent **a, const struct dirent **b);

/* Returns how many entries it has put in @chosen, or -ENOMEM with none. */
static int copy_chosen(struct listing *listing, choose_fn *choose, struct dirent **chosen)
{
	int count = 0;

	for (const struct dirent *entry; (entry = next_entry(listing));) {
		if (choose && !choose(entry))
			continue;
		chosen[count] = malloc(sizeof(*entry));
		if (!chosen[count]) {
			while (count--)
				free(chosen[count]);
			return -ENOMEM;
		}
		*chosen[count++] = *entry;
	}
	return count;
}

static int compare_by(const void *a, const void *b, void *compare)
{
	return (*(compare_fn **)compare)((const struct dirent **)a, (const struct dirent **)b);
}

INTERCEPT(int, scandir, const char *path, struct dirent ***entries, choose_fn *choose,
	  compare_fn *compare)
{
	struct listing listing = { 0 };

	if (!path_find(path, &listing.directory))
		return REAL(scandir)(path, entries, choose, compare);
	if (libc_result(check_directory(&listing.directory)))
		return -1;

	struct dirent **chosen = calloc(DOTS + listing.directory.entry_count, sizeof(*chosen));
	const int count = chosen ? copy_chosen(&listing, choose, chosen) : -ENOMEM;

	path_node_free(&listing.directory);
	if (count < 0) {
		free(chosen);
		return (int)libc_result(count);
	}
	if (compare)
		qsort_r(chosen, count, sizeof(*chosen), compare_by, &compare);
	*entries = chosen;
	return count;
}
ALIAS(scandir64, scandir);
