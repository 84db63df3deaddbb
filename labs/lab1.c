/* Lab 1: a recursion guard and its buffers. The task is in lab1.md. */
#include "lab1.h"
#include "lab.h"

/* TODO: how many hits can be in progress at once? See this_cpu() and this_context(). */
static char only_buffer[RECORD_SIZE];

void *buffer_get(void)
{
	/* TODO: refuse a recursive hit. */
	return only_buffer;
}

void buffer_put(void *buffer)
{
	(void)buffer; /* TODO */
}
