/* Builds a node tree from libyaml's event stream, in the supervisor. */
#include "base/document.h"

#include <string.h>
#include <yaml.h>

#include "base/text.h"

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const char *file, *text;
	struct error *err;
};

static int fail(const struct reader *reader, const char *problem)
{
	return error_set(reader->err, "%s:%zu: %s", reader->file, reader->event.start_mark.line + 1,
			 problem);
}

/* Returns the line of the text that `mark` is in. */
static const char *line_at(const struct reader *reader, yaml_mark_t mark)
{
	const char *line = reader->text;

	for (size_t i = 0; i < mark.line && strchr(line, '\n'); i++)
		line = strchr(line, '\n') + 1;
	return text_first_line(line);
}

/* Returns the advice to quote the value at `mark`, which YAML took for an alias. */
static const char *quoting_hint(const struct reader *reader, yaml_mark_t mark)
{
	const char *line = line_at(reader, mark);
	/* A column counts characters, so the '*' is at that byte or after it. */
	const char *star = strchr(line + strnlen(line, mark.column), '*');
	const char *word = star ? mem_ndup(star, strcspn(star, " \t\r,]}")) : "*.example.org";

	return mem_printf("put a value that starts with * in quotes, as in \"%.100s\"", word);
}

static int syntax_error(const struct reader *reader)
{
	const yaml_parser_t *parser = &reader->parser;
	const char *problem = parser->problem ? parser->problem : "out of memory";

	if (parser->context)
		problem = mem_printf("%s %s", problem, parser->context);
	if (text_equal(parser->context, "while scanning an alias"))
		problem = quoting_hint(reader, parser->context_mark);
	else if (parser->error == YAML_READER_ERROR)
		return error_set(reader->err,
				 "%s: not valid YAML: %s at byte %zu; save it as UTF-8",
				 reader->file, problem, parser->problem_offset);
	else if (strchr(line_at(reader, parser->problem_mark), '\t'))
		problem =
			mem_printf("%s; this line has a tab, so replace that with spaces", problem);
	else if (strstr(reader->text, "\xc2\xa0"))
		problem = mem_printf("%s; replace the no-break spaces in this file with plain ones",
				     problem);
	return error_set(reader->err, "%s:%zu: not valid YAML: %s", reader->file,
			 parser->problem_mark.line + 1, problem);
}

static int advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	if (!yaml_parser_parse(&reader->parser, &reader->event))
		return syntax_error(reader);
	if (reader->event.type == YAML_ALIAS_EVENT)
		return fail(
			reader,
			mem_printf("aliases (*name) are not accepted; write the value out, or %s",
				   quoting_hint(reader, reader->event.start_mark)));
	return 0;
}

static int read_scalar(const struct reader *reader, struct node *node)
{
	static const char *const nothing[] = { "", "null", "Null", "NULL", NULL };
	const char *text = (const char *)reader->event.data.scalar.value;

	if (strlen(text) != reader->event.data.scalar.length)
		return fail(reader, "a value holds a NUL character; remove it");
	/* YAML reads "~" as null. It is kept as text here, because in a path it means the home. */
	if (reader->event.data.scalar.plain_implicit && text_index(nothing, text) >= 0)
		return 0;
	node->kind = NODE_TEXT;
	node->text = mem_dup(text);
	return 0;
}

static struct node_place place_of(yaml_mark_t mark)
{
	return (struct node_place){ mark.line, mark.column };
}

static bool starts_flow(const yaml_event_t *event)
{
	return event->type == YAML_MAPPING_START_EVENT
		       ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
		       : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
}

static int read_key(struct reader *reader, const struct node *map, struct node *member)
{
	struct node key = { 0 };

	if (reader->event.type == YAML_SCALAR_EVENT && read_scalar(reader, &key) < 0)
		return -1;
	if (!key.text)
		return fail(reader, "a key must be plain text");
	if (node_get(map, key.text))
		return fail(reader, mem_printf("%s is set twice; keep one", key.text));
	member->key = key.text;
	member->key_start = place_of(reader->event.start_mark);
	return advance(reader);
}

/* Reads the value that starts at the parser's current event into `node`. */
static int read_node(struct reader *reader, struct node *node, int depth)
{
	node->start = place_of(reader->event.start_mark);
	node->end = place_of(reader->event.end_mark);
	if (reader->event.type == YAML_SCALAR_EVENT)
		return read_scalar(reader, node);
	if (depth == DOCUMENT_DEPTH_LIMIT)
		return fail(reader, mem_printf("nested deeper than the limit of %d levels", depth));
	node->kind = reader->event.type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
	node->flow = starts_flow(&reader->event);
	while (advance(reader) == 0) {
		const yaml_event_type_t type = reader->event.type;
		struct node child = { .file = reader->file,
				      .line = (int)reader->event.start_mark.line + 1 };

		if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if (node->kind == NODE_MAP && read_key(reader, node, &child) < 0)
			return -1;
		if (read_node(reader, &child, depth + 1) < 0)
			return -1;
		list_push(node, child);
	}
	return -1;
}

static int read_stream(struct reader *reader, struct node *root)
{
	while (advance(reader) == 0) {
		struct node next = { .file = reader->file, .line = 1 };

		if (reader->event.type == YAML_STREAM_END_EVENT)
			return 0;
		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		if (advance(reader) < 0 || read_node(reader, &next, 0) < 0)
			return -1;
		if (next.kind != NODE_EMPTY && root->kind != NODE_EMPTY)
			return fail(reader, "a second document ends here; keep one in a file");
		if (next.kind != NODE_EMPTY)
			*root = next;
	}
	return -1;
}

const struct node *document_parse(const char *file, const struct buf *text, struct error *err)
{
	struct reader reader = { .file = file, .text = buf_text(text), .err = err };
	struct node *root = mem_alloc(sizeof(*root));

	*root = (struct node){ .file = file, .line = 1 };
	if (text->length > DOCUMENT_SIZE_LIMIT || !yaml_parser_initialize(&reader.parser)) {
		error_set(err, "%s is larger than the limit of %d bytes", file,
			  DOCUMENT_SIZE_LIMIT);
		return NULL;
	}
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)buf_text(text),
				     text->length);
	const int result = read_stream(&reader, root);

	yaml_event_delete(&reader.event);
	yaml_parser_delete(&reader.parser);
	return result < 0 ? NULL : root;
}

const struct node *node_get(const struct node *map, const char *key)
{
	if (!map)
		return NULL;
	list_foreach(member, map)
		if (text_equal(member->key, key))
			return member;
	return NULL;
}

int node_error(const struct node *node, struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_set(err, "%s:%d: %s", node->file, node->line, mem_vprintf(format, args));
	va_end(args);
	return -1;
}

int node_check_keys(const struct node *map, const char *const *keys, struct error *err)
{
	if (map->kind != NODE_MAP && map->kind != NODE_EMPTY)
		return node_error(map, err, "%s must hold `key: value` lines, with the keys %s",
				  map->key ? map->key : "this", text_choices(keys));
	list_foreach(member, map) {
		if (text_index(keys, member->key) >= 0)
			continue;
		const char *hint = text_suggest(keys, member->key);

		return node_error(member, err, "unknown key %s%s%s%s", map->key ? map->key : "",
				  map->key ? "." : "", member->key,
				  *hint ? hint : mem_printf("; use %s", text_choices(keys)));
	}
	return 0;
}
