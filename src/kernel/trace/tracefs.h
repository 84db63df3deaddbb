/*
 * What tracefs keeps for each tracepoint. Linux: struct trace_event_file.
 */
#ifndef KERNEL_TRACE_TRACEFS_H
#define KERNEL_TRACE_TRACEFS_H

#include <perfsim/tracefs.h>

struct instance;
struct kernel;
struct registry;
struct text;
struct trace_call;

struct filter_file {
	struct perfsim_filter *filter; /* RCU; NULL passes everything */
	char *shown;		       /* the text, and any complaint; NULL for none */
};

/* The registry's lock guards changes. */
struct trace_file {
	perfsim_record_fn *callback; /* while enabled */
	void *data;
	struct filter_file current;
	struct filter_file spare; /* during a write: the new one, and then the old */
	char *system_shown;	  /* the subsystem's complaint, kept by one of its tracepoints */
};

/* The next tracepoint that @name means after @call, or with NULL the first. NULL after the last. */
struct trace_call *tracefs_next(const struct registry *registry, const char *name,
				const struct trace_call *call);

/* NOLINTBEGIN(bugprone-macro-parentheses): @call is declared here */
#define for_each_named(call, registry, name)                                     \
	for (struct trace_call *call = tracefs_next(registry, name, NULL); call; \
	     call = tracefs_next(registry, name, call))
/* NOLINTEND(bugprone-macro-parentheses) */

/* registry_enter(), if @name means any tracepoint. */
int tracefs_enter(struct kernel *kernel, const char *name);

/* Take the consumer's probe off @call, if it is on. The caller waits for hits that are in it. */
void tracefs_detach(struct trace_call *call);

/*
 * The filter file of @name, under the registry's lock. A NULL @instance is the top folder's, whose
 * filters the callback shares.
 */
int tracefs_store_filter(struct kernel *kernel, struct instance *instance, const char *name,
			 const char *text);
void tracefs_show_filter(const struct kernel *kernel, const struct instance *instance,
			 const char *name, struct text *out);

/* Free the @file of @call, which has no probes, and has just left the registry or @instance. */
void tracefs_free_files(const struct registry *registry, const struct instance *instance,
			const struct trace_call *call, struct trace_file *file);

#endif
