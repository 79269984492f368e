/*
 * Parses a YAML document into a tree whose nodes record their file and line, so that errors can
 * cite them. Every scalar is kept as text. The supervisor reads configuration and profiles with it.
 */
#pragma once

#include <stddef.h>

#include "base/buf.h"
#include "base/error.h"

enum { DOCUMENT_SIZE_LIMIT = 65536, DOCUMENT_DEPTH_LIMIT = 16 };

enum node_kind { NODE_EMPTY, NODE_TEXT, NODE_LIST, NODE_MAP };

/* A place in the text. Both numbers start at 0, and a column counts characters. */
struct node_place {
	size_t line, column;
};

struct node {
	enum node_kind kind;
	const char *file;
	int line;
	const char *key;  /* The key, for a member of a map; otherwise NULL. */
	const char *text; /* The value of a NODE_TEXT; otherwise NULL. */
	struct node *at;  /* The children, for list_foreach(). */
	size_t count;
	/* These are for document_edit.h. `end` is that of a scalar. */
	struct node_place key_start, start, end;
	bool flow; /* A list or a map is written in brackets or braces. */
};

/*
 * Parses `text` and returns its root, or NULL. `file` names the text in errors. Aliases, repeated
 * keys, NUL, a second document and input beyond the limits above are all errors.
 */
const struct node *document_parse(const char *file, const struct buf *text, struct error *err);

/* Returns the member `key` of `map`, or NULL if there is none or `map` is NULL. */
const struct node *node_get(const struct node *map, const char *key);
/* Fills `err` with "FILE:LINE: ..." and returns -1. */
int node_error(const struct node *node, struct error *err, const char *format, ...) PRINTF(3);
/* Checks that `map` is a map (or empty) with no key outside the NULL-terminated `keys`. */
int node_check_keys(const struct node *map, const char *const *keys, struct error *err);
