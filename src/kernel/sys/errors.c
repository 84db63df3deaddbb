/*
 * Injected errors: which calls fail, and with what. The syntax is that of strace's --inject.
 */
#include "src/kernel/sys/errors.h"
#include "sim/alloc.h"
#include "src/kernel/sys/script.h"
#include "src/kernel/sys/tree.h"

#include <ctype.h>
#include <inttypes.h>
#include <perfsim/errors.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#define MAX_ERRNO 4095
#define GENERAL_MEMBERS 7

#define IOCTL(name)                                                                   \
	{                                                                             \
		"PERF_EVENT_IOC_" #name, FAILING_IOCTL, EINVAL, PERF_EVENT_IOC_##name \
	}

/* A member stands for every call that does its job, since libc chooses among them unseen. */
static const struct {
	const char *names; /* the first is the one that we use */
	enum failing_call call;
	int usual_error;
	uint32_t request; /* or 0 for any */
} members[SYS_INJECTABLE] = {
	{ "perf_event_open", FAILING_EVENT_OPEN, EMFILE, 0 },
	{ "ioctl", FAILING_IOCTL, EINVAL, 0 },
	{ "mmap", FAILING_MMAP, EPERM, 0 },
	{ "read readv pread64 preadv preadv2", FAILING_READ, EIO, 0 },
	{ "poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2", FAILING_POLL, EINTR,
	  0 },
	{ "openat open openat2", FAILING_OPEN, EACCES, 0 },
	{ "write writev pwrite64 pwritev pwritev2", FAILING_WRITE, EINVAL, 0 },
	IOCTL(ENABLE),
	IOCTL(DISABLE),
	IOCTL(REFRESH),
	IOCTL(RESET),
	IOCTL(PERIOD),
	IOCTL(SET_OUTPUT),
	IOCTL(SET_FILTER),
	IOCTL(ID),
	IOCTL(SET_BPF),
	IOCTL(PAUSE_OUTPUT),
	IOCTL(QUERY_BPF),
	IOCTL(MODIFY_ATTRIBUTES),
};

struct error_rules {
	size_t count;
	struct error_rule all[PERFSIM_MAX_ERROR_RULES];
	char last_failure[SYS_FAILURE_SIZE];
};

const char *injection_name(unsigned int member)
{
	static __thread char name[40];

	sscanf(members[member].names, "%39s", name);
	return name;
}

int injection_usual_error(unsigned int member)
{
	return members[member].usual_error;
}

static bool has_word(const char *words, const char *word)
{
	const size_t length = strlen(word);

	for (const char *at = words; length && (at = strstr(at, word)); at++)
		if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

static int parse_set(char *list, uint32_t *set)
{
	for (const char *name; (name = strsep(&list, ","));) {
		uint32_t found = strcmp(name, "all") ? 0 : (1U << GENERAL_MEMBERS) - 1;

		for (unsigned int member = 0; member < SYS_INJECTABLE; member++)
			found |= (uint32_t)has_word(members[member].names, name) << member;
		if (!found || strchr(name, ' '))
			return refuse(
				EINVAL,
				"no error can be injected into '%.40s': try perf_event_open, "
				"ioctl, PERF_EVENT_IOC_ENABLE and its like, mmap, read, poll, "
				"openat, write or all",
				name);
		*set |= found;
	}
	return 0;
}

/* Reads a number from 1 up at *@text, and moves past it. Returns 0 if there is none. */
static uint64_t take_number(const char **text)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return 0;

	const uint64_t number = strtoull(*text, &end, 10);

	*text = end;
	return number <= UINT32_MAX ? number : 0;
}

static int parse_error(const char *text, int *error)
{
	const char *rest = text;
	uint64_t number = take_number(&rest);

	for (int each = 1; !number && each <= EHWPOISON; each++)
		if (strerrorname_np(each) && !strcasecmp(text, strerrorname_np(each)))
			number = each;
	/* libc has one name for each number, and these are the others. */
	if (!strcasecmp(text, "EWOULDBLOCK"))
		number = EAGAIN;
	if (!strcasecmp(text, "ENOTSUP"))
		number = EOPNOTSUPP;
	if (!number || number > MAX_ERRNO || (rest != text && *rest))
		return refuse(EINVAL, "an error is a name such as EBUSY, or 1 to %d, not '%.40s'",
			      MAX_ERRNO, text);
	*error = (int)number;
	return 0;
}

