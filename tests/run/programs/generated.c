/*
 * generated FIRST LAST [uncounted]: for each seed, make a random program and run it while sampling
 * it. A line gives a hash of the registers and memory that it ends with; then its five counts, and
 * a hash of every sample, which has those counts, its registers, its stack and perhaps its
 * branches.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	FUNCTIONS = 4,
	CODE_SIZE = 1 << 20,
	STACK_SIZE = 1 << 16,
	RING_SIZE = 1 << 22,
	EVENTS = 5,
	CONTROL_FD = 100,
};

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI
};

static struct data {
	uint64_t scratch[64], saved_stack, functions[FUNCTIONS], registers[16];
} * data;

static uint8_t *code, *next;
static uint64_t state;
static bool is_writable;

static uint32_t below(uint32_t limit)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % limit;
}

#define PUT(...) \
	(next = mempcpy(next, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ })))

static void put_value(uint64_t value, size_t size)
{
	next = mempcpy(next, &value, size);
}

/* The distance to @target from the instruction's end, which is @more bytes after it. */
static void put_distance(const void *target, int more)
{
	put_value((const uint8_t *)target - (next + 4 + more), 4);
}

static void put_constant(int reg, uint64_t value)
{
	PUT(0x48 | reg >> 3, 0xb8 | (reg & 7));
	put_value(value, 8);
}

/* rbp points to the data. */
static int any_register(void)
{
	const int reg = (int)below(14);

	return reg < RSP ? reg : reg + 2;
}

/* An instruction with @reg and a place in memory. A prefix's B bit means nothing beside rip. */
static void put_access(int opcode, int reg, int more)
{
	const uint32_t offset = below(16) * 8;
	const bool is_relative = below(2);

	PUT(0x48 | reg >> 3 << 2 | (is_relative ? below(2) : 0));
	if (opcode > 0xff)
		PUT(opcode >> 8);
	PUT(opcode, (is_relative ? 0x05 : 0x45) | (reg & 7) << 3);
	if (is_relative)
		put_distance((char *)data + offset, more);
	else
		PUT(offset);
}

static void put_plain(void)
{
	static const int with_memory[] = { 0x01, 0x03, 0x13, 0x29,   0x33,   0x39,   0x87,
					   0x89, 0x8b, 0x8d, 0x0fb1, 0x0fc1, 0x0f44, 0x0fb6 };
	const int a = any_register(), b = any_register();

	switch (below(8)) {
	case 0 ... 2: /* add, or, adc, sbb, and, sub, xor or cmp */
		PUT(0x48 | a >> 3 << 2 | b >> 3, below(8) << 3 | 1, 0xc0 | (a & 7) << 3 | (b & 7));
		break;
	case 3 ... 5:
		put_access(with_memory[below(sizeof(with_memory) / sizeof(*with_memory))], a, 0);
		break;
	case 6: /* the same eight, with a constant after the address */
		put_access(0x83, (int)below(8), 1);
		PUT(below(256));
		break;
	default: /* movq xmm0, [rip + x]; movq a, xmm0 */
		PUT(0xf3, 0x0f, 0x7e, 0x05);
		put_distance(&data->scratch[below(16)], 0);
		PUT(0x66, 0x48 | a >> 3, 0x0f, 0x7e, 0xc0 | (a & 7));
	}
}

static void put_system_call(int number, uint64_t first, uint64_t second)
{
	put_constant(RAX, number);
	put_constant(RDI, first);
	put_constant(RSI, second);
	PUT(0x0f, 0x05);
}

static void put_oddity(void)
{
	switch (below(9)) {
	case 0: /* pushf; pop */
		PUT(0x9c, 0x58 | RBX);
		break;
	case 1: /* pushf; popf */
		PUT(0x9c, 0x9d);
		break;
	case 2: /* rep movsb */
		put_constant(RCX, below(4));
		put_constant(RSI, (uintptr_t)&data->scratch[below(8)]);
		put_constant(RDI, (uintptr_t)&data->scratch[8 + below(8)]);
		PUT(0xf3, 0xa4);
		break;
	case 3:
		put_system_call(SYS_close, -1, 0);
		break;
	case 4: /* add rax, gs:[rbp] */
		PUT(0x65, 0x48, 0x03, 0x45, 0);
		break;
	case 5: /* ud2, or hlt and nop: the handler skips them */
		below(2) ? PUT(0x0f, 0x0b) : PUT(0xf4, 0x90);
		break;
	case 6: /* inc the constant of the very next instruction, which is add al, 0 */
		if (is_writable)
			PUT(0xfe, 0x05, 1, 0, 0, 0, 0x04, 0);
		break;
	case 7: /* mul, whose other operands are implied; cmp, to define the flags */
		put_access(0xf7, 4, 0);
		PUT(0x48, 0x39, 0xd0);
		break;
	default:
		for (uint32_t n = 20 + below(30); n; n--)
			put_plain();
	}
}

