/*
 * Assertions for Check that say why a call failed, and show the ring. Only this header needs Check,
 * so perfsim.h leaves it out. Each argument is evaluated once.
 */
#ifndef PERFSIM_CHECK_H
#define PERFSIM_CHECK_H

#include <check.h>
#include <perfsim/event.h>
#include <perfsim/reader.h>
#include <string.h>

/** Fail with perfsim_error() if @call returns a negative errno. Otherwise it is the result. */
#define PERFSIM_ASSERT_OK(call) perfsim_check_ok((call), #call, __FILE__, __LINE__)

/** Fail unless @event has counted @count, and say where its hits went. */
#define PERFSIM_ASSERT_COUNT(event, count) perfsim_check_count(event, count, __FILE__, __LINE__)

/** Fail unless @condition holds, and show the ring at @page, which an event with @attr writes. */
#define PERFSIM_ASSERT_RING(page, attr, condition) \
	perfsim_check_ring(page, attr, (condition), "", #condition, __FILE__, __LINE__)

/** The same, unless perfsim_ring_summary() gives @summary. Nothing is consumed. */
#define PERFSIM_ASSERT_RECORDS(page, attr, summary) \
	perfsim_check_records(page, attr, summary, __FILE__, __LINE__)

/** From now on, a misuse fails the test at the place where it happens. */
#define PERFSIM_FAIL_ON_MISUSE() perfsim_set_misuse_handler(perfsim_check_misuse, NULL)

/* The rest is for the macros alone. */

/* As ck_abort_msg(), but for the caller's line. Check carries no message above 4 KiB. */
#define PERFSIM_CHECK_FAIL(file, line, ...) _ck_assert_failed(file, line, "Failed", __VA_ARGS__)

static inline int64_t perfsim_check_ok(int64_t result, const char *call, const char *file, int line)
{
	if (result < 0)
		PERFSIM_CHECK_FAIL(file, line, "%.1000s: %s (%s)", call, perfsim_error(),
				   strerror((int)-result));
	return result;
}

static inline void perfsim_check_count(struct perfsim_event *event, int64_t expected,
				       const char *file, int line)
{
	const int64_t count = perfsim_check_ok(perfsim_event_count(event), "the count", file, line);
	struct perfsim_hits hits;

	if (count == expected)
		return;
	perfsim_event_hits(event, -1, &hits);
	PERFSIM_CHECK_FAIL(
		file, line,
		"the count is %lld, not %lld; of its hits, %llu were filtered and %llu dropped",
		(long long)count, (long long)expected, (unsigned long long)hits.filtered,
		(unsigned long long)(hits.recursion + hits.too_large + hits.stopped + hits.gated));
}

static inline void perfsim_check_ring(const struct perf_event_mmap_page *page,
				      const struct perf_event_attr *attr, bool holds,
				      const char *lead, const char *expected, const char *file,
				      int line)
{
	char text[2800];

	if (holds)
		return;

	const ssize_t length = perfsim_ring_print(page, attr, text, sizeof(text));

	PERFSIM_CHECK_FAIL(file, line, "expected %s%.500s\n%s%s", lead, expected,
			   length < 0 ? perfsim_error() : text,
			   length >= (ssize_t)sizeof(text) ? "..." : "");
}

static inline void perfsim_check_records(const struct perf_event_mmap_page *page,
					 const struct perf_event_attr *attr, const char *expected,
					 const char *file, int line)
{
	const size_t size = strlen(expected) + 1;
	char *summary = (char *)__builtin_alloca(size);
	const bool holds = perfsim_ring_summary(page, attr, summary, size) == (ssize_t)size - 1 &&
			   !strcmp(summary, expected);

	perfsim_check_ring(page, attr, holds, *expected ? "the records " : "no records", expected,
			   file, line);
}

static inline void perfsim_check_misuse(const struct perfsim_misuse *misuse, void *data)
{
	(void)data;
	ck_abort_msg("misuse %s: %s", misuse->name, misuse->message);
}

#endif
