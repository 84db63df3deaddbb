/*
 * trace_options, and the folder options/. Linux: TRACE_FLAGS and set_tracer_flag().
 */
#include "src/kernel/trace/tracefs/file.h"

#include <stdio.h>
#include <string.h>

#define MAX_WRITE 64

static const struct {
	const char *name;
	bool is_refused;  /* it is not simulated, and stays off */
	bool is_top_only; /* only the top folder has it in options/ */
} options[] = {
	{ .name = "print-parent" },
	{ .name = "sym-offset" },
	{ .name = "sym-addr" },
	{ .name = "verbose" },
	{ .name = "raw" },
	{ "hex", .is_refused = true },
	{ "bin", .is_refused = true },
	{ .name = "block" },
	{ "fields", .is_refused = true },
	{ "trace_printk", .is_top_only = true },
	{ .name = "annotate" },
	{ "userstacktrace", .is_refused = true },
	{ "sym-userobj", .is_refused = true },
	{ "printk-msg-only", .is_top_only = true },
	{ .name = "context-info" },
	{ "latency-format", .is_refused = true },
	{ "record-cmd", .is_top_only = true },
	{ .name = "record-tgid" },
	{ .name = "overwrite" },
	{ .name = "disable_on_free" },
	{ .name = "irq-info" },
	{ .name = "markers" },
	{ .name = "event-fork" },
	{ .name = "trace_printk_dest" },
	{ .name = "pause-on-trace" },
	{ .name = "hash-ptr" },
	{ "stacktrace", .is_refused = true },
};

static void option_set(struct instance *instance, uint32_t option, bool is_on)
{
	struct tracing *tracing = instance->tracing;

	if (!!(instance->options & option) == is_on)
		return;
	WRITE_ONCE(instance->options, instance->options ^ option);
	if (option == OPTION_OVERWRITE)
		ftrace_buffer_set_overwrite(instance->buffer, is_on);
	if (option == OPTION_EVENT_FORK)
		WRITE_ONCE(tracing->fork_followers, tracing->fork_followers + (is_on ? 1 : -1));
}

/* One instance at a time has it, and that is the top folder's unless another has asked. */
static int move_printk_dest(struct instance *instance, bool is_on)
{
	const struct instance *heir = is_on ? instance : instance_top(instance->kernel);
	struct instance *each;

	if (!is_on && !(instance->options & OPTION_PRINTK_DEST))
		return 0;
	if (!is_on && instance == heir)
		return refuse(EINVAL, "only another instance can take trace_printk_dest away");
	for_each_instance(each, instance->tracing)
		option_set(each, OPTION_PRINTK_DEST, each == heir);
	return 0;
}

void options_give_up(struct instance *instance)
{
	option_set(instance, OPTION_EVENT_FORK, false);
	move_printk_dest(instance, false);
}

static int change(struct instance *instance, size_t line, bool is_on)
{
	if (is_on && options[line].is_refused)
		return refuse(EINVAL, "the option %s is not simulated", options[line].name);
	if (1U << line == OPTION_PRINTK_DEST)
		return move_printk_dest(instance, is_on);
	option_set(instance, 1U << line, is_on);
	return 0;
}

static int show_all(struct instance *instance, const struct fs_node *node UNUSED, struct text *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		text_printf(text, "%s%s\n", instance->options >> i & 1 ? "" : "no",
			    options[i].name);
	return 0;
}

static int store_named(struct instance *instance, const struct fs_node *node UNUSED,
		       const char *text, size_t size)
{
	char negated[MAX_WRITE];

	for (size_t i = 0; size < MAX_WRITE && i < ARRAY_SIZE(options); i++) {
		snprintf(negated, sizeof(negated), "no%s", options[i].name);
		if (says(text, options[i].name) || says(text, negated))
			return change(instance, i, !says(text, negated));
	}
	return refuse(EINVAL, "trace_options takes one of its own lines, with or without \"no\"");
}

const struct instance_file trace_options_file = { .show = show_all, .store = store_named };

static int show_one(struct instance *instance, const struct fs_node *node, struct text *text)
{
	return fs_print_number(text, instance->options >> node->number & 1);
}

static int store_one(struct instance *instance, const struct fs_node *node, const char *text,
		     size_t size UNUSED)
{
	bool is_on;

	return parse_switch(text, &is_on) ?: change(instance, node->number, is_on);
}

int options_list(const struct fs_node *folder, fs_child_fn *visit, void *data)
{
	static const struct instance_file file = { .show = show_one, .store = store_one };
	static const struct fs_kind kind = { READ_WRITE(file) };
	struct fs_node child = *folder;
	int result = 0;

	child.kind = &kind;
	for (child.number = 0; !result && child.number < (long)ARRAY_SIZE(options); child.number++)
		if (!folder->part || !options[child.number].is_top_only)
			result = visit(options[child.number].name, &child, data);
	return result;
}
