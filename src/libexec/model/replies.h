/*
 * What the scripted model says, on each wire. It keeps no state: a request that offers tools and
 * holds no tool result gets the call, and any other gets the text.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buf.h"
#include "measure/model_protocol.h"

struct model_script {
	const char *tool;      /* NULL never to call one. */
	const char *arguments; /* A JSON object, on one line. */
	const char *text;
};

struct model_reply {
	const char *wire;
	const char *content_type;
	struct buf body;
	bool calls;
	/* The request's tool result, or its two ends; else NULL. Nothing else of it is kept. */
	const char *result;
};

/* Answers a POST to `path`, which has no query. Returns the HTTP status: 200, 400 or 404. */
int model_answer(const struct model_script *script, const char *path, const char *body,
		 size_t length, struct model_reply *reply);
