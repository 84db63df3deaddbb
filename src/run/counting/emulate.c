/*
 * The two instructions by which a program meets the PMU without the kernel: rdpmc and cpuid.
 */
#include "sim/profile.h"
#include "src/run/counting/counting.h"

#include <cpuid.h>

enum {
	LEAF_VENDOR = 0,
	LEAF_FEATURES = 1,
	LEAF_DESCRIPTORS = 2,
	LEAF_CACHES = 4,
	LEAF_MORE_FEATURES = 7,
	LEAF_PMU = 0xa,
	LEAF_TOPOLOGY = 0xb,
	LEAF_TRACE = 0x14,
	LEAF_CORE_TYPE = 0x1a,
	LEAF_MORE_TOPOLOGY = 0x1f,

	APIC_ID_SHIFT = 24,
	HYBRID = 1 << 15,
	PROCESSOR_TRACE = 1 << 25,
	PMU_VERSION = 4,
	ARCHITECTURAL_EVENTS = 7,
	SMALL_CORE = 0x20 << 24,
	BIG_CORE = 0x40 << 24,
	SKYLAKE = 0x506e3,
	ALDER_LAKE = 0x90672,
	SEE_LEAF_OF_CACHES = 0xff01,
};

#define LEAF_EXTENDED 0x80000000
#define LEAF_AMD_CACHES 0x8000001d /* in the format of LEAF_CACHES */

struct answer {
	uint32_t a, b, c, d;
};

/* As on Linux, only a process that has an event mapped may use it. */
static bool rdpmc(struct tracee *tracee)
{
	uint64_t value;

	if (!tracee->process->sys.views || perfsim_rdpmc((uint32_t)tracee->regs.rcx, &value))
		return false;
	tracee->regs.rax = (uint32_t)value;
	tracee->regs.rdx = value >> 32;
	return true;
}

static struct answer describe_pmu(const struct perfsim_machine_options *options, bool is_small)
{
	const uint32_t counters = is_small ? options->small_counters : options->counters;
	const uint32_t fixed = options->fixed_counters, bits = options->counter_bits;

	if (!counters || profile_is_arm(options))
		return (struct answer){ 0 };
	return (struct answer){
		.a = ARCHITECTURAL_EVENTS << 24 | bits << 16 | counters << 8 | PMU_VERSION,
		.d = fixed ? bits << 5 | fixed : 0,
	};
}

static struct answer ask_host(uint32_t leaf, uint32_t subleaf)
{
	struct answer answer;

	__cpuid_count(leaf, subleaf, answer.a, answer.b, answer.c, answer.d);
	return answer;
}

/* As the caps files of intel_pt have it. */
static struct answer describe_trace(uint32_t subleaf)
{
	static const struct answer subleaves[] = { { .a = 1, .b = 0x2, .c = 0x3 },
						   { .b = 0x3f << 16 } };

	return subleaf < ARRAY_SIZE(subleaves) ? subleaves[subleaf] : (struct answer){ 0 };
}

/* A program that hears of an Intel CPU looks for the sizes of its caches in Intel's leaves. */
static struct answer ask_as_intel(uint32_t leaf, uint32_t subleaf, bool is_recent)
{
	const struct answer vendor = ask_host(LEAF_VENDOR, 0);
	const bool is_amd = vendor.b == signature_AMD_ebx;
	struct answer answer = { 0 };

	if (leaf <= vendor.a || leaf > LEAF_MORE_TOPOLOGY)
		answer = ask_host(leaf, subleaf);
	if (leaf == LEAF_VENDOR)
		answer = (struct answer){ max_u64(vendor.a, LEAF_CORE_TYPE), signature_INTEL_ebx,
					  signature_INTEL_ecx, signature_INTEL_edx };
	else if (leaf == LEAF_FEATURES)
		answer.a = is_recent ? ALDER_LAKE : SKYLAKE;
	else if (leaf == LEAF_DESCRIPTORS && is_amd)
		answer.a = SEE_LEAF_OF_CACHES;
	else if (leaf == LEAF_CACHES && is_amd && ask_host(LEAF_EXTENDED, 0).a >= LEAF_AMD_CACHES)
		answer = ask_host(LEAF_AMD_CACHES, subleaf);
	else if (leaf == LEAF_MORE_FEATURES && !subleaf)
		answer.b |= PROCESSOR_TRACE;
	else if (leaf == LEAF_TRACE)
		answer = describe_trace(subleaf);
	return answer;
}

/* The host says what the program can execute. The machine gives the CPU's number and its PMU. */
static void cpuid(struct tracee *tracee)
{
	struct user_regs_struct *regs = &tracee->regs;
	const struct perfsim_machine_options *options = perfsim_private_options(run_machine);
	const uint32_t leaf = regs->rax, subleaf = regs->rcx, cpu = perfsim_current_cpu();
	const bool is_small = profile_is_small_core(options, (int)cpu);
	struct answer answer =
		exact_shows_intel(tracee)
			? ask_as_intel(leaf, subleaf, profile_is_recent_intel(options))
			: ask_host(leaf, subleaf);

	if (leaf == LEAF_FEATURES)
		answer.b = (answer.b & ((1U << APIC_ID_SHIFT) - 1)) | cpu << APIC_ID_SHIFT;
	else if (leaf == LEAF_MORE_FEATURES && !subleaf)
		answer.d = (answer.d & ~HYBRID) | (options->small_cpus ? HYBRID : 0);
	else if (leaf == LEAF_PMU)
		answer = describe_pmu(options, is_small);
	else if (leaf == LEAF_TOPOLOGY || leaf == LEAF_MORE_TOPOLOGY)
		answer.d = cpu;
	else if (leaf == LEAF_CORE_TYPE)
		answer = (struct answer){ .a = !options->small_cpus ? 0
					       : is_small	    ? SMALL_CORE
								    : BIG_CORE };
	regs->rax = answer.a;
	regs->rbx = answer.b;
	regs->rcx = answer.c;
	regs->rdx = answer.d;
}

bool emulate(struct tracee *tracee, const struct instruction *instruction)
{
	if (instruction->handling != HANDLE_CPUID)
		return instruction->handling == HANDLE_RDPMC && rdpmc(tracee);
	cpuid(tracee);
	return true;
}
