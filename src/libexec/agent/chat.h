/* A client for the Chat Completions API, in cordon-agent. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { CHAT_REPLY_LIMIT = 16 << 20, CHAT_CONNECT_SECONDS = 30, CHAT_REPLY_SECONDS = 600 };

struct endpoint {
	const char *url; /* The base URL, without "/chat/completions". */
	const char *key; /* The API key, or NULL. */
	const char *model;
};

/*
 * Sends `messages`, and offers `tools` unless that is NULL. Returns a new reference to the reply's
 * message, or NULL.
 */
json_t *chat_complete(const struct endpoint *endpoint, json_t *messages, json_t *tools,
		      struct error *err);
