/*
 * Who is who in a run. Objects are numbered in order of appearance, so that no host address is
 * shown, and it does not matter whether one is made where another was freed.
 */
#include "sim/alloc.h"
#include "src/user/timeline/timeline.h"

#include <inttypes.h>
#include <string.h>

struct member {
	enum role role; /* ROLE_NONE in a free slot */
	uint64_t key;	/* an id for a tracepoint or an event, or else an address */
	uint32_t number;
	uint32_t generation;		   /* of a buffer */
	uint32_t users;			   /* of a ring */
	const struct timeline_step *named; /* the step that describes it, or NULL */
};

/* A hash table that cannot fill: a step looks up four members at most. */
struct cast {
	uint32_t numbered[ROLE_COUNT];
	uint32_t generation; /* how often the buffers have been allocated */
	size_t size;
	struct member members[];
};

static struct member *member_of(struct cast *cast, enum role role, uint64_t key)
{
	size_t slot = (key * 0x9e3779b97f4a7c15ULL >> 32) % cast->size;

	for (;; slot = (slot + 1) % cast->size) {
		struct member *member = &cast->members[slot];

		if (!member->role)
			*member = (struct member){ .role = role, .key = key };
		if (member->role == role && member->key == key)
			return member;
	}
}

static void learn_name(struct cast *cast, const struct timeline_step *step)
{
	const struct phrase *phrase = step->phrase;

	if (phrase->role == ROLE_EVENT) {
		member_of(cast, ROLE_EVENT, step->a)->named = step;
		member_of(cast, ROLE_HANDLE, (uintptr_t)step->object)->number = step->a;
	} else if (phrase->role == ROLE_TRACEPOINT && phrase->flags & OF_TRACEPOINT) {
		member_of(cast, ROLE_TRACEPOINT, step->a)->named = step;
	}
}

static uint32_t number_of(struct cast *cast, const struct timeline_step *step)
{
	const enum role role = step->phrase->role;

	if (step_is(step, "buffers.allocated")) {
		cast->generation++;
		cast->numbered[ROLE_BUFFER] = 0;
	}
	if (role < ROLE_HANDLE || !step->object)
		return 0;

	struct member *member = member_of(cast, role, (uintptr_t)step->object);

	if (role == ROLE_HANDLE)
		return member->number;
	if (step_is(step, "ring.detached") && member->users)
		member->users--;
	if ((step_is(step, "ring.attached") && !member->users++) || step_is(step, "aux.mapped") ||
	    (role == ROLE_BUFFER && member->generation != cast->generation) || !member->number)
		member->number = ++cast->numbered[role];
	member->generation = cast->generation;
	return member->number;
}

static void name_tracepoint(struct text *text, struct cast *cast, uint64_t id)
{
	const struct timeline_step *named = member_of(cast, ROLE_TRACEPOINT, id)->named;

	if (named)
		text_printf(text, "%s", named->text);
	else
		text_printf(text, "tracepoint %" PRIu64, id);
}

static void name_subject(struct text *text, struct cast *cast, const struct timeline_step *step)
{
	if (step->phrase->flags & OF_TRACEPOINT) {
		name_tracepoint(text, cast, step->a);
		return;
	}

	const struct timeline_step *named =
		step->phrase->flags & OF_EVENT ? member_of(cast, ROLE_EVENT, step->a)->named : step;

	if (named && named->source)
		name_tracepoint(text, cast, named->source);
	else
		text_printf(text, "%s", named ? named->text : "opened earlier");
}

static bool is_in_focus(const char *focus, const char *name)
{
	for (size_t length; *(focus += strspn(focus, " ")); focus += length) {
		length = strcspn(focus, " ");
		if (strncmp(name, focus, length) == 0 && (!name[length] || name[length] == '.'))
			return true;
	}
	return false;
}

int timeline_play(const struct perfsim_timeline *timeline, scene_fn *show, void *data)
{
	const size_t count = min_u64(timeline->passed, timeline->capacity), size = 5 * count + 1;
	struct cast *cast = sim_alloc(sizeof(*cast) + size * sizeof(*cast->members));
	struct mistakes *mistakes = cast ? mistakes_create(timeline) : NULL;

	if (!mistakes) {
		sim_free(cast);
		return -ENOMEM;
	}
	cast->size = size;
	/* An open uses ids before the point that describes them, so each starts with its first. */
	for (size_t i = count; i--;)
		if (timeline->steps[i].phrase)
			learn_name(cast, &timeline->steps[i]);

	for (const struct timeline_step *step = timeline->steps; step < timeline->steps + count;
	     step++) {
		char subject[PERFSIM_NOTE_SIZE], sentence[SENTENCE_SIZE], mistake[SENTENCE_SIZE];
		struct text text = text_start(subject, sizeof(subject));

		if (!step->phrase)
			continue;
		learn_name(cast, step);
		name_subject(&text, cast, step);

		const struct scene scene = {
			.step = step,
			.shown = !timeline->focus || step->phrase == &note_phrase ||
				 is_in_focus(timeline->focus, step->name),
			.number = number_of(cast, step),
			.subject = subject,
			.sentence = sentence,
			.mistake = mistake,
		};

		text = text_start(sentence, sizeof(sentence));
		sentence_write(&text, &scene);
		mistakes_check(mistakes, &scene, mistake, sizeof(mistake));
		show(&scene, data);
	}
	sim_free(mistakes);
	sim_free(cast);
	return 0;
}
