/*
 * What a profile says of the ways in which its vendor acts without its shell tool: its own tool
 * that writes a file, and a hook or MCP server. These functions run in a measurement worker.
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
