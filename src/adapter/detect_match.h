/* What a detector finds, for the files that interpret it. This header is private to src/adapter,
 * and its functions run in the supervisor. */
#pragma once

#include "adapter/vendor.h"

struct detect_context {
	const struct vendor *vendor;
	const struct request *request;
	const char *seat;
	bool unreadable;
	bool follows_links;
	bool thorough;	     /* As in struct bypass_findings. */
	const char *problem; /* The first settings that exist and were not understood, or NULL. */
};

/* A value that was found where a detector looks. */
struct match {
	const char *value;
	/* The argument, variable or file that holds it, for messages. */
	const char *source;
	bool in_workspace;
	const char *file; /* The name of the file whose text `value` is, or NULL. */
};

struct match_list {
	struct match *at;
	size_t count;
};

/* Tells whether the argument `word` turns on one of `switches`. */
bool detect_is_switch(const char *word, const struct strv *switches);
/* Returns every value found where the detector looks. The last is the one that the vendor obeys. */
struct match_list detect_find_matches(struct detect_context *context, const struct node *detector);
/* Tells whether `value` matches one of the detector's patterns, or the detector has none. */
bool detect_value_matches(const struct node *detector, const char *value);
