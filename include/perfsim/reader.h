/*
 * Reading a perf ring, and taking its records apart. These calls use only the mapped memory, so
 * they also read a ring that a real kernel writes. They allocate nothing and take no lock, and
 * may be called from any thread or context.
 *
 *     struct perfsim_reader reader;
 *     struct perfsim_sample sample;
 *
 *     perfsim_reader_init(&reader, page, &attr, 0);
 *     while (perfsim_reader_next_sample(&reader, &sample) > 0)
 *             use(sample.time, sample.raw);
 */
#ifndef PERFSIM_READER_H
#define PERFSIM_READER_H

#include <linux/perf_event.h>
#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** One counter of a read: see perfsim_counts_at(). */
struct perfsim_count {
	uint64_t value;
	uint64_t id;   /**< with PERF_FORMAT_ID */
	uint64_t lost; /**< with PERF_FORMAT_LOST */
};

/** What reading an event or a group gave, in any read_format. */
struct perfsim_counts {
	uint64_t count; /**< of counters: 1 unless PERF_FORMAT_GROUP */
	uint64_t time_enabled;
	uint64_t time_running;
	uint64_t read_format;
	const uint64_t *words; /**< the undecoded read */
};

/** A set of registers, in the order of the bits in the attr's mask. */
struct perfsim_sample_regs {
	uint64_t abi; /**< PERF_SAMPLE_REGS_ABI_NONE if there are none */
	uint64_t count;
	const uint64_t *values;
};

/**
 * The fields of a record, named after their PERF_SAMPLE_ bits. Those not asked for are zero.
 * Pointers lead into the record, and last as long as it does.
 */
struct perfsim_sample {
	struct perf_event_header header;
	uint64_t id; /**< from PERF_SAMPLE_ID or PERF_SAMPLE_IDENTIFIER */
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t addr;
	uint64_t stream_id;
	uint32_t cpu;
	uint64_t period;
	struct perfsim_counts read;
	uint64_t callchain_count;
	const uint64_t *callchain;
	uint32_t raw_size;
	const void *raw; /**< only 4-byte aligned: copy it to a struct with 64-bit members */
	uint64_t branch_count;
	uint64_t branch_hw_index;
	const struct perf_branch_entry *branches;
	const uint64_t *branch_counters;
	struct perfsim_sample_regs regs_user;
	uint64_t stack_size; /**< the room that the user stack was given */
	uint64_t stack_used; /**< how much of that was filled */
	const void *stack;
	uint64_t weight; /**< a union perf_sample_weight, with PERF_SAMPLE_WEIGHT_STRUCT */
	uint64_t data_src;
	uint64_t transaction;
	struct perfsim_sample_regs regs_intr;
	uint64_t phys_addr;
	uint64_t cgroup;
	uint64_t data_page_size;
	uint64_t code_page_size;
	uint64_t aux_size;
	const void *aux;
	/** In a record that is not a sample: what lies between its header and its trailer. */
	uint64_t body_size;
	const void *body;
	uint64_t reserved[8];
};

/** The ring is mapped read-only, so the writer overwrites it and data_tail is left alone. */
#define PERFSIM_READER_OVERWRITE 1U

/** A place in a ring, with room for one record (64 KiB). There is nothing to release. */
struct perfsim_reader {
	uint64_t lost; /**< the sum of the PERF_RECORD_LOST records read so far */
	struct {
		struct perf_event_mmap_page *page;
		uint64_t sample_type, read_format, branch_sample_type, regs_user, regs_intr;
		uint64_t position, pass_head, pass_end;
		bool overwrite, backward, in_pass;
		uint64_t reserved[8];
		uint64_t record[8192];
	} internal;
};

/**
 * Start to read the ring at @page, which an event with @attr writes. @attr is not kept.
 * A ring has one reader at a time.
 *
 * @return 0, -EINVAL, or -EBADMSG if @page does not describe a ring.
 */
PERFSIM_API int perfsim_reader_init(struct perfsim_reader *reader,
				    struct perf_event_mmap_page *page,
				    const struct perf_event_attr *attr, unsigned int flags);

/**
 * Take the next record. *@record is a copy in one piece, which lasts until @reader's next call.
 *
 * A forward ring is read oldest first, and each record's space goes back to the writer at once.
 * A backward ring is read newest first, down to the records already read or to one that is partly
 * overwritten. The call that then returns 0 gives the space back, and the next starts a new pass.
 *
 * Another thread may be writing, unless the ring is one that overwrites: pause that first.
 *
 * @return 1, or 0 if there is none for now. -EBADMSG if the ring is corrupt; nothing is consumed.
 *         -EOVERFLOW if a forward ring has overwritten the reader's place, after which no record's
 *         start can be found: reading goes on with the next one written.
 */
PERFSIM_API int perfsim_reader_next(struct perfsim_reader *reader,
				    const struct perf_event_header **record);

/**
 * Take records up to the next sample, and decode that. Losses on the way add to @reader->lost.
 *
 * @return 1, 0, or an error of perfsim_reader_next() or perfsim_record_decode().
 */
PERFSIM_API int perfsim_reader_next_sample(struct perfsim_reader *reader,
					   struct perfsim_sample *sample);

/**
 * Decode @record, which is 8-byte aligned and comes from an event with @attr: every field of a
 * sample, or the sample_id_all trailer of another record. It reads only header.size bytes.
 *
 * @return 0, -EBADMSG if the record does not match @attr, or -EINVAL for an unknown sample field.
 */
PERFSIM_API int perfsim_record_decode(const struct perf_event_attr *attr,
				      const struct perf_event_header *record,
				      struct perfsim_sample *sample);

/**
 * Decode the result of reading an event, which is 8-byte aligned and must outlast @counts.
 *
 * @return the bytes used, -EBADMSG if @size is too few, or -EINVAL for an unknown format.
 */
PERFSIM_API ssize_t perfsim_counts_decode(uint64_t read_format, const void *data, size_t size,
					  struct perfsim_counts *counts);

/** Counter @index of @counts, the leader being 0. All zero if there is no such counter. */
PERFSIM_API struct perfsim_count perfsim_counts_at(const struct perfsim_counts *counts,
						   size_t index);

/**
 * Name the unread records of the ring at @page in one line, as in "SAMPLE*3 LOST(30) SAMPLE", by
 * snprintf()'s rules. Nothing is consumed. Where the rest cannot be read, it ends with "CORRUPT"
 * or "OVERWRITTEN". It takes 64 KiB of stack.
 *
 * @return the length of the whole text, or an error of perfsim_reader_init().
 */
PERFSIM_API ssize_t perfsim_ring_summary(const struct perf_event_mmap_page *page,
					 const struct perf_event_attr *attr, char *buffer,
					 size_t size);

/**
 * The same at length, for a failed test to show: the head, the tail and the summary, and then a
 * line for each record with its main fields. The wording may change.
 */
PERFSIM_API ssize_t perfsim_ring_print(const struct perf_event_mmap_page *page,
				       const struct perf_event_attr *attr, char *buffer,
				       size_t size);

PERFSIM_END_DECLS

#endif
