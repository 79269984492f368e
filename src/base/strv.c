/* Implements string lists and environments on top of list_push(), for any process. */
#include "base/strv.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void strv_push(struct strv *list, const char *text)
{
	list_push(list, text);
}

void strv_add(struct strv *list, ...)
{
	va_list args;

	va_start(args, list);
	for (const char *text; (text = va_arg(args, const char *));)
		strv_push(list, text);
	va_end(args);
}

void strv_push_once(struct strv *list, const char *text)
{
	if (!strv_has(list, text))
		strv_push(list, text);
}

void strv_extend(struct strv *list, const struct strv *more)
{
	strv_foreach(text, more)
		strv_push(list, text);
}

bool strv_has(const struct strv *list, const char *text)
{
	strv_foreach(item, list)
		if (strcmp(item, text) == 0)
			return true;
	return false;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void strv_sort(struct strv *list)
{
	if (list->count)
		qsort(list->at, list->count, sizeof(*list->at), compare);
}

struct strv strv_split(const char *text, char separator)
{
	struct strv list = { 0 };

	while (text && *text) {
		const char *end = strchr(text, separator);
		const size_t length = end ? (size_t)(end - text) : strlen(text);

		if (length)
			strv_push(&list, mem_ndup(text, length));
		text = end ? end + 1 : NULL;
	}
	return list;
}

const char *strv_join(const struct strv *list, const char *separator)
{
	struct buf joined = { 0 };

	for (size_t i = 0; i < list->count; i++) {
		buf_puts(&joined, i ? separator : "");
		buf_puts(&joined, list->at[i]);
	}
	return buf_text(&joined);
}

char *const *strv_vector(const struct strv *list)
{
	static char *const empty[] = { NULL };
	/* execve() does not write to its strings, although its prototype says it may. */
	const union {
		const char **ours;
		char *const *theirs;
	} vector = { list->at };

	return list->at ? vector.theirs : empty;
}

/* Returns the slot of the variable whose name is the first `length` bytes of `name`, or NULL. */
static const char **env_find(const struct strv *env, const char *name, size_t length)
{
	list_foreach(entry, env)
		if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
			return entry;
	return NULL;
}

void env_put(struct strv *env, const char *entry)
{
	const char **old = env_find(env, entry, strcspn(entry, "="));

	if (old)
		*old = entry;
	else
		strv_push(env, entry);
}

void env_set(struct strv *env, const char *name, const char *value)
{
	env_put(env, mem_printf("%s=%s", name, value));
}

const char *env_get(const struct strv *env, const char *name)
{
	const char **entry = env_find(env, name, strlen(name));

	return entry ? *entry + strlen(name) + 1 : NULL;
}

bool env_is_entry(const char *entry)
{
	const size_t length = strspn(entry, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
					    "abcdefghijklmnopqrstuvwxyz0123456789");

	return length && (*entry < '0' || *entry > '9') && (!entry[length] || entry[length] == '=');
}

void strv_add_array(struct strv *list, const char *const *more)
{
	for (; *more; more++)
		strv_push(list, *more);
}

struct strv strv_split_nul(const struct buf *bytes)
{
	struct strv list = { 0 };

	for (size_t at = 0; at < bytes->length; at += strlen(&bytes->data[at]) + 1)
		strv_push(&list, &bytes->data[at]);
	return list;
}

const char *strv_join_first(const struct strv *list, size_t limit, const char *last)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < list->count && i < limit; i++)
		buf_printf(&out, "%s%s", i ? ", " : "", list->at[i]);
	if (list->count > limit)
		buf_printf(&out, "%s%zu more", last, list->count - limit);
	return buf_text(&out);
}
