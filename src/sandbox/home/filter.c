/*
 * Decides which settings are copied, and reads the formats that are made of lines, and YAML. Runs
 * in the supervisor.
 */
#include "sandbox/home/filter.h"

#include <string.h>

#include "base/document.h"
#include "base/json.h"
#include "base/text.h"
#include "sandbox/config/secret.h"

#define BLANKS " \t\r"

const char *filter_key(const char *parent, const char *name)
{
	return *parent ? mem_printf("%s.%s", parent, name) : name;
}

/* A key can hold a secret too, as a registry's URL or a stray token does. */
static bool can_be_shown(const char *key)
{
	return strlen(key) < 200 && text_equal(secret_clean(key), key) && !secret_looks_random(key);
}

static void note(struct strv *names, const char *key)
{
	if (names->count < FILTER_NAME_LIMIT)
		strv_push_once(names,
			       can_be_shown(key) ? key : "a setting whose name may be secret");
}

void filter_drop(struct filter *filter, const char *key)
{
	note(&filter->dropped, key);
}

static const char *certificates_value(struct filter *filter, const char *value)
{
	const char *path = text_unquote(value);
	const char *found = filter->find_certificates(filter->context, path);

	if (!found || strpbrk(found, "\"'\\\n#;"))
		return NULL;
	return path == value ? found : mem_printf("\"%s\"", found);
}

/*
 * A pattern such as tools.* lets in keys that nobody has looked at. Only the last level is judged
 * by its name, since a registry or a tool may be called anything.
 */
static bool is_allowed(const struct filter *filter, const char *key)
{
	const char *last = strrchr(key, '.');

	return tool_matches(filter->file->keys, key) && can_be_shown(key) &&
	       !tool_matches("*.env.* *_env.* *header* *.postinstall", key) &&
	       !tool_matches("*token *password *secret *credential* *_auth* *[._-]key",
			     last ? last : key);
}

const char *filter_value(struct filter *filter, const char *key, const char *value)
{
	const char *kept = NULL;

	if (tool_matches(filter->file->certificates, key) && strchr(value, '/')) {
		kept = certificates_value(filter, value);
	} else if (is_allowed(filter, key)) {
		kept = secret_clean(value);
		if (kept && !text_equal(kept, value))
			note(&filter->stripped, key);
	}
	if (!kept)
		filter_drop(filter, key);
	return kept;
}

static const char *trimmed(const char *text, size_t length)
{
	while (length && strchr(BLANKS, text[length - 1]))
		length--;
	const char *copy = mem_ndup(text, length);

	return copy + strspn(copy, BLANKS);
}

/* A comment after a value may hold an old token. */
static const char *without_comment(const char *text)
{
	size_t length = 0;

	while (text[length] &&
	       !(length && strchr("#;", text[length]) && strchr(BLANKS, text[length - 1])))
		length++;
	return trimmed(text, length);
}

static size_t indent_of(const char *line)
{
	return strspn(line, BLANKS);
}

/* The lines of `text` that are neither blank nor comments. */
static struct strv statements(const char *text)
{
	const struct strv lines = strv_split(text, '\n');
	struct strv kept = { 0 };

	strv_foreach(line, &lines)
		if (!strchr("#;", line[indent_of(line)]))
			strv_push(&kept, line);
	return kept;
}

static void copy_line(struct filter *filter, const char *section, const char *line,
		      const char *separators, const char *joiner)
{
	const size_t length = strcspn(line, separators);
	const char *name = trimmed(line, length), *key = text_unquote(name);
	const char *rest = line + length + (line[length] != '\0');

	if (!line[length] && *joiner != ' ') {
		filter_drop(filter, "a line that is no setting");
		return;
	}
	/* npm writes KEY[]=VALUE for each element of a list. */
	if (text_ends(key, "[]"))
		key = mem_ndup(key, strlen(key) - 2);
	const char *value =
		filter_value(filter, filter_key(section, key), trimmed(rest, strlen(rest)));

	if (value)
		buf_printf(&filter->out, "%s%s%s\n", name, line[length] ? joiner : "", value);
}

