/*
 * Finds the elements of an XML settings file, for filter.h. It understands elements that hold
 * either text or other elements, and copies no attribute. A document type or CDATA makes it give
 * up. Runs in the supervisor.
 */
#include <string.h>

#include "base/text.h"
#include "sandbox/home/filter.h"

#define SPACE " \t\r\n"

/* Skips white space, comments and processing instructions. Returns NULL if one does not end. */
static const char *skip(const char *at)
{
	for (;;) {
		at += strspn(at, SPACE);
		const char *end = text_after(at, "<!--") ? "-->"
				  : text_after(at, "<?") ? "?>"
							 : NULL;

		if (!end)
			return at;
		at = strstr(at + 2, end);
		if (!at)
			return NULL;
		at += strlen(end);
	}
}

/* Returns the ">" that ends the tag in which `at` lies, or NULL. */
static const char *tag_end(const char *at)
{
	while (at && *(at += strcspn(at, "\"'>")) && *at != '>') {
		at = strchr(at + 1, *at);
		at = at ? at + 1 : NULL;
	}
	return at && *at ? at : NULL;
}

static const char *copy_text(struct filter *filter, const char *at, const char *key,
			     struct buf *out)
{
	const size_t whole = strcspn(at, "<");
	size_t length = whole;

	while (length && strchr(SPACE, at[length - 1]))
		length--;
	const char *text = mem_ndup(at, length);

	/* A character reference could spell the "@" that follows a password. */
	if (strstr(text, "&#"))
		filter_drop(filter, key);
	else if ((text = filter_value(filter, key, text)))
		buf_puts(out, text);
	return skip(at + whole);
}

/* Copies the element at `at`, and returns what follows it, or NULL. The root is no part of a key.
 */
static const char *copy_element(struct filter *filter, const char *at, const char *parent,
				int depth, struct buf *out)
{
	if (*at != '<' || depth > FILTER_DEPTH_LIMIT)
		return NULL;
	const char *name = mem_ndup(at + 1, strcspn(at + 1, SPACE "/>")), *end = tag_end(at);
	const char *key = depth ? filter_key(parent, name) : "";
	struct buf inner = { 0 };

	if (!end || !text_is_name(name))
		return NULL;
	at = skip(end + 1);
	if (end[-1] == '/')
		return at;
	if (at && *at != '<')
		at = copy_text(filter, at, key, &inner);
	else
		while (at && !text_after(at, "</"))
			at = copy_element(filter, at, key, depth + 1, &inner);
	at = at ? text_after(at, mem_printf("</%s", name)) : NULL;
	at = at ? text_after(at + strspn(at, SPACE), ">") : NULL;
	if (inner.length)
		buf_printf(out, "<%s>%s</%s>\n", name, buf_text(&inner), name);
	return at ? skip(at) : NULL;
}

bool filter_xml(struct filter *filter, const char *text)
{
	const char *at = skip(text);

	at = at ? copy_element(filter, at, "", 0, &filter->out) : NULL;
	return at && !*at;
}
