/*
 * Tracepoints: defining them, registering them on a machine, firing them, and probes.
 */
#ifndef PERFSIM_TRACEPOINT_H
#define PERFSIM_TRACEPOINT_H

#include <perfsim/format.h>
#include <perfsim/machine.h>
#include <perfsim/tracepoint_macro.h>

PERFSIM_BEGIN_DECLS

/**
 * Define the tracepoint @system:@name, at file scope, in a source file or a header.
 *
 *     PERFSIM_TRACEPOINT(net, rx, "\"len=%u dev=%s\", REC->len, __get_str(dev)",
 *                        PERFSIM_INT(uint32_t, len),
 *                        PERFSIM_ARRAY(uint8_t, mac, 6),
 *                        PERFSIM_STRING(dev));
 *
 * @print_fmt is a tracefs print format, or NULL to print each field as name=value. There are 1 to
 * 24 fields. The macro gives:
 *
 *     trace_net_rx(len, mac, dev)   fires it, with one argument for each field
 *     tracepoint_net_rx             the struct perfsim_tracepoint, to register
 *     struct trace_net_rx_record    the record, as a sample's raw data has it
 *     struct trace_net_rx_args      the arguments, as a probe gets them
 *
 * The argument for an array of char is a string, which is cut or padded with zeros to fit. For any
 * other array it points to all of the elements. A NULL string is recorded as "(null)".
 * PERFSIM_CHARS is an array of char that is copied whole, as Linux copies a task's comm: faster,
 * but its argument must point to all @length bytes.
 */
