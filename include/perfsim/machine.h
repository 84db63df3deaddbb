/*
 * A simulated machine: its CPUs, its clock and its settings.
 *
 * A call marked "may sleep" needs task context with preemption, bottom halves and interrupts
 * enabled, or a thread that is on no CPU. Anywhere else it is the misuse "sleep-in-atomic", and
 * returns -EDEADLK. In a forked child that cannot use the machine it returns -EOWNERDEAD.
 */
#ifndef PERFSIM_MACHINE_H
#define PERFSIM_MACHINE_H

#include <perfsim/base.h>

PERFSIM_BEGIN_DECLS

#define PERFSIM_MAX_CPUS 1024

/** What every virtual clock shows when its machine is created, in nanoseconds. */
#define PERFSIM_BOOT_TIME 1000000000ULL

struct perfsim_machine;
struct perfsim_memory;

enum perfsim_clock {
	PERFSIM_CLOCK_VIRTUAL, /**< moves only when told to, so that every run is the same */
	PERFSIM_CLOCK_HOST,    /**< clock_gettime(), or the options' read_clock */
	/**
	 * The host's, read as Linux reads it: the cycle counter, scaled, unless an event has
	 * use_clockid. Mapped pages have cap_user_time. It starts at CLOCK_MONOTONIC's time, and
	 * drifts from it. On a host that does not keep time by that counter it is
	 * PERFSIM_CLOCK_HOST.
	 */
	PERFSIM_CLOCK_HOST_CYCLES,
};

/** Presets for a machine's hardware. docs/pmu.md has their numbers. */
enum perfsim_profile {
	PERFSIM_PROFILE_DEFAULT, /**< x86, with 4 general counters and no fixed one */
	PERFSIM_PROFILE_NO_PMU,	 /**< no counters, like most virtual machines */
	PERFSIM_PROFILE_HYBRID,	 /**< 4 CPUs: cpu_core on the first half, cpu_atom on the rest */
	PERFSIM_PROFILE_SPARSE,	 /**< 8 CPUs, of which every second pair starts offline */
	PERFSIM_PROFILE_ARM,	 /**< an Armv8 PMU, with Arm's event codes and registers */
};

/** How a hit finds its events, as Linux has done it over the years: see docs/designs.md. */
enum perfsim_design {
	PERFSIM_DESIGN_PERCPU,	 /**< today's: each tracepoint has a list for each CPU */
	PERFSIM_DESIGN_WALK,	 /**< test every event of the CPU and the task, with IRQs masked */
	PERFSIM_DESIGN_HASH,	 /**< a hash table for each CPU, with IRQs masked */
	PERFSIM_DESIGN_SINGLE,	 /**< hash, and a shortcut to a tracepoint's only event */
	PERFSIM_DESIGN_UNMASKED, /**< single, with a buffer for each context in place of masking */
};

/** In an option for which 0 means the profile's number: none at all. */
#define PERFSIM_NONE (-1)

#define PERFSIM_MAX_GENERAL_COUNTERS 16
#define PERFSIM_MAX_BRANCH_DEPTH 32
#define PERFSIM_MAX_CONSTRAINTS 16

/** The event with the raw @code can use only the general counters whose bits are in @counters. */
struct perfsim_constraint {
	uint64_t code;
	uint32_t counters;
};

struct perfsim_machine_options {
	size_t size;
	int cpus; /**< 1 to PERFSIM_MAX_CPUS; 0 means 1, or the profile's number */
	int hz;	  /**< ticks a second, 1 to 10,000; 0 means 250 */
	/** Take the path that passes named points (point.h). It is several times slower. */
	bool points;
	/** prctl() gates the task that calls it (gate.h), which Linux's does not. */
	bool task_gating;
	/** For perfsim_machine_masking(). It costs two reads of the clock in each hit. */
	bool time_masking;
	enum perfsim_design design;
	/** NULL, or the name of one in gallery.h to build in. It needs the default design. */
	const char *fault;

	enum perfsim_clock clock;
	/**
	 * Nanoseconds on clock @id, in place of clock_gettime(). With a virtual clock it only
	 * stamps records: timers and events' times stay virtual.
	 */
	uint64_t (*read_clock)(int id, void *data);
	/**
	 * Memory for rings, for a reader in another process: @length zeroed bytes on a page
	 * boundary, or NULL. Give both functions or neither. Rings are private memory by default.
	 */
	void *(*map_ring)(size_t length, void *data);
	void (*unmap_ring)(void *memory, size_t length, void *data);
	void *data; /**< for the callbacks above */

	enum perfsim_profile profile;
	/* These adjust the profile. 0 keeps its number. */
	int mhz;	    /**< 1 to 100,000; every profile has 1,000, so a cycle takes 1 ns */
	int counters;	    /**< general counters on each CPU */
	int fixed_counters; /**< up to 3 (instructions, cycles, ref-cycles); on Arm, 1 (cycles) */
	int counter_bits;   /**< 8 to 64 */
	int skid;	    /**< instructions from an overflow to its NMI; every profile has 0 */
	int max_precise;    /**< the highest precise_ip, up to 3 */
	int branch_depth;   /**< the most entries in a branch stack */
	int small_cpus;	    /**< hybrid: how many of the last CPUs are small cores */
	int small_counters; /**< hybrid: general counters on each of those */
	bool no_rdpmc;	    /**< mapped pages do not offer rdpmc */
	const struct perfsim_constraint *constraints; /**< they are copied */
	size_t constraint_count;
	/** x86: the shortest period that a counter takes, as on some Intel CPUs; at most 65,535. */
	int least_period;

