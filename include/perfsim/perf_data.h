/*
 * Writing files for stock perf: a perf.data recording, and ELF images that name simulated code.
 *
 * A file has no name until it is whole, so a failure or a fatal signal leaves nothing behind, and
 * an earlier file as it was. The same calls give the same bytes. A recording is used by one
 * thread at a time, and not from a signal handler.
 */
#ifndef PERFSIM_PERF_DATA_H
#define PERFSIM_PERF_DATA_H

#include <perfsim/format.h>
#include <perfsim/reader.h>

PERFSIM_BEGIN_DECLS

/** A recording that is being written. */
struct perfsim_data;

enum perfsim_arch {
	PERFSIM_ARCH_X86_64,
	PERFSIM_ARCH_AARCH64,
};

struct perfsim_data_options {
	size_t size;
	enum perfsim_arch arch; /**< whose registers and instructions the records speak of */
	uint32_t cpus;		/**< how many the machine has, or 0 not to say */
};

/**
 * Start a recording that perfsim_data_commit() will put at @path. @options may be NULL.
 *
 * @return 0, -ENOMEM, -EINVAL, -ESPIPE if @path is a pipe or socket, or the host's error.
 */
PERFSIM_API int perfsim_data_create(const char *path, const struct perfsim_data_options *options,
				    struct perfsim_data **out);

/** One event as the user thinks of it, which may be open on many CPUs or tasks. */
struct perfsim_data_event {
	size_t size;
	const struct perf_event_attr *attr;
	const char *name;    /**< as perf shows it; by default a tracepoint's "system:name" */
	const uint64_t *ids; /**< PERF_EVENT_IOC_ID of each; a lone event can do without */
	size_t id_count;
	const struct perfsim_format *format; /**< required for a tracepoint */
};

/**
 * Declare an event, before the first record. Everything is copied. Several events need the same
 * sample_id_all, and PERF_SAMPLE_IDENTIFIER or else one sample_type with PERF_SAMPLE_ID.
 *
 * @return 0, -EINVAL if perf could not read the result, -EBUSY after a record, or -ENOMEM.
 */
PERFSIM_API int perfsim_data_add_event(struct perfsim_data *data,
				       const struct perfsim_data_event *event);

/**
 * Append one 8-byte aligned record. After a host error, every later call gives the same one.
 *
 * @return 0, -EINVAL before any event, -EBADMSG if it fits no declared event, or the host's error.
 */
PERFSIM_API int perfsim_data_write(struct perfsim_data *data,
				   const struct perf_event_header *record);

/**
 * Append every record that @reader has for now.
 *
 * @return the number of samples, or an error of perfsim_reader_next() or perfsim_data_write().
 */
PERFSIM_API ssize_t perfsim_data_drain(struct perfsim_data *data, struct perfsim_reader *reader);

/**
 * Name a task that was there before the recording began. Only 15 bytes of @name are kept.
 *
 * @return as perfsim_data_write().
 */
PERFSIM_API int perfsim_data_write_comm(struct perfsim_data *data, pid_t pid, pid_t tid,
					const char *name);

struct perfsim_data_mapping {
	size_t size;
	pid_t pid; /**< -1 for the kernel's own code */
	uint64_t start, length, offset;
	const char *path;
};

/**
 * Describe code that was mapped before the recording began.
 *
 * @return as perfsim_data_write(), or -ENAMETOOLONG.
 */
PERFSIM_API int perfsim_data_write_mmap(struct perfsim_data *data,
					const struct perfsim_data_mapping *mapping);

/**
 * Finish the file and put it in place. @data is released, whatever the result.
 *
 * @return the file's size, -EINVAL if it has no event, or the host's error.
 */
PERFSIM_API ssize_t perfsim_data_commit(struct perfsim_data *data);

/** Release @data, which may be NULL, and leave no file. */
PERFSIM_API void perfsim_data_discard(struct perfsim_data *data);

/** Where an image's code starts in its file: the offset of its mapping. */
#define PERFSIM_IMAGE_CODE_OFFSET 4096

struct perfsim_symbol {
	const char *name;
	uint64_t address;
	uint64_t length;
};

/** A simulated program: one run of code, and the functions in it. */
struct perfsim_image {
	size_t size;
	enum perfsim_arch arch;
	uint64_t address; /**< of the first byte of code: a multiple of 4096 */
	const void *code; /**< NULL for zeros, when only the names matter */
	size_t code_size; /**< at most 1 GiB */
	const struct perfsim_symbol *symbols;
	size_t symbol_count;
};

/**
 * Write @image as an ELF file at @path.
 *
 * @return 0, -EINVAL if a symbol has no name or lies outside the code, or as perfsim_data_create().
 */
PERFSIM_API int perfsim_image_write(const char *path, const struct perfsim_image *image);

PERFSIM_END_DECLS

#endif
