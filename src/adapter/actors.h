/*
 * What a profile says that a measurement needs beyond the shell tool: the vendor's own tool that
 * writes a file, a hook or MCP server, and whether it has a key. These functions run in a
 * measurement worker.
 */
#pragma once

#include "adapter/vendor.h"

/* Returns the name of the tool that writes a file, or NULL if the profile names none. */
const char *vendor_file_tool(const struct vendor *vendor);
/* Returns, as one line of JSON, the arguments with which that tool writes `content` to `path`. */
const char *vendor_file_arguments(const struct vendor *vendor, const char *path,
				  const char *content);
/* Tells whether the profile can plant a hook or an MCP server in a turn. */
bool vendor_has_side_channel(const struct vendor *vendor);
/* Tells whether the profile describes an API key. */
bool vendor_has_key(const struct vendor *vendor);
/* Returns the names under which the vendor offers its web tools to a model. */
struct strv vendor_web_tools(const struct vendor *vendor);
