/*
 * Writing and reading replay tokens.
 */
#include "sim/explore/token.h"
#include "sim/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define BASE 36ULL
#define SCENARIO_IDS (BASE * BASE * BASE * BASE)
#define TRAILS (SCENARIO_IDS * BASE)
#define BLANKS " \t\r\n"

/* Nothing that a rebuild changes goes in, so a token outlives a printf() added to the test. */
static uint64_t scenario_id(const struct run *run)
{
	uint64_t hash = hash_mix(hash_text(0, run->scenario.name ?: ""), run->cast);

	for (size_t i = 0; i < ARRAY_SIZE(run->scenario.interrupts); i++)
		if (run->scenario.interrupts[i].handler)
			hash = hash_mix(hash, run->scenario.interrupts[i].context);
	return hash % SCENARIO_IDS;
}

static uint64_t trail_of(const struct run *run)
{
	return hash_text(run->trail, run->report->kind) % TRAILS;
}

void token_add(struct token *token, uint64_t number)
{
	if (token->count < TOKEN_NUMBERS)
		token->numbers[token->count] = number;
	token->count++;
}

static void print_number(struct text *text, const char *before, uint64_t number)
{
	char digits[16], *first = digits + sizeof(digits);

	*--first = '\0';
	do
		*--first = "0123456789abcdefghijklmnopqrstuvwxyz"[number % BASE];
	while (number /= BASE);
	text_printf(text, "%s%s", before, first);
}

void token_write(const struct run *run, const struct token *token)
{
	struct text text = text_start(run->report->token, sizeof(run->report->token));

	if (token->count > TOKEN_NUMBERS)
		return;
	print_number(&text, "", scenario_id(run));
	text_printf(&text, "-%c", token->kind);
	for (size_t i = 0; i < token->count; i++)
		print_number(&text, i ? "." : "", token->numbers[i]);
	print_number(&text, "-", trail_of(run));
	if (text.length >= text.size)
		*run->report->token = '\0';
}

static bool skip(const char **at, char expected)
{
	if (**at != expected)
		return false;
	++*at;
	return true;
}

static bool scan_number(const char **at, uint64_t *number)
{
	char *end;

	if (!isalnum((unsigned char)**at))
		return false;
	errno = 0;
	*number = strtoull(*at, &end, BASE);
	*at = end;
	return !errno;
}

static bool has_right_numbers(const struct token *token)
{
	switch (token->kind) {
	case TOKEN_PCT:
		return token->count == 3 && token->numbers[1] <= PERFSIM_MAX_PREEMPTIONS &&
		       token->numbers[2] && token->numbers[2] <= UINT32_MAX;
	case TOKEN_CHOICES:
		return token->count % 2 == 0;
	case TOKEN_INSTRUCTION:
		return token->count <= 1;
	default:
		return false;
	}
}

static bool scan(const char *at, uint64_t *id, struct token *token)
{
	at += strspn(at, BLANKS);
	if (!scan_number(&at, id) || !skip(&at, '-') || !*at)
		return false;
	token->kind = (unsigned char)*at++;
	while (!skip(&at, '-'))
		if (token->count == TOKEN_NUMBERS || (token->count && !skip(&at, '.')) ||
		    !scan_number(&at, &token->numbers[token->count++]))
			return false;
	return scan_number(&at, &token->trail) && !at[strspn(at, BLANKS)] &&
	       has_right_numbers(token);
}

int token_read(const struct run *run, struct token *token)
{
	const char *text = run->search.replay ?: getenv("PERFSIM_REPLAY");
	uint64_t id;

	*token = (struct token){ .kind = TOKEN_NONE };
	if (!text || !*text)
		return 0;
	if (!scan(text, &id, token))
		return refuse(EINVAL, "'%.60s' is not a replay token", text);
	if (id == scenario_id(run))
		return 0;
	token->kind = TOKEN_NONE;
	if (run->search.replay)
		return refuse(ENOENT, "the token %.60s belongs to another scenario", text);
	return 0;
}

int token_check_replay(const struct run *run, const struct token *token, int result)
{
	if (result < 0)
		return result;
	if (result)
		token_write(run, token);
	if (trail_of(run) == token->trail)
		return result;
	return refuse(ESTALE,
		      "the replay diverged from its token, and %s: the code has changed, or it "
		      "depends on more than the schedule",
		      result ? "failed in another way" : "passed");
}
