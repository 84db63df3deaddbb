/*
 * The kernel functions that a real program's system call passes through, for kprobes: its entry,
 * which is given the user's registers, and for a few calls the function that does the work.
 * Linux: do_syscall_64(), and the wrappers of arch/x86/include/asm/syscall_wrapper.h.
 */
#include "src/kernel/sys/probes.h"
#include "src/kernel/trace/dynamic/prototype.h"
#include "src/kernel/trace/dynamic/trace_probe.h"
#include "src/kernel/trace/syscall_table.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define STACKS 0xffffc90000000000ULL
#define STACK_SPACING 0x8000
#define STACK_SIZE 0x4000
#define CALL_OFFSET 0x40 /* in an entry, of the place that its worker returns to */

/* x86-64's numbers, on any host. */
enum {
	NR_READ = 0,
	NR_WRITE = 1,
	NR_OPEN = 2,
	NR_PREAD = 17,
	NR_PWRITE = 18,
	NR_CLONE = 56,
	NR_FORK = 57,
	NR_VFORK = 58,
	NR_CREAT = 85,
	NR_OPENAT = 257,
	NR_CLONE3 = 435,
	NR_OPENAT2 = 437,

	OPEN_FLAGS = 0x7fffc3,
	OPEN_PATH_FLAGS = 0x2b0000,
	OPEN_LARGE_FILE = 0x8000,
	OPEN_TEMPORARY = 0x400000,

	REGISTERS = 24,
	REGISTER_SP = 7,
};

enum worker {
	NO_WORKER,
	VFS_READ,
	VFS_WRITE,
	DO_SYS_OPENAT2,
	KERNEL_CLONE,
	DO_EXIT,
	WORKERS,
};

static const char *const worker_names[WORKERS] = { NULL,	   "vfs_read",
						   "vfs_write",	   "do_sys_openat2",
						   "kernel_clone", "do_exit" };

static const uint8_t workers[SYSCALL_NUMBERS] = {
	[NR_READ] = VFS_READ,	      [NR_PREAD] = VFS_READ,	     [NR_WRITE] = VFS_WRITE,
	[NR_PWRITE] = VFS_WRITE,      [NR_OPEN] = DO_SYS_OPENAT2,    [NR_CREAT] = DO_SYS_OPENAT2,
	[NR_OPENAT] = DO_SYS_OPENAT2, [NR_OPENAT2] = DO_SYS_OPENAT2, [NR_FORK] = KERNEL_CLONE,
	[NR_VFORK] = KERNEL_CLONE,    [NR_CLONE] = KERNEL_CLONE,     [NR_CLONE3] = KERNEL_CLONE,
};

_Static_assert(SYSCALL_NUMBERS + WORKERS <= FUNCTION_PLACES, "each function has a place");

/* The top of a task's kernel stack, from the lowest address up. */
struct stack {
	uint64_t worker_return;
	struct open_how local; /* or the flags of a struct kernel_clone_args */
	uint64_t entry_return;
	struct {
		uint64_t r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
		uint64_t orig_ax, ip, cs, flags, sp, ss;
	} regs;
};

struct function {
	struct perfsim_call call;
	struct perfsim_frame from;
	uint64_t regs[REGISTERS];
};

struct sys_functions {
	struct kernel *kernel;
	struct stack stack;
	uint64_t stack_address;
	size_t count;
	struct function entered[2];
};

static uint64_t entry_address(int number)
{
	return FUNCTIONS_TEXT + (uint64_t)number * FUNCTION_SIZE;
}

static uint64_t worker_address(enum worker worker)
{
	return entry_address(SYSCALL_NUMBERS + (int)worker);
}

static int declare_entry(struct perfsim_memory *memory, const char *prefix, int number)
{
	const char *prototype = syscall_prototypes[number];
	char name[64];

	*(char *)mempcpy(stpcpy(name, prefix), prototype, strcspn(prototype, "(")) = '\0';
	return perfsim_memory_add_symbol(memory, name, entry_address(number), FUNCTION_SIZE);
}

