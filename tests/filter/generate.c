/*
 * filter-generate DIR SEED COUNT prints COUNT escaped filters about DIR's event, two in five of
 * them damaged, to be given both to Linux and to filter-replay.
 */
#include "tests/filter/generator.h"

#include <err.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	char text[GENERATED_SIZE];

	if (argc != 4)
		errx(2, "usage: filter-generate DIR SEED COUNT");

	struct corpus *corpus = corpus_load(argv[1]);
	struct generator generator = { strtoull(argv[2], NULL, 0), corpus, corpus->format };

	for (long left = strtol(argv[3], NULL, 0); left > 0; left--) {
		generate_filter(&generator, text);
		if (generator_below(&generator, 5) < 2)
			generate_damage(&generator, text);
		corpus_put_escaped(stdout, text);
		putchar('\n');
	}
	corpus_free(corpus);
	return 0;
}
