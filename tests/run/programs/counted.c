/*
 * counted SCENE: a program that does something hard to translate while it counts its own
 * instructions, and prints what it saw.
 */
#include <asm/prctl.h>
#include <cpuid.h>
#include <err.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAGE 4096
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)
#define ATTR(...)                   \
	(&(struct perf_event_attr){ \
		.size = sizeof(struct perf_event_attr), .exclude_kernel = 1, __VA_ARGS__ })
#define INSTRUCTIONS(...) ATTR(.config = PERF_COUNT_HW_INSTRUCTIONS, __VA_ARGS__)

typedef int function(void);

static volatile long signals, stage;

static int open_on(pid_t tid, struct perf_event_attr *attr)
{
	const int fd = (int)syscall(SYS_perf_event_open, attr, tid, -1, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static void *map(void *address, size_t size, int prot, int flags, int fd)
{
	void *memory = mmap(address, size, prot, flags | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static long count_of(int fd)
{
	long count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	return count;
}

/* Two instructions a turn. */
static void spin(long turns)
{
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns));
}

/* How many more instructions @action takes with @many than with 1. */
static long growth(int fd, void (*action)(long amount), long many)
{
	long counts[2];

	for (int i = 0; i < 2; i++) {
		const long amount = 1 + i * (many - 1), before = count_of(fd);

		action(amount);
		counts[i] = count_of(fd) - before;
	}
	return counts[1] - counts[0];
}

static void *spin_in_thread(void *turns)
{
	return (void *)growth(open_on(0, INSTRUCTIONS()), spin, (long)turns);
}

static void threads(void)
{
	pthread_t all[4];
	void *result;

	for (long i = 0; i < 4; i++)
		pthread_create(&all[i], NULL, spin_in_thread, (void *)(10000000 * (i + 1) + 1));
	for (int i = 0; i < 4; i++) {
		pthread_join(all[i], &result);
		printf("%ld\n", (long)result);
	}
}

static void spin_in_children(long turns)
{
	char text[] = "0000000000";

	for (long i = sizeof(text) - 2, rest = turns; i >= 0; i--, rest /= 10)
		text[i] = (char)('0' + rest % 10);
	if (fork() == 0) {
		spin(turns);
		_exit(0);
	}
	wait(NULL);
	if (vfork() == 0) { /* NOLINT: it is what is being tested */
		execl("/proc/self/exe", "counted", "spin", text, NULL);
		_exit(1);
	}
	wait(NULL);
}

static void children(void)
{
	const int fd = open_on(0, INSTRUCTIONS(.inherit = 1));

	spin_in_children(1);
	printf("%ld\n", growth(fd, spin_in_children, 1000001));
}

/* It makes no system call from the moment that its event is opened until that has been read. */
static void *spin_when_told(void *unused)
{
	stage = gettid();
	while (stage)
		continue;
	__asm__ volatile("mov $50000, %%ecx; 1: movq $0, %0; loop 1b" : "=m"(signals) : : "rcx");
	stage = 1;
	while (stage)
		continue;
	return unused;
}

static void other_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, spin_when_told, NULL);
	while (!stage)
		usleep(100);

	const int fd = open_on((pid_t)stage, ATTR(.type = PERF_TYPE_RAW, .config = 0x82d0));

	stage = 0;
	while (!stage)
		usleep(100);
	printf("%ld stores\n", count_of(fd));
	stage = 0;
	pthread_join(thread, NULL);
}

static void count_signal(int number __attribute__((unused)))
{
	signals++;
}

static long count_with_signals(int fd, int number, long turns, long *taken)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	const long count = count_of(fd), signals_before = signals;

	sigprocmask(SIG_SETMASK, &before, NULL);
	raise(number);
	spin(turns);
	sigprocmask(SIG_BLOCK, &all, NULL);
	*taken = signals - signals_before;

	const long result = count_of(fd) - count;

	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}

/* A timer lands anywhere in the translated code. Each signal adds its handler, and nothing else.
 * SIGURG is ignored. */
