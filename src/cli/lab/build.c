/*
 * Building an answer, in a temporary folder that has our own copies of the headers. gcc makes the
 * library, nm lists its names, and addr2line gives the line of each instruction.
 */
#include "src/cli/lab/answer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MAX_SOURCE = 256 << 10,
	MAX_CODE = 256 << 10,
	MAX_VARIABLES = 16 << 20, /* bytes, all of which are reset for each run */
	TOOL_SECONDS = 15,
	CANNOT_START = 127,
};

struct answer answer;

static char *workshop; /* the temporary folder */

static void start_tool(const char *const *argv, int input, int output)
{
	const struct rlimit seconds = { TOOL_SECONDS, TOOL_SECONDS },
			    bytes = { 2UL << 30, 2UL << 30 };

	if (chdir(workshop) == 0 && dup2(input, STDIN_FILENO) >= 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0) {
		setenv("LC_ALL", "C", 1);
		setenv("TMPDIR", ".", 1);
		setrlimit(RLIMIT_CPU, &seconds);
		setrlimit(RLIMIT_AS, &bytes);
		execvp(argv[0], (char *const *)argv);
	}
	_exit(CANNOT_START);
}

static FILE *scratch_file(void)
{
	FILE *file = fdopen(memfd_create("lab", MFD_CLOEXEC), "w+");

	if (!file)
		cli_fail("cannot make a file in memory: %s", strerror(errno));
	return file;
}

/* Run @argv on @input, which may be NULL, and return what it prints. It closes @input. */
static FILE *run_tool(const char *const *argv, FILE *input, bool *worked)
{
	FILE *output = scratch_file();
	int status;

	input = input ?: scratch_file();
	rewind(input);

	const pid_t child = fork();

	if (child == 0)
		start_tool(argv, fileno(input), fileno(output));
	if (child < 0 || waitpid(child, &status, 0) < 0)
		cli_fail("cannot run %s: %s", argv[0], strerror(errno));
	if (WIFEXITED(status) && WEXITSTATUS(status) == CANNOT_START)
		verdict_give("error", "Cannot run %s. The labs need gcc and binutils.", argv[0]);
	*worked = status == 0;
	fclose(input);
	rewind(output);
	return output;
}

static bool run_gcc(const char *const *argv, const char *failure)
{
	const size_t used = strlen(verdict->compiler);
	bool worked;
	FILE *output = run_tool(argv, NULL, &worked);

	verdict->compiler[used + fread(verdict->compiler + used, 1,
				       sizeof(verdict->compiler) - 1 - used, output)] = '\0';
	fclose(output);
	return worked || verdict_give("compile-error", "%s", failure);
}

static bool read_source(const char *path)
{
	FILE *file;
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return verdict_give("no-answer", "%s is not an ordinary file.", path);
	if (!(file = fopen(path, "re")))
		return verdict_give("no-answer", "Cannot read %s: %s.", path, strerror(errno));
	answer.source = cli_allocated(calloc(1, MAX_SOURCE + 2));

	const size_t size = fread(answer.source, 1, MAX_SOURCE + 1, file);

	fclose(file);
	if (size > MAX_SOURCE)
		return verdict_give("compile-error", "%s has more than %d KiB.", path,
				    MAX_SOURCE >> 10);
	if (strlen(answer.source) < size)
		return verdict_give("compile-error",
				    "%s has NUL bytes, as UTF-16 does. Save it as UTF-8.", path);
	/* gcc takes a lone CR for the end of a line, and so must a verdict that quotes one. */
	for (char *at = answer.source; (at = strchr(at, '\r')); at++)
		if (at[1] != '\n')
			*at = '\n';
	return true;
}

static bool put_file(const char *name, const char *text)
{
	char *path = cli_format("%s/%s", workshop, name);
	FILE *file = fopen(path, "we");
	bool worked = file && fputs(text, file) >= 0;

	if (file && fclose(file) != 0)
		worked = false;
	if (!worked)
		verdict_give("error", "Cannot write %s: %s.", path, strerror(errno));
	free(path);
	return worked;
}

/* Without optimization, each access in the source is one in the program, on its own line. */
static bool compile(const struct lab *lab, const char *name, const char *folder)
{
	char header[16], *whole_folder = cli_allocated(realpath(folder, NULL));

	snprintf(header, sizeof(header), "lab%d.h", lab->number);

	/* clang-format off */
	const char *const argv[] = {
		"gcc", "-std=gnu11", "-O0", "-gdwarf-4", "-fPIC", "-fno-builtin",
		"-fsanitize=thread", "-fsanitize-coverage=trace-pc", "-fstack-protector-strong",
		"-Wall", "-Wno-tsan", "-Werror=implicit-function-declaration", "-fmax-errors=5",
		"-I.", "-iquote", whole_folder, "-include", header,
		"-c", name, "-o", "answer.o", NULL
	};
	/* clang-format on */
	const bool worked = put_file("lab.h", lab_common_header()) &&
			    put_file(header, lab_file(lab, "h")) && put_file(name, answer.source) &&
			    run_gcc(argv, "Your file does not compile.");

	free(whole_folder);
	return worked;
}

