/*
 * Scoring a wrap rule against buffers whose history is known. docs/aux.md has the method, and the
 * scores of the built-in rules. Linux has no counterpart.
 */
#include "sim/alloc.h"
#include "sim/options.h"

#include <perfsim/snapshot.h>
#include <string.h>

enum {
	DEFAULT_LENGTH = 128 << 10,
	MIN_LENGTH = 64,
	MAX_LENGTH = 4 << 20,
	STREAM_LAPS = 4, /* more than the two snapshots of any trial need */
};

/* The first @set bytes of every @period are not zero. */
static const struct pattern {
	size_t set, period;
} patterns[] = {
	[PERFSIM_PATTERN_DENSE] = { 1, 1 },
	[PERFSIM_PATTERN_SPARSE] = { 8, 1000 },
	[PERFSIM_PATTERN_BURSTS] = { 3000, 9000 },
	[PERFSIM_PATTERN_ZEROS] = { 0, 1 },
};

struct survey {
	struct perfsim_aux_survey_options options;
	struct perfsim_aux_reader *reader;
	uint8_t *stream; /* all that the unit will write */
	uint8_t *area;
	struct perf_event_mmap_page page;
	struct perfsim_aux_buffer buffer;
	size_t written;
	struct perfsim_aux_score score;
};

static void make_stream(uint8_t *stream, size_t size, const struct pattern *pattern)
{
	uint32_t noise = 1;

	for (size_t start = 0; start < size; start += pattern->period)
		for (size_t i = start; i < start + pattern->set && i < size; i++) {
			noise = noise * 1664525 + 1013904223;
			stream[i] = noise >> 24 | 1;
		}
}

static void write_trace(struct survey *survey, size_t size)
{
	const size_t length = survey->options.length, end = survey->written + size;

	for (size_t at = end - min_u64(size, length), step; at < end; at += step) {
		step = min_u64(end - at, length - at % length);
		memcpy(survey->area + at % length, survey->stream + at, step);
	}
	survey->written = end;
	survey->page.aux_head = survey->options.running_head ? end : end % length;
}

/* A buffer that wrapped earlier, but is not wholly new, can rightly be taken either way. */
static int score_snapshot(struct survey *survey, size_t new_bytes)
{
	struct perfsim_aux_chunk chunk;

	write_trace(survey, new_bytes);

	const int result = perfsim_aux_snapshot(survey->reader, &survey->buffer, &chunk);

	if (result < 0)
		return result;
	if (survey->written < survey->options.length) {
		survey->score.unwrapped++;
		survey->score.false_positives += chunk.wrapped;
	} else if (new_bytes >= survey->options.length) {
		survey->score.lapped++;
		survey->score.false_negatives += !chunk.wrapped;
	}
	return 0;
}

static int try_level(struct survey *survey, size_t level)
{
	const size_t length = survey->options.length;
	const size_t steps[] = { 0, length / 4, length, length + length / 4 };
	int error = 0;

	for (size_t i = 0; i < ARRAY_SIZE(steps) && !error; i++) {
		memset(survey->area, 0, length);
		survey->written = survey->buffer.old = 0;
		error = score_snapshot(survey, level) ?: score_snapshot(survey, steps[i]);
		survey->buffer.index++;
	}
	return error;
}

/* Every sixteenth up to two and a half laps, and the edges of the built-in rules' windows. */
static int try_levels(struct survey *survey)
{
	static const size_t short_of_a_lap[] = { 4096, 4088, 512, 504, 8 };
	const size_t length = survey->options.length;
	int error = 0;

	for (size_t sixteenths = 0; sixteenths <= 40 && !error; sixteenths++)
		error = try_level(survey, length * sixteenths / 16);
	for (size_t i = 0; i < ARRAY_SIZE(short_of_a_lap) && !error; i++)
		if (short_of_a_lap[i] < length)
			error = try_level(survey, length - short_of_a_lap[i]);
	return error;
}

int perfsim_aux_survey(const struct perfsim_aux_survey_options *options,
		       struct perfsim_aux_score *score)
{
	if (!score)
		return refuse_null("the place for the score");

	struct survey survey = { 0 };
	int error = options_copy(&survey.options, sizeof(survey.options), options);

	if (error)
		return error;

	const size_t length = survey.options.length = survey.options.length ?: DEFAULT_LENGTH;

	if ((unsigned int)survey.options.pattern >= ARRAY_SIZE(patterns))
		return refuse(EINVAL, "unknown data pattern %d", survey.options.pattern);
	if (length < MIN_LENGTH || length > MAX_LENGTH)
		return refuse(EINVAL, "a survey's buffer is from 64 bytes to 4 MiB, not %zu bytes",
			      length);
	survey.area = sim_alloc((1 + STREAM_LAPS) * length);
	if (!survey.area)
		return -ENOMEM;
	survey.stream = survey.area + length;
	survey.page.aux_size = length;
	survey.buffer = (struct perfsim_aux_buffer){ .page = &survey.page, .bytes = survey.area };
	make_stream(survey.stream, STREAM_LAPS * length, &patterns[survey.options.pattern]);

	error = perfsim_aux_reader_create(survey.options.reader, &survey.reader);
	error = error ?: try_levels(&survey);
	if (!error)
		*score = survey.score;
	perfsim_aux_reader_destroy(survey.reader);
	sim_free(survey.area);
	return error;
}
