/*
 * Hardware trace: four units, the instructions that they watch, and the code that their decoders
 * walk. docs/aux.md has each unit's rules.
 */
#ifndef PERFSIM_TRACE_UNIT_H
#define PERFSIM_TRACE_UNIT_H

#include <perfsim/machine.h>
#include <perfsim/perf_data.h>
#include <perfsim/snapshot.h>

PERFSIM_BEGIN_DECLS

enum perfsim_trace_unit {
	PERFSIM_INTEL_BTS,
	PERFSIM_INTEL_PT,
	PERFSIM_ARM_SPE,
	PERFSIM_CS_ETM,
};

/** What a tool has to know of a unit. */
struct perfsim_trace_unit_info {
	const char *name; /**< of its PMU */
	enum perfsim_arch arch;
	const struct perfsim_aux_reader_options *reader; /**< how perf reads its buffers */
};

/** Describe @unit. @return a constant, or NULL past the last unit. */
PERFSIM_API const struct perfsim_trace_unit_info *perfsim_trace_unit_at(int unit);

/**
 * Give each CPU of @machine one @unit. A machine starts with none, and can have all. May sleep.
 *
 * @return the attr.type of its PMU, or an error of perfsim_pmu_register().
 */
PERFSIM_API int perfsim_trace_unit_add(struct perfsim_machine *machine,
				       enum perfsim_trace_unit unit);

enum perfsim_op_kind {
	PERFSIM_OP_PLAIN,
	PERFSIM_OP_LOAD,
	PERFSIM_OP_STORE,
	/* The rest are branches. */
	PERFSIM_OP_CONDITIONAL,
	PERFSIM_OP_JUMP,
	PERFSIM_OP_CALL,
	/* The target of these is not in the code. */
	PERFSIM_OP_INDIRECT_JUMP,
	PERFSIM_OP_INDIRECT_CALL,
	PERFSIM_OP_RETURN,
};

enum perfsim_op_flag {
	PERFSIM_OP_NOT_TAKEN = 1 << 0, /**< a conditional branch fell through */
	PERFSIM_OP_MISS = 1 << 1,      /**< a branch was mispredicted, or an access missed L1 */
	PERFSIM_OP_IN_VMX = 1 << 2,    /**< PT cannot see it, and flags its record PARTIAL */
	PERFSIM_OP_DATA_LOSS = 1 << 3, /**< SPE fails to write: TRUNCATED and PARTIAL */
};

/** One instruction, as it was executed. */
struct perfsim_op {
	uint64_t ip;
	uint64_t target;  /**< where a branch goes if it is taken, or the address of an access */
	uint16_t latency; /**< cycles in flight, for SPE; another is issued in each of them */
	uint8_t length;	  /**< in bytes: 1 to PERFSIM_MAX_OP_LENGTH */
	uint8_t kind;	  /**< enum perfsim_op_kind */
	uint32_t flags;	  /**< enum perfsim_op_flag */
};

#define PERFSIM_MAX_OP_LENGTH 15

/**
 * Execute @ops in the current task, in its frame's mode. The running units trace each one, and
 * then it is one cycle of perfsim_run(). An op that does not follow from the last is traced as a
 * gap. Task context.
 *
 * @return 0, -EINVAL before any is executed, or an error of perfsim_run().
 */
PERFSIM_API int perfsim_execute(const struct perfsim_op *ops, size_t count);

/**
 * Write the machine code of @op, for perfsim_image_write(). @code has room for
 * PERFSIM_MAX_OP_LENGTH bytes. The length depends only on @arch and the op's kind. Any context.
 *
 * @return the length, -EINVAL, or -ERANGE if the instruction cannot reach its target.
 */
PERFSIM_API int perfsim_op_assemble(enum perfsim_arch arch, const struct perfsim_op *op,
				    void *code);

/**
 * Tell the recording's readers that its event of @pmu_type is a @unit, which traces one thread
 * with each buffer. Call it once, before any record.
 *
 * @return as perfsim_data_write(), -EINVAL without such an event, or -EBUSY after a record.
 */
PERFSIM_API int perfsim_data_add_trace_unit(struct perfsim_data *data, enum perfsim_trace_unit unit,
					    uint32_t pmu_type, bool snapshot);

/**
 * Append @chunk, which is trace of the thread @tid. An empty one is left out.
 *
 * @return as perfsim_data_write(), -EINVAL if the recording has no unit, or -ENOMEM.
 */
PERFSIM_API int perfsim_data_write_aux(struct perfsim_data *data,
				       const struct perfsim_aux_chunk *chunk, pid_t tid);

PERFSIM_END_DECLS

#endif