static int parse_when(const char *text, struct error_rule *injection)
{
	const char *rest = text;

	injection->has_when = true;
	injection->first = injection->last = take_number(&rest);

	const bool has_last = !strncmp(rest, "..", 2);

	if (has_last) {
		rest += 2;
		injection->last = take_number(&rest);
	}
	if (*rest == '+') {
		injection->step = *++rest ? take_number(&rest) : 1;
		injection->last = has_last ? injection->last : UINT64_MAX;
	}
	if (*rest || !injection->first || injection->last < injection->first || !injection->step)
		return refuse(EINVAL,
			      "when is FIRST[..LAST][+[STEP]], counting from 1, not '%.40s'", text);
	return 0;
}

static int parse_term(const char *term, struct error_rule *injection)
{
	if (!strncmp(term, "error=", 6) && !injection->error)
		return parse_error(term + 6, &injection->error);
	if (!strncmp(term, "when=", 5) && !injection->has_when)
		return parse_when(term + 5, injection);
	if (!strncmp(term, "path=/", 6) && !*injection->path && strlen(term + 5) <= NAME_MAX)
		return stpcpy(injection->path, term + 5), 0;
	return refuse(EINVAL,
		      "an injection takes error=, when= and path=/..., once each, not '%.40s'",
		      term);
}

/* An injection that could fail nothing would let a test pass for no reason. */
static int check_path(const struct error_rule *injection)
{
	bool names_files = false;

	for (unsigned int member = 0; member < SYS_INJECTABLE; member++) {
		const enum failing_call call = members[member].call;

		if (injection->set & 1U << member)
			names_files |= call != FAILING_EVENT_OPEN && call != FAILING_IOCTL &&
				       call != FAILING_MMAP;
	}
	if (!names_files)
		return refuse(EINVAL, "path= goes with openat, read, write or poll");
	if (!tree_may_have(injection->path))
		return refuse(EINVAL,
			      "only the machine's files can fail, and none starts with %.80s",
			      injection->path);
	return 0;
}

int error_rule_parse(const char *text, struct error_rule *injection)
{
	char copy[PERFSIM_MAX_ERROR_RULE_SIZE], *rest = copy;

	*injection = (struct error_rule){ .first = 1, .last = UINT64_MAX, .step = 1 };
	if (strnlen(text, sizeof(copy)) == sizeof(copy))
		return refuse(EINVAL, "an injection is shorter than %zu bytes", sizeof(copy));
	stpcpy(copy, text);

	int error = parse_set(strsep(&rest, ":"), &injection->set);

	while (!error && rest)
		error = parse_term(strsep(&rest, ":"), injection);
	return error ?: *injection->path ? check_path(injection) : 0;
}

/* With no path, only the reads of events count, so that a look at sysfs does not shift "when". */
static bool is_about(const struct error_rule *injection, unsigned int member,
		     const struct attempt *attempt)
{
	if (!(injection->set & 1U << member) || members[member].call != attempt->call ||
	    (members[member].request && members[member].request != attempt->request))
		return false;
	/* The test's own file is spared, or nothing could take an injection back. */
	if (attempt->path && !strcmp(attempt->path, SCRIPT_PATH))
		return !strcmp(injection->path, SCRIPT_PATH);
	if (!*injection->path)
		return !attempt->path || attempt->call != FAILING_READ;
	return attempt->path && !strncmp(attempt->path, injection->path, strlen(injection->path));
}

