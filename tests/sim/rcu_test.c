/*
 * The hit's own read section, held against liburcu's: each must see what the other has done.
 */
#include "sim/rcu.h"
#include "tests/support/test.h"

static unsigned long counter(void)
{
	return *(unsigned long *)(void *)URCU_TLS(urcu_bp_reader);
}

/* Each bit of the round says whose call takes one of the four steps. */
TEST_LOOP(either_call_leaves_the_same_counter, 16)
{
	rcu_read_lock_plain();

	const unsigned long outermost = counter();

	rcu_read_lock_plain();

	const unsigned long nested = counter();

	rcu_read_unlock_plain();
	rcu_read_unlock_plain();

	_i & 1 ? rcu_read_lock_unfenced() : rcu_read_lock_plain();
	ck_assert(urcu_bp_read_ongoing() && counter() == outermost);
	_i & 2 ? rcu_read_lock_unfenced() : rcu_read_lock_plain();
	ck_assert_uint_eq(counter(), nested);
	_i & 4 ? rcu_read_unlock_unfenced() : rcu_read_unlock_plain();
	ck_assert_uint_eq(counter(), outermost);
	_i & 8 ? rcu_read_unlock_unfenced() : rcu_read_unlock_plain();
	ck_assert(!urcu_bp_read_ongoing());
}
