/*
 * The line that defines a kprobe, and the function that it is on.
 *
 *   p[:[SYSTEM/][NAME]] [MODULE:]SYMBOL[+OFFSET][%return] | ADDRESS [FETCH...]
 *   r[MAXACTIVE][:[SYSTEM/][NAME]] ...
 *
 * Linux: __trace_kprobe_create(), traceprobe_expand_meta_args() and register_kprobe().
 */
#include "sim/alloc.h"
#include "src/kernel/filter/syntax.h"
#include "src/kernel/trace/dynamic/fetch_parse.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/format_field.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEAST_DEFAULT_MAXACTIVE 10
#define ARG "$arg"

static const char bad_place[] = "Invalid probed address or symbol";

/* Its modules have no code, so a symbol of one is never there. */
static bool is_in_module(const char *symbol)
{
	return symbol && strchr(symbol, ':');
}

/*
 * A simulated function has no instructions but its first. Of a machine that runs real programs,
 * only some functions are ever called.
 */
static int find_entry(const struct kernel *kernel, uint64_t address, struct trace_probe *probe)
{
	const struct memory_symbol *function = memory_symbol_at(kernel->sim.memory, address);
	const bool is_real = kernel->registry->probe_host;

	if (!function)
		return refuse(ENOENT, "the machine has no function at %#" PRIx64, address);
	if (is_real && address - FUNCTIONS_TEXT >= (uint64_t)FUNCTION_PLACES * FUNCTION_SIZE)
		return refuse(EINVAL, "%s cannot be probed", function->name);
	probe->address = function->start + (is_real ? ENDBR_SIZE : 0);
	if (address != function->start && address != probe->address)
		return refuse(probe->fetches.on_return ? EINVAL : EILSEQ,
			      "a probe can be only at the entry of %s", function->name);
	probe->function = function->start;
	return 0;
}

int kprobe_locate(const struct kernel *kernel, struct trace_probe *probe)
{
	const uint64_t start = probe->where ? kernel_symbol(&kernel->sim, probe->where) : 0;

	if (probe->where && !start)
		return refuse(ENOENT, "the machine has no symbol called %.64s", probe->where);
	if (!probe->where && !probe->offset)
		return refuse(EINVAL, "a kprobe needs a symbol or an address");
	if (probe->fetches.on_return && !probe->maxactive)
		probe->maxactive = max_u64(LEAST_DEFAULT_MAXACTIVE, 2ULL * kernel->sim.cpu_count);
	return find_entry(kernel, start + probe->offset, probe);
}

void kprobe_name(const struct trace_probe *probe, struct event_name *event)
{
	const char kind = probe->fetches.on_return ? 'r' : 'p';

	if (probe->where)
		snprintf(event->name, sizeof(event->name), "%c_%s_%" PRIu64, kind, probe->where,
			 probe->offset);
	else
		snprintf(event->name, sizeof(event->name), "%c_0x%016" PRIx64, kind, probe->offset);
	for (char *rest = event->name; *(rest += format_word_length(rest));)
		*rest = '_';
}

static int parse_maxactive(struct line *line, struct trace_probe *probe)
{
	const char *word = line->words[WORD_EVENT];
	const size_t length = strcspn(word + 1, ":");
	char digits[MAX_EVENT_NAME + 1];
	uint64_t number;

	if (!filter_is_digit(word[1]))
		return 0;
	if (*word != 'r')
		return line_refuse(line, EINVAL, 1, "Maxactive is only for function exit");
	snprintf(digits, sizeof(digits), "%.*s", (int)length, word + 1);
	if (length >= sizeof(digits) || parse_unsigned(digits, &number) || !number ||
	    number > UINT32_MAX)
		return line_refuse(line, EINVAL, 1, "Invalid maxactive number");
	/* Linux compares it as an int, and takes one below zero as none. */
	if ((int32_t)number > PERFSIM_MAX_KRETPROBE_CALLS)
		return line_refuse(line, EINVAL, 1, "Maxactive is too big");
	probe->maxactive = (int32_t)number < 0 ? 0 : number;
	return 0;
}

/* @probe has a copy of the word for its symbol, which is cut here. */
static int parse_symbol(const struct kernel *kernel, struct parser *parser,
			struct trace_probe *probe)
{
	struct line *line = parser->line;
	char *symbol = line->words[WORD_PLACE];
	int64_t offset;

	line->word = WORD_PLACE;

	const int on_return = line_cut_return(line, symbol);