static void timer(void)
{
	const int fd = open_on(0, INSTRUCTIONS());
	const struct timeval often = { .tv_usec = 500 };
	long taken, turns = 50000000;

	signal(SIGALRM, count_signal);
	signal(SIGVTALRM, count_signal);

	const long plain = count_with_signals(fd, SIGURG, 1, &taken) - 2;
	const long each = count_with_signals(fd, SIGALRM, 1, &taken) - 2 - plain;

	setitimer(ITIMER_VIRTUAL, &(struct itimerval){ often, often }, NULL);

	const long count = count_with_signals(fd, SIGURG, turns, &taken);

	printf("%s signals, %ld unexplained\n", taken ? "some" : "no",
	       count - plain - 2 * turns - taken * each);
}

/* mov eax, value; ret */
static void write_function(void *code, int value)
{
	memcpy(code, (uint8_t[]){ 0xb8, value, 0, 0, 0, 0xc3 }, 6);
}

static void say_value(void *code)
{
	printf("%d ", ((function *)code)());
}

static void say_fault(int number __attribute__((unused)), siginfo_t *info, void *context)
{
	printf("fault %s\n",
	       info->si_addr == (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]
		       ? "at the function"
		       : "elsewhere");
	exit(0);
}

/* Every way to put other code at one address. */
static void rewrite(void)
{
	const int file = memfd_create("code", 0);
	uint8_t *code = map(NULL, PAGE, RWX, MAP_PRIVATE, -1), bytes[8];

	open_on(0, INSTRUCTIONS());
	for (int value = 1; value <= 2; value++) {
		write_function(code, value);
		say_value(code);
	}
	for (int value = 3; value <= 4; value++) {
		mprotect(code, PAGE, PROT_READ | PROT_WRITE);
		write_function(code, value);
		mprotect(code, PAGE, PROT_READ | PROT_EXEC);
		say_value(code);
	}
	for (int value = 5; value <= 6; value++) {
		uint8_t *other = map(NULL, PAGE, RWX, MAP_PRIVATE, -1);

		write_function(other, value);
		mprotect(other, PAGE, PROT_READ | PROT_EXEC);
		mremap(other, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, code);
		say_value(code);
	}
	for (int value = 7; value <= 8; value++) {
		const int memory = open("/proc/self/mem", O_RDWR);

		write_function(bytes, value);
		if (pwrite(memory, bytes, sizeof(bytes), (off_t)code) < 0)
			err(1, "/proc/self/mem");
		say_value(code);
	}
	munmap(code, PAGE);
	for (int value = 9; value <= 10; value++) {
		write_function(bytes, value);
		if (pwrite(file, bytes, sizeof(bytes), 0) < 0)
			err(1, "pwrite");
		if (value == 9)
			map(code, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, file);
		say_value(code);
	}
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = say_fault, .sa_flags = SA_SIGINFO },
		  NULL);
	mprotect(code, PAGE, PROT_READ);
	say_value(code);
}

/* As dlclose() and dlopen() do; and then a file that is written while it is mapped. */
static void files(void)
{
	uint8_t *code = NULL, bytes[8];
	int fd = -1;

	open_on(0, INSTRUCTIONS());
	for (int value = 1; value <= 3; value++) {
		write_function(bytes, value);
		if (value < 3)
			fd = open(value == 1 ? "first" : "second", O_RDWR | O_CREAT, 0600);
		if (pwrite(fd, bytes, sizeof(bytes), 0) < 0)
			err(1, "pwrite");
		if (value == 2)
			munmap(code, PAGE);
		if (value < 3)
			code = map(code, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd);
		say_value(code);
	}
	putchar('\n');
}

/* The test writes to the file, from outside, when it has seen the first value. */
static void outside(void)
{
	const uint8_t *code =
		map(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("code", O_RDONLY));

	open_on(0, INSTRUCTIONS());
	do {
		printf("%d\n", ((function *)code)());
		fflush(stdout);
	} while (getchar() != EOF);
}

/* A turn has a branch that is not taken, a call, a return, a jump, and a taken branch. */
static void branch_about(long turns)
{
	__asm__ volatile(
		"sub $128, %%rsp; jmp 2f; 1: ret; 2: test %0, %0; jz 4f; call 1b; jmp 3f; nop;"
		"3: dec %0; jnz 2b; 4: add $128, %%rsp"
		: "+r"(turns));
}

