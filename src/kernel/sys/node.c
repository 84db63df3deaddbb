/*
 * A machine's file or folder, once it is open. Linux: fs/seq_file.c and fs/readdir.c.
 *
 * An open text finds its node by its path at each use, so it needs no hold on it.
 * A read from the start makes the whole text, and later reads go on through that copy.
 */
#include "src/kernel/sys/node.h"
#include "src/kernel/sys/stream.h"
#include "src/kernel/sys/tree.h"

#include <dirent.h>
#include <linux/magic.h>

typedef int print_fn(const struct sys_file *file, const struct fs_node *node, struct text *text);

off_t node_size(mode_t mode, long magic)
{
	return S_ISREG(mode) && magic == SYSFS_MAGIC ? SIM_PAGE_SIZE : 0;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
	return hash;
}

/* The same for a path as for its folder and its name. */
ino_t node_inode(const char *folder, const char *name)
{
	const uint64_t hash = hash_text(1, folder);

	return (name ? hash_text(hash_text(hash, "/"), name) : hash) >> 1;
}

static int find_node(const struct sys_file *file, struct fs_node *node)
{
	const int result = tree_find(file->machine->machine, file->path, node);

	if (result == FS_HOSTS || result == -ENOENT)
		return refuse(ENODEV, "%s has gone since it was opened", file->path);
	return result;
}

/* Most texts fit at once. That matters for one that reads a clock which counts its readings. */
#define USUAL_TEXT 512

/* A text can grow between being measured and being copied. */
static int refresh(struct sys_file *file, print_fn *print)
{
	struct text text = text_start(malloc(USUAL_TEXT), USUAL_TEXT);
	struct fs_node node;
	int error = text.buffer ? find_node(file, &node) : refuse(ENOMEM, "out of memory");

	while (!error && !(error = print(file, &node, &text)) && text.length >= text.size) {
		free(text.buffer);
		text = text_start(malloc(text.length + 1), text.length + 1);
		error = text.buffer ? 0 : refuse(ENOMEM, "out of memory");
	}
	if (!error) {
		char *fresh = text.buffer;

		perfsim_private_lock();
		text.buffer = file->text;
		WRITE_ONCE(file->text, fresh);
		file->length = text.length;
		perfsim_private_unlock();
	}
	free(text.buffer);
	return error;
}

/* Returns how much of the text from @position on has gone to @address, or an errno. */
static long copy_text(const struct sys_call *call, struct sys_file *file, print_fn *print,
		      uint64_t address, size_t size, uint64_t position)
{
	const int error = !position || !READ_ONCE(file->text) ? refresh(file, print) : 0;
	size_t length = 0;

	if (error)
		return error;
	perfsim_private_lock();

	const char *from = file->text + min_u64(position, file->length);
	const size_t left = file->text + file->length - from;

	/* A listing is given in whole entries. */
	while (S_ISDIR(file->mode) && left - length > offsetof(struct dirent64, d_name)) {
		uint16_t entry;

		memcpy(&entry, from + length + offsetof(struct dirent64, d_reclen), sizeof(entry));
		if (!entry || entry > min_u64(size, left) - length)
			break;
		length += entry;
	}
	length = S_ISDIR(file->mode) ? length : min_u64(size, left);

	const long result = left && !length ? -EINVAL : copy_to_user(call, address, from, length);

	perfsim_private_unlock();
	return result ?: (long)length;
}

static int print_file(const struct sys_file *file UNUSED, const struct fs_node *node,
		      struct text *text)
{
	return fs_read(node, text);
}

long node_read(const struct sys_call *call, struct sys_file *file, uint64_t address, size_t size,
	       uint64_t position)
{
	if (file_can_wait(file))
		return stream_read(call, file, address, size);
	if (S_ISDIR(file->mode))
		return refuse(EISDIR, "a folder is read with getdents64()");
	if (position && file->opened->file.node.kind->is_read_once)
		return 0;
	return size ? copy_text(call, file, print_file, address, size, position) : 0;
}

/* A file that takes bytes says how many, and the writer comes back with the rest. */
static long put_bytes(const struct sys_call *call, struct sys_file *file, uint64_t address,
		      size_t size)
{
	char bytes[FS_MAX_WRITE + 1];
	const size_t length = min_u64(size, FS_MAX_WRITE);
	struct fs_node node; /* found afresh, since an event's id can have passed to another */

	bytes[length] = '\0';
	return copy_from_user(call, bytes, address, length) ?: find_node(file, &node)
		       ?: node.kind->put(&node, bytes, length);
}

