/*
 * A file of an instance. Its functions are called under the registry's lock, with the instance
 * found, and while it is open the instance cannot be removed. Linux: tracing_open_generic_tr().
 */
#ifndef KERNEL_TRACE_TRACEFS_FILE_H
#define KERNEL_TRACE_TRACEFS_FILE_H

#include "src/kernel/trace/tracefs/instance.h"

struct instance_file {
	int (*show)(struct instance *instance, const struct fs_node *node, struct text *text);
	/* @text has @size bytes, then a NUL. Returns how many it took (0 for all), or an errno. */
	int (*store)(struct instance *instance, const struct fs_node *node, const char *text,
		     size_t size);
	/* Optional. */
	int (*open)(struct instance *instance, struct fs_file *file);
	void (*release)(struct instance *instance, struct fs_file *file);
};

int instance_file_open(struct fs_file *file);
void instance_file_release(struct fs_file *file);
int instance_file_read(const struct fs_node *node, struct text *text);
ssize_t instance_file_put(const struct fs_node *node, const char *bytes, size_t size);

/* The members of a struct fs_kind for such a @file. */
#define USES_INSTANCE(file) \
	.table = &(file), .open = instance_file_open, .release = instance_file_release
#define INSTANCE_FILE(file) USES_INSTANCE(file), .is_private = true
#define READ_ONLY(file) INSTANCE_FILE(file), .read = instance_file_read
#define WRITE_ONLY(file) INSTANCE_FILE(file), .put = instance_file_put
#define READ_WRITE(file) READ_ONLY(file), .put = instance_file_put

/* The argument of a row in per_cpu/cpuN. */
#define FOR_ONE_CPU 1

/* The CPU that @node is about, or FTRACE_ALL_CPUS. */
static inline int cpu_of_node(const struct fs_node *node)
{
	return node->kind->argument == FOR_ONE_CPU ? (int)node->number : FTRACE_ALL_CPUS;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): @each is declared here */
#define for_each_cpu_of(each, instance, cpu)   \
	for (int each = (cpu) < 0 ? 0 : (cpu); \
	     each < ((cpu) < 0 ? (instance)->kernel->sim.cpu_count : (cpu) + 1); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The store() of a file whose open() or release() does all the work. */
int store_nothing(struct instance *instance, const struct fs_node *node, const char *text,
		  size_t size);

/* Digits in @base, with at most a + before and a newline after. Returns 0, -EINVAL or -ERANGE. */
int parse_number(const char *text, int base, uint64_t *value);

/* The same for a decimal number that must be 0 or 1. */
int parse_switch(const char *text, bool *is_on);

#define WORD_SIZE 128

/* Copy the first word, if any, in @size bytes of @text. Returns the bytes used, or -EINVAL. */
int parse_word(const char *text, size_t size, char word[WORD_SIZE]);

/* Whether @text is @name, but for white space at its ends. */
bool says(const char *text, const char *name);

#endif
