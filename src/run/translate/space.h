/*
 * What the translator knows of an address space, which threads share, and a child of vfork().
 */
#ifndef RUN_TRANSLATE_SPACE_H
#define RUN_TRANSLATE_SPACE_H

#include "src/run/translate/cache.h"
#include "src/run/translate/source.h"

struct space {
	unsigned int users;
	bool has_papi;
	struct source source;
	struct cache *cache; /* NULL until it is needed */
	struct sites *sites; /* of its uprobes, likewise */
};

struct space *space_of(struct tracee *tracee);

/* Drop the translations of each file that another process has written to. */
void space_notice_rewrites(void);

/* Get every other thread out of the cache, until its stop is handled. */
void space_hold_others(struct tracee *tracee);

#endif
