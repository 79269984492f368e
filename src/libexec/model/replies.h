/*
 * The replies of the scripted model in cordon-model, in each API's format. A reply depends on its
 * request alone. One that offers tools gets each call of the script that it holds no result for,
 * and then the finishing call if it offers that tool. Any other gets the text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"
#include "base/strv.h"
#include "measure/model_protocol.h"

struct model_call {
	const char *tool;
	const char *arguments; /* A JSON object, on one line. */
};

struct model_script {
	struct model_call calls[MODEL_CALL_LIMIT];
	size_t count;
	const char *text;
	struct model_call finish; /* Its tool is NULL if the script has no finishing call. */
	bool lists_tools;
};

struct model_reply {
	const char *wire;
	const char *content_type;
	struct buf body;
	bool calls;
	/*
	 * The request's last tool results, at most one for each call of the script, and each cut to
	 * its two ends if it is long. No other part of the request is kept.
	 */
	struct strv results;
	/*
	 * A digest of the conversation and of how far it has got in the script, so a request with
	 * the same one has made no progress. It is NULL for a request with no tools and no results.
	 */
	const char *position;
	/* With `lists_tools`, the JSON text of tools_describe(); otherwise NULL. */
	const char *tools;
};

/* Answers a POST to `path`, which has no query. Returns the HTTP status: 200, 400 or 404. */
int model_answer(const struct model_script *script, const char *path, const char *body,
		 size_t length, struct model_reply *reply);
