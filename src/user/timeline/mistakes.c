/*
 * Finding the steps at which a run goes wrong: those that were marked, and those that the points
 * themselves give away. Nothing here fails a run: src/kernel/invariants/ does that.
 */
#include "sim/alloc.h"
#include "src/user/timeline/timeline.h"

#include <perfsim/machine.h>
#include <stdio.h>
#include <string.h>

enum {
	FREED_LISTS_KEPT = 8
};

/* What one context of one CPU is in the middle of. */
struct activity {
	const void *buffer;		     /* in which it builds its record */
	bool is_overwritten;		     /* that record is */
	enum perfsim_context overwriter;     /* by this context's */
	const struct timeline_step *room;    /* reserved in a ring, and not yet written */
	const struct timeline_step *freeing; /* announced, and done before its next step */
};

struct watched_cpu {
	struct activity contexts[PERFSIM_NMI + 1];
	uint32_t read_depth;
	const struct timeline_step *read_since;
};

struct mistakes {
	const struct timeline_step *marked[PERFSIM_MAX_MARKS];
	const struct perfsim_timeline *timeline;
	const struct timeline_step *last_removal, *last_allocation;
	bool are_buffers_freed;
	uint32_t freed_count;
	char freed_lists[FREED_LISTS_KEPT][PERFSIM_NOTE_SIZE]; /* by their tracepoints' names */
	struct watched_cpu cpus[PERFSIM_MAX_CPUS];
};

/* The last step of the context that made @mark, or else the last of all. */
static const struct timeline_step *step_of_mark(const struct perfsim_timeline *timeline,
						const struct timeline_mark *mark)
{
	if (!mark->passed || mark->passed > timeline->capacity)
		return NULL;
	for (size_t i = mark->passed; i--;)
		if (timeline->steps[i].cpu == mark->cpu &&
		    timeline->steps[i].context == mark->context)
			return &timeline->steps[i];
	return &timeline->steps[mark->passed - 1];
}

struct mistakes *mistakes_create(const struct perfsim_timeline *timeline)
{
	struct mistakes *mistakes = sim_alloc(sizeof(*mistakes));

	if (!mistakes)
		return NULL;
	mistakes->timeline = timeline;
	for (size_t i = 0; i < min_u64(timeline->mark_count, PERFSIM_MAX_MARKS); i++)
		mistakes->marked[i] = step_of_mark(timeline, &timeline->marks[i]);
	return mistakes;
}

static void watch_buffers(struct watched_cpu *cpu, const struct scene *scene, struct text *text)
{
	const struct timeline_step *step = scene->step;
	struct activity *own = &cpu->contexts[step->context];

	if (step_is(step, "recursion.released") || step_is(step, "record.begun")) {
		own->buffer = NULL;
		own->is_overwritten = false;
	}
	if (step_is(step, "sample.written") && own->is_overwritten)
		text_printf(text, "The %s's buffer holds the %s's record, so the sample is wrong. ",
			    timeline_contexts[step->context], timeline_contexts[own->overwriter]);
	if (step->phrase->role != ROLE_BUFFER)
		return;

	const char *victim = NULL;

	for (int context = 0; context <= PERFSIM_NMI; context++) {
		struct activity *other = &cpu->contexts[context];

		if (other == own || other->buffer != step->object)
			continue;
		victim = timeline_contexts[context];
		other->is_overwritten = true;
		other->overwriter = step->context;
	}
	if (own->is_overwritten)
		text_printf(text, "The %s has written to buffer %u in the meantime. ",
			    timeline_contexts[own->overwriter], scene->number);
	else if (victim && !own->buffer)
		text_printf(text, "The %s was still using buffer %u. Its record is overwritten. ",
			    victim, scene->number);
	own->buffer = step->object;
}

/* A backward ring counts down from 0. */
static bool lies_before(const struct timeline_step *room, int64_t head)
{
	const int64_t start = (int64_t)room->a;

	return start < 0 ? head <= start : (int64_t)(room->a + room->b) <= head;
}

static void watch_ring(struct watched_cpu *cpu, const struct timeline_step *step, struct text *text)
{
	struct activity *own = &cpu->contexts[step->context];

	if (step_is(step, "ring.reserved"))
		own->room = step;
	/* Only a sample has a point for this. Any other record is whole when its writer leaves. */
	if (step_is(step, "sample.written") || step_is(step, "ring.nested") ||
	    step_is(step, "ring.publishing"))
		own->room = NULL;
	if (!step_is(step, "ring.published"))
		return;
	for (int context = 0; context <= PERFSIM_NMI; context++) {
		const struct timeline_step *room = cpu->contexts[context].room;

		if (room && room->object == step->object && lies_before(room, (int64_t)step->a))
			text_printf(text,
				    "The reader can now see the %s's record, which is not written "
				    "yet. ",
				    timeline_contexts[context]);
	}
}

