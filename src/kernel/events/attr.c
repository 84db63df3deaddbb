/*
 * Reading a caller's perf_event_attr, and the checks that need nothing else.
 * Linux: perf_copy_attr(), and the start of perf_event_open().
 */
#include "src/kernel/events/attr.h"
#include "sim/linux.h"
#include "sim/pointer.h"
#include "sim/profile.h"
#include "src/kernel/events/kernel.h"
#include "src/kernel/events/settings.h"

#include <string.h>

/* Where the fields without names are. */
enum {
	FLAGS_AT = 40,
	RESERVED_AT = 110,
	AUX_ACTION_AT = 116,
};

/* x86-64 has registers 0 to 23, less the four data segments, and vector registers from 32. */
#define X86_REGISTERS (0xff0fffULL | ~0ULL << 32)
#define X86_IP 8

/* Arm has x0 to x30, sp and pc. */
#define ARM_IP 32
#define ARM_REGISTERS ((2ULL << ARM_IP) - 1)

bool attr_has_vector_registers(const struct kernel *kernel)
{
	return !profile_is_arm(&kernel->sim.options);
}

unsigned int attr_ip_register(const struct kernel *kernel)
{
	return profile_is_arm(&kernel->sim.options) ? ARM_IP : X86_IP;
}

static int check_registers(const struct kernel *kernel, uint64_t mask)
{
	const uint64_t known = profile_is_arm(&kernel->sim.options) ? ARM_REGISTERS : X86_REGISTERS;

	if (!mask || (mask & ~known))
		return refuse(EINVAL,
			      "the register mask %#lx is empty, or names what is not sampled",
			      mask);
	return 0;
}

uint32_t attr_aux_action(const union event_attr *attr)
{
	uint32_t action;

	memcpy(&action, attr->bytes + AUX_ACTION_AT, sizeof(action));
	return action;
}

static int copy_bytes(const struct linux_version *version, union event_attr *to,
		      const struct perf_event_attr *given)
{
	uint32_t size;

	/* Not given->size: the caller's attr need not be as large as ours, or aligned. */
	memcpy(&size, (const char *)given + offsetof(struct perf_event_attr, size), sizeof(size));
	size = size ?: PERF_ATTR_SIZE_VER0;
	if (size < PERF_ATTR_SIZE_VER0 || size > SIM_PAGE_SIZE)
		return refuse(E2BIG, "attr.size is %d to %lu, not %u", PERF_ATTR_SIZE_VER0,
			      SIM_PAGE_SIZE, size);
	for (size_t at = version->attr_size; at < size; at++)
		if (((const char *)given)[at])
			return refuse(E2BIG, "byte %zu of the attr is newer than Linux %s", at,
				      version->name);
	memset(to, 0, sizeof(*to));
	memcpy(to->bytes, given, min_u64(size, version->attr_size));
	to->attr.size = size;
	return 0;
}

static int check_known_bits(const struct linux_version *version, const union event_attr *whole)
{
	uint64_t flags;

	memcpy(&flags, whole->bytes + FLAGS_AT, sizeof(flags));
	if (flags >> version->flag_bits || whole->bytes[RESERVED_AT] ||
	    whole->bytes[RESERVED_AT + 1] || attr_aux_action(whole) >> version->aux_action_bits)
		return refuse(EINVAL, "a reserved bit of the attr is set");
	if (whole->attr.sample_type >> version->sample_type_bits)
		return refuse(EINVAL, "sample_type has an unknown bit");
	if (whole->attr.read_format >> version->read_format_bits)
		return refuse(EINVAL, "read_format has an unknown bit");
	return 0;
}

static int settle_branch_type(const struct kernel *kernel, struct perf_event_attr *attr)
{
	if (!(attr->sample_type & PERF_SAMPLE_BRANCH_STACK)) {
		attr->branch_sample_type = 0;
		return 0;
	}
	if (attr->branch_sample_type >> kernel->sim.version->branch_type_bits ||
	    !(attr->branch_sample_type & ~PERF_SAMPLE_BRANCH_PLM_ALL))
		return refuse(EINVAL,
			      "branch_sample_type has an unknown bit, or no kind of branch");

	/* With no privilege level of its own, it takes the event's. */
	if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL))
		attr->branch_sample_type |= (attr->exclude_user ? 0 : PERF_SAMPLE_BRANCH_USER) |
					    (attr->exclude_kernel ? 0 : PERF_SAMPLE_BRANCH_KERNEL) |
					    (attr->exclude_hv ? 0 : PERF_SAMPLE_BRANCH_HV);
	if (attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV))
		return access_check(kernel, ACCESS_KERNEL);
	return 0;
}

