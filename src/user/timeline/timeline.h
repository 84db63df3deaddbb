/*
 * A timeline keeps each point as it came (record.c). To show them, it gives their objects numbers
 * and names (cast.c), fills in a sentence for each (phrases.c, sentence.c), and looks for what
 * went wrong (mistakes.c).
 */
#ifndef USER_TIMELINE_TIMELINE_H
#define USER_TIMELINE_TIMELINE_H

#include "sim/text.h"

#include <perfsim/task.h>
#include <perfsim/timeline.h>
#include <string.h>

#define SENTENCE_SIZE 640

enum phrase_flag {
	NOTABLE = 1 << 0, /* the page offers a jump to it */
	/* What the first value is. */
	OF_EVENT = 1 << 1,
	OF_TRACEPOINT = 1 << 2,
};

/* What a point's object is. */
enum role {
	ROLE_NONE,
	/* These have a public type, and are described as the point is passed. */
	ROLE_TRACEPOINT,
	ROLE_EVENT,
	ROLE_TASK,
	ROLE_LOCK,
	/* These are only told apart. */
	ROLE_HANDLE, /* an event that may be gone */
	ROLE_BUFFER,
	ROLE_RING,
	ROLE_PAGES, /* ftrace's ring */
	ROLE_AUX,
	ROLE_OTHER,
	ROLE_COUNT,
};

struct phrase {
	const char *point;
	unsigned int flags;
	enum role role;
	const char *pattern; /* sentence.c has its syntax */
};

struct timeline_step {
	const struct phrase *phrase; /* NULL if a failing interrupt left the step unfinished */
	const void *object;
	uint64_t a, b, time;
	uint64_t source; /* of an event on a tracepoint: that one's id */
	int cpu;
	enum perfsim_context context;
	char task[PERFSIM_COMM_SIZE];
	char name[48];
	char text[PERFSIM_NOTE_SIZE]; /* a note, or the object's name */
};

struct timeline_mark {
	uint64_t passed; /* steps before it */
	int cpu;
	enum perfsim_context context;
	char text[PERFSIM_NOTE_SIZE];
};

struct perfsim_timeline {
	char *title, *intro, *focus, *parent;
	bool tells_mistakes;
	bool ends_in_late_use; /* a search found that its last step uses freed memory */
	uint64_t mark_count;   /* kept or not */
	struct timeline_mark marks[PERFSIM_MAX_MARKS];
	char failure[SENTENCE_SIZE]; /* or empty */
	uint64_t passed;	     /* steps, kept or not */
	uint32_t capacity;
	struct timeline_step steps[];
};

/* A step as it is shown. */
struct scene {
	const struct timeline_step *step;
	bool shown;	     /* it is a note, or in focus */
	uint32_t number;     /* of its object among those of its role, or 0 */
	const char *subject; /* what its event counts, or its object's name */
	const char *sentence;
	const char *mistake; /* what is wrong with it, or empty */
};

static inline bool step_is(const struct timeline_step *step, const char *name)
{
	return strcmp(step->name, name) == 0;
}

typedef void scene_fn(const struct scene *scene, void *data);

/* phrases.c. The table ends with a zeroed row. */
extern const struct phrase timeline_phrases[];
extern const struct phrase note_phrase;
const struct phrase *phrase_of(const char *point);

/* cast.c: call @show for each step that was kept. Returns 0 or -ENOMEM. */
int timeline_play(const struct perfsim_timeline *timeline, scene_fn *show, void *data);

/* mistakes.c. Check every scene in turn, and then call sim_free(). */
struct mistakes *mistakes_create(const struct perfsim_timeline *timeline);
void mistakes_check(struct mistakes *mistakes, const struct scene *scene, char *buffer,
		    size_t size);

/* sentence.c */
extern const char *const timeline_contexts[PERFSIM_NMI + 1];
void sentence_write(struct text *text, const struct scene *scene);
/* @late_use is the step that used freed memory, if that is the failure and the step was kept. */
void sentence_of_failure(struct text *text, const struct perfsim_report *report,
			 const struct timeline_step *late_use);
/* Say where @timeline was cut, if it was. */
void sentence_of_cut(struct text *text, const struct perfsim_timeline *timeline);

#endif