/* The host's threads and locks are hidden from the search, so no verdict on them would be true. */
static bool is_allowed(const char *name)
{
	static const char *const prefixes[] = { "pthread_", "thrd_", "mtx_", "cnd_",
						"sem_",	    "tss_",  "fork", "vfork" };

	if (strcmp(name, "__tls_get_addr") == 0)
		return verdict_give("compile-error", "A kernel has no thread-local variables. Use "
						     "an array, and this_cpu() as its index.");
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
			return verdict_give("compile-error",
					    "A kernel has no %s(). lab.h lists what you can use.",
					    name);
	return true;
}

static bool link_library(void)
{
	char option[4096] = "-Wl,-Bsymbolic,-z,now,-z,norelro", name[128], given[sizeof(name) + 8];
	bool worked;
	FILE *wanted = run_tool((const char *[]){ "nm", "-Pu", "answer.o", NULL }, NULL, &worked);

	while (worked && fscanf(wanted, "%127s%*[^\n]", name) == 1) {
		const size_t used = strlen(option);

		worked = is_allowed(name);
		snprintf(given, sizeof(given), "__wrap_%s", name);
		if (dlsym(RTLD_DEFAULT, given))
			snprintf(option + used, sizeof(option) - used, ",--wrap=%s", name);
	}
	fclose(wanted);
	return worked && run_gcc((const char *[]){ "gcc", "-shared", "-nostartfiles", option,
						   "answer.o", "-o", "answer.so", NULL },
				 "Your file does not link.");
}

static bool read_symbols(void)
{
	size_t code_end = 0, variables = 0;
	char line[512], name[256], type;
	bool worked;
	FILE *list = run_tool((const char *[]){ "nm", "-Pn", "answer.so", NULL }, NULL, &worked);

	while (fgets(line, sizeof(line), list)) {
		struct answer_symbol symbol;

		if (sscanf(line, "%255s %c %zx %zx", name, &type, &symbol.start, &symbol.size) != 4)
			continue;
		/* A static variable of a function has a dot and a number after its name. */
		snprintf(symbol.name, sizeof(symbol.name), "%.*s", (int)strcspn(name, "."), name);
		symbol.is_variable = strchr("bBdDV", type);
		variables += symbol.is_variable ? symbol.size : 0;
		if (strchr("tTW", type)) {
			answer.code_start = answer.code_start ?: symbol.start;
			code_end = symbol.start + symbol.size;
		}
		answer.symbols = cli_allocated(
			reallocarray(answer.symbols, answer.symbol_count + 1, sizeof(symbol)));
		answer.symbols[answer.symbol_count++] = symbol;
	}
	fclose(list);
	answer.code_size = code_end - answer.code_start;
	if (answer.code_size > MAX_CODE || variables > MAX_VARIABLES)
		return verdict_give("compile-error",
				    "An answer may have %d KiB of code and %d MiB of variables.",
				    MAX_CODE >> 10, MAX_VARIABLES >> 20);
	return worked;
}

/* Code that comes from a header has no line. */
static bool read_lines(const char *name)
{
	FILE *addresses = scratch_file();
	char line[512];
	bool worked;

	for (size_t at = 0; at < answer.code_size; at++)
		fprintf(addresses, "%zx\n", answer.code_start + at);

	FILE *places = run_tool((const char *[]){ "addr2line", "-s", "-e", "answer.so", NULL },
				addresses, &worked);

	answer.lines = cli_allocated(calloc(answer.code_size + 1, sizeof(*answer.lines)));
	for (size_t at = 0; at < answer.code_size && fgets(line, sizeof(line), places); at++)
		if (strncmp(line, name, strlen(name)) == 0)
			answer.lines[at] = atoi(line + strlen(name) + strlen(":"));
	fclose(places);
	return worked;
}

static bool open_library(void)
{
	char *path = cli_format("%s/answer.so", workshop);

	answer.library = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	return answer.library >= 0;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

bool answer_build(const struct lab *lab, const char *folder)
{
	const char *temporary = getenv("TMPDIR");
	struct stat status;
	char name[16];

	snprintf(name, sizeof(name), "lab%d.c", lab->number);
	if (stat(folder, &status) == 0 && !S_ISDIR(status.st_mode))
		return verdict_give("no-answer", "%s is a file. Name the folder that holds %s.",
				    folder, name);

	char *path = cli_format("%s/%s", folder, name);
	bool worked = read_source(path);

	free(path);
	if (!worked)
		return false;
	workshop =
		cli_format("%s/perfsim-lab-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
	if (!mkdtemp(workshop))
		return verdict_give("error", "Cannot make the folder %s: %s.", workshop,
				    strerror(errno));
	worked = compile(lab, name, folder) && link_library() && read_symbols() &&
		 read_lines(name) && open_library();
	nftw(workshop, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
	return worked || verdict_give("error", "binutils cannot read what gcc has built.");
}
