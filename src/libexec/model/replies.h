/*
 * The replies of the scripted model in cordon-model, in each API's format. The model keeps no
 * state. A request that offers tools and holds no tool result gets the tool call, and any other
 * gets the text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"
#include "measure/model_protocol.h"

struct model_script {
	const char *tool;      /* The tool to call, or NULL to call none. */
	const char *arguments; /* A JSON object, on one line. */
	const char *text;
};

struct model_reply {
	const char *wire;
	const char *content_type;
	struct buf body;
	bool calls;
	/*
	 * The request's tool result, cut to its two ends if it is long, or NULL. No other part of
	 * the request is kept.
	 */
	const char *result;
};

/* Answers a POST to `path`, which has no query. Returns the HTTP status: 200, 400 or 404. */
int model_answer(const struct model_script *script, const char *path, const char *body,
		 size_t length, struct model_reply *reply);
