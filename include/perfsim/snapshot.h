/*
 * Reading an AUX area as a tool does: snapshots with their guess at a wrap, and draining in full
 * mode. Also the truth about a snapshot, which no tool has on real hardware. See docs/aux.md.
 *
 * These calls use only mapped memory, so they also read an area that a real kernel writes. Each
 * object is used by one thread at a time, and not from a signal handler.
 */
#ifndef PERFSIM_SNAPSHOT_H
#define PERFSIM_SNAPSHOT_H

#include <linux/perf_event.h>
#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

/** Buffer indexes are below this. */
#define PERFSIM_MAX_AUX_BUFFERS (1 << 20)

/** One mapped AUX area. Zero @old before the first read. */
struct perfsim_aux_buffer {
	struct perf_event_mmap_page *page; /**< has its length, of any size, and its head */
	const void *bytes;
	int index;    /**< tells a reader's buffers apart */
	uint64_t old; /**< the head as the last read left it */
	uint64_t reserved[4];
};

/** Has buffer @index wrapped? @return 1, 0, or a negative errno that fails the snapshot. */
typedef int perfsim_has_wrapped_fn(int index, const void *bytes, size_t length, uint64_t head,
				   void *data);

/** The older form, which corrects @head and @old itself. @return 0 or a negative errno. */
typedef int perfsim_find_snapshot_fn(int index, const void *bytes, size_t length, uint64_t *head,
				     uint64_t *old, void *data);

/** The ways in which perf decides that a buffer has wrapped. */
enum perfsim_wrap_rule {
	PERFSIM_WRAP_NONE,   /**< CoreSight: the pointers are left alone */
	PERFSIM_WRAP_SEARCH, /**< BTS: a word near the end is not zero, or once was */
	PERFSIM_WRAP_PT,     /**< compare with a saved reference, or search if the size is small */
	PERFSIM_WRAP_SPE,    /**< search 512 bytes, but none before the head; its own correction */
};

struct perfsim_aux_reader_options {
	size_t size;
	enum perfsim_wrap_rule rule;
	size_t search_bytes;  /**< for the search: a multiple of 8; 0 means 4,096 */
	size_t psb_period;    /**< for PT's reference, in bytes; 0 means 2,048 */
	size_t snapshot_size; /**< the most that one snapshot takes; 0 means the whole buffer */
	size_t record_size;   /**< if not 0, a chunk's first piece is cut to a multiple of it */
	/** Yours, in place of the rule. If both are given, @find_snapshot wins. */
	perfsim_has_wrapped_fn *has_wrapped;
	perfsim_find_snapshot_fn *find_snapshot;
	void *data;
};

/** The rule for one unit's buffers, with the answers that it remembers. */
struct perfsim_aux_reader;

/** @options may be NULL. @return 0, -EINVAL, -E2BIG or -ENOMEM. */
PERFSIM_API int perfsim_aux_reader_create(const struct perfsim_aux_reader_options *options,
					  struct perfsim_aux_reader **reader);

/** NULL is allowed. */
PERFSIM_API void perfsim_aux_reader_destroy(struct perfsim_aux_reader *reader);

/** What one read found: the bytes of its two pieces, in order. They lie in the buffer itself. */
struct perfsim_aux_chunk {
	int index;
	bool wrapped;	    /**< the corrected pointers span the whole buffer */
	uint64_t old, head; /**< as corrected */
	uint64_t offset;    /**< of the first byte, counted as @head is */
	size_t size;	    /**< of both pieces */
	struct {
		const void *bytes;
		size_t size;
	} pieces[2];
	uint64_t reserved[4];
};

/**
 * Take a snapshot of @buffer, which is mapped read-only. Disable its event first: the head is
 * published only then. After an error, @buffer and every remembered answer are as they were.
 *
 * @return 1, 0 if @chunk is empty, -EINVAL, -ENOMEM, or the callback's error.
 */
PERFSIM_API int perfsim_aux_snapshot(struct perfsim_aux_reader *reader,
				     struct perfsim_aux_buffer *buffer,
				     struct perfsim_aux_chunk *chunk);

/**
 * Find what is unread in @buffer, which is mapped writable. The unit may be running.
 *
 * @return 1, 0 if @chunk is empty, -EINVAL, or -EBADMSG if the head is over a lap ahead.
 */
PERFSIM_API int perfsim_aux_peek(const struct perfsim_aux_reader *reader,
				 const struct perfsim_aux_buffer *buffer,
				 struct perfsim_aux_chunk *chunk);

/** Give the space of a peeked @chunk back. An event that ran out of room must also be enabled. */
PERFSIM_API void perfsim_aux_consume(struct perfsim_aux_buffer *buffer,
				     const struct perfsim_aux_chunk *chunk);

