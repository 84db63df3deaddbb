/*
 * The transcript of a sequence: a hash of all that it saw, and on request the same as text.
 */
#include "world.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Noreturn void fail(const char *what)
{
	fprintf(stderr, "differential: %s: %s\n", what, strerror(errno));
	if (world)
		tasks_stop();
	_exit(2);
}

void transcript_begin(void)
{
	struct transcript *transcript = &world->transcript;

	memset(transcript->hashes, 0, sizeof(transcript->hashes));
	transcript->in_use = transcript->by_default = 0;
	transcript->calls = transcript->length = 0;
}

static void mix(uint64_t value)
{
	uint64_t *hash = &world->transcript.hashes[world->transcript.in_use].value;

	*hash = draw(&(struct random){ *hash ^ value });
}

static void mix_text(const char *text)
{
	uint64_t sum = 0;

	while (*text)
		sum = sum * 131 + (unsigned char)*text++;
	mix(sum);
}

__attribute__((format(printf, 1, 2))) static void show(const char *format, ...)
{
	struct transcript *transcript = &world->transcript;
	const size_t room = sizeof(transcript->text) - transcript->length;
	va_list arguments;

	if (!transcript->is_shown)
		return;
	va_start(arguments, format);

	const size_t length =
		vsnprintf(transcript->text + transcript->length, room, format, arguments);

	va_end(arguments);
	transcript->length += length < room ? length : room - 1;
}

/* The common case, without printf: in a guest, that would take long enough to change what is seen.
 */
static void show_pair(const char *label, const char *word, const int64_t *number)
{
	struct transcript *transcript = &world->transcript;
	char digits[24], *first = digits + sizeof(digits) - 1;

	if (!transcript->is_shown || transcript->length + PAGE > sizeof(transcript->text))
		return;
	*first = '\0';
	if (number) {
		uint64_t left = *number < 0 ? -(uint64_t)*number : (uint64_t)*number;

		do
			*--first = (char)('0' + left % 10);
		while (left /= 10);
		if (*number < 0)
			*--first = '-';
	}

	char *end = transcript->text + transcript->length;

	*end++ = ' ';
	end = stpcpy(end, label);
	*end++ = '=';
	transcript->length = stpcpy(stpcpy(end, word), first) - transcript->text;
}

void note_line(const char *word)
{
	mix_text(word);
	show("\nt%d %s", world->current, word);
}

void note(const char *label, uint64_t value)
{
	mix(value);
	show_pair(label, "", &(int64_t){ (int64_t)value });
}

void note_hex(const char *label, uint64_t value)
{
	mix(value);
	show(" %s=%#" PRIx64, label, value);
}

void note_word(const char *label, const char *word)
{
	mix_text(word);
	show_pair(label, word, NULL);
}

void note_opaque(const char *label, uint64_t value)
{
	note_word(label, value ? "set" : "0");
}

static void note_numbered(const char *label, char kind, int64_t number)
{
	mix(number << 8 | kind);
	show_pair(label, (char[]){ kind, '\0' }, &number);
}

void note_task(const char *label, uint32_t tid)
{
	for (int task = 0; tid && task <= BYSTANDER; task++) {
		if ((uint32_t)world->tasks[task].tid == tid) {
			note_numbered(label, 't', task);
			return;
		}
	}
	note_word(label, !tid ? "0" : tid == UINT32_MAX ? "-1" : "other");
}

int event_with_id(uint64_t id)
{
	for (int event = 0; id && event < MAX_EVENTS; event++)
		if (world->progress.ids[event] == id)
			return event;
	return NONE;
}

/* An inherited event is known by how long after the sequence's first event it was made. */
void note_id(const char *label, uint64_t id)
{
	const int event = event_with_id(id);

	if (event != NONE)
		note_numbered(label, 'e', event);
	else if (id)
		note_numbered(label, '+', (int64_t)(id - world->progress.first_id));
	else
		note(label, 0);
}

bool note_call(long result)
{
	const int error = errno;

	world->transcript.calls++;
	mix(result < 0 ? -error : result);
	if (result < 0)
		show(" -> %s", strerrorname_np(error));
	else
		show(" -> %ld", result);
	return result >= 0;
}

static int hash_for(const char *name)
{
	struct hash *hashes = world->transcript.hashes;
	size_t i = 1;

	while (i < LENGTH(world->transcript.hashes) - 1 && hashes[i].listed[0] &&
	       strcmp(hashes[i].listed, name) != 0)
		i++;
	if (!hashes[i].listed[0])
		snprintf(hashes[i].listed, sizeof(hashes[i].listed), "%s", name);
	return (int)i;
}

void note_listed(const char *name)
{
	struct transcript *transcript = &world->transcript;

	if (transcript->by_default)
		return;
	transcript->in_use = transcript->by_default = hash_for(name);
	show(" [from here, %s]", name);
}

void note_under(const char *name)
{
	struct transcript *transcript = &world->transcript;

	if (transcript->by_default || (!name && !transcript->in_use))
		return;
	transcript->in_use = name ? hash_for(name) : 0;
	show(name ? " [%s:" : "%s]", name ?: "");
}
