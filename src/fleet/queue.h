/*
 * A first-in, first-out byte buffer for both ends of a link. Unlike a struct buf it frees its
 * memory, so a long stream does not accumulate. Start it zeroed.
 */
#pragma once

#include "base/buf.h"

struct queue {
	char *block;
	size_t start, length, capacity;
};

/* Appends bytes. The process exits if memory runs out. */
void queue_add(struct queue *queue, const void *bytes, size_t length);
/* Removes the first `length` bytes, which the queue must hold. */
void queue_drop(struct queue *queue, size_t length);
/* Returns the queued bytes, followed by a NUL. They are valid until the queue next changes. */
const char *queue_front(const struct queue *queue);
/*
 * Returns the queued bytes as a struct buf that must not grow, valid until the queue next changes.
 */
struct buf queue_view(const struct queue *queue);
/* Frees the memory and leaves an empty queue. */
void queue_free(struct queue *queue);
