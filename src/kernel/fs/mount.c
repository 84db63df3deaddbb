/*
 * Finding a node by its absolute path, and walking over all of them. Linux: fs/namespace.c.
 */
#include "src/kernel/fs/mount.h"
#include "sim/alloc.h"
#include "sim/list.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

const struct fs_kind fs_empty_folder = { .children = (const struct fs_kind[]){ { 0 } } };

const struct fs_mount *fs_mount_of(const struct fs_mount *const *tables, const char *path)
{
	const struct fs_mount *best = NULL;

	for (; *tables; tables++) {
		for (const struct fs_mount *mount = *tables; mount->path; mount++) {
			const size_t length = strlen(mount->path);

			if (!strncmp(path, mount->path, length) &&
			    (!path[length] || path[length] == '/') &&
			    (!best || length > strlen(best->path)))
				best = mount;
		}
	}
	return best;
}

int fs_find(struct perfsim_machine *machine, const struct fs_mount *mount, const char *path,
	    struct fs_node *node)
{
	const char *rest = path + strlen(mount->path);

	*node = (struct fs_node){ .kind = mount->root, .machine = machine };

	const int error = (mount->inside ? fs_lookup(node, mount->inside) : 0)
				  ?: (*rest ? fs_lookup(node, rest + 1) : 0);

	if (mount->share == FS_HIDES_HOST || (error && error != -ENOENT) ||
	    (mount->hides && !fnmatch(mount->hides, rest, FNM_PATHNAME)))
		return error;
	if (error || (fs_is_folder(node) && mount->share == FS_ADDS_FILES))
		return FS_HOSTS;
	return fs_is_folder(node) && mount->share == FS_ADDS_FOLDERS && !*rest ? FS_HOSTS : 0;
}

/* A file or folder that a walk has met. */
struct entry {
	struct cds_list_head link;
	struct fs_node node;
	char *text;
	char path[];
};

struct walk {
	const char *prefix;
	const char *folder;	     /* the path that is being listed */
	struct cds_list_head *place; /* its children go before this */
};

/* A folder is wanted if it leads to the prefix, as well as if it starts with it. */
static int add_entry(const char *name, const struct fs_node *node, void *data)
{
	const struct walk *walk = data;
	char path[PATH_MAX];
	struct text text = text_start(path, sizeof(path));

	text_printf(&text, "%s%s%s", walk->folder, name, fs_is_folder(node) ? "/" : "");
	if (!fs_is_folder(node) && !fs_has_text(node))
		return 0;
	if (text.length >= sizeof(path))
		return refuse(EINVAL, "the path %.100s... is too long", path);
	if (strncmp(path, walk->prefix,
		    min_u64(strlen(walk->prefix), fs_is_folder(node) ? text.length : SIZE_MAX)) !=
	    0)
		return 0;

	struct entry *entry = sim_alloc(sizeof(*entry) + text.length + 1);

	if (!entry)
		return -ENOMEM;
	entry->node = *node;
	memcpy(entry->path, path, text.length);
	list_append(&entry->link, walk->place);
	return 0;
}

/* A text can grow between being measured and being copied. */
static int copy_text(struct entry *entry)
{
	for (struct text text = text_start(NULL, 0);;) {
		const int error = fs_read(&entry->node, &text);

		if (!error && text.length < text.size) {
			entry->text = text.buffer;
			return 0;
		}
		sim_free(text.buffer);
		if (error)
			return error;
		text = text_start(sim_alloc(text.length + 1), text.length + 1);
		if (!text.buffer)
			return -ENOMEM;
	}
}

/* Each folder's children go right after it. What has gone since it was listed is left out. */
static int expand(struct cds_list_head *entries, const char *prefix)
{
	struct entry *entry;

	cds_list_for_each_entry(entry, entries, link) {
		struct walk walk = { prefix, entry->path, entry->link.next };
		const int error = fs_is_folder(&entry->node)
					  ? fs_readdir(&entry->node, add_entry, &walk)
					  : copy_text(entry);

		if (error && error != -ENOENT)
			return error;
	}
	return 0;
}

/* Every text is copied before the first is visited, since @visit may change the machine. */
int fs_walk(struct perfsim_machine *machine, const struct fs_mount *const *tables,
	    const char *prefix, perfsim_file_fn *visit, void *data)
{
	CDS_LIST_HEAD(entries);
	struct walk walk = { prefix, "", &entries };
	struct entry *entry, *next;
	int result = 0;

	for (; *tables; tables++)
		for (const struct fs_mount *mount = *tables; !result && mount->path; mount++)
			if (!mount->is_unlisted)
				result = add_entry(mount->path,
						   &(struct fs_node){ .kind = mount->root,
								      .machine = machine },
						   &walk);
	result = result ?: expand(&entries, prefix);
	cds_list_for_each_entry_safe(entry, next, &entries, link) {
		if (!result && entry->text)
			result = visit(entry->path, entry->text, data);
		sim_free(entry->text);
		sim_free(entry);
	}
	return result;
}