static int check_sample_fields(const struct kernel *kernel, const struct perf_event_attr *attr)
{
	const uint64_t type = attr->sample_type;

	if ((type & PERF_SAMPLE_REGS_USER) && check_registers(kernel, attr->sample_regs_user))
		return -EINVAL;
	if ((type & PERF_SAMPLE_REGS_INTR) && check_registers(kernel, attr->sample_regs_intr))
		return -EINVAL;
	if ((type & PERF_SAMPLE_STACK_USER) &&
	    (attr->sample_stack_user >= UINT16_MAX || attr->sample_stack_user % sizeof(uint64_t)))
		return refuse(EINVAL, "sample_stack_user is a multiple of 8 below 65,535");
	if ((type & PERF_SAMPLE_WEIGHT_TYPE) == PERF_SAMPLE_WEIGHT_TYPE)
		return refuse(EINVAL, "a sample has one kind of weight, not both");
	return 0;
}

static int check_flags(const struct perf_event_attr *attr)
{
	if (attr->inherit_thread && !attr->inherit)
		return refuse(EINVAL, "inherit_thread needs inherit");
	if (attr->remove_on_exec && attr->enable_on_exec)
		return refuse(EINVAL, "remove_on_exec and enable_on_exec contradict each other");
	if (attr->sigtrap && !attr->remove_on_exec)
		return refuse(EINVAL, "sigtrap needs remove_on_exec");
	return 0;
}

int attr_copy(const struct kernel *kernel, union event_attr *to,
	      const struct perf_event_attr *given)
{
	if (!given)
		return refuse(EFAULT, "the attr is NULL");

	const int error = copy_bytes(kernel->sim.version, to, given) ?: check_known_bits(kernel->sim.version, to) ?:
			  settle_branch_type(kernel, &to->attr) ?:
			  check_sample_fields(kernel, &to->attr) ?: check_flags(&to->attr);

	if (!error && !to->attr.sample_max_stack)
		to->attr.sample_max_stack = kernel_setting(kernel, PERFSIM_MAX_STACK);
	return error;
}

void attr_tell_size(const struct kernel *kernel, struct perf_event_attr *given)
{
	char *size = (char *)given + offsetof(struct perf_event_attr, size);

	if (given && pointer_is_writable(size, sizeof(uint32_t)))
		memcpy(size, &kernel->sim.version->attr_size, sizeof(uint32_t));
}

int attr_copy_from_user(const struct kernel *kernel, union event_attr *to,
			struct perf_event_attr *given)
{
	const int error = attr_copy(kernel, to, given);

	if (error == -E2BIG)
		attr_tell_size(kernel, given);
	return error;
}

int attr_check_period(const struct kernel *kernel, const struct perf_event_attr *attr,
		      uint64_t value)
{
	const int max_rate = kernel_setting(kernel, PERFSIM_MAX_SAMPLE_RATE);

	if (attr->freq && value > (uint64_t)max_rate)
		return refuse(EINVAL, "%lu Hz is above perf_event_max_sample_rate, %d", value,
			      max_rate);
	if (value > INT64_MAX)
		return refuse(EINVAL, "a period is below 2^63");
	return 0;
}

static int check_if(bool wanted, const struct kernel *kernel, enum access access)
{
	return wanted ? access_check(kernel, access) : 0;
}

int attr_check_allowed(const struct kernel *kernel, const struct perf_event_attr *attr)
{
	const bool sees_kernel =
		!attr->exclude_kernel || attr->text_poke ||
		((attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_kernel);

	return access_check(kernel, ACCESS_ANYTHING) ?:
	       check_if(sees_kernel, kernel, ACCESS_KERNEL) ?:
	       check_if(attr->namespaces, kernel, ACCESS_NAMESPACES) ?:
	       attr_check_period(kernel, attr, attr->sample_period) ?:
	       check_if(attr->sample_type & PERF_SAMPLE_PHYS_ADDR, kernel, ACCESS_KERNEL);
}
