/*
 * PMU drivers: the table of operations that every source of events implements, ours and yours.
 */
#ifndef PERFSIM_PMU_H
#define PERFSIM_PMU_H

#include <perfsim/event.h>

PERFSIM_BEGIN_DECLS

/** The most PMUs on one machine, the built-in ones included. */
#define PERFSIM_MAX_PMUS 32

struct perfsim_aux_handle;
struct perfsim_op;

/** The part of an event that its driver works on. */
struct perfsim_hw_event {
	/* Set by the core. */
	const struct perf_event_attr *attr; /**< 136 bytes, with no PMU type in its config */
	struct perfsim_task *task;	    /**< NULL for a CPU-wide event */
	int cpu;			    /**< -1 for any */
	void *pmu_data;			    /**< the PMU's data */
	uint64_t sample_period;		    /**< 0 for a counting event */
	/* Shared: the core sets them at open, and clears period_left when the period changes. */
	uint64_t last_period;
	int64_t period_left;
	/* The driver's. */
	bool stopped;
	bool itrace_started; /**< no more ITRACE_START records are wanted */
	uint32_t index;	     /**< for the mapped page: 1 + the rdpmc number, or 0 */
	uint64_t prev_count; /**< the hardware's value when the count was last brought up to date */
	uint16_t misc;	 /**< bits for each sample's header, such as PERF_RECORD_MISC_EXACT_IP */
	uint64_t config; /**< the CPUs' own driver keeps the event's raw code here */
	void *data;
};

enum perfsim_pmu_flag {
	PERFSIM_PMU_SOFTWARE = 1 << 0,	    /**< add() never fails, and its events join any group */
	PERFSIM_PMU_NO_NMI = 1 << 1,	    /**< never overflows in an NMI, so any clock will do */
	PERFSIM_PMU_NO_SAMPLING = 1 << 2,   /**< sampling events get EOPNOTSUPP */
	PERFSIM_PMU_NO_EXCLUDE = 1 << 3,    /**< exclude_ bits get EINVAL */
	PERFSIM_PMU_CPU_ONLY = 1 << 4,	    /**< task and cgroup events get EINVAL */
	PERFSIM_PMU_BRANCH_STACK = 1 << 5,  /**< without it, branch sampling gets EOPNOTSUPP */
	PERFSIM_PMU_EXTENDED_TYPE = 1 << 6, /**< generic events can name it in their top 32 bits */
	PERFSIM_PMU_EXCLUSIVE = 1 << 7,	    /**< one event for each task, or else for each CPU */
	PERFSIM_PMU_ITRACE = 1 << 8,	    /**< add() is preceded by an ITRACE_START record */
};

/** A file in a PMU's sysfs folder, such as { "format/event", "config:0-7\n" }. */
struct perfsim_pmu_file {
	const char *name, *text;
};

/**
 * A driver. event_init, event_destroy and set_filter may sleep, but not call perfsim_event_
 * functions that do. The others run on the event's CPU with interrupts masked. Only event_init,
 * add and del are required.
 */
struct perfsim_pmu {
	size_t size;
	const char *name; /**< as in sysfs; it must outlive the machine */
	uint32_t type;	  /**< its attr.type; 0 for the next free one */
	unsigned int flags;
	uint16_t counter_bits; /**< if not 0, the mapped page offers rdpmc of this width */
	void *data;

	/** Take @event: 0, -ENOENT if it is another driver's, or an errno that fails the open. */
	int (*event_init)(struct perfsim_event *event);
	/** Undo event_init. */
	void (*event_destroy)(struct perfsim_event *event);
	/** Give @event a counter and start it: 0, or -EAGAIN if there is none for it. */
	int (*add)(struct perfsim_event *event);
	/** Stop @event, bring its count up to date, and take its counter back. */
	void (*del)(struct perfsim_event *event);
	/** Stop and start an added event, around throttling and a change of period. */
	void (*stop)(struct perfsim_event *event);
	void (*start)(struct perfsim_event *event);
	/** Bring the count of an added event up to date. */
	void (*read)(struct perfsim_event *event);
	/** Whether the PMU exists on @cpu. Without this it is on all of them. */
	bool (*covers)(int cpu, void *data);
	/** PERF_EVENT_IOC_SET_FILTER. Without this it gets EINVAL. */
	int (*set_filter)(struct perfsim_event *event, const char *filter);
	/** The machine is being destroyed, and no event is left. */
	void (*release)(void *data);
	/**
	 * Its sysfs files, up to one with a NULL name; they must outlive the machine. Every PMU has
	 * "type" without asking, and one with covers() has "cpus".
	 */
	const struct perfsim_pmu_file *files;

	/** Accept a new AUX area (aux.h): 0 or an errno. Without this, it gets EOPNOTSUPP. */
	int (*setup_aux)(struct perfsim_event *event, struct perfsim_aux_handle *handle);
	/** Undo setup_aux. Both may sleep, as event_init may. */
	void (*free_aux)(struct perfsim_aux_handle *handle);
	/** See each op of perfsim_execute() that is not excluded, while a transaction is open. */
	void (*trace)(struct perfsim_event *event, const struct perfsim_op *op, bool kernel);
	/** Write out what is held back, for a sample. Without this, aux_sample_size gets EINVAL. */
	void (*flush_aux)(struct perfsim_event *event);

	/** Return non-zero to give PERF_EVENT_IOC_PERIOD EINVAL for a new fixed @period. May sleep.
	 */
	int (*check_period)(struct perfsim_event *event, uint64_t period);
};

/**
 * Add a driver to @machine, for as long as the machine lasts. @pmu is copied. May sleep.
 *
 * @return its type, -EINVAL, -EEXIST for a name or type in use, -ENOSPC or -ENOMEM.
 */
PERFSIM_API int perfsim_pmu_register(struct perfsim_machine *machine,
				     const struct perfsim_pmu *pmu);

/** The type of the PMU called @name. May sleep. @return it, or -ENOENT. */
PERFSIM_API int perfsim_pmu_find(struct perfsim_machine *machine, const char *name);

/* The rest is for a driver's operations and its interrupt handler. */

PERFSIM_API struct perfsim_hw_event *perfsim_event_hw(struct perfsim_event *event);

/**
 * In event_init: the members that @event's group has so far, leader first, without @event.
 * Start with @member NULL. @return the next one, or NULL.
 */
PERFSIM_API struct perfsim_event *perfsim_event_next_member(const struct perfsim_event *event,
							    const struct perfsim_event *member);

/** Add @delta to the count of an added event. */
PERFSIM_API void perfsim_event_add_count(struct perfsim_event *event, uint64_t delta);

/** Publish a new index or prev_count in the event's mapped page. The core does so after add(). */
PERFSIM_API void perfsim_event_update_page(struct perfsim_event *event);

/**
 * Report that an added event's period ran out: throttle, adjust the frequency, write the sample.
 * A NULL frame in @overflow means the current task's. Interrupts must be masked.
 *
 * @return true if the driver must stop the event, which the core starts again when it is due.
 */
PERFSIM_API bool perfsim_event_overflow(struct perfsim_event *event,
					const struct perfsim_overflow *overflow);

PERFSIM_END_DECLS

#endif
