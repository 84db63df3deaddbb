/*
 * One run of a trial: its events, and a ledger of what was done to them and when.
 */
#ifndef CLI_TRIALS_STAGE_H
#define CLI_TRIALS_STAGE_H

#include "src/cli/trials/trials.h"

#define MAX_HITS 256
#define MAX_CHANGES 32

#define MARK_FIELDS PERFSIM_INT(uint32_t, serial), PERFSIM_STRING(text), PERFSIM_INT(uint32_t, seal)
PERFSIM_TRACEPOINT(trial, mark, NULL, MARK_FIELDS);
PERFSIM_TRACEPOINT(trial, other, NULL, MARK_FIELDS);

/* Times are ticks of the ledger's clock, which moves at each reading. */
struct span {
	uint32_t begun, ended;
};

struct hit {
	struct span span;
	uint64_t earliest, latest; /* its CPU's clock, before and after */
	enum trial_source source;
	int cpu;
	enum perfsim_context context;
	bool is_nested; /* in a hit of its own context, so the guard must refuse it */
};

/* The reasons that a watcher may have not to count a hit, or not to write its sample. */
enum hindrance {
	CLOSED = 1,
	DISABLED = 2,
	AWAY = 4,
	FILTERING = 8,
	PAUSED = 16,
};

/* While it lasts, the hindrances in @unsure may or may not apply to the watcher. */
struct change {
	struct span span;
	int watcher;
	unsigned int unsure, set, cleared;
};

struct watcher_state {
	struct stage *stage;
	const struct watcher_plan *plan;
	struct perfsim_event *event;
	struct perf_event_mmap_page *page;
	uint64_t id;
	bool is_open;
	bool is_silent; /* it has been switched off, and all of its samples have been read */
	uint64_t calls; /* of a probe */
	uint64_t woken_at, reported_lost, samples;
	uint64_t time; /* of the event that a tracer last read */
	bool sampled[MAX_HITS];
	uint32_t latest[PERFSIM_NMI + 1]; /* one more than the serial last read from each context */
	struct perfsim_reader *reader;
};

struct stage {
	const struct trial *trial;
	int ids[PAGE_FAULT]; /* of the tracepoints */
	struct perfsim_task *host, *guest;
	struct watcher_state watchers[TRIAL_WATCHERS];
	bool is_settled; /* the bodies are over, and the rings have been read */
	uint32_t clock, hit_count, change_count;
	struct hit hits[MAX_HITS];
	struct change changes[MAX_CHANGES];
};

/* stage.c: the parts of a scenario. Each gets the stage, whose trial is set. */
void stage_set_up(void *data);
void stage_play(struct stage *stage, const struct act *acts);
void stage_interrupt(void *data);
void stage_check(void *data);

struct perf_event_attr stage_attr(const struct stage *stage, const struct watcher_plan *plan);

static inline uint32_t trial_wakeup_events(const struct trial *trial)
{
	return trial->wakeup_events ?: !trial->is_sweep;
}

/* What the hit with @serial carries. */
const char *mark_text(uint32_t serial);

static inline uint32_t mark_seal(uint32_t serial)
{
	return serial * 0x9e3779b1U + 1;
}

/* Of hits that follow each other, it can take both, one or neither. */
#define MARK_FILTER "seal != 0 && !(text ~ \"b*\" || text ~ \"*cc*\")"

static inline bool mark_is_rejected(uint32_t serial)
{
	return serial % 4 == 1 || serial % 4 == 2;
}

/* audit.c. Each fails the run if the kernel disagrees with the ledger. */
uint32_t audit_sample(struct stage *stage, struct watcher_state *owner,
		      const struct perfsim_sample *sample); /* returns its hit's serial */
void audit_ring(struct stage *stage, struct watcher_state *owner);
void audit_watcher(const struct stage *stage, int number);

/* tracer.c */
void tracer_change(const struct stage *stage, enum verb verb);
void tracer_prepare(struct stage *stage, enum ring_start start);
void tracer_read(struct stage *stage, struct watcher_state *watcher);
/* The number after @name, such as "\noverrun:", in CPU 0's stats. */
uint64_t tracer_figure(const char *name);

#endif
