/*
 * set_event_pid and set_event_notrace_pid. Linux: struct trace_pid_list, and event_pid_write().
 */
#include "sim/alloc.h"
#include "src/kernel/trace/tracefs/buffer.h"
#include "src/kernel/trace/tracefs/file.h"

#include <inttypes.h>

#define WORDS (MAX_TID / 64)

static void put_pid(struct pid_list *list, uint32_t pid, bool is_in)
{
	const uint64_t others = list->bits[pid / 64] & ~(1ULL << pid % 64);

	WRITE_ONCE(list->bits[pid / 64], others | (uint64_t)is_in << pid % 64);
}

void pid_list_free(struct pid_list *list)
{
	sim_free(list->bits);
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

	for (long word = 0; list->is_set && word < WORDS; word++)
		for (uint64_t bits = list->bits[word]; bits; bits &= bits - 1)
			fs_print_number(text, word * 64 + __builtin_ctzll(bits));
	return 0;
}

/* Add the pids of @text to @list, or with NULL only check them. Returns how many, or an errno. */
static int add_pids(struct pid_list *list, const char *text, size_t size)
{
	char word[WORD_SIZE];
	uint64_t pid;

	for (int count = 0;; count++) {
		const int used = parse_word(text, size, word);

		if (used < 0 || !*word)
			return used < 0 ? used : count;
		if (parse_number(word, 0, &pid))
			return -EINVAL;
		if ((uint32_t)pid >= MAX_TID)
			return refuse(EPERM, "no task can have the id %" PRIu64, pid);
		if (list)
			put_pid(list, (uint32_t)pid, true);
		text += used;
		size -= used;
	}
}

static int store_pids(struct instance *instance, const struct fs_node *node, const char *text,
		      size_t size)
{
	struct pid_list *list = list_of(instance, node);
	const int count = size ? buffer_expand(instance) ?: add_pids(NULL, text, size) : 0;

	if (count <= 0)
		return count;
	if (!list->bits && !(list->bits = sim_alloc_array(WORDS, sizeof(*list->bits))))
		return -ENOMEM;
	add_pids(list, text, size);
	store_release(list->is_set, true);
	instance_note_choices(instance);
	return 0;
}

static int open_pids(struct instance *instance, struct fs_file *file)
{
	struct pid_list *list = list_of(instance, &file->node);

	if (!is_opened_afresh(file) || !list->is_set)
		return 0;
	WRITE_ONCE(list->is_set, false);
	instance_note_choices(instance);
	for (size_t word = 0; word < WORDS; word++)
		if (list->bits[word])
			WRITE_ONCE(list->bits[word], 0);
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
