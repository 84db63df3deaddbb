/*
 * Who may do what: the paranoid levels, capabilities, and the allowance of locked memory.
 * Linux: perf_allow_kernel() and its neighbours, and the accounting in perf_mmap().
 */
#include "sim/alloc.h"
#include "src/kernel/events/kernel.h"
#include "src/kernel/events/settings.h"
#include "src/kernel/ring/ring.h"

#include <limits.h>

#define MONITOR (PERFSIM_CAP_PERFMON | PERFSIM_CAP_SYS_ADMIN)

static const struct {
	int highest_level;	   /* of perf_event_paranoid at which anyone may */
	unsigned int capabilities; /* any of which is enough at every level */
	int error;
	const char *what;
} rules[] = {
	[ACCESS_ANYTHING] = { 2, PERFSIM_CAP_SYS_ADMIN, EACCES, "any event" },
	[ACCESS_KERNEL] = { 1, MONITOR, EACCES, "an event that sees the kernel" },
	[ACCESS_WHOLE_CPU] = { 0, MONITOR, EACCES, "a CPU-wide event" },
	[ACCESS_RAW_TRACEPOINTS] = { -1, MONITOR, EPERM, "a tracepoint's raw data" },
	[ACCESS_NAMESPACES] = { INT_MIN, MONITOR, EACCES, "namespace records" },
};

static bool caller_has(const struct kernel *kernel, unsigned int capabilities)
{
	const struct kernel_task *caller = kernel_caller(kernel);

	return !caller || (caller->credentials.capabilities & capabilities);
}

bool access_is_administrator(const struct perfsim_machine *machine)
{
	return caller_has(kernel_of(machine), PERFSIM_CAP_SYS_ADMIN);
}

int access_check(const struct kernel *kernel, enum access access)
{
	const int level = kernel_setting(kernel, PERFSIM_PARANOID);

	if (level <= rules[access].highest_level || caller_has(kernel, rules[access].capabilities))
		return 0;
	return refuse(rules[access].error, "at perf_event_paranoid %d, %s needs a capability",
		      level, rules[access].what);
}

int access_check_task(const struct kernel *kernel, const struct perfsim_task *target)
{
	if (caller_has(kernel, MONITOR))
		return 0;

	const struct kernel_task *caller = kernel_caller(kernel);
	const struct credentials *theirs = &kernel_task_of(target)->credentials;

	/* As for ptrace: its own process, or one of the same user that has no more privilege. */
	if (caller->sim.pid == target->pid ||
	    (caller->credentials.account == theirs->account &&
	     !(theirs->capabilities & ~caller->credentials.capabilities)))
		return 0;
	return refuse(EACCES, "task %d belongs to another user, or has more privilege",
		      target->tid);
}

static uint64_t setting_in_pages(const struct kernel *kernel, enum perfsim_setting setting)
{
	return kernel_setting(kernel, setting) / (SIM_PAGE_SIZE / 1024);
}

int pages_lock(const struct kernel *kernel, uint64_t pages, struct locked_pages *locked)
{
	const struct kernel_task *caller =
		kernel_caller(kernel) ?: kernel_task_of(kernel_cpu(kernel, 0)->sim.idle);
	struct account *account = caller->credentials.account;
	const uint64_t share = setting_in_pages(kernel, PERFSIM_MLOCK_KB) * kernel->online_cpus;
	const uint64_t to_user = min_u64(pages, share - min_u64(account->pages, share));
	uint64_t *process_pages = caller->credentials.process_pages;

	if (*process_pages + pages - to_user > setting_in_pages(kernel, PERFSIM_MEMLOCK_KB) &&
	    kernel_setting(kernel, PERFSIM_PARANOID) > -1 &&
	    !caller_has(kernel, PERFSIM_CAP_IPC_LOCK))
		return refuse(EPERM, "the mapping passes perf_event_mlock_kb and RLIMIT_MEMLOCK");

	*locked = (struct locked_pages){ account, process_pages, to_user, pages - to_user };
	account->pages += locked->to_user;
	*process_pages += locked->to_process;
	return 0;
}

void pages_unlock(const struct locked_pages *locked)
{
	locked->account->pages -= locked->to_user;
	*locked->process_pages -= locked->to_process;
}

void credentials_init(struct kernel_task *task, const struct kernel_task *parent)
{
	struct credentials *own = &task->credentials;

	own->account =
		parent ? parent->credentials.account : &kernel_of(task->sim.machine)->root_account;
	own->capabilities = parent ? parent->credentials.capabilities : PERFSIM_CAP_ALL;
	own->process_pages = parent && parent->sim.pid == task->sim.pid
				     ? parent->credentials.process_pages
				     : &own->own_pages;
}

static struct account *account_of(struct kernel *kernel, uid_t uid)
{
	if (uid == kernel->root_account.uid)
		return &kernel->root_account;

	struct account *account =
		index_entry(index_find(&kernel->accounts, uid), struct account, node);

	if (account)
		return account;
	account = sim_alloc(sizeof(*account));
	if (account) {
		account->uid = uid;
		index_add(&kernel->accounts, &account->node, uid);
	}
	return account;
}

void accounts_free(struct kernel *kernel)
{
	index_for_each_safe(account, &kernel->accounts, struct account, node)
		sim_free(account);
}

int perfsim_task_set_credentials(struct perfsim_task *task, uid_t uid, unsigned int capabilities)
{
	if (!task)
		return refuse_null("the task");

	struct kernel *kernel = kernel_of(task->machine);
	const int error = capabilities & ~PERFSIM_CAP_ALL
				  ? refuse(EINVAL, "unknown capabilities %#x", capabilities)
				  : kernel_enter(kernel);

	if (error)
		return error;

	struct account *account = account_of(kernel, uid);

	if (account) {
		kernel_task_of(task)->credentials.account = account;
		kernel_task_of(task)->credentials.capabilities = capabilities;
	}
	kernel_leave(kernel);
	return account ? 0 : -ENOMEM;
}
