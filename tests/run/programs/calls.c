/*
 * calls ROUNDS: a known sequence of calls, for a trace or a branch stack to show.
 */
#include <stdlib.h>

static void leaf(void)
{
}

static void odd(void)
{
	leaf();
}

static void even(void)
{
	leaf();
	leaf();
}

int main(int argc, char **argv)
{
	void (*const by_parity[])(void) = { even, odd };
	const int rounds = argc > 1 ? atoi(argv[1]) : 0;

	for (int i = 0; i < rounds; i++)
		by_parity[i % 2]();
	return 0;
}