static void put_call(int callee)
{
	const int reg = any_register();

	switch (below(4)) {
	case 0:
		PUT(0xe8);
		put_distance((void *)data->functions[callee], 0);
		break;
	case 1:
		put_constant(reg, data->functions[callee]);
		PUT(0x40 | reg >> 3, 0xff, 0xd0 | (reg & 7));
		break;
	case 2:
		PUT(0xff, 0x15);
		put_distance(&data->functions[callee], 0);
		break;
	default: /* call [rbp + rcx * 8 + functions] */
		put_constant(RCX, callee);
		PUT(0xff, 0x94, 0xcd);
		put_value(offsetof(struct data, functions), 4);
	}
}

static void put_statements(int depth, int callees);

/* A jcc, a jmp or an indirect jmp, over some statements. */
static void put_skip(int depth, int callees)
{
	const uint32_t kind = below(6);

	if (kind == 0)
		PUT(0x48, 0x8d, 0x05); /* lea rax, [rip + x] */
	else if (kind == 1)
		PUT(0xe9);
	else
		PUT(0x0f, 0x80 | below(16));

	uint8_t *const from = next += 4;

	if (kind == 0)
		PUT(0xff, 0xe0);
	put_statements(depth, callees);
	memcpy(from - 4, &(int32_t){ (int32_t)(next - from) }, 4);
}

static void put_loop(int depth, int callees)
{
	put_constant(RCX, 1 + below(4));

	uint8_t *const top = next;

	PUT(0x51); /* push rcx */
	put_statements(depth, callees);
	PUT(0x59);
	if (next - top < 120 && below(2)) {
		PUT(0xe2, top - (next + 2)); /* loop */
		return;
	}
	if (below(2))
		PUT(0xff, 0xc9, 0x0f, 0x85); /* dec ecx; jnz */
	else
		PUT(0xff, 0xc9, 0xe3, 5, 0xe9); /* dec ecx; jrcxz; jmp */
	put_distance(top, 0);
}

static void put_statements(int depth, int callees)
{
	for (uint32_t n = 1 + below(3 + 3 * depth); n; n--) {
		const uint32_t kind = below(12);

		if (kind < 2 && depth)
			put_skip(depth - 1, callees);
		else if (kind < 4 && depth)
			put_loop(depth - 1, callees);
		else if (kind == 4 && callees)
			put_call((int)below(callees));
		else if (kind == 5)
			put_oddity();
		else
			put_plain();
	}
}

/* It has its own stack, and switches the events on and off itself. Returns where it starts. */
static uint8_t *put_main(void)
{
	uint8_t *const start = next;

	PUT(0x53, 0x55, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57, 0x48, 0x89, 0x25);
	put_distance(&data->saved_stack, 0);
	for (int reg = 0; reg < 16; reg++)
		put_constant(reg, reg == RSP   ? (uintptr_t)data + STACK_SIZE
				  : reg == RBP ? (uintptr_t)data
					       : below(1U << 31) * state);
	PUT(0x31, 0xd2); /* xor edx, edx */
	put_system_call(SYS_ioctl, CONTROL_FD, PERF_EVENT_IOC_ENABLE);
	put_constant(RAX, 0);
	for (int i = 0; i < 6; i++)
		put_statements(2, FUNCTIONS);
	for (int reg = 0; reg < 16; reg++) {
		PUT(0x48 | reg >> 3 << 2, 0x89, 0x05 | (reg & 7) << 3);
		put_distance(&data->registers[reg], 0);
	}
	put_constant(RDX, 0);
	put_system_call(SYS_ioctl, CONTROL_FD, PERF_EVENT_IOC_DISABLE);
	PUT(0x48, 0x8b, 0x25);
	put_distance(&data->saved_stack, 0);
	PUT(0x41, 0x5f, 0x41, 0x5e, 0x41, 0x5d, 0x41, 0x5c, 0x5d, 0x5b, 0xc3);
	return start;
}