static bool filter_lines(struct filter *filter, const char *text, bool words)
{
	const struct strv lines = statements(text);

	strv_foreach(line, &lines) {
		/* What follows a section's header, or a backslash, means something else. */
		if (line[indent_of(line)] == '[' || text_ends(without_comment(line), "\\"))
			return false;
		copy_line(filter, "", without_comment(line), words ? " \t" : "=",
			  words ? " " : "=");
	}
	return true;
}

static bool filter_sections(struct filter *filter, const char *text)
{
	const struct strv lines = statements(text);
	const char *section = NULL;

	for (size_t i = 0; i < lines.count; i++) {
		const char *line = without_comment(lines.at[i]);
		const size_t indent = indent_of(lines.at[i]);
		struct buf whole = { 0 };

		if (*line == '[' && text_ends(line, "]")) {
			section = mem_ndup(line + 1, strlen(line) - 2);
			if (!text_is_name(section) || !can_be_shown(section))
				return false;
			buf_printf(&filter->out, "[%s]\n", section);
			continue;
		}
		if (!section)
			return false;
		/* A line that is indented further continues the value. */
		for (buf_puts(&whole, line);
		     i + 1 < lines.count && indent_of(lines.at[i + 1]) > indent; i++)
			buf_printf(&whole, "\n\t%s", without_comment(lines.at[i + 1]));
		copy_line(filter, section, buf_text(&whole), "=:", " = ");
	}
	return true;
}

static json_t *yaml_scalar(const char *text)
{
	if (tool_matches("true false", text))
		return json_boolean(tool_matches("true", text));
	json_t *number = *text && !text[strspn(text, "0123456789")]
				 ? json_loads(text, JSON_DECODE_ANY, NULL)
				 : NULL;

	return number ? number : json_text(text);
}

/* Returns what is kept of `node`, or NULL. document_parse() has limited the depth. */
static json_t *yaml_copy(struct filter *filter, const char *key, const struct node *node)
{
	if (node->kind == NODE_TEXT) {
		const char *value = filter_value(filter, key, node->text);

		return value ? yaml_scalar(value) : NULL;
	}
	json_t *copy = node->kind == NODE_LIST ? json_array() : json_object();

	list_foreach(child, node) {
		json_t *kept =
			yaml_copy(filter, child->key ? filter_key(key, child->key) : key, child);

		if (kept && child->key)
			json_object_set_new(copy, child->key, kept);
		else if (kept)
			json_array_append_new(copy, kept);
	}
	if (json_array_size(copy) || json_object_size(copy))
		return copy;
	json_decref(copy);
	return NULL;
}

/* The copy is written as JSON, which is a subset of YAML. */
static bool filter_yaml(struct filter *filter, const struct buf *text)
{
	struct error ignored;
	const struct node *root = document_parse("", text, &ignored);

	if (!root || (root->kind != NODE_MAP && root->kind != NODE_EMPTY))
		return false;
	auto_json *copy = yaml_copy(filter, "", root);

	if (copy)
		buf_printf(&filter->out, "%s\n", json_line(copy));
	return true;
}

/* Tools differ on whether a carriage return alone ends a line. */
static bool is_plain_text(const struct buf *text)
{
	for (const char *at = buf_text(text); (at = strchr(at, '\r')); at++)
		if (at[1] != '\n')
			return false;
	return text->length <= FILTER_SIZE_LIMIT && strlen(buf_text(text)) == text->length;
}

bool filter_run(struct filter *filter, const struct buf *text)
{
	const char *unmarked = text_after(buf_text(text), "\xef\xbb\xbf");
	const char *start = unmarked ? unmarked : buf_text(text);

	if (!is_plain_text(text))
		return false;
	switch (filter->file->syntax) {
	case SYNTAX_PAIRS:
	case SYNTAX_WORDS:
		return filter_lines(filter, start, filter->file->syntax == SYNTAX_WORDS);
	case SYNTAX_SECTIONS:
		return filter_sections(filter, start);
	case SYNTAX_TOML:
		return filter_toml(filter, start);
	case SYNTAX_YAML:
		return filter_yaml(filter, text);
	case SYNTAX_XML:
		return filter_xml(filter, start);
	case SYNTAX_PRIVATE:
		break;
	}
	return false;
}