static void branch_kinds(void)
{
	static const uint64_t codes[] = { 0x01c4, 0x02c4, 0x04c4, 0x08c4, 0x10c4, 0x20c4 };

	for (size_t i = 0; i < sizeof(codes) / sizeof(*codes); i++) {
		const int fd = open_on(0, ATTR(.type = PERF_TYPE_RAW, .config = codes[i]));

		printf("%ld ", growth(fd, branch_about, 20001));
		close(fd);
	}
}

#define BREAKPOINT(address, kinds, ...)                                                         \
	ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_type = (kinds), .bp_addr = (uintptr_t)(address), \
	     .bp_len = sizeof(long), __VA_ARGS__)

static void store_stage(void)
{
	stage = 1;
}

static void store_often(long turns)
{
	while (turns--)
		store_stage();
}

/* Each line has a breakpoint's hits, and how many instructions it has added. */
static void watched(void)
{
	struct perf_event_attr *const attrs[] = { BREAKPOINT(store_stage, HW_BREAKPOINT_X),
						  BREAKPOINT(&stage, HW_BREAKPOINT_W) };
	const int fd = open_on(0, INSTRUCTIONS());
	const long unwatched = growth(fd, store_often, 101);

	for (int i = 0; i < 2; i++) {
		const int breakpoint = open_on(0, attrs[i]);
		const long added = growth(fd, store_often, 101) - unwatched;

		printf("%ld %ld\n", count_of(breakpoint), added);
		close(breakpoint);
	}
}

static long cache_address(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];

	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "perfsim-cache"))
			return strtol(line, NULL, 16);
	return 0;
}

/* Each turn calls through @pointer, and the callee returns by the word at @stack - 2. */
static void call_through(void *pointer, long *stack, long turns)
{
	__asm__ volatile("mov %%rsp, %%rbx; mov %2, %%rsp\n"
			 "1: push %0; call *(%1); dec %0; jnz 1b\n"
			 "mov %%rbx, %%rsp"
			 : "+r"(turns)
			 : "r"(pointer), "r"(stack)
			 : "rbx", "memory");
}

/*
 * Translated code makes these accesses part of the way through an instruction, or for its own ends.
 * Each line has a breakpoint's hits, and how many instructions it has added.
 */
static void watched_branches(void)
{
	static long stack[4];
	static void *code;
	const int fd = open_on(0, INSTRUCTIONS());

	code = memcpy(map(NULL, PAGE, RWX, MAP_PRIVATE, -1), "\x90\xc2\x08", 4); /* nop; ret 8 */

	const void *const places[] = { NULL, &code, &stack[2], code, (void *)cache_address() };
	long unwatched = 0;

	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
		const int breakpoint = open_on(0, BREAKPOINT(places[i], HW_BREAKPOINT_RW));
		const long before = count_of(fd);

		call_through(&code, &stack[4], 10);

		const long count = count_of(fd) - before;

		unwatched = unwatched ?: count;
		printf("%ld %ld\n", count_of(breakpoint), count - unwatched);
		close(breakpoint);
	}
}

static volatile long strays;

static void count_trap(int signal __attribute__((unused)), siginfo_t *info,
		       void *context __attribute__((unused)))
{
	strays += info->si_code == TRAP_HWBKPT;
	signals++;
}

static void *store_for_ever(void *unused)
{
	for (;;)
		store_stage();
	return unused;
}

/* A thread is often stopped between a hit and its trap, to have its breakpoint taken away. */
static void toggled(void)
{
	const int fd =
		open_on(0, BREAKPOINT(&stage, HW_BREAKPOINT_W, .sample_period = 1, .inherit = 1,
				      .remove_on_exec = 1, .sigtrap = 1, .disabled = 1));
	pthread_t thread;

	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = count_trap, .sa_flags = SA_SIGINFO }, NULL);
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, store_for_ever, NULL);
	for (int i = 0; i < 300 || !signals; i++) {
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	printf("%ld of the host's traps\n", strays);
}

static volatile long stores_due;

static void *store_when_told(void *unused)
{
	for (;; stores_due = 0) {
		while (!stores_due)
			usleep(100);
		store_often(stores_due);
	}
	return unused;
}

