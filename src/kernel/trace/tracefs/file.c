/*
 * What the files of an instance have in common, and how they read what is written to them.
 * Linux: tracing_open_generic_tr(), kstrtoul() and trace_get_user().
 */
#include "src/kernel/trace/tracefs/file.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\n\v\f\r"

static const struct instance_file *file_of(const struct fs_node *node)
{
	return node->kind->table;
}

int instance_file_open(struct fs_file *file)
{
	const struct instance_file *own = file_of(&file->node);
	struct instance *instance;
	int error = instance_enter(&file->node, &instance);

	if (error)
		return error;
	error = own->open ? own->open(instance, file) : 0;
	instance->open_files += !error;
	return instance_leave(instance, error);
}

void instance_file_release(struct fs_file *file)
{
	const struct instance_file *own = file_of(&file->node);
	struct instance *instance;

	if (instance_enter(&file->node, &instance))
		return;
	if (own->release)
		own->release(instance, file);
	instance->open_files--;
	instance_leave(instance, 0);
}

int instance_file_read(const struct fs_node *node, struct text *text)
{
	struct instance *instance;

	return instance_enter(node, &instance)
		       ?: instance_leave(instance, file_of(node)->show(instance, node, text));
}

ssize_t instance_file_put(const struct fs_node *node, const char *bytes, size_t size)
{
	struct instance *instance;
	const int result = instance_enter(node, &instance)
				   ?: instance_leave(instance, file_of(node)->store(instance, node,
										    bytes, size));

	return result ?: (ssize_t)size;
}

int store_nothing(struct instance *instance UNUSED, const struct fs_node *node UNUSED,
		  const char *text UNUSED, size_t size UNUSED)
{
	return 0;
}

int parse_number(const char *text, int base, uint64_t *value)
{
	const char *digits = text + (*text == '+');
	char *end;

	errno = 0;
	*value = strtoull(digits, &end, base);
	if (*digits < '0' || *digits > '9' || (errno != ERANGE && end[*end == '\n']))
		return refuse(EINVAL, "the file takes a number, not '%.*s'",
			      (int)min_u64(strcspn(text, "\n"), 40), text);
	return errno == ERANGE ? refuse(ERANGE, "the number is too large") : 0;
}

int parse_switch(const char *text, bool *is_on)
{
	uint64_t value;
	const int error = parse_number(text, 10, &value);

	*is_on = value;
	return error ?: value > 1 ? refuse(EINVAL, "the file takes 0 or 1") : 0;
}

int parse_word(const char *text, size_t size, char word[WORD_SIZE])
{
	const size_t start = min_u64(strspn(text, SPACES), size);
	const size_t length = min_u64(strcspn(text + start, SPACES), size - start);

	if (length >= WORD_SIZE)
		return refuse(EINVAL, "a word has at most %d bytes", WORD_SIZE - 1);
	*(char *)mempcpy(word, text + start, length) = '\0';
	return (int)min_u64(start + length + 1, size);
}

bool says(const char *text, const char *name)
{
	text += strspn(text, SPACES);
	if (strncmp(text, name, strlen(name)) != 0)
		return false;
	text += strlen(name);
	return !text[strspn(text, SPACES)];
}
