/*
 * Many kinds of compiled code, with no libc, which would choose other code under valgrind.
 */
#include <stdint.h>

enum {
	COUNT = 400
};

static int32_t numbers[COUNT];
static double reals[COUNT];
static volatile uint64_t sink;

static int ascending(int32_t a, int32_t b)
{
	return a < b;
}

static int by_low_byte(int32_t a, int32_t b)
{
	return (uint8_t)a < (uint8_t)b;
}

__attribute__((noinline)) static void sort(int32_t *first, int count,
					   int (*precedes)(int32_t, int32_t))
{
	int low = 0;

	if (count < 2)
		return;
	for (int i = 0; i < count; i++) {
		if (i == count - 1 || precedes(first[i], first[count - 1])) {
			const int32_t moved = first[i];

			first[i] = first[low];
			first[low++] = moved;
		}
	}
	sort(first, low - 1, precedes);
	sort(first + low, count - low, precedes);
}

static uint64_t interpret(uint64_t value, int32_t operation)
{
	static struct {
		char bytes[300];
	} from, to;

	switch (operation & 7) {
	case 0:
		return value / (operation | 1);
	case 1:
		return value << 3 | value >> 61;
	case 2:
		return __atomic_fetch_add(&sink, value, __ATOMIC_SEQ_CST);
	case 3:
		return (uint64_t)((long double)(value & 0xffff) * 1.5L);
	case 4:
		from.bytes[value % sizeof(from)]++;
		to = from;
		return value + to.bytes[sink % sizeof(to)];
	case 5:
		__builtin_prefetch(&numbers[value % COUNT]);
		return __builtin_bswap64(value);
	default:
		return value * 31 + operation;
	}
}

void start(void);

__attribute__((force_align_arg_pointer)) void start(void)
{
	uint64_t value = 1;

	for (int i = 0; i < COUNT; i++)
		numbers[i] = (int32_t)((value = value * 6364136223846793005 + 1) >> 40);
	sort(numbers, COUNT, by_low_byte);
	sort(numbers, COUNT, ascending);
	for (int i = 0; i < COUNT; i++)
		reals[i] = reals[i] * 0.5 + numbers[i];
	for (int i = 0; i < COUNT; i++)
		value = interpret(value, (int32_t)reals[i]);
	sink = value;
	__asm__ volatile("syscall" : : "a"(231), "D"(0));
}
