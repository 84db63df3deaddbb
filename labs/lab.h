/*
 * What the kernel gives your code in every lab, under Linux's names. You may also use plain C,
 * <string.h>, <stdatomic.h> and gcc's __atomic built-ins.
 *
 * Your variables at file scope are shared by all CPUs, and start afresh in each run. An interrupt,
 * or another CPU's turn, can come before any read or write of shared memory. So `n++` is two steps,
 * and only an atomic operation is one.
 */
#ifndef LAB_H
#define LAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Add a line of your own to the timeline. */
void printk(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Where the caller runs. Your code is never moved to another CPU. */

#define NR_CPUS 4

/* Each context can be interrupted by those after it, and never by itself. */
enum {
	CONTEXT_TASK,
	CONTEXT_SOFTIRQ,
	CONTEXT_HARDIRQ,
	CONTEXT_NMI,
	NR_CONTEXTS
};

int this_cpu(void);
int this_context(void);

/* Mask softirqs and hardirqs on this CPU, and go back to how it was. Nothing masks an NMI. */
unsigned long local_irq_save(void);
void local_irq_restore(unsigned long flags);

/* Single steps, which the compiler may not split, repeat or leave out. */

#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
/* Store @new if *@pointer is @old. Either way, return what it was. */
#define cmpxchg(pointer, old, new) __sync_val_compare_and_swap((pointer), (old), (new))

/*
 * Order. Another CPU may see this one's reads and writes in a different order, unless one of these
 * or a C11 atomic says otherwise. Assembly and `volatile` give no order here.
 */

/* No later access comes before this read. */
#define smp_load_acquire(pointer) __atomic_load_n((pointer), __ATOMIC_ACQUIRE)
/* No earlier access comes after this write. */
#define smp_store_release(pointer, value) __atomic_store_n((pointer), (value), __ATOMIC_RELEASE)

void smp_mb(void);  /* all that is before it, before all that is after it */
void smp_rmb(void); /* the same for reads alone */
void smp_wmb(void); /* the same for writes alone */

/* This holds back only the compiler, which is enough for an interrupt on the same CPU. */
#define barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define cpu_relax() barrier()

/* Locks, which start unlocked as all zeros. Only a task that may sleep can take a mutex. */

struct mutex {
	void *private[2];
};

struct spinlock {
	void *private[2];
};

void mutex_lock(struct mutex *mutex);
void mutex_unlock(struct mutex *mutex);
void spin_lock(struct spinlock *lock);
void spin_unlock(struct spinlock *lock);

/* RCU. A read section may be in any context, and must not sleep. */

void rcu_read_lock(void);
void rcu_read_unlock(void);
/* Sleep until each read section that is open now, on any CPU, has reached rcu_read_unlock(). */
void synchronize_rcu(void);

#define rcu_dereference(place) smp_load_acquire(&(place))
#define rcu_assign_pointer(place, value) smp_store_release(&(place), (value))

/* Zeroed memory, for a task that may sleep. It does not run out. malloc() and free() work too. */
void *kzalloc(size_t size);
void kfree(const void *block);

#endif
