/*
 * set_event_pid and set_event_notrace_pid. Linux: struct trace_pid_list, and event_pid_write().
 */
#include "sim/alloc.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/file.h"

#include <ctype.h>
#include <inttypes.h>

#define PID_LIMIT (1U << 30) /* far more than a task can have, as on Linux */

static struct pid_block *find_block(const struct pid_list *list, uint32_t pid)
{
	return index_entry(index_find(&list->blocks, pid / PIDS_IN_BLOCK), struct pid_block, node);
}

static bool block_has(const struct pid_block *block, uint32_t pid)
{
	return READ_ONCE(block->bits[pid % PIDS_IN_BLOCK / 64]) >> pid % 64 & 1;
}

bool pid_list_has(const struct pid_list *list, uint32_t pid)
{
	const struct pid_block *block = pid_list_is_set(list) ? find_block(list, pid) : NULL;

	return block && block_has(block, pid);
}

/* The block of @pid, made if need be; or NULL if there is no memory. */
static struct pid_block *get_block(struct pid_list *list, uint32_t pid)
{
	struct pid_block *block = find_block(list, pid);

	if (!block && (block = sim_alloc(sizeof(*block))))
		index_add(&list->blocks, &block->node, pid / PIDS_IN_BLOCK);
	return block;
}

/* As on Linux, a child for which there is no memory is left out. */
static void put_pid(struct pid_list *list, uint32_t pid, bool is_in)
{
	struct pid_block *block = get_block(list, pid);

	if (block && block_has(block, pid) != is_in) {
		uint64_t *word = &block->bits[pid % PIDS_IN_BLOCK / 64];

		WRITE_ONCE(*word, *word ^ 1ULL << pid % 64);
	}
}

void pid_list_free(struct pid_list *list)
{
	index_for_each_safe(block, &list->blocks, struct pid_block, node)
		sim_free(block);
}

/* Put @tid in or take it out of each list that has @listed and follows forks. */
static void follow(const struct tracing *tracing, pid_t listed, pid_t tid, bool is_in)
{
	struct instance *instance;

	for_each_instance(instance, tracing) {
		if (!(instance->options & OPTION_EVENT_FORK))
			continue;
		if (pid_list_has(&instance->pids, listed))
			put_pid(&instance->pids, tid, is_in);
		if (pid_list_has(&instance->no_pids, listed))
			put_pid(&instance->no_pids, tid, is_in);
	}
}

/* A task's last switch comes after its exit, so it stays listed until the lists are next used. */
static void forget_exited(struct tracing *tracing)
{
	if (tracing->last_exited)
		follow(tracing, tracing->last_exited, tracing->last_exited, false);
	tracing->last_exited = 0;
}

static struct pid_list *list_of(struct instance *instance, const struct fs_node *node)
{
	forget_exited(instance->tracing);
	return node->kind->table == &event_pid_file ? &instance->pids : &instance->no_pids;
}

static int show_pids(struct instance *instance, const struct fs_node *node, struct text *text)
{
	const struct pid_list *list = list_of(instance, node);

	index_for_each(block, &list->blocks, struct pid_block, node)
		for (uint32_t i = 0; i < PIDS_IN_BLOCK; i++)
			if (block_has(block, i))
				fs_print_number(text, (long)block->node.key * PIDS_IN_BLOCK + i);
	return 0;
}

/* Add the pids of @text, or in a trial only make room for them. Returns how many, or an errno. */
static int add_pids(struct pid_list *list, const char *text, size_t size, bool is_trial)
{
	char word[WORD_SIZE];
	uint64_t pid;

	for (int count = 0;; count++) {
		const int used = parse_word(text, size, word);

		if (used < 0 || !*word)
			return used < 0 ? used : count;
		if (parse_number(word, 0, &pid))
			return -EINVAL;
		if ((uint32_t)pid >= PID_LIMIT)
			return refuse(EPERM, "no task can have the id %" PRIu64, pid);
		if (!get_block(list, (uint32_t)pid))
			return -ENOMEM;
		if (!is_trial)
			put_pid(list, (uint32_t)pid, true);
		text += used;
		size -= used;
	}
}

/* A long write is cut, perhaps inside a pid. So its last word is left for the writer's next. */
static size_t whole_words(const char *text, size_t size)
{
	size_t end = size;

	while (size == FS_MAX_WRITE && end && !isspace((unsigned char)text[end - 1]))
		end--;
	return end ?: size;
}

static int store_pids(struct instance *instance, const struct fs_node *node, const char *text,
		      size_t size)
{
	struct pid_list *list = list_of(instance, node);
	const size_t taken = whole_words(text, size);
	const int count = size ? buffer_expand(instance) ?: add_pids(list, text, taken, true) : 0;

	if (count <= 0)
		return count ?: (int)taken;
	add_pids(list, text, taken, false);
	store_release(list->is_set, true);
	instance_note_choices(instance);
	return (int)taken;
}

static int open_pids(struct instance *instance, struct fs_file *file)
{
	struct pid_list *list = list_of(instance, &file->node);

	if (!fs_is_opened_afresh(file) || !list->is_set)
		return 0;
	WRITE_ONCE(list->is_set, false);
	instance_note_choices(instance);
	index_for_each(block, &list->blocks, struct pid_block, node)
		for (size_t word = 0; word < ARRAY_SIZE(block->bits); word++)
			WRITE_ONCE(block->bits[word], 0);
	return 0;
}

const struct instance_file event_pid_file = { show_pids, store_pids, .open = open_pids };
const struct instance_file event_notrace_pid_file = { show_pids, store_pids, .open = open_pids };

/* Take the registry's lock, if any instance follows forks. */
static struct tracing *enter_if_following(struct perfsim_machine *machine)
{
	struct registry *registry = kernel_of(machine)->registry;
	struct tracing *tracing = load_acquire(registry->tracing);

	if (!tracing || !READ_ONCE(tracing->fork_followers) || mutex_lock(machine, &registry->lock))
		return NULL;
	forget_exited(tracing);
	return tracing;
}

void pids_follow_fork(const struct perfsim_task *parent, const struct perfsim_task *child)
{
	const struct tracing *tracing = enter_if_following(child->machine);

	if (!tracing)
		return;
	follow(tracing, parent->tid, child->tid, true);
	mutex_unlock(child->machine, &kernel_of(child->machine)->registry->lock);
}

void pids_follow_exit(const struct perfsim_task *task)
{
	struct tracing *tracing = enter_if_following(task->machine);

	if (!tracing)
		return;
	tracing->last_exited = task->tid;
	mutex_unlock(task->machine, &kernel_of(task->machine)->registry->lock);
}
