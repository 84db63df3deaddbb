/*
 * Doubly linked lists: liburcu's, with the two changes that an NMI can watch from the same CPU.
 * Linux: include/linux/list.h and rculist.h.
 */
#ifndef SIM_LIST_H
#define SIM_LIST_H

#include "sim/compiler.h"

#include <urcu/list.h>

static inline bool list_is_empty(const struct cds_list_head *list)
{
	return list->next == list;
}

/* A forward walk that interrupts this sees the list with @node or without it, never broken. */
static inline void list_append(struct cds_list_head *node, struct cds_list_head *list)
{
	node->next = list;
	node->prev = list->prev;
	barrier();
	list->prev->next = node;
	list->prev = node;
}

/* Leaves @node linked to itself, so that removing it again does nothing. */
static inline void list_remove(struct cds_list_head *node)
{
	cds_list_del(node);
	barrier();
	CDS_INIT_LIST_HEAD(node);
}

#endif
