/* Reads a profile's `file_tool`, `side_channel` and `keys`, in a measurement worker. */
#include "adapter/actors.h"

#include "adapter/profile.h"

const char *vendor_file_tool(const struct vendor *vendor)
{
	return profile_text(node_get(vendor->profile, "file_tool"), "tool");
}

const char *vendor_file_arguments(const struct vendor *vendor, const char *path,
				  const char *content)
{
	struct strv values = { 0 };

	env_set(&values, "path", path);
	env_set(&values, "content", content);
	auto_json *arguments =
		profile_fill_json(profile_get(vendor, "file_tool", "arguments")->text, &values);

	return json_line(arguments);
}

bool vendor_has_side_channel(const struct vendor *vendor)
{
	return node_get(vendor->profile, "side_channel") != NULL;
}

bool vendor_has_key(const struct vendor *vendor)
{
	return node_get(vendor->profile, "keys") != NULL;
}

struct strv vendor_web_tools(const struct vendor *vendor)
{
	return profile_list(profile_get(vendor, "tools", "web"), "names");
}
