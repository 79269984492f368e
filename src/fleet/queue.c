/* A byte queue in one malloc() block. Runs in both the local and the remote cordon. */
#include "fleet/queue.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * Reallocates at twice the needed size, so that the cost of copying stays linear in the bytes
 * added.
 */
static void make_room(struct queue *queue, size_t needed)
{
	char *block = malloc(2 * needed);

	if (!block)
		_exit(EXIT_REFUSED);
	memcpy(block, queue_front(queue), queue->length);
	free(queue->block);
	*queue = (struct queue){ block, 0, queue->length, 2 * needed };
}

void queue_add(struct queue *queue, const void *bytes, size_t length)
{
	if (!queue->block || queue->start + queue->length + length >= queue->capacity)
		make_room(queue, queue->length + length + 1);
	char *end = queue->block + queue->start + queue->length;

	memcpy(end, bytes, length);
	end[length] = '\0';
	queue->length += length;
}

void queue_drop(struct queue *queue, size_t length)
{
	queue->start += length;
	queue->length -= length;
}

const char *queue_front(const struct queue *queue)
{
	return queue->block ? queue->block + queue->start : "";
}

struct buf queue_view(const struct queue *queue)
{
	return (struct buf){ queue->block ? queue->block + queue->start : NULL, queue->length, 0 };
}

void queue_free(struct queue *queue)
{
	free(queue->block);
	*queue = (struct queue){ 0 };
}