int functions_declare(struct perfsim_memory *memory)
{
	int error = 0;

	for (int number = 0; !error && number < SYSCALL_NUMBERS; number++) {
		if (!syscall_prototypes[number])
			continue;
		if (strchr(syscall_prototypes[number], '(')[1] == ')')
			error = declare_entry(memory, PLAIN_ENTRY_PREFIX, number);
		error = error ?: declare_entry(memory, ENTRY_PREFIX, number);
	}
	for (enum worker worker = VFS_READ; !error && worker < WORKERS; worker++)
		error = perfsim_memory_add_symbol(memory, worker_names[worker],
						  worker_address(worker), FUNCTION_SIZE);
	return error;
}

/* @user is in the order of <asm/perf_regs.h>. Linux presets the result to ENOSYS. */
static void save_registers(struct stack *stack, const uint64_t *user, int number)
{
	stack->regs = (typeof(stack->regs)){
		.ax = -ENOSYS,
		.bx = user[1],
		.cx = user[2],
		.dx = user[3],
		.si = user[4],
		.di = user[5],
		.bp = user[6],
		.sp = user[7],
		.ip = user[8],
		.flags = user[9],
		.cs = user[10],
		.ss = user[11],
		.r8 = user[16],
		.r9 = user[17],
		.r10 = user[18],
		.r11 = user[19],
		.r12 = user[20],
		.r13 = user[21],
		.r14 = user[22],
		.r15 = user[23],
		.orig_ax = number,
	};
}

#define ADDRESS_OF(functions, member) ((functions)->stack_address + offsetof(struct stack, member))

/* Make ready the next call, whose return address is at @returns in the stack. */
static struct function *prepare(struct sys_functions *functions, uint64_t address,
				const uint64_t *returns)
{
	struct function *function = &functions->entered[functions->count];
	const size_t offset = (const char *)returns - (const char *)&functions->stack;

	function->regs[REGISTER_SP] = functions->stack_address + offset;
	function->from = *PERFSIM_OPTIONS(
		frame, .ip = *returns, .kernel = true, .callers = &functions->stack.entry_return,
		.caller_count = functions->count, .regs = function->regs, .reg_count = REGISTERS,
		.stack = returns, .stack_size = sizeof(functions->stack) - offset);
	function->call = *PERFSIM_OPTIONS(call, .function = address, .from = &function->from);
	return function;
}

static void enter(struct sys_functions *functions, struct function *function)
{
	perfsim_call_enter(&function->call);
	functions->count++;
}

static bool copy_struct(const struct sys_functions *functions, void *to, size_t size,
			uint64_t address, uint64_t given_size)
{
	return given_size >= size && given_size <= SIM_PAGE_SIZE &&
	       !memory_read(functions->kernel->sim.memory, PERFSIM_SPACE_USER, address, to, size);
}

static struct open_how how_of(uint64_t flags, uint64_t mode)
{
	flags = (flags | OPEN_LARGE_FILE) & (flags & O_PATH ? OPEN_PATH_FLAGS : OPEN_FLAGS);
	return (struct open_how){ .flags = flags,
				  .mode = flags & (O_CREAT | OPEN_TEMPORARY) ? mode & ALLPERMS
									     : 0 };
}

/* Each of these three gives the worker its arguments. Returns false if the call fails before it. */
static bool pass_open(struct sys_functions *functions, int number, const uint64_t *args,
		      uint64_t *to)
{
	const bool has_folder = number == NR_OPENAT || number == NR_OPENAT2;
	struct open_how *how = &functions->stack.local;

	to[0] = (uint32_t)(has_folder ? args[0] : (uint64_t)AT_FDCWD);
	to[1] = args[has_folder];
	to[2] = ADDRESS_OF(functions, local);
	if (number != NR_OPENAT2) {
		*how = number == NR_CREAT ? how_of(O_CREAT | O_WRONLY | O_TRUNC, args[1])
					  : how_of(args[1 + has_folder], args[2 + has_folder]);
		return true;
	}
	if (!copy_struct(functions, how, sizeof(*how), args[2], args[3]))
		return false;
	how->flags |= how->flags & O_PATH ? 0 : OPEN_LARGE_FILE;
	return true;
}

