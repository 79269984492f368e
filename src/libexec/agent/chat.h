/* A client for the Chat Completions API. */
#pragma once

#include "base/error.h"
#include "base/json.h"

enum { CHAT_REPLY_LIMIT = 16 << 20, CHAT_CONNECT_SECONDS = 30, CHAT_REPLY_SECONDS = 600 };

struct endpoint {
	const char *url; /* Up to and without "/chat/completions". */
	const char *key; /* Or NULL. */
	const char *model;
};

/* Sends `messages`, offering `tools` unless NULL. Returns a new reference to the reply's message.
 */
json_t *chat_complete(const struct endpoint *endpoint, json_t *messages, json_t *tools,
		      struct error *err);