#define PERFSIM_TRACEPOINT(system, name, print_fmt, ...) \
	PERFSIM_TP_DEFINE(#system, #name, system##_##name, print_fmt, __VA_ARGS__)

#define PERFSIM_INT(type, name) (INT, type, name, 0)
#define PERFSIM_ARRAY(type, name, length) (ARRAY, type, name, length)
#define PERFSIM_CHARS(name, length) (CHARS, char, name, length)
#define PERFSIM_STRING(name) (STRING, char, name, 0)

/** The highest tracepoint id, and the most tracepoints that one process can have. */
#define PERFSIM_MAX_TRACEPOINTS 65535

/** The most probes that can be added to one tracepoint of a machine. */
#define PERFSIM_MAX_PROBES 1048576

/** Writes the fields of a record of @size bytes from @args. The header is not its to write. */
typedef void perfsim_fill_fn(void *record, const void *args, size_t size);

/** A tracepoint's definition. Its id, probes and events belong to each machine. */
struct perfsim_tracepoint {
	const struct perfsim_format *format;
	perfsim_fill_fn *fill;
	/* The rest starts as zero, and is the library's. */
	uint32_t enabled;  /* probes, over all machines */
	uint32_t slot;	   /* its place in each machine's table */
	uint32_t machines; /* that have it registered */
	uint32_t flags;
};

/** Whether any machine has a probe or an event on @tracepoint. Any context. */
__attribute__((no_sanitize("thread"))) static inline bool
perfsim_tracepoint_enabled(const struct perfsim_tracepoint *tracepoint)
{
	/* Volatile, as READ_ONCE() is: GCC would load a hit's arguments ahead of an atomic load. */
	return __builtin_expect(*(const volatile uint32_t *)&tracepoint->enabled != 0, 0);
}

/**
 * Fire @tracepoint on this CPU, for a record of @size bytes that its fill function makes from
 * @args. Any context. On no CPU it is the misuse "no-cpu".
 */
PERFSIM_API PERFSIM_TP_NO_PLT void
perfsim_tracepoint_hit(const struct perfsim_tracepoint *tracepoint, const void *args, size_t size);

/**
 * Define a tracepoint at run time, from a table of fields or from perfsim_format_parse().
 * @format is copied.
 *
 * @return 0, -EINVAL or -ENOMEM.
 */
PERFSIM_API int perfsim_tracepoint_define(const struct perfsim_format *format,
					  struct perfsim_tracepoint **tracepoint);

/**
 * Fire a tracepoint that was defined at run time. @record is laid out as its format says, dynamic
 * data included; its first eight bytes are not read. Any context.
 *
 * A record shorter than a C struct of the format's fields, with the padding at its end, is the
 * misuse "short-record".
 */
static inline void perfsim_tracepoint_fire(const struct perfsim_tracepoint *tracepoint,
					   const void *record, size_t size)
{
	if (perfsim_tracepoint_enabled(tracepoint))
		perfsim_tracepoint_hit(tracepoint, record, size);
}

/**
 * Free what perfsim_tracepoint_define() made. NULL is allowed.
 *
 * @return 0, -EBUSY while a machine has it, or -EINVAL if it was defined some other way.
 */
PERFSIM_API int perfsim_tracepoint_free(struct perfsim_tracepoint *tracepoint);

/**
 * Make @tracepoint known to @machine. Registering it again only counts, and gives the same id.
 * May sleep.
 *
 * @return its id, the lowest free one from 1 up, which is the config of its perf events; -EEXIST
 *         if another tracepoint has its name; -EINVAL, -ENOSPC or -ENOMEM.
 */
PERFSIM_API int perfsim_tracepoint_register(struct perfsim_machine *machine,
					    struct perfsim_tracepoint *tracepoint);

/** As perfsim_tracepoint_register(), with the @id that some real kernel gave it. */
PERFSIM_API int perfsim_tracepoint_register_as(struct perfsim_machine *machine,
					       struct perfsim_tracepoint *tracepoint, int id);

/**
 * Register the tracepoints that @machine then fires by itself, with the layouts of Linux 6.12:
 *
 *     sched   sched_switch, sched_waking, sched_wakeup, sched_wakeup_new, sched_migrate_task,
 *             sched_stat_runtime, sched_process_fork, sched_process_exec, sched_process_exit
 *     irq     irq_handler_entry, irq_handler_exit, softirq_raise, softirq_entry, softirq_exit
 *     nmi     nmi_handler
 *
 * They get the lowest free ids; perfsim_tracepoint_find() gives each one's. The arguments that a
 * probe gets are the record. A failure registers none. May sleep.
 *
 * @return 0, -EEXIST if another tracepoint has one of their names, -ENOSPC or -ENOMEM.
 */
PERFSIM_API int perfsim_kernel_tracepoints_register(struct perfsim_machine *machine);

/**
 * Undo one registration. May sleep.
 *
 * @return 0, -ENOENT, or -EBUSY for the last one while an event or a probe uses the tracepoint, or
 *         if it belongs to a module or a kprobe.
 */
PERFSIM_API int perfsim_tracepoint_unregister(struct perfsim_machine *machine,
					      struct perfsim_tracepoint *tracepoint);

/** The id of the tracepoint called @name, as in "sched:sched_switch". May sleep. Or -ENOENT. */
PERFSIM_API int perfsim_tracepoint_find(struct perfsim_machine *machine, const char *name);

/**
 * Find the tracepoint with the lowest id above @id; start from 0. May sleep.
 *
 * @return that id, or 0 if there is none.
 */
PERFSIM_API int perfsim_tracepoint_next(struct perfsim_machine *machine, int id,
					struct perfsim_tracepoint **tracepoint);

/**
 * Called for each hit, in its context, with preemption disabled. The @args of a system call or a
 * kprobe are its record, without the header's values, and cut to PERFSIM_MAX_RECORD_SIZE + 1.
 */
typedef void perfsim_probe_fn(const struct perfsim_tracepoint *tracepoint, const void *args,
			      size_t size, void *data);

/**
 * Add a probe, after those that are there. Other CPUs may be firing meanwhile. May sleep.
 *
 * @return 0, -ENOENT if it is not registered, -EEXIST for the same @probe and @data, -ENOSPC or
 *         -ENOMEM.
 */
PERFSIM_API int perfsim_probe_add(struct perfsim_machine *machine,
				  struct perfsim_tracepoint *tracepoint, perfsim_probe_fn *probe,
				  void *data);

/** Remove a probe, and wait until no CPU is running it. May sleep. @return 0 or -ENOENT. */
PERFSIM_API int perfsim_probe_remove(struct perfsim_machine *machine,
				     struct perfsim_tracepoint *tracepoint, perfsim_probe_fn *probe,
				     void *data);

PERFSIM_END_DECLS

#endif