/* The host goes on watching for a while after another thread has switched a breakpoint off. */
static void switched(void)
{
	static const long stores[] = { 1, 10, 2, 500, 4 };
	const int fd = open_on(0, BREAKPOINT(&stage, HW_BREAKPOINT_W, .inherit = 1));
	pthread_t thread;

	pthread_create(&thread, NULL, store_when_told, NULL);
	for (size_t i = 0; i < sizeof(stores) / sizeof(*stores); i++) {
		ioctl(fd, i % 2 ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
		for (stores_due = stores[i]; stores_due;)
			usleep(100);
		printf("%ld ", count_of(fd));
	}
}

static uint8_t *long_code;

static void run_long_code(long count)
{
	((function *)(long_code - count * 15))();
}

/* Code that can change takes five times its size in the cache. */
static void full_cache(void)
{
	static const uint8_t long_nop[15] = { 0x66, 0x66, 0x66, 0x66, 0x66,
					      0x66, 0x2e, 0x0f, 0x1f, 0x84 };
	const long count = 900000;

	long_code = map(NULL, count * 15 + 1, RWX, MAP_PRIVATE, -1);
	for (long i = 0; i < count; i++)
		long_code = mempcpy(long_code, long_nop, sizeof(long_nop));
	*long_code = 0xc3;
	printf("%ld\n", growth(open_on(0, INSTRUCTIONS()), run_long_code, count));
}

static void store(long turns)
{
	__asm__ volatile("1: movq $0, %1; dec %0; jnz 1b" : "+r"(turns), "=m"(signals));
}

/* The loop has been translated before anything asks for its stores. */
static void late_class(void)
{
	printf("%ld\n", growth(open_on(0, INSTRUCTIONS()), store, 1001));
	printf("%ld\n",
	       growth(open_on(0, ATTR(.type = PERF_TYPE_RAW, .config = 0x82d0)), store, 1001));
}

static void take_cache(void)
{
	printf("%s before\n", cache_address() ? "a cache" : "none");

	const int fd = open_on(0, INSTRUCTIONS());

	map((void *)cache_address(), 64 << 20, PROT_NONE, MAP_PRIVATE | MAP_FIXED, -1);
	printf("%ld\n", growth(fd, spin, 1001));
}

static void no_room(void)
{
	setrlimit(RLIMIT_AS, &(struct rlimit){ 32 << 20, 32 << 20 });

	const int fd = open_on(0, INSTRUCTIONS());

	spin(10000000);
	printf("%s\n", count_of(fd) > 100000 ? "counted" : "not counted");
}

static void read_gs(long turns)
{
	long value;

	__asm__ volatile("1: mov %%gs:0, %1; dec %0; jnz 1b" : "+r"(turns), "=&r"(value));
	signals = value;
}

static void gs(void)
{
	static const long value = 42;
	const int fd = open_on(0, INSTRUCTIONS());
	const long *base = NULL;

	syscall(SYS_arch_prctl, ARCH_SET_GS, &value);

	const long count = growth(fd, read_gs, 11);

	syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
	printf("%ld %ld %ld\n", count, signals, *base);
}

static long read_in_place(const volatile struct perf_event_mmap_page *page)
{
	uint32_t lock, low, high;
	long count;

	do {
		lock = page->lock;
		if (!page->cap_user_rdpmc || !page->index)
			errx(1, "no rdpmc");
		__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(page->index - 1));
		count = (long)((uint64_t)high << 32 | low) << (64 - page->pmc_width);
		count = (count >> (64 - page->pmc_width)) + page->offset;
	} while (page->lock != lock);
	return count;
}

static void *rdpmc_in_thread(void *unused __attribute__((unused)))
{
	const int fd = open_on(0, INSTRUCTIONS());
	const struct perf_event_mmap_page *page = map(NULL, PAGE, PROT_READ, MAP_SHARED, fd);
	long least[2] = { INT64_MAX, INT64_MAX };

	/* A switch of tasks makes a reader try again, which adds instructions. */
	for (int i = 0; i < 40; i++) {
		const long before = read_in_place(page);

		spin(1 + i % 2 * 100000);

		const long count = read_in_place(page) - before;

		least[i % 2] = count < least[i % 2] ? count : least[i % 2];
	}

	const long in_place = read_in_place(page), lag = count_of(fd) - in_place;

	printf("%ld, and read() %s\n", least[1] - least[0],
	       lag > 0 && lag < 500 ? "agrees" : "differs");
	return NULL;
}

