/*
 * A profile is made of layers: the file that it extends, if any, and then its own file, each
 * followed by the entries of its `versions`. This header is private to src/adapter, and its
 * functions run in the supervisor or a measurement worker.
 */
#pragma once

#include "base/document.h"
#include "base/strv.h"

enum { PROFILE_RANGE_LIMIT = 16 };

struct profile_layer {
	struct node keys;    /* Its keys of the profile's format, not yet validated. */
	struct strv without; /* Dotted keys to take out of the layers beneath. */
	/* It applies to the versions from `from` and below `below`. Either may be NULL. */
	const char *from, *below;
};

struct profile_layers {
	struct profile_layer *at;
	size_t count;
};

/* Appends the layers of the parsed file `root`. */
int layers_add(struct profile_layers *layers, const struct node *root, struct error *err);
/* Validates the profile that the layers make for every possible version. */
int layers_check(const struct profile_layers *layers, struct error *err);
/* Returns the profile for `version`. No range holds a version that is NULL or has no number. */
const struct node *layers_merge(const struct profile_layers *layers, const char *version);