/* Near the supervisor's cache, or far from it. Each program takes the place of the last. */
static uint8_t *generate(void)
{
	code = next = mmap((void *)(below(2) ? 0x30000000 : 0x300000000000), CODE_SIZE + STACK_SIZE,
			   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	if (code == MAP_FAILED)
		err(1, "mmap");
	data = (struct data *)(code + CODE_SIZE);
	is_writable = below(3) == 0;
	next += 4096 - below(256);
	for (int i = 0; i < FUNCTIONS; i++) {
		data->functions[i] = (uintptr_t)next;
		put_statements(1 + i % 2, i);
		if (below(4))
			PUT(0xc3);
		else
			PUT(0xff, 0x34, 0x24, 0xc2, 8, 0); /* push [rsp]; ret 8 */
	}

	uint8_t *start = put_main();

	if (mprotect(code, CODE_SIZE, PROT_READ | PROT_EXEC | (is_writable ? PROT_WRITE : 0)))
		err(1, "mprotect");
	return start;
}

static void skip_fault(int number, siginfo_t *info, void *context)
{
	greg_t *ip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	if (number == SIGILL && info->si_addr != (void *)*ip)
		abort();
	*ip += 2;
}

static uint64_t hash(const void *bytes, size_t size)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < size; i++)
		sum = (sum ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3 + 1;
	return sum;
}

/* Instructions, branches, conditional branches, loads and stores. One of them leads, and samples.
 */
static void open_events(int fds[EVENTS])
{
	static const uint64_t codes[EVENTS] = { 0x00c0, 0x00c4, 0x01c4, 0x81d0, 0x82d0 };
	const uint32_t first = below(2) ? 0 : below(EVENTS);

	for (int i = 0; i < EVENTS; i++) {
		struct perf_event_attr attr = { .size = sizeof(attr),
						.type = PERF_TYPE_RAW,
						.config = codes[(first + i) % EVENTS],
						.read_format = PERF_FORMAT_GROUP,
						.exclude_kernel = 1,
						.disabled = !i };

		if (!i) {
			attr.sample_period = 2 + below(first ? 20 : 120);
			attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_READ |
					   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
			attr.sample_regs_user = 0xff03ff;
			attr.sample_stack_user = 8;
		}
		if (!i && below(3) == 0) {
			attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
			attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
		}
		fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1, i ? fds[0] : -1, 0);
		if (fds[i] < 0)
			err(1, "perf_event_open");
	}
}

/* A record of throttling has the host's time. */
static uint64_t hash_samples(const char *records, size_t size)
{
	uint64_t sum = 0;

	for (size_t at = 0; at < size;) {
		const struct perf_event_header *header = (const void *)(records + at);

		if (header->type == PERF_RECORD_SAMPLE)
			sum = sum * 31 + hash(header, header->size);
		at += header->size;
	}
	return sum;
}

static void run_counted(void (*program)(void))
{
	const size_t page_size = sysconf(_SC_PAGESIZE);
	uint64_t counts[1 + EVENTS];
	int fds[EVENTS];

	open_events(fds);

	struct perf_event_mmap_page *page =
		mmap(NULL, page_size + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);

	if (page == MAP_FAILED || dup2(fds[0], CONTROL_FD) < 0)
		err(1, "mmap");
	program();
	if (read(fds[0], counts, sizeof(counts)) != sizeof(counts))
		err(1, "read");
	printf(" %016lx", hash(data->registers, sizeof(data->registers)) ^ hash(data, 128));
	for (int i = 1; i <= EVENTS; i++)
		printf(" %lu", counts[i]);
	printf(" %llu %016lx", page->data_head,
	       hash_samples((char *)page + page_size, page->data_head));
	munmap(page, page_size + RING_SIZE);
	close(CONTROL_FD);
	for (int i = 0; i < EVENTS; i++)
		close(fds[i]);
}

int main(int argc, char **argv)
{
	const struct sigaction action = { .sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO };

	if (argc < 3)
		errx(2, "give the first seed and the last");
	sigaction(SIGILL, &action, NULL);
	sigaction(SIGSEGV, &action, NULL);
	for (int seed = atoi(argv[1]); seed <= atoi(argv[2]); seed++) {
		state = seed * 0x9e3779b97f4a7c15;

		void (*const program)(void) = (void (*)(void))generate();

		printf("%d", seed);
		if (argc == 3) {
			run_counted(program);
		} else {
			program();
			printf(" %016lx",
			       hash(data->registers, sizeof(data->registers)) ^ hash(data, 128));
		}
		putchar('\n');
	}
	return 0;
}
