/* Inserts text into a YAML document at the places that its parser reports, in the `cordon` process.
 */
#include "base/document_edit.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { INDENT = 2 };

/* The bytes from `start` to `end` are replaced by `text`. */
struct edit {
	size_t start, end;
	const char *text;
};

struct addition {
	const char *source;	 /* The document. */
	const char *newline;	 /* As the document writes it. */
	const char *const *keys; /* Those that the document lacks. */
	const char *value;
};

/* A column counts characters, and not bytes. */
static size_t offset_of(const char *source, struct node_place place)
{
	const char *at = text_after(source, BYTE_ORDER_MARK);

	at = at ? at : source;
	for (size_t line = 0; line < place.line && *at; line++) {
		at += strcspn(at, "\n");
		at += *at == '\n';
	}
	for (size_t column = 0; column < place.column && *at; column++)
		do
			at++;
		while (((unsigned char)*at & 0xc0) == 0x80);
	return (size_t)(at - source);
}

/* A JSON string is also a YAML scalar. */
static const char *scalar(const char *text)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyz0123456789._-/";
	const char *rest = text_after(text, "~/") ? text + 1 : text;
	auto_json *quoted = json_text(text);

	return *rest && !rest[strspn(rest, plain)] && !text_equal(text, "null") ? text
										: json_line(quoted);
}

/* Returns "[VALUE]", or "{KEY: ...}" around it for each of `keys`. */
static const char *flow_value(const char *const *keys, const char *value)
{
	return *keys ? mem_printf("{%s: %s}", scalar(*keys), flow_value(keys + 1, value))
		     : mem_printf("[%s]", scalar(value));
}

static const char *block_members(const struct addition *addition, size_t indent)
{
	struct buf lines = { 0 };

	for (const char *const *key = addition->keys; *key; key++, indent += INDENT)
		buf_printf(&lines, "%*s%s:%s%s%s", (int)indent, "", scalar(*key), key[1] ? "" : " ",
			   key[1] ? "" : flow_value(key + 1, addition->value), addition->newline);
	return buf_text(&lines);
}

static struct edit lines_at(const struct addition *addition, size_t at, const char *lines)
{
	const bool mid_line = at && addition->source[at - 1] != '\n';

	return (struct edit){ at, at,
			      mem_printf("%s%s", mid_line ? addition->newline : "", lines) };
}

static struct edit lines_after(const struct addition *addition, size_t line, const char *lines)
{
	return lines_at(addition, offset_of(addition->source, (struct node_place){ line + 1, 0 }),
			lines);
}

static struct edit add_to_map(const struct addition *addition, const struct node *map)
{
	const size_t after_brace = offset_of(addition->source, map->start) + 1;

	if (map->flow)
		return (struct edit){ after_brace, after_brace,
				      mem_printf("%s: %s%s", scalar(*addition->keys),
						 flow_value(addition->keys + 1, addition->value),
						 map->count ? ", " : "") };
	const char *lines = block_members(addition, map->count ? map->at->key_start.column : 0);

	return map->key ? lines_after(addition, map->key_start.line, lines)
			: lines_at(addition, strlen(addition->source), lines);
}

static struct edit add_to_list(const struct addition *addition, const struct node *list)
{
	const char *source = addition->source, *item = scalar(addition->value);

	if (!list->count) {
		const size_t after_bracket = offset_of(source, list->start) + 1;

		return (struct edit){ after_bracket, after_bracket, item };
	}
	const struct node *last = &list->at[list->count - 1];
	const size_t end = offset_of(source, last->end);

	if (list->flow)
		return (struct edit){ end, end, mem_printf(", %s", item) };
	const size_t line = offset_of(source, (struct node_place){ last->start.line, 0 });

	return lines_after(addition, last->end.line,
			   mem_printf("%*s- %s%s", (int)strspn(source + line, " "), "", item,
				      addition->newline));
}

/* `in_flow` says that `node` lies between braces, where lines cannot be indented beneath it. */
static struct edit plan_edit(const struct addition *addition, const struct node *node, bool in_flow)
{
	const size_t start = offset_of(addition->source, node->start);
	const size_t end = offset_of(addition->source, node->end);

	if (*addition->keys && (node->kind == NODE_MAP || !node->key))
		return add_to_map(addition, node);
	if (node->kind == NODE_LIST)
		return add_to_list(addition, node);
	if (node->kind == NODE_TEXT)
		return (struct edit){ start, end,
				      mem_printf("[%s, %s]", scalar(node->text),
						 scalar(addition->value)) };
	if (*addition->keys && start == end && !in_flow)
		return lines_after(addition, node->key_start.line,
				   block_members(addition, node->key_start.column + INDENT));
	return (struct edit){ start, end,
			      mem_printf("%s%s", start == end ? " " : "",
					 flow_value(addition->keys, addition->value)) };
}

/* Lists each value after the keys that lead to it, with a newline before each. */
static void flatten(const struct node *node, const char *path, struct strv *values)
{
	if (node->key)
		path = mem_printf("%s\n%s", path, node->key);
	if (node->text)
		strv_push(values, mem_printf("%s\n%s", path, node->text));
	list_foreach(child, node)
		flatten(child, path, values);
}

static const char *summary_of(struct strv *values)
{
	strv_sort(values);
	return strv_join(values, "\n");
}

static struct buf edited(const struct node *node, struct addition addition)
{
	struct buf result = { 0 };
	bool in_flow = false;

	for (const struct node *child; *addition.keys && (child = node_get(node, *addition.keys));
	     addition.keys++) {
		in_flow = node->flow;
		node = child;
	}
	const struct edit edit = plan_edit(&addition, node, in_flow);

	buf_add(&result, addition.source, edit.start);
	buf_puts(&result, edit.text);
	buf_puts(&result, addition.source + edit.end);
	return result;
}

int document_add_item(const char *file, struct buf *text, const char *const *keys,
		      const char *value, struct error *err)
{
	const struct node *root = document_parse(file, text, err);
	const char *source = buf_text(text);
	struct strv expected = { 0 }, found = { 0 }, path = { 0 };

	if (!root)
		return -1;
	strv_add_array(&path, keys);
	const char *wanted = mem_printf("\n%s\n%s", strv_join(&path, "\n"), value);

	flatten(root, "", &expected);
	if (strv_has(&expected, wanted))
		return 0;
	strv_push(&expected, wanted);
	const struct buf result =
		edited(root, (struct addition){ source, strstr(source, "\r\n") ? "\r\n" : "\n",
						keys, value });
	const struct node *after = document_parse(file, &result, err);

	if (after)
		flatten(after, "", &found);
	if (!text_equal(summary_of(&expected), summary_of(&found)))
		return error_set(err, "cannot safely add %s to %s in %s; add it by hand", value,
				 strv_join(&path, " > "), file);
	*text = result;
	return 0;
}
