/*
 * The index, against a sorted array, and with a reader that takes no lock.
 */
#include "sim/index.h"
#include "tests/support/test.h"

#include <pthread.h>

enum {
	ITEMS = 600,
	KEYS = 200,
	CHANGES = 4000,
};

struct item {
	bool is_in;
	struct index_node node;
};

static struct item items[ITEMS];
static struct index tested;
static struct item *sorted[ITEMS];
static size_t count;

static void model_add(struct item *item, uint64_t key, bool ahead)
{
	size_t at = count++;

	for (; at && sorted[at - 1]->node.key >= key + !ahead; at--)
		sorted[at] = sorted[at - 1];
	sorted[at] = item;
}

static void model_remove(const struct item *item)
{
	size_t at = 0;

	while (sorted[at] != item)
		at++;
	for (count--; at < count; at++)
		sorted[at] = sorted[at + 1];
}

static void compare(uint64_t key)
{
	size_t at = 0;

	index_for_each(item, &tested, struct item, node)
		assert_that(item == sorted[at++]);
	assert_that(at == count && tested.count == count);

	for (at = 0; at < count && sorted[at]->node.key < key;)
		at++;
	assert_that(index_from(&tested, key) == (at < count ? &sorted[at]->node : NULL));
	index_for_each_with(item, &tested, key, struct item, node)
		assert_that(item == sorted[at++] && item->node.key == key);
	assert_that(at == count || sorted[at]->node.key > key);
}

TEST_LOOP(it_agrees_with_a_sorted_array, 3)
{
	uint64_t seed = _i;

	for (int change = 0; change < CHANGES; change++) {
		struct item *item = &items[test_random(&seed) % ITEMS];
		const uint64_t key = test_random(&seed) % KEYS;
		const bool ahead = test_random(&seed) % 2;

		if (item->is_in) {
			model_remove(item);
			index_remove(&tested, &item->node);
		} else {
			model_add(item, key, ahead);
			(ahead ? index_add_ahead : index_add)(&tested, &item->node, key);
		}
		item->is_in = !item->is_in;
		compare(test_random(&seed) % (KEYS + 1));
	}
	index_for_each_safe(item, &tested, struct item, node) {
		index_remove(&tested, &item->node);
		*item = (struct item){ 0 };
	}
	count = 0;
	compare(0);
	ck_assert_uint_eq(tested.levels, 0);
}

static bool is_over;

/* A node is not used twice, since a reader may still be standing on it. */
static void *add_and_remove_odd_keys(void *unused UNUSED)
{
	static struct index_node nodes[100000];
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		index_add(&tested, &nodes[i], test_random(&seed) % KEYS * 2 + 1);
		if (i >= KEYS)
			index_remove(&tested, &nodes[i - KEYS]);
	}
	store_release(is_over, true);
	return NULL;
}

TEST(a_reader_finds_every_node_that_stays)
{
	pthread_t writer;
	uint64_t turn = 0;

	for (uint64_t i = 0; i < KEYS; i++)
		index_add(&tested, &items[i].node, 2 * i);
	pthread_create(&writer, NULL, add_and_remove_odd_keys, NULL);
	do
		assert_that(index_find(&tested, turn % KEYS * 2) == &items[turn % KEYS].node);
	while (++turn < KEYS || !load_acquire(is_over));
	pthread_join(writer, NULL);
}
