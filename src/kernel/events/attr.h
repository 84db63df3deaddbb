/*
 * Reading a caller's perf_event_attr, and the checks that need nothing else.
 * Linux: perf_copy_attr(), and the start of perf_event_open().
 */
#ifndef KERNEL_EVENTS_ATTR_H
#define KERNEL_EVENTS_ATTR_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* The attr of Linux 6.12. The header that we are built with may have a shorter or longer one. */
#define ATTR_SIZE 136

/* Bits of the word after aux_sample_size, which older headers do not name. */
enum aux_action {
	AUX_START_PAUSED = 1 << 0,
	AUX_PAUSE = 1 << 1,
	AUX_RESUME = 1 << 2,
};

struct kernel;

union event_attr {
	struct perf_event_attr attr;
	uint8_t bytes[ATTR_SIZE];
};

/* Returns 0, -EFAULT, -E2BIG, -EINVAL or -EACCES. */
int attr_copy(const struct kernel *kernel, union event_attr *to,
	      const struct perf_event_attr *given);

/* The same, and with -E2BIG it tells the caller the size that we know. */
int attr_copy_from_user(const struct kernel *kernel, union event_attr *to,
			struct perf_event_attr *given);

void attr_tell_size(const struct kernel *kernel, struct perf_event_attr *given);

/* The limits that an administrator puts on a user's event. Returns 0, -EACCES or -EINVAL. */
int attr_check_allowed(const struct kernel *kernel, const struct perf_event_attr *attr);

/* Returns 0 if @value will do as the attr's period or frequency, or -EINVAL. */
int attr_check_period(const struct kernel *kernel, const struct perf_event_attr *attr,
		      uint64_t value);

uint32_t attr_aux_action(const union event_attr *attr);

/* Whether register numbers from 32 up are vector registers on this machine. */
bool attr_has_vector_registers(const struct kernel *kernel);

/* The number of the instruction pointer among this machine's registers. */
unsigned int attr_ip_register(const struct kernel *kernel);

#endif
