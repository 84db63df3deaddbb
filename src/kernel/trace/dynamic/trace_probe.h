/*
 * A kprobe or a uprobe, however it was defined. Its hits fire a tracepoint, which several can
 * share. Linux: struct trace_probe, with its struct trace_kprobe or struct trace_uprobe.
 *
 *   files.c          kprobe_events, uprobe_events and dynamic_events; line.c, the words of a line
 *   kprobe.c         a line's place in the kernel; uprobe.c, in a file
 *   fetch_parse.c    a line's fetches; fetch_value.c, their values; prototype.c, names for those
 *   kprobe_table.c   a kprobe from a table; pmu.c, either kind from an attr
 *   trace_probe.c    adding and removing a probe; fetch_format.c, its tracepoint's format
 *   call.c           a hit; fetch.c, its record
 */
#ifndef KERNEL_TRACE_DYNAMIC_TRACE_PROBE_H
#define KERNEL_TRACE_DYNAMIC_TRACE_PROBE_H

#include "src/kernel/trace/dynamic/fetch.h"
#include "src/kernel/trace/dynamic/host.h"
#include "src/kernel/trace/dynamic/line.h"
#include "src/kernel/trace/registry.h"

struct trace_probe {
	struct index_node by_place, by_serial;
	uint64_t serial; /* never 0 and never used again, so a call can outlast the probe */
	struct perfsim_tracepoint *tracepoint;
	int id;				  /* 0 if only the event that made it can use it */
	struct trace_probe *next_sibling; /* that fires the same tracepoint */
	struct fetches fetches;
	struct perfsim_kprobe_counts counts;

	const char *where; /* the symbol or the path that was given; NULL for an address */
	uint64_t offset;   /* from that */

	/* A kprobe. Its function is 0 if it waits for a module. */
	uint64_t function, address;
	uint32_t maxactive, active;

	/* A uprobe. */
	struct uprobe_place place;
	uint64_t file_size;

	struct fetch room[];
};

/* New probes go to the front, so a walk meets no more of them than there were at its start. */
#define for_each_probe_at(each, registry, place) \
	index_for_each_with(each, &(registry)->probes_by_place, place, struct trace_probe, by_place)

/* Oldest first. The body may remove @each. */
#define for_each_trace_probe(each, registry) \
	index_for_each_safe(each, &(registry)->probes_by_serial, struct trace_probe, by_serial)

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared here */
#define for_each_sibling(each, call) \
	for (struct trace_probe *each = (call)->trace_probes; each; (each) = (each)->next_sibling)
/* NOLINTEND(bugprone-macro-parentheses) */

/* All but the hits need the registry's lock. What returns an int returns 0 or an errno. */

/* ---- trace_probe.c ---- */

/* With a copy of @where, and room for @fetch_count fetches. It is one block for sim_free(). */
struct trace_probe *trace_probe_create(bool is_user, bool on_return, const char *where,
				       size_t fetch_count);

/* Give @probe a new tracepoint. With a NULL @event that has no name and no id. */
int trace_probe_add(struct kernel *kernel, struct trace_probe *probe,
		    const struct event_name *event);

/*
 * Add the probe that @line defines, to the tracepoint of its kind that has the name if there is
 * one. @late_error is what Linux would find wrong only once the name has been taken, or 0.
 */
int trace_probe_add_line(struct kernel *kernel, struct line *line, struct trace_probe *probe,
			 const struct event_name *event, int late_error);

/* -EBUSY while anything uses its tracepoint. */
int trace_probe_check_unused(const struct registry *registry, const struct trace_probe *probe);

/* Remove and free an unused @probe, and its tracepoint if it has no sibling. */
void trace_probe_remove(struct kernel *kernel, struct trace_probe *probe);

/* For registry_free(), once it has removed their tracepoints. */
void trace_probes_free(struct registry *registry);

/* Print a @record of @call, which has trace_probes, as "trace" does after the event's name. */
void trace_probe_print(struct text *text, const struct kernel *kernel,
		       const struct trace_call *call, const void *record, size_t size);

/* ---- kprobe.c ---- */

/* Returns -ECANCELED if @line is not for this kind of probe. */
int kprobe_add_line(struct kernel *kernel, struct line *line);

/* Find the function that has @probe's symbol and offset, or its address. */
int kprobe_locate(const struct kernel *kernel, struct trace_probe *probe);

/* The name of a kprobe that was given none. */
void kprobe_name(const struct trace_probe *probe, struct event_name *event);

/* ---- uprobe.c ---- */

int uprobe_add_line(struct kernel *kernel, struct line *line);

/* stat(), of the file that the current task would find. It needs no lock. */
int uprobe_stat(const struct registry *registry, const char *path, struct stat *status);

/* Find the file that has @probe's path. @line is NULL, or is told of any problem. */
int uprobe_locate(const struct registry *registry, struct trace_probe *probe, struct line *line);

/* Whether @probe can be put in its file. */
int uprobe_admit(const struct registry *registry, const struct trace_probe *probe);

/* Whether perf, or else tracefs, may start to use @call, which may be any tracepoint. */
int uprobes_admit(const struct registry *registry, const struct trace_call *call, bool for_perf);

/* Tell the host that the users of @call, which may be any tracepoint, have changed. */
void uprobes_changed(const struct registry *registry, const struct trace_call *call);

/* ---- call.c ---- */

/*
 * The current task is in @frame, which has every register: at @place, or if it @has_returned, back
 * from there. @address is that place in its memory. Returns whether a uretprobe is enabled there.
 */
bool uprobes_hit(const struct uprobe_place *place, uint64_t address,
		 const struct perfsim_frame *frame, bool has_returned);

/* @call will never return: give back the kretprobes' instances. */
void kprobes_abandon(struct kernel *kernel, struct perfsim_call *call);

/* ---- pmu.c ---- */

/* Add the kprobe and uprobe PMUs to a machine that is booting. */
int probe_pmus_add(struct kernel *kernel);

#endif