	if (on_return < 0)
		return on_return;
	if (cut_offset(symbol, &offset) || offset < 0 || offset > UINT32_MAX ||
	    (!is_in_module(symbol) && !kernel_symbol(&kernel->sim, symbol)))
		return line_refuse(line, EINVAL, 0, bad_place);
	((char *)probe->where)[strlen(symbol)] = '\0';
	probe->offset = offset;
	probe->fetches.on_return |= on_return;

	const int error = is_in_module(symbol) ? -ENOENT : kprobe_locate(kernel, probe);

	parser->has_result = probe->fetches.on_return;
	parser->has_arguments = parser->has_result || !error;
	if (kernel->registry->probe_host)
		parser->prototype = prototype_of(kernel->sim.memory, symbol);
	if (error == -EINVAL && probe->address)
		return line_refuse(line, EINVAL, 0, "Retprobe address must be an function entry");
	return 0;
}

static bool is_argument(const char *word)
{
	return !strncmp(word, ARG, strlen(ARG));
}

static size_t count_parameters(const struct prototype *prototype)
{
	size_t count = 0;

	while (prototype->parameters[count].name)
		count++;
	return count;
}

/* Check the words that start with "$arg". @all gets the number of the one that is "$arg*", or 0. */
static int check_arguments(const struct parser *parser, size_t *all)
{
	struct line *line = parser->line;

	*all = 0;
	for (size_t i = WORD_FIRST_FETCH; i < line->count; i++) {
		if (!is_argument(line->words[i]))
			continue;

		const char next = line->words[i][strlen(ARG)];

		line->word = i;
		if (!parser->has_arguments)
			return line_refuse(line, EINVAL, 0,
					   "$arg* can be used only on function entry or exit");
		if (next != '*' && !filter_is_digit(next))
			return line_refuse(line, EINVAL, 0, "Invalid $-variable specified");
		if (next == '*' && *all)
			return line_refuse(line, EINVAL, 0,
					   "$arg* can be used only once in the parameters");
		if (next == '*')
			*all = i;
	}
	if (*all && !parser->prototype)
		return line_refuse(line, EOPNOTSUPP, 0, "BTF is not available or not supported");
	return 0;
}

/* The parameter that "$argN[:TYPE]" stands for. @type gets the rest of the word. */
static int find_parameter(const struct parser *parser, const char *word, char **type)
{
	const unsigned long number = strtoul(word + strlen(ARG), type, 10);

	if (**type && **type != ':')
		return line_refuse(parser->line, ENOENT, 0, "Invalid $-variable specified");
	if (!number)
		return line_refuse(parser->line, EINVAL, 0, "Invalid argument number");
	if (number > count_parameters(parser->prototype))
		return line_refuse(parser->line, ENOENT, 0,
				   "This variable is not found at this probe point");
	return (int)number - 1;
}

/* The fetches of a line, once each that is short for something has been written out. */
struct expansion {
	const char *words[PERFSIM_MAX_FETCHES];
	size_t count; /* which may be more than there is room for */
	char names[128], paths[MAX_LINE_GROWTH];
	size_t names_used, paths_used;
};

static void add_word(struct expansion *expansion, const char *word)
{
	if (expansion->count < PERFSIM_MAX_FETCHES)
		expansion->words[expansion->count] = word;
	expansion->count++;
}

static int add_parameter(const struct parser *parser, struct expansion *expansion, size_t number,
			 const char *type)
{
	char *word = expansion->names + expansion->names_used;

	expansion->names_used +=
		1 + snprintf(word, sizeof(expansion->names) - expansion->names_used, "%s%s",
			     parser->prototype->parameters[number].name, type);
	if (expansion->names_used > sizeof(expansion->names))
		return line_refuse(parser->line, E2BIG, 0,
				   "$arg* failed because the argument list is too long");
	add_word(expansion, word);
	return 0;
}

/* Where the parameters have names, a word that starts with "$arg" becomes those. */
static int expand_arguments(const struct parser *parser, struct expansion *expansion)
{
	struct line *line = parser->line;
	size_t all;
	int result = check_arguments(parser, &all);

	for (line->word = WORD_FIRST_FETCH; !result && line->word < line->count; line->word++) {
		const char *word = line->words[line->word];
		char *type;

		if (!parser->prototype || !is_argument(word)) {
			add_word(expansion, word);
		} else if (line->word == all) {
			for (size_t i = 0; !result && i < count_parameters(parser->prototype); i++)
				result = add_parameter(parser, expansion, i, "");
		} else {
			result = find_parameter(parser, word, &type);
			if (result >= 0)
				result = add_parameter(parser, expansion, result, type);
		}
	}
	if (!result && expansion->count > PERFSIM_MAX_FETCHES)
		return refuse(E2BIG, "a probe has at most %d fetches", PERFSIM_MAX_FETCHES);
	return result;
}

