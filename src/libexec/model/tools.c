/* Reduces each API's declarations of tools to one form, in cordon-model. */
#include "libexec/model/tools.h"

#include "base/text.h"

enum { TOOL_LIMIT = 512 };

static json_t *first_member(const json_t *object, const char *const *keys)
{
	for (; *keys; keys++)
		if (json_object_get(object, *keys))
			return json_object_get(object, *keys);
	return NULL;
}

static json_t *describe(const json_t *tool, const char *name)
{
	static const char *const schemas[] = { "parameters", "input_schema", "parametersJsonSchema",
					       NULL };
	const json_t *schema = first_member(tool, schemas);
	const struct strv required = json_to_strv(json_object_get(schema, "required"));
	json_t *arguments = json_object(), *property;
	const char *key;

	json_object_foreach(json_object_get(schema, "properties"), key, property)
		json_object_set_new(arguments, key, json_text(json_text_at(property, "type")));
	return json_pack("{so so so}", "name", json_text(name), "arguments", arguments, "required",
			 json_texts(&required));
}

/* The recursion is bounded, because jansson's parser limits the depth. */
static void collect(const json_t *tools, json_t *found)
{
	static const char *const groups[] = { "function", "functionDeclarations", "tools", NULL };
	const json_t *inner = first_member(tools, groups);
	/* A tool that the API itself provides, such as a web search, has only a type. */
	const char *name = json_text_at(tools, json_object_get(tools, "name") ? "name" : "type");

	if (inner)
		collect(inner, found);
	else if (name && json_array_size(found) < TOOL_LIMIT)
		json_array_append_new(found, describe(tools, name));
	for (size_t i = 0; i < json_array_size(tools); i++)
		collect(json_array_get(tools, i), found);
}

json_t *tools_describe(const json_t *tools)
{
	json_t *found = json_array();

	collect(tools, found);
	return found;
}

bool tools_offer(const json_t *tools, const char *name)
{
	auto_json *offered = tools_describe(tools);

	for (size_t i = 0; i < json_array_size(offered); i++)
		if (text_equal(json_text_at(json_array_get(offered, i), "name"), name))
			return true;
	return false;
}