static void rdpmc(void)
{
	pthread_t all[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&all[i], NULL, rdpmc_in_thread, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(all[i], NULL);
}

static void say_cpuid(void)
{
	uint32_t a, b, c, d;

	__cpuid_count(0xa, 0, a, b, c, d);
	printf("%u counters of %u bits, %u fixed\n", a >> 8 & 0xff, a >> 16 & 0xff, d & 0x1f);
}

static void cpuid(void)
{
	open_on(0, INSTRUCTIONS());
	say_cpuid();
}

static void vendor(void)
{
	uint32_t a, name[3];

	__cpuid(0, a, name[0], name[2], name[1]);
	printf("%.12s, ", (const char *)name);
	say_cpuid();
}

static void faults(void)
{
	const int fd =
		open_on(0, ATTR(.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS,
				.sample_period = 1, .disabled = 1,
				.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR));
	const struct perf_event_mmap_page *page =
		map(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
	const uint64_t *words = (const uint64_t *)page + PAGE / sizeof(*words);
	volatile char *fresh = map(NULL, 20 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE, -1);
	int placed = 0;

	open_on(0, INSTRUCTIONS());
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 20; i++)
		fresh[i * PAGE] = 1;
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	for (size_t i = 0; i < page->data_head / sizeof(*words); i += 3)
		placed += words[i + 1] || words[i + 2];
	printf("%llu samples, %d with a place\n", page->data_head / (3 * sizeof(*words)), placed);
}

static void make_a_call(int number __attribute__((unused)))
{
	signals++;
	getppid();
}

/* The period is less than what one call is made to cost, and a signal makes fork() start again. */
static void handlers(void)
{
	const int fd = open_on(0, INSTRUCTIONS(.sample_period = 1000, .disabled = 1));

	signal(SIGIO, make_a_call);
	map(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd);
	fcntl(fd, F_SETOWN, getpid());
	fcntl(fd, F_SETFL, O_ASYNC);
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < 5; i++) {
		spin(1000);
		if (fork() == 0)
			_exit(0);
		wait(NULL);
	}
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	printf("done, with %s signals\n", signals ? "some" : "no");
}

static void trap_actions(void)
{
	const int fd = open_on(0, INSTRUCTIONS());

	signal(SIGTRAP, SIG_IGN);
	printf("%ld\n", growth(fd, spin, 1001));
	raise(SIGTRAP);
	signal(SIGTRAP, count_signal);
	__asm__ volatile("int3");
	printf("%ld\n", signals);
}

static void papi(void)
{
	map(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE,
	    open("libpapi.so.7", O_RDONLY | O_CREAT, 0600));
	if (fork() == 0)
		vendor();
	wait(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "threads", threads },
		{ "children", children },
		{ "other-thread", other_thread },
		{ "timer", timer },
		{ "rewrite", rewrite },
		{ "files", files },
		{ "outside", outside },
		{ "branch-kinds", branch_kinds },
		{ "watched", watched },
		{ "watched-branches", watched_branches },
		{ "toggled", toggled },
		{ "switched", switched },
		{ "papi", papi },
		{ "full-cache", full_cache },
		{ "late-class", late_class },
		{ "take-cache", take_cache },
		{ "no-room", no_room },
		{ "gs", gs },
		{ "rdpmc", rdpmc },
		{ "cpuid", cpuid },
		{ "vendor", vendor },
		{ "faults", faults },
		{ "handlers", handlers },
		{ "trap-actions", trap_actions },
	};

	if (argc == 3) {
		long turns = 0;

		for (const char *digit = argv[2]; *digit; digit++)
			turns = turns * 10 + *digit - '0';
		spin(turns);
		return 0;
	}
	for (size_t i = 0; argc == 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (strcmp(argv[1], scenes[i].name) == 0) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "name a scene");
}