/* The types "%pd" and "%pD" are short for the way from a dentry or a file to its name. */
static int expand_path(struct expansion *expansion, const char **word)
{
	const char *type = strrchr(*word, ':') ?: "", *equals = strchr(*word, '=');
	const char *value = equals ? equals + 1 : *word;
	const bool is_file = !strcmp(type, ":%pD");

	if (!is_file && strcmp(type, ":%pd") != 0)
		return 0;

	struct text text = text_start(expansion->paths + expansion->paths_used,
				      sizeof(expansion->paths) - expansion->paths_used);

	text_printf(&text, "%.*s+0x0(+%#zx(", (int)(value - *word), *word,
		    offsetof(struct kernel_dentry, to_name));
	if (is_file)
		text_printf(&text, "+%#zx(", offsetof(struct kernel_file, to_dentry));
	text_printf(&text, "%.*s%s)):string", (int)(type - value), value, is_file ? ")" : "");
	if (text.length >= text.size)
		return refuse(ENOMEM, "the line has too many fetches of type %%pd and %%pD");
	*word = text.buffer;
	expansion->paths_used += text.length + 1;
	return 0;
}

/*
 * A problem is shown at the line's word with the fetch's number, even if "$arg*" has moved it.
 * Unless "$arg" has been written out, the line that Linux shows has its paths written out.
 */
static int parse_fetches(struct parser *parser, struct fetches *fetches)
{
	struct expansion expansion = { .count = 0 };
	int error = expand_arguments(parser, &expansion);

	for (size_t i = 0; !error && i < expansion.count; i++)
		error = expand_path(&expansion, &expansion.words[i]);
	for (size_t i = 0;
	     !error && expansion.paths_used && !expansion.names_used && i < expansion.count; i++)
		line_show_as(parser->line, WORD_FIRST_FETCH + i, expansion.words[i]);
	while (!error && fetches->count < expansion.count) {
		parser->line->word = WORD_FIRST_FETCH + fetches->count;
		error = fetch_parse(parser, fetches, expansion.words[fetches->count++]);
	}
	return error;
}

static int add(struct kernel *kernel, const struct parser *parser, struct trace_probe *probe,
	       const struct event_name *event)
{
	struct line *line = parser->line;
	int error = parser->symbol_error ?: kprobe_locate(kernel, probe);

	error = trace_probe_add_line(kernel, line, probe, event,
				     error == -ENOENT && is_in_module(probe->where) ? 0 : error);
	if (!error || error == -ENOMEM || error == -EEXIST)
		return error;
	line->word = WORD_PLACE;
	return line_refuse(line, -error, 0,
			   error == -EILSEQ   ? "Probe point is not an instruction boundary"
			   : error == -ENOENT ? bad_place
					      : "Failed to register probe event");
}

static int define(struct kernel *kernel, struct line *line, struct trace_probe *probe)
{
	struct parser parser = { .line = line, .machine = &kernel->sim };
	struct event_name event = { .system = "kprobes" };
	const char *colon = strchr(line->words[WORD_EVENT], ':');
	int error = parse_maxactive(line, probe);

	if (!error && probe->where && strchr(probe->where, '/') && strchr(probe->where, ':'))
		return -ECANCELED;
	if (!error && probe->where)
		error = parse_symbol(kernel, &parser, probe);
	if (error)
		return error;
	kprobe_name(probe, &event);
	return (colon ? line_event_name(line, colon + 1, &event) : 0)
		       ?: parse_fetches(&parser, &probe->fetches)
		       ?: add(kernel, &parser, probe, &event);
}

int kprobe_add_line(struct kernel *kernel, struct line *line)
{
	const size_t most_fetches = line->count + ARRAY_SIZE(((struct prototype *)0)->parameters);
	const char *place = line->words[WORD_PLACE];
	uint64_t address;
	const bool is_address = !parse_unsigned(place, &address);
	struct trace_probe *probe = trace_probe_create(false, *line->words[WORD_EVENT] == 'r',
						       is_address ? NULL : place,
						       min_u64(most_fetches, PERFSIM_MAX_FETCHES));

	if (!probe)
		return -ENOMEM;
	probe->offset = is_address ? address : 0;

	const int error = define(kernel, line, probe);

	if (error)
		sim_free(probe);
	return error;
}