/* The line that began with @start goes by itself, since a file takes FS_MAX_WRITE bytes at most. */
static int write_after(const struct fs_node *node, const char *start, const char *text,
		       uint64_t position)
{
	const char *rest = strchrnul(text, '\n');
	char line[FS_MAX_WRITE + 1];
	struct text whole = text_start(line, sizeof(line));

	rest += *rest != '\0';
	text_printf(&whole, "%s%.*s", start, (int)(rest - text), text);
	return fs_write(node, line, position) ?: *rest ? fs_write(node, rest, position) : 0;
}

static int refuse_nul(void)
{
	return refuse(EINVAL, "a line has a NUL in it");
}

static long write_lines(const struct sys_call *call, struct sys_file *file, uint64_t address,
			size_t size, uint64_t position)
{
	char text[FS_MAX_WRITE + 1];
	size_t length = min_u64(size, FS_MAX_WRITE);
	struct fs_node node;

	if (!size || copy_from_user(call, text, address, length))
		return size ? -EFAULT : 0;

	text[length] = '\0';

	const bool has_nul = file->opened->file.node.kind->refuses_nul && strlen(text) < length;
	char *last_line_end = memrchr(text, '\n', has_nul ? strlen(text) : length), *rest = NULL;

	if (has_nul && !last_line_end)
		return refuse_nul();
	if (has_nul)
		last_line_end[1] = '\0'; /* the lines before it have their effect */
	/*
	 * A longer text is taken in whole lines, and the writer comes back with the rest. One of
	 * whole pages is a buffer that has filled and may end anywhere, so its last line waits.
	 */
	if (last_line_end && !has_nul && size >= FS_MAX_WRITE) {
		if (size % FS_MAX_WRITE)
			length = last_line_end + 1 - text;
		else if (last_line_end[1] && !(rest = strdup(last_line_end + 1)))
			return -ENOMEM;
		last_line_end[1] = '\0';
	}

	char *start = __atomic_exchange_n(&file->unfinished, NULL, __ATOMIC_ACQ_REL);
	int error = find_node(file, &node);

	if (!error)
		error = start ? write_after(&node, start, text, position)
			      : fs_write(&node, text, position);
	if (!error && has_nul)
		error = refuse_nul();
	free(start);
	free(error ? rest : __atomic_exchange_n(&file->unfinished, rest, __ATOMIC_ACQ_REL));
	return error ?: (long)length;
}

long node_write(const struct sys_call *call, struct sys_file *file, uint64_t address, size_t size,
		uint64_t position)
{
	if (file->opened->file.node.kind->put)
		return put_bytes(call, file, address, size);
	return write_lines(call, file, address, size, position);
}

int node_poll(const struct sys_file *file)
{
	struct fs_node node;

	return (file_can_wait(file) ? 0 : find_node(file, &node)) ?: fs_poll(&file->opened->file);
}

struct listing {
	const char *folder;
	struct text *text;
};

static int print_entry(const char *name, const struct fs_node *node, void *data)
{
	const struct listing *listing = data;
	const size_t length = strlen(name);
	struct dirent64 entry;

	/* No path can name it. */
	if (length > NAME_MAX)
		return 0;
	memset(&entry, 0, sizeof(entry));
	entry.d_ino = node_inode(listing->folder, name);
	entry.d_reclen = round_up(offsetof(struct dirent64, d_name) + length + 1, sizeof(uint64_t));
	entry.d_off = (off_t)(listing->text->length + entry.d_reclen);
	entry.d_type = fs_is_folder(node) ? DT_DIR : DT_REG;
	memcpy(entry.d_name, name, length);
	text_append(listing->text, (const char *)&entry, entry.d_reclen);
	return 0;
}

static int print_folder(const struct sys_file *file, const struct fs_node *node, struct text *text)
{
	struct listing listing = { file->path, text };

	print_entry(".", node, &listing);
	print_entry("..", node, &listing);
	return fs_readdir(node, print_entry, &listing);
}

long sys_getdents64(struct sys_call *call, struct sys_file *file)
{
	const uint64_t position = READ_ONCE(file->position);
	long length = S_ISDIR(file->mode) ? file_pin(file) : -ENOTDIR;

	if (length)
		return length;
	length = copy_text(call, file, print_folder, call->args[1], (uint32_t)call->args[2],
			   position);
	file_unpin(file);
	if (length > 0)
		WRITE_ONCE(file->position, position + length);
	return length;
}