static char *freed_lists_of(struct mistakes *mistakes, const char *tracepoint)
{
	for (size_t i = 0; *tracepoint && i < FREED_LISTS_KEPT; i++)
		if (strcmp(mistakes->freed_lists[i], tracepoint) == 0)
			return mistakes->freed_lists[i];
	return NULL;
}

static void set_lists_freed(struct mistakes *mistakes, const char *tracepoint, bool is_freed)
{
	char *entry = freed_lists_of(mistakes, tracepoint);

	if (entry && !is_freed)
		*entry = '\0';
	if (!entry && is_freed)
		snprintf(mistakes->freed_lists[mistakes->freed_count++ % FREED_LISTS_KEPT],
			 PERFSIM_NOTE_SIZE, "%s", tracepoint);
}

/* Only a hit that began before the probe came off can be using what @step frees. */
static void check_readers(const struct mistakes *mistakes, const struct timeline_step *step,
			  struct text *text)
{
	for (int cpu = 0; mistakes->last_removal && cpu < PERFSIM_MAX_CPUS; cpu++) {
		if (cpu == step->cpu || !mistakes->cpus[cpu].read_depth ||
		    mistakes->cpus[cpu].read_since > mistakes->last_removal)
			continue;
		text_printf(
			text,
			"CPU %d is still in a read section from before the probe came off. This "
			"invites a use after free. ",
			cpu);
		return;
	}
}

/* A free comes after its point, and before that context's next. Another CPU can run in between. */
static void finish_free(struct mistakes *mistakes, struct activity *own, struct text *text)
{
	const struct timeline_step *freeing = own->freeing, *allocation = mistakes->last_allocation;

	own->freeing = NULL;
	if (freeing && allocation && allocation > freeing && allocation->a == freeing->a)
		text_printf(text, "This CPU has only now finished its free, which took the lists "
				  "that another CPU allocated in the meantime. ");
}

static void watch_frees(struct mistakes *mistakes, struct watched_cpu *cpu,
			const struct scene *scene, struct text *text)
{
	const struct timeline_step *step = scene->step;
	struct activity *own = &cpu->contexts[step->context];

	finish_free(mistakes, own, text);
	if (step_is(step, "rcu.read_lock") && !cpu->read_depth++)
		cpu->read_since = step;
	if (step_is(step, "rcu.read_unlock") && cpu->read_depth)
		cpu->read_depth--;
	if (step_is(step, "probe.removed") && step->b)
		mistakes->last_removal = step;
	if (step_is(step, "lists.allocated")) {
		mistakes->last_allocation = step;
		set_lists_freed(mistakes, scene->subject, false);
	}
	if (step_is(step, "lists.freeing")) {
		own->freeing = step;
		set_lists_freed(mistakes, scene->subject, true);
	}
	if (step_is(step, "buffers.allocated") || step_is(step, "buffers.freeing"))
		mistakes->are_buffers_freed = step_is(step, "buffers.freeing");
	if (step_is(step, "lists.freeing") || step_is(step, "buffers.freeing"))
		check_readers(mistakes, step, text);
	if (step->phrase->role == ROLE_BUFFER && mistakes->are_buffers_freed)
		text_printf(text, "The buffers have been freed. This is a use after free. ");
	else if ((step_is(step, "hit.list") || step_is(step, "list.added")) &&
		 freed_lists_of(mistakes, scene->subject))
		text_printf(text, "That list has been freed. This is a use after free. ");
	else if (mistakes->timeline->ends_in_late_use &&
		 step + 1 == mistakes->timeline->steps + mistakes->timeline->passed)
		text_printf(text, "That memory has been freed. This is a use after free. ");
}

void mistakes_check(struct mistakes *mistakes, const struct scene *scene, char *buffer, size_t size)
{
	const struct timeline_step *step = scene->step;
	struct text text = text_start(buffer, size);

	if (step->cpu >= 0 && step->cpu < PERFSIM_MAX_CPUS) {
		watch_buffers(&mistakes->cpus[step->cpu], scene, &text);
		watch_ring(&mistakes->cpus[step->cpu], step, &text);
		watch_frees(mistakes, &mistakes->cpus[step->cpu], scene, &text);
	}
	for (size_t i = 0; i < PERFSIM_MAX_MARKS; i++)
		if (mistakes->marked[i] == step)
			text_printf(&text, "%s ", mistakes->timeline->marks[i].text);
	if (text.length && text.length < size)
		buffer[text.length - 1] = '\0'; /* the last space */
}
