/*
 * Files are drafted in a hidden folder inside the user's, and move out of it once all are there.
 * Each ends in a seal: a comment with a hash of the rest. Only a file whose seal holds is replaced,
 * so a page that a teacher has edited is as safe as one that was never ours.
 */
#include "src/cli/course/folder.h"

#include "src/cli/cli.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct seal {
	char text[64];
};

static const char *destination;
static char *drafts, *last_draft;
static size_t first_made; /* from cli_make_folders() */
static sigset_t earlier_mask;

/* The seal for the first @size bytes of @file, which is called @name. Its length is fixed. */
static struct seal seal_of(FILE *file, off_t size, const char *name)
{
	const bool is_html = strstr(name, ".html");
	uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
	struct seal seal;

	for (int byte; size-- > 0 && (byte = getc_unlocked(file)) != EOF;)
		hash = (hash ^ byte) * 0x100000001b3;
	snprintf(seal.text, sizeof(seal.text), "%s perfsim course %016" PRIx64 " %s\n",
		 is_html ? "<!--" : "/*", hash, is_html ? "-->" : "*/");
	return seal;
}

static void add_seal(const char *name)
{
	const char *path = folder_draft(name);
	FILE *file = fopen(path, "r+e");

	if (!file || fputs(seal_of(file, INT64_MAX, name).text, file) == EOF || ferror(file) ||
	    fclose(file) != 0)
		cli_fail("cannot write %s: %s", path, strerror(errno));
}

static bool is_sealed(const char *path, off_t size, const char *name)
{
	const size_t length = strlen(seal_of(NULL, 0, name).text);
	FILE *file = fopen(path, "re");
	struct seal found;

	if (!file)
		return false;

	const struct seal wanted = seal_of(file, size - (off_t)length, name);
	const bool holds = fread(found.text, 1, length, file) == length &&
			   memcmp(found.text, wanted.text, length) == 0;

	fclose(file);
	return holds;
}

static void check_way_is_clear(const char *name)
{
	char *path = cli_format("%s/%s", destination, name);
	struct stat status;

	if (lstat(path, &status) == 0 &&
	    !(S_ISREG(status.st_mode) && is_sealed(path, status.st_size, name)))
		cli_fail("%s is in the way, and is not as a course left it: nothing was written",
			 path);
	free(path);
}

static void move_out(const char *name)
{
	char *path = cli_format("%s/%s", destination, name);

	if (rename(folder_draft(name), path) != 0)
		cli_fail("cannot write %s: %s", path, strerror(errno));
	free(path);
}

static void discard(const char *name)
{
	unlink(folder_draft(name));
}

static int is_visible(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

/* Returns their number, or -1 with errno set. */
static int for_each_draft(void (*visit)(const char *name))
{
	struct dirent **entries;
	const int count = scandir(drafts, &entries, is_visible, alphasort);

	for (int i = 0; i < count; i++) {
		visit(entries[i]->d_name);
		free(entries[i]);
	}
	if (count >= 0)
		free((void *)entries);
	return count;
}

static int must_for_each_draft(void (*visit)(const char *name))
{
	const int count = for_each_draft(visit);

	if (count < 0)
		cli_fail("cannot read %s: %s", drafts, strerror(errno));
	return count;
}

/* Remove the drafts, and those of the folders that we made which are then empty. */
static void clean_up(void)
{
	if (!drafts)
		return;
	for_each_draft(discard);
	rmdir(drafts);
	for (char *slash; first_made && (slash = strrchr(drafts, '/')) &&
			  (size_t)(slash - drafts) >= first_made;) {
		*slash = '\0';
		rmdir(drafts);
	}
	free(drafts);
	free(last_draft);
	drafts = last_draft = NULL;
}

void folder_begin(const char *folder)
{
	sigset_t endings;

	/* The whole job takes a moment, so a request to stop can wait for its end. */
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigaddset(&endings, SIGHUP);
	sigprocmask(SIG_BLOCK, &endings, &earlier_mask);

	destination = folder;
	drafts = cli_format("%s/.perfsim-XXXXXX", folder);
	first_made = cli_make_folders(folder);
	atexit(clean_up);
	if (!mkdtemp(drafts))
		cli_fail("cannot write in %s: %s", folder, strerror(errno));
}

const char *folder_draft(const char *name)
{
	free(last_draft);
	return last_draft = cli_format("%s/%s", drafts, name);
}

int folder_commit(void)
{
	must_for_each_draft(check_way_is_clear);
	must_for_each_draft(add_seal);

	const int count = must_for_each_draft(move_out);

	clean_up();
	sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
	return count;
}
