/*
 * Reading, writing and seeking, whatever the kind of file. Linux: fs/read_write.c.
 */
#include "src/kernel/sys/read_write.h"
#include "src/kernel/sys/event.h"
#include "src/kernel/sys/node.h"
#include "src/kernel/sys/stream.h"

#include <linux/magic.h>
#include <sys/uio.h>

static int check_mode(const struct sys_file *file, bool writes)
{
	if (file_check_mode(file, writes))
		return -EBADF;
	return writes && file->event ? refuse(EINVAL, "an event cannot be written to") : 0;
}

static int check_pieces(const struct iovec *pieces, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((ssize_t)pieces[i].iov_len < 0)
			return refuse(EINVAL, "the length of piece %zu is negative", i);
	for (size_t i = 0; i < count; i++)
		if (!is_user_range((uintptr_t)pieces[i].iov_base, pieces[i].iov_len))
			return refuse(EFAULT, "piece %zu is not in user memory", i);
	return 0;
}

static long transfer_piece(const struct sys_call *call, struct sys_file *file, bool writes,
			   const struct iovec *piece, uint64_t *position)
{
	const uint64_t address = (uintptr_t)piece->iov_base;
	long length = file_pin(file);

	if (length)
		return length;
	if (file->event)
		length = event_file_read(call, file, address, piece->iov_len);
	else
		length = (writes ? node_write : node_read)(call, file, address, piece->iov_len,
							   READ_ONCE(*position));
	file_unpin(file);
	if (length > 0 && !file->event)
		WRITE_ONCE(*position, READ_ONCE(*position) + length);
	return length;
}

/* Each piece is a call of its own, until one is not filled. Linux: do_loop_readv_writev(). */
static long transfer_each(const struct sys_call *call, struct sys_file *file, unsigned int form,
			  const struct iovec *pieces, size_t count, uint64_t *position)
{
	long total = 0;

	while (count && !pieces[count - 1].iov_len)
		count--;
	if (count && (form & OPTIONS) && ((int)call->args[5] & ~RWF_HIPRI))
		return refuse(EOPNOTSUPP, "the file takes no RWF_ flag");
	for (size_t i = 0; i < count; i++) {
		if (i && !pieces[i].iov_len)
			continue;

		const long length = transfer_piece(call, file, form & WRITES, &pieces[i], position);

		if (length < 0)
			return total ?: length;
		total += length;
		if ((size_t)length != pieces[i].iov_len)
			break;
	}
	return total;
}

NOINLINE static long transfer_pieces(const struct sys_call *call, struct sys_file *file,
				     unsigned int form, uint64_t *position)
{
	const uint32_t count = (uint32_t)call->args[2];
	struct iovec pieces[IOV_MAX];

	if (count > IOV_MAX)
		return refuse(EINVAL, "a call takes 0 to IOV_MAX pieces");
	return copy_from_user(call, pieces, call->args[1], count * sizeof(*pieces))
		       ?: check_pieces(pieces, count)
		       ?: transfer_each(call, file, form, pieces, count, position);
}

long sys_transfer(struct sys_call *call, struct sys_file *file, unsigned int form)
{
	uint64_t offset = call->args[3];
	const bool has_offset = (form & OFFSET) && !((form & OPTIONS) && offset == UINT64_MAX);
	const struct iovec whole = { (void *)call->args[1], call->args[2] };
	uint64_t *position = has_offset ? &offset : &file->position;

	if (has_offset && offset > INT64_MAX)
		return refuse(EINVAL, "the offset is negative");
	if (has_offset && file_can_wait(file))
		return refuse(ESPIPE, "an event or a stream has no offsets");

	const int error =
		check_mode(file, form & WRITES)
			?: file->event || call->is_repeat
			   ? 0
			   : file_should_fail(file, form & WRITES ? FAILING_WRITE : FAILING_READ);

	if (error)
		return error;
	if (!(form & PIECES) && !is_user_range(call->args[1], call->args[2]))
		return refuse(EFAULT, "the buffer is not in user memory");

	const long result = form & PIECES
				    ? transfer_pieces(call, file, form, position)
				    : transfer_piece(call, file, form & WRITES, &whole, position);

	if (result == -EAGAIN && !file->event && file_can_wait(file) &&
	    !(READ_ONCE(file->flags) & O_NONBLOCK))
		return stream_wait(call, file, FS_WAIT_TO_READ);
	return result;
}

long sys_lseek(struct sys_call *call, struct sys_file *file)
{
	const uint32_t whence = (uint32_t)call->args[2];
	uint64_t position = call->args[1];

	if (file_can_wait(file) && whence <= SEEK_HOLE)
		return refuse(ESPIPE, "an event or a stream has no offsets");
	if (whence == SEEK_CUR)
		position += READ_ONCE(file->position);
	else if (whence == SEEK_END)
		position += node_size(file->mode, file->magic);
	if (whence > SEEK_END || position > INT64_MAX)
		return refuse(EINVAL, "the file has no such place");
	WRITE_ONCE(file->position, position);
	return (long)position;
}

long sys_fsync(struct sys_call *call UNUSED, struct sys_file *file)
{
	return S_ISREG(file->mode) && file->magic == SYSFS_MAGIC ? 0 : -EINVAL;
}

long sys_ftruncate(struct sys_call *call, struct sys_file *file)
{
	return (int64_t)call->args[1] < 0 || !S_ISREG(file->mode) || check_mode(file, true)
		       ? -EINVAL
		       : 0;
}

long sys_fallocate(struct sys_call *call, struct sys_file *file)
{
	if ((int64_t)call->args[2] < 0 || (int64_t)call->args[3] <= 0)
		return -EINVAL;
	return file->event ? -ENODEV : check_mode(file, true) ?: -EOPNOTSUPP;
}

long sys_fadvise(struct sys_call *call, struct sys_file *file UNUSED)
{
	return (int64_t)call->args[2] < 0 || (uint32_t)call->args[3] > POSIX_FADV_NOREUSE ? -EINVAL
											  : 0;
}

/* Programs take this error as the sign to read and write instead. */
static long refuse_copy(const struct sys_call *call, uint64_t first, uint64_t second)
{
	struct sys_file *file = file_get(call, first) ?: file_get(call, second);

	if (!file)
		return PASS;
	file_put(file);
	return refuse(EINVAL, "the file's bytes can only be read and written");
}

long sys_sendfile(struct sys_call *call)
{
	return refuse_copy(call, call->args[0], call->args[1]);
}

long sys_copy_file_range(struct sys_call *call)
{
	return refuse_copy(call, call->args[0], call->args[2]);
}