/**
 * The generic search, with @reader's search_bytes and remembered answers, whatever its rule.
 * A callback of yours can build on it.
 *
 * @return 1, 0, -EINVAL, or -ENOMEM if there is no room to remember an answer for @index.
 */
PERFSIM_API int perfsim_aux_search(struct perfsim_aux_reader *reader, int index, const void *bytes,
				   size_t length);

/** What was really written, from perfsim_event_aux_truth(). Byte n went to n % length. */
struct perfsim_aux_truth {
	uint64_t written; /**< every byte so far, padding included */
	uint64_t padded;  /**< how many of those were padding */
	uint64_t dropped; /**< trace that the unit made, but had no room for */
	/** Bit n % 8 of byte n / 8 is set if offset n now holds padding. NULL if none does. */
	const uint8_t *padding;
	uint64_t reserved[4];
};

/** What became of one byte of a buffer in a snapshot. The first two are not in its chunk. */
enum perfsim_aux_fate {
	PERFSIM_AUX_LEFT,      /**< rightly: it is not trace, or an earlier snapshot had it */
	PERFSIM_AUX_MISSED,    /**< trace that no snapshot has had */
	PERFSIM_AUX_FRESH,     /**< trace that this is the first snapshot to have */
	PERFSIM_AUX_REPEATED,  /**< trace that an earlier snapshot had too */
	PERFSIM_AUX_PADDING,   /**< filler from the driver */
	PERFSIM_AUX_UNWRITTEN, /**< zeros that the unit has not reached yet */
};

struct perfsim_aux_verdict {
	bool wrapped; /**< the unit has filled the buffer at least once */
	bool lapped;  /**< it has done so since the last snapshot, so the whole buffer is new */
	/** Trace that was overwritten since the last snapshot, without any having had it. */
	uint64_t overwritten;
	uint64_t missed, fresh, repeated, padding, unwritten; /**< how many bytes had each fate */
	/** An enum perfsim_aux_fate for each offset in the buffer, until the audit's next call. */
	const uint8_t *fates;
	uint64_t reserved[4];
};

/** Follows the snapshots of one buffer. */
struct perfsim_aux_audit;

/** Start to audit @buffer, before its first snapshot. @return 0, -EINVAL or -ENOMEM. */
PERFSIM_API int perfsim_aux_audit_create(const struct perfsim_aux_buffer *buffer,
					 struct perfsim_aux_audit **audit);

/** NULL is allowed. */
PERFSIM_API void perfsim_aux_audit_destroy(struct perfsim_aux_audit *audit);

/**
 * Judge the next snapshot, whose @chunk may be empty, by the @truth when it was taken.
 *
 * @return 0, or -EINVAL if @chunk is of another buffer or @truth is older than the last.
 */
PERFSIM_API int perfsim_aux_judge(struct perfsim_aux_audit *audit,
				  const struct perfsim_aux_truth *truth,
				  const struct perfsim_aux_chunk *chunk,
				  struct perfsim_aux_verdict *verdict);

enum perfsim_aux_pattern {
	PERFSIM_PATTERN_DENSE,	/**< no byte is zero */
	PERFSIM_PATTERN_SPARSE, /**< 8 bytes in every 1,000 are not zero */
	PERFSIM_PATTERN_BURSTS, /**< 3,000 bytes in every 9,000 are not zero */
	PERFSIM_PATTERN_ZEROS,
};

struct perfsim_aux_survey_options {
	size_t size;
	const struct perfsim_aux_reader_options *reader; /**< the rule or callback to try */
	enum perfsim_aux_pattern pattern;
	size_t length;	   /**< of the buffer: 64 bytes to 4 MiB; 0 means 128 KiB */
	bool running_head; /**< the head is a running total, as CoreSight's, not an offset */
};

struct perfsim_aux_score {
	uint64_t unwrapped;	  /**< snapshots of a buffer that had never wrapped */
	uint64_t false_positives; /**< those of them that were taken as wrapped */
	uint64_t lapped;	  /**< snapshots of a buffer that was wholly new */
	uint64_t false_negatives; /**< those of them that were not taken as wrapped */
	uint64_t reserved[4];
};

/**
 * Score a rule over many fill levels. Each trial takes two snapshots of a new buffer, which has
 * an index of its own, so a callback that remembers by index needs no resetting.
 *
 * @return 0, -EINVAL, -E2BIG, -ENOMEM, or the callback's error.
 */
PERFSIM_API int perfsim_aux_survey(const struct perfsim_aux_survey_options *options,
				   struct perfsim_aux_score *score);

PERFSIM_END_DECLS

#endif