static int fail(struct error_rules *injections, int error, const struct attempt *attempt)
{
	const char *name = NULL;

	for (unsigned int member = 0; member < SYS_INJECTABLE; member++)
		if (members[member].call == attempt->call &&
		    (!members[member].request || members[member].request == attempt->request))
			name = injection_name(member);
	snprintf(injections->last_failure, sizeof(injections->last_failure), "%s%s%s", name,
		 attempt->path ? " of " : "", attempt->path ?: "");
	return refuse(error, "an error was injected into %s", injections->last_failure);
}

/* Every injection counts the call, and the first that is due gives its error. */
static int decide(struct kernel *kernel, const struct attempt *attempt)
{
	struct error_rules *injections = kernel->error_rules;
	int error = 0;

	for (struct error_rule *each = injections->all; each < injections->all + injections->count;
	     each++) {
		for (unsigned int member = 0; member < SYS_INJECTABLE; member++) {
			const uint64_t nth =
				is_about(each, member, attempt) ? ++each->calls[member] : 0;

			if (!error && nth >= each->first && nth <= each->last &&
			    (nth - each->first) % each->step == 0)
				error = each->error;
		}
	}
	return error ? fail(injections, error, attempt) : 0;
}

int inject_into(struct perfsim_machine *machine, enum failing_call call, const char *path)
{
	struct kernel *kernel = kernel_of(machine);

	if (!is_injecting(machine))
		return 0;

	int error = kernel_enter(kernel);

	if (error)
		return error;
	error = should_fail(kernel, (struct attempt){ .call = call, .path = path });
	kernel_leave(kernel);
	return error;
}

void error_rules_free(struct kernel *kernel)
{
	WRITE_ONCE(kernel->should_fail, NULL);
	sim_free(kernel->error_rules);
	kernel->error_rules = NULL;
}

static int add(struct kernel *kernel, const char *text)
{
	struct error_rule injection;

	if (error_rule_parse(text, &injection))
		return -EINVAL;
	if (!injection.error)
		return refuse(EINVAL, "an injection needs an error, as in %.40s:error=EBUSY", text);
	kernel->error_rules = kernel->error_rules ?: sim_alloc(sizeof(*kernel->error_rules));
	if (!kernel->error_rules)
		return -ENOMEM;
	if (kernel->error_rules->count == PERFSIM_MAX_ERROR_RULES)
		return refuse(ENOSPC, "a machine has at most %d injections",
			      PERFSIM_MAX_ERROR_RULES);
	kernel->error_rules->all[kernel->error_rules->count++] = injection;
	WRITE_ONCE(kernel->should_fail, decide);
	return 0;
}

int perfsim_inject_errors(struct perfsim_machine *machine, const char *injection)
{
	struct kernel *kernel = kernel_of(machine);
	int error = kernel_enter(kernel);

	if (error)
		return error;
	if (injection)
		error = add(kernel, injection);
	else
		error_rules_free(kernel);
	kernel_leave(kernel);
	return error;
}

/* A front end keeps an event open for its mappings too, each of which has a reference. */
static bool has_descriptor(const struct perfsim_event *event)
{
	const struct sys_file *file = event->on_ready ? event->ready_data : NULL;

	return file ? READ_ONCE(file->references) > event->mappings
		    : !event->is_closed && !event->in_kernel;
}

int perfsim_private_census(struct perfsim_machine *machine, struct sys_census *census)
{
	struct kernel *kernel = kernel_of(machine);
	const struct perfsim_event *event;
	const int error = kernel_enter(kernel);

	if (error)
		return error;
	*census = (struct sys_census){ .descriptors = READ_ONCE(kernel->open_nodes) };
	cds_list_for_each_entry(event, &kernel->events, node) {
		census->descriptors += has_descriptor(event);
		census->mappings += (int)event->mappings;
	}

	const struct error_rules *injections = kernel->error_rules;

	/* The test may have injections of its own beside the one that counts. */
	for (size_t i = 0; injections && i < injections->count; i++)
		if (injections->all[i].first == WHEN_NEVER)
			memcpy(census->calls, injections->all[i].calls, sizeof(census->calls));
	if (injections)
		stpcpy(census->failure, injections->last_failure);
	kernel_leave(kernel);
	return 0;
}
