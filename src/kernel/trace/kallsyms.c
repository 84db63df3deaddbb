/*
 * /proc/kallsyms, and the files beside it by which a tool would take the host's kernel for ours.
 * Linux: kernel/kallsyms.c and kernel/ksysfs.c.
 */
#include "src/kernel/trace/kallsyms.h"
#include "sim/alloc.h"
#include "sim/memory.h"
#include "src/kernel/events/settings.h"
#include "src/kernel/trace/tracefs/record.h"

#include <elf.h>
#include <inttypes.h>
#include <linux/magic.h>

/* Past the site of the last tracepoint that there can be. */
#define LEAST_TEXT_END 0xffffffff82000000ULL

/* The declared symbols and the machine's own, merged in order of address. */
struct listing {
	struct text *text;
	const struct perfsim_memory *memory;
	const struct memory_symbol *next; /* the first declared one that is not yet printed */
	bool shows_addresses;
	uint64_t text_end;
};

/* Readers split a line at its spaces, so a name must have none. */
static void print_line(const struct listing *listing, uint64_t address, const char *prefix,
		       const char *name)
{
	text_printf(listing->text, "%016" PRIx64 " T %s", listing->shows_addresses ? address : 0,
		    prefix);
	for (; *name; name++)
		text_append(listing->text, (unsigned char)*name > ' ' ? name : "_", 1);
	text_append(listing->text, "\n", 1);
}

static void print_declared_up_to(struct listing *listing, uint64_t address)
{
	for (; listing->next && listing->next->start <= address;
	     listing->next = memory_symbol_after(listing->memory, listing->next)) {
		print_line(listing, listing->next->start, "", listing->next->name);
		listing->text_end =
			max_u64(listing->text_end, listing->next->start + listing->next->size);
	}
}

static void print_landmark(struct listing *listing, uint64_t address, const char *name)
{
	print_declared_up_to(listing, address);
	if (!memory_symbol_named(listing->memory, name, strlen(name)))
		print_line(listing, address, "", name);
}

/* A name of the machine's own is not put in the middle of a function that was declared. */
static void print_site(struct listing *listing, uint64_t address, const char *prefix,
		       const char *name)
{
	print_declared_up_to(listing, address);
	if (!memory_symbol_at(listing->memory, address))
		print_line(listing, address, prefix, name);
}

static int print_symbols(struct kernel *kernel, struct text *text, bool shows_addresses)
{
	const struct perfsim_memory *memory = kernel->sim.memory;
	struct listing listing = { text, memory, memory_symbol_after(memory, NULL), shows_addresses,
				   LEAST_TEXT_END };
	const int error = registry_enter(kernel);

	if (error)
		return error;
	print_landmark(&listing, KERNEL_TEXT, "_text");
	print_landmark(&listing, KERNEL_TEXT, "_stext");
	print_site(&listing, KERNEL_TEXT, "", "perfsim_kernel");
	if (kernel->registry->tracing && kernel->registry->tracing->tasks)
		print_site(&listing, MARKER_IP, "", MARKER_FUNCTION);
	for_each_call(call, kernel->registry)
		if (!(call->tracepoint->flags & (TRACEPOINT_USER_FRAME | TRACEPOINT_KPROBE)))
			print_site(&listing, call->site.ip, "trace_",
				   call->tracepoint->format->name);
	registry_leave(kernel);
	print_declared_up_to(&listing, UINT64_MAX);
	print_landmark(&listing, listing.text_end, "_etext");
	return 0;
}

/* Whoever may not profile the kernel sees every address as 0. */
static int print_kallsyms(const struct fs_node *node, struct text *text)
{
	struct kernel *kernel = kernel_of(node->machine);

	return print_symbols(kernel, text,
			     kernel_setting(kernel, PERFSIM_PARANOID) <= 1 ||
				     access_is_administrator(node->machine));
}

/*
 * The kernel's build id is a hash of its symbols. perf keeps a copy of kallsyms under that id, and
 * so finds the right names when it reads a recording later, away from the machine.
 */
static int print_notes(const struct fs_node *node, struct text *text)
{
	struct {
		Elf64_Nhdr header;
		char name[sizeof(ELF_NOTE_GNU)];
		uint32_t id[5];
	} note = { { sizeof(note.name), sizeof(note.id), NT_GNU_BUILD_ID }, ELF_NOTE_GNU, { 0 } };
	struct text symbols = text_start(NULL, 0);
	int error = print_symbols(kernel_of(node->machine), &symbols, true);

	if (error)
		return error;
	symbols = text_start(sim_alloc(symbols.length + 1), symbols.length + 1);
	error = symbols.buffer ? print_symbols(kernel_of(node->machine), &symbols, true) : -ENOMEM;
	for (size_t i = 0; !error && i < ARRAY_SIZE(note.id); i++)
		note.id[i] = index_hash(i + 1, symbols.buffer, strlen(symbols.buffer)) >> 32;
	sim_free(symbols.buffer);
	text_append(text, (const char *)&note, sizeof(note));
	return error;
}

static const struct fs_kind kallsyms = { .read = print_kallsyms }, notes = { .read = print_notes };
static const struct fs_kind no_modules = { .text = "" };

const struct fs_mount kallsyms_mounts[] = {
	{ "/proc/kallsyms", PROC_SUPER_MAGIC, &kallsyms, .share = FS_HIDES_HOST },
	{ "/proc/modules", PROC_SUPER_MAGIC, &no_modules, .is_unlisted = true },
	FS_MISSING("/proc/kcore"),
	{ "/sys/kernel/notes", SYSFS_MAGIC, &notes, .is_unlisted = true },
	{ 0 },
};
