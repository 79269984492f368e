/* Loads a profile, reads its keys and fills its placeholders. Runs in the supervisor or a
 * measurement worker. */
#include "adapter/profile.h"

#include <stdlib.h>
#include <string.h>

#include "adapter/profile_files.h"
#include "adapter/profile_layers.h"
#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"

const char *const wire_names[] = { "none", "chat", "responses", "messages", "gemini", NULL };

const char *profile_text(const struct node *map, const char *key)
{
	const struct node *member = node_get(map, key);

	return member ? member->text : NULL;
}

struct strv profile_list(const struct node *map, const char *key)
{
	const struct node *member = node_get(map, key);
	struct strv list = { 0 };

	if (member && member->text)
		strv_push(&list, member->text);
	else if (member)
		list_foreach(item, member)
			strv_push(&list, item->text);
	return list;
}

const struct node *profile_get(const struct vendor *vendor, const char *section, const char *key)
{
	return node_get(node_get(vendor->profile, section), key);
}

const char *profile_placeholder_at(const char *text)
{
	const size_t length = *text == '{' ? strspn(text + 1, "abcdefghijklmnopqrstuvwxyz") : 0;

	return length && text[length + 1] == '}' ? mem_ndup(text + 1, length) : NULL;
}

const char *profile_fill(const char *text, const struct strv *values)
{
	struct buf filled = { 0 };

	while (*text) {
		const char *placeholder = profile_placeholder_at(text),
			   *value = placeholder ? env_get(values, placeholder) : NULL;

		buf_add(&filled, value ? value : text, value ? strlen(value) : 1);
		text += value ? strlen(placeholder) + 2 : 1;
	}
	return buf_text(&filled);
}

static json_t *fill_value(json_t *value, const struct strv *values)
{
	const char *text = json_string_value(value), *key;
	json_t *member;
	size_t index;

	if (text_equal(text, "{turns}") || text_equal(text, "{seconds}"))
		return json_integer(strtoll(profile_fill(text, values), NULL, 10));
	if (text)
		return json_text(profile_fill(text, values));
	json_object_foreach(value, key, member)
		json_object_set_new(value, key, fill_value(member, values));
	json_array_foreach(value, index, member)
		json_array_set_new(value, index, fill_value(member, values));
	return json_incref(value);
}

json_t *profile_fill_json(const char *text, const struct strv *values)
{
	auto_json *template = json_loads(text, 0, NULL);

	return fill_value(template, values);
}

const struct vendor *vendor_for_version(const struct vendor *base, const char *version)
{
	const struct node *root = layers_merge(base->layers, version);
	const struct node *own = node_get(root, "sandbox"), *finish = node_get(root, "finish");
	struct vendor *vendor = mem_alloc(sizeof(*vendor));

	*vendor = (struct vendor){
		.name = base->name,
		.digest = base->digest,
		.files = base->files,
		.layers = base->layers,
		.finish_tool = profile_text(finish, "tool"),
		.finish_arguments = profile_text(finish, "arguments"),
		.command = profile_text(root, "command"),
		.helper = profile_text(root, "helper"),
		.wire = (enum wire)text_index(wire_names, profile_text(root, "wire")),
		.shell_tool = profile_text(node_get(root, "shell"), "tool"),
		.has_sandbox = own != NULL,
		.takes_directory = !own || node_get(own, "directory"),
		.premade = profile_list(own, "premade"),
		.hosts = profile_list(root, "hosts"),
		.updates = profile_list(root, "updates"),
		.watch = profile_list(root, "watch"),
		.profile = root,
	};
	return vendor;
}

enum profile_source vendor_source(const struct vendor *vendor)
{
	return profile_source_of(*vendor->files.at);
}

/* What has been read of a profile and of those that it extends. */
struct profile_reading {
	struct strv files;
	struct buf texts; /* The text of each file, with a NUL between two. */
	struct profile_layers layers;
};

/* Adds the layers of `file`, after those of the profile that it extends. */
static int read_layers(struct profile_reading *reading, const char *file, const struct buf *text,
		       struct error *err)
{
	const struct node *root = document_parse(file, text, err);
	const struct node *extends =
		root && root->kind == NODE_MAP ? node_get(root, "extends") : NULL;

	strv_push(&reading->files, file);
	buf_add(&reading->texts, buf_text(text), text->length);
	if (extends && extends->text) {
		const char *base = profile_extended_file(extends, &reading->files, err);
		struct buf base_text = { 0 };

		buf_add(&reading->texts, "", 1);
		if (!base || file_read(base, DOCUMENT_SIZE_LIMIT, &base_text, err) < 0 ||
		    read_layers(reading, base, &base_text, err) < 0)
			return -1;
	}
	return root ? layers_add(&reading->layers, root, err) : -1;
}

const struct vendor *vendor_parse(const char *name, const char *file, const struct buf *text,
				  struct error *err)
{
	struct profile_reading *reading = mem_alloc(sizeof(*reading));

	if (read_layers(reading, file, text, err) < 0 || layers_check(&reading->layers, err) < 0)
		return NULL;
	const struct vendor base = {
		.name = name,
		.digest = digest_bytes(buf_text(&reading->texts), reading->texts.length),
		.files = reading->files,
		.layers = &reading->layers,
	};

	return vendor_for_version(&base, NULL);
}

const struct vendor *profile_load(const char *name, const char *file, struct error *err)
{
	struct buf text = { 0 };

	if (file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0)
		return NULL;
	return vendor_parse(name, file, &text, err);
}

json_t *vendor_shell_arguments(const struct vendor *vendor, const char *command)
{
	const struct node *template = profile_get(vendor, "shell", "arguments");
	struct strv values = { 0 };

	env_set(&values, "command", command);
	return profile_fill_json(template ? template->text : "{}", &values);
}