	/**
	 * NULL, or the path of a perf.data file to play (playback.h), in file or pipe form. The
	 * machine starts with its time, tracepoints and tasks, and with its number of CPUs if @cpus
	 * is 0.
	 */
	const char *recording;
	/** Give the answers of Linux "5.10" or "6.1": see docs/staging.md. NULL means "6.12". */
	const char *linux_version;
};

/** The profile called @name, such as "no-pmu". @return an enum perfsim_profile, or -ENOENT. */
PERFSIM_API int perfsim_profile_find(const char *name);

/** The name of @profile, or NULL past the last one. */
PERFSIM_API const char *perfsim_profile_name(int profile);

/** The design called @name, such as "hash". @return an enum perfsim_design, or -ENOENT. */
PERFSIM_API int perfsim_design_find(const char *name);

/** The name of @design, or NULL past the last one. */
PERFSIM_API const char *perfsim_design_name(int design);

/**
 * Create a machine. If the calling thread is on no CPU it lands on CPU 0, in a task called "main"
 * that has every privilege. @options may be NULL.
 *
 * @return 0, -EINVAL, -E2BIG or -ENOMEM. For a recording, also -EBADMSG if it is cut short or
 *         damaged, -EOPNOTSUPP for a kind that is not read, -EFBIG, or the host's error.
 */
PERFSIM_API int perfsim_machine_create(const struct perfsim_machine_options *options,
				       struct perfsim_machine **machine);

/**
 * Destroy @machine with its tasks, events, mappings and probes. May sleep. NULL is allowed.
 *
 * @return 0, or -EBUSY (the misuse "machine-in-use") while another thread is on one of its CPUs.
 */
PERFSIM_API int perfsim_machine_destroy(struct perfsim_machine *machine);

/** The number of possible CPUs, online or not. */
PERFSIM_API int perfsim_machine_cpus(const struct perfsim_machine *machine);

/** The machine's declared memory and kernel symbols (memory.h). The machine owns it. */
PERFSIM_API struct perfsim_memory *perfsim_machine_memory(const struct perfsim_machine *machine);

/**
 * Move every CPU's clock to @ns past the latest of them. Timers fire in order of deadline, then
 * CPU. With the host's clock @ns must be 0, and the timers that are due fire. May sleep.
 *
 * @return 0, -EOPNOTSUPP for time that is not ours to move, or -EOVERFLOW past 2^63 ns.
 */
PERFSIM_API int perfsim_machine_advance(struct perfsim_machine *machine, uint64_t ns);

/** What it has cost to mask interrupts for whole hits. Only walk, hash and single do that. */
struct perfsim_masking {
	uint64_t sections;  /**< hits that found interrupts allowed, and masked them */
	uint64_t held_back; /**< sections that ended with an IRQ or a softirq waiting for them */
	/** With the option time_masking: how long they lasted, on the CPU's clock. */
	uint64_t total_ns, longest_ns;
	uint64_t reserved[4];
};

/** The account of @cpu, or of all CPUs if it is -1. Any context. @return 0 or -EINVAL. */
PERFSIM_API int perfsim_machine_masking(const struct perfsim_machine *machine, int cpu,
					struct perfsim_masking *masking);

/** The limits that Linux keeps in /proc/sys/kernel, and one resource limit. */
enum perfsim_setting {
	PERFSIM_PARANOID,	 /**< perf_event_paranoid, from -1: 2 at first; 3 is Debian's */
	PERFSIM_MAX_SAMPLE_RATE, /**< perf_event_max_sample_rate: 100,000 at first */
	PERFSIM_MAX_STACK,	 /**< perf_event_max_stack, at most 1,024: 127 at first */
	PERFSIM_MLOCK_KB,	 /**< perf_event_mlock_kb, for each online CPU: 516 at first */
	PERFSIM_MEMLOCK_KB,	 /**< RLIMIT_MEMLOCK, for each process: 8,192 at first */
};

/**
 * Change a setting. Any context.
 *
 * @return 0, -EINVAL for a value out of range, or -EBUSY for PERFSIM_MAX_STACK while an event has
 *         PERF_SAMPLE_CALLCHAIN.
 */
PERFSIM_API int perfsim_machine_set(struct perfsim_machine *machine, enum perfsim_setting setting,
				    int value);

/** Read a setting into @value. Any context. @return 0 or -EINVAL. */
PERFSIM_API int perfsim_machine_get(const struct perfsim_machine *machine,
				    enum perfsim_setting setting, int *value);

/**
 * Plug @cpu in, or take it out. Taking it out preempts its task, and turns its CPU-wide events off
 * for good. May sleep.
 *
 * @return 0, -EINVAL, -EPERM for CPU 0, or -EBUSY while a thread is on it.
 */
PERFSIM_API int perfsim_cpu_set_online(struct perfsim_machine *machine, int cpu, bool online);

/** Whether @cpu exists and is online. Any context. */
PERFSIM_API bool perfsim_cpu_is_online(const struct perfsim_machine *machine, int cpu);

PERFSIM_END_DECLS

#endif
