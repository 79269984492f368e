#include "ledger/export_lines.h"

#include <pthread.h>
#include <string.h>

#include "ledger/export.h"

/* Few enough to stay in the processor's cache: ten times as many is slower than one thread. */
enum { BATCH_LINES = 24, BATCH_BYTES = 1 << 20 };

struct batch {
	const char *at, *end;	    /* What is left of the text. */
	json_t *lines[BATCH_LINES]; /* A NULL one is the last, and `err` says why. */
	size_t count;
	struct error err;
};

json_t *lines_parse(const char *start, const char *end, struct error *err)
{
	json_error_t problem;

	if (end - start > EXPORT_RECORD_LIMIT) {
		error_set(err, "over the limit of %d bytes", EXPORT_RECORD_LIMIT);
		return NULL;
	}
	json_t *value = json_loadb(start, (size_t)(end - start), JSON_REJECT_DUPLICATES, &problem);

	if (!value)
		error_set(err, "not JSON at byte %d: %s", problem.position, problem.text);
	return value;
}

const char *lines_next(const char *start, const char *end)
{
	const char *newline = memchr(start, '\n', (size_t)(end - start));

	return newline ? newline + 1 : end;
}

static void clear(struct batch *batch)
{
	while (batch->count)
		json_decref(batch->lines[--batch->count]);
}

/* It must not use base/mem.h, which is for one thread. */
static void *refill(void *argument)
{
	struct batch *batch = argument;
	const char *const first = batch->at;

	clear(batch);
	while (batch->at < batch->end && batch->count < BATCH_LINES &&
	       batch->at - first < BATCH_BYTES) {
		const char *next = lines_next(batch->at, batch->end);
		json_t *line = lines_parse(batch->at, next, &batch->err);

		batch->lines[batch->count++] = line;
		batch->at = line ? next : batch->end;
	}
	return NULL;
}

static int drain(const struct batch *batch, size_t *number, lines_take *take, void *context,
		 struct error *err)
{
	for (size_t i = 0; i < batch->count; i++, ++*number) {
		if (!batch->lines[i])
			*err = batch->err;
		if (!batch->lines[i] || take(context, batch->lines[i], err) < 0)
			return error_prefix(err, "line %zu", *number);
	}
	return 0;
}

int lines_each(const char *start, const char *end, size_t number, lines_take *take, void *context,
	       struct error *err)
{
	struct batch batches[2] = { { start, end }, { start, end } };
	struct batch *now = &batches[0], *next = &batches[1];
	int result = 0;

	for (refill(now); now->count && result == 0;) {
		struct batch *const done = now;
		pthread_t thread;

		next->at = now->at;
		const bool apart =
			next->at < end && pthread_create(&thread, NULL, refill, next) == 0;

		result = drain(now, &number, take, context, err);
		if (apart)
			pthread_join(thread, NULL);
		else
			refill(next);
		now = next;
		next = done;
	}
	clear(now);
	clear(next);
	return result;
}