static bool pass_clone(struct sys_functions *functions, int number, const uint64_t *args,
		       uint64_t *to)
{
	__u64 *flags = &functions->stack.local.flags;

	to[0] = ADDRESS_OF(functions, local);
	*flags = number == NR_CLONE   ? (uint32_t)args[0] & ~CSIGNAL
		 : number == NR_VFORK ? CLONE_VFORK | CLONE_VM
				      : 0;
	return number != NR_CLONE3 ||
	       copy_struct(functions, flags, sizeof(*flags), args[0], args[1]);
}

static bool pass_transfer(const struct sys_functions *functions, const uint64_t *args, uint64_t *to)
{
	to[0] = functions->kernel->registry->probe_host->find_open_file((int)args[0]);
	to[1] = args[1];
	to[2] = args[2];
	return to[0];
}

static void enter_worker(struct sys_functions *functions, int number, const uint64_t *args)
{
	const enum worker worker = workers[number];

	functions->stack.worker_return = entry_address(number) + CALL_OFFSET;

	struct function *function =
		prepare(functions, worker_address(worker), &functions->stack.worker_return);
	uint64_t *to = function->call.arguments;

	if (worker == DO_SYS_OPENAT2 ? pass_open(functions, number, args, to)
	    : worker == KERNEL_CLONE ? pass_clone(functions, number, args, to)
				     : pass_transfer(functions, args, to))
		enter(functions, function);
}

static bool is_probed(const struct kernel *kernel, uint64_t function)
{
	return index_find(&kernel->registry->probes_by_place, function);
}

/* Returns NULL if there is no memory, and then the probes miss the call. */
static struct sys_functions *create(const struct perfsim_task *task, uint64_t caller)
{
	struct sys_functions *functions = calloc(1, sizeof(*functions));

	if (!functions)
		return NULL;
	functions->kernel = kernel_of(task->machine);
	functions->stack_address = STACKS + (uint64_t)task->tid * STACK_SPACING + STACK_SIZE -
				   sizeof(functions->stack);
	functions->stack.entry_return = caller;
	return functions;
}

struct sys_functions *
perfsim_private_enter_functions(int number, const uint64_t args[PERFSIM_SYSCALL_ARGUMENTS],
				uint64_t caller)
{
	const struct perfsim_task *task = this_thread.cpu->current;
	const struct kernel *kernel = kernel_of(task->machine);

	if (!kernel->registry->probes_by_place.count || (unsigned int)number >= SYSCALL_NUMBERS ||
	    task->user_frame.reg_count < REGISTERS)
		return NULL;

	const bool has_worker =
		workers[number] && is_probed(kernel, worker_address(workers[number]));
	struct sys_functions *functions = has_worker || is_probed(kernel, entry_address(number))
						  ? create(task, caller)
						  : NULL;

	if (!functions)
		return NULL;
	save_registers(&functions->stack, task->user_frame.regs, number);

	struct function *entry =
		prepare(functions, entry_address(number), &functions->stack.entry_return);

	entry->call.arguments[0] = ADDRESS_OF(functions, regs);
	entry->call.arguments[1] = number;
	enter(functions, entry);
	if (has_worker)
		enter_worker(functions, number, args);
	return functions;
}

void perfsim_private_enter_exit(int status, uint64_t caller)
{
	const struct perfsim_task *task = this_thread.cpu->current;
	const uint64_t address = worker_address(DO_EXIT);
	struct sys_functions *functions =
		is_probed(kernel_of(task->machine), address) ? create(task, caller) : NULL;

	if (!functions)
		return;

	struct function *function = prepare(functions, address, &functions->stack.entry_return);

	function->call.arguments[0] = status;
	enter(functions, function);
	perfsim_private_leave_functions(functions, NULL);
}

void perfsim_private_leave_functions(struct sys_functions *functions, const long *result)
{
	while (functions && functions->count) {
		struct perfsim_call *call = &functions->entered[--functions->count].call;

		if (result)
			perfsim_call_return(call, *result);
		else
			kprobes_abandon(functions->kernel, call);
	}
	free(functions);
}
