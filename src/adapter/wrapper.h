/*
 * Finds the vendor that a command starts, directly or through wrappers such as env, timeout, npx
 * and `sh -c`. Nothing is executed to find it. The functions run in the supervisor.
 */
#pragma once

#include "adapter/vendor.h"

/* One wrapper's own words, which surround the command that it starts. */
struct wrapper_layer {
	struct strv before, after;
	bool quoted; /* The command is a single word of shell text. */
};

struct invocation {
	const struct vendor *vendor; /* NULL if the command starts no vendor that cordon can see. */
	const char *program;	     /* The vendor's path if it was found, or else its word. */
	struct strv argv;	     /* The vendor's own command line. */
	const char *workdir;	     /* The directory in which the vendor starts. */
	const char *search;	     /* The PATH on which it is found. */
	struct strv assigned;	     /* NAME=VALUE for each variable that a wrapper sets. */
	struct strv unset;	     /* The name of each variable that a wrapper removes. */
	struct strv wrappers;	     /* The paths of the wrappers that were found. */
	struct {
		struct wrapper_layer *at;
		size_t count;
	} layers; /* Outermost first. */
	/* Why cordon cannot check and adapt the copy that will run, or NULL if it can. */
	const char *obstacle;
	bool only_missing; /* The only obstacle is that the program is not on this machine. */
	bool opaque;	   /* The vendor may get arguments or variables other than those above. */
};

/*
 * Fills `found` from the request's `argv`, `workdir` and `settings`. With `compare`, a program is
 * also recognised as a copy of a vendor on PATH. Fails if a profile that matters is broken.
 */
int wrapper_unwrap(const struct request *request, const struct profile_index *index, bool compare,
		   struct invocation *found, struct error *err);
/* Returns the command that starts `argv` through the wrappers of `invocation`. */
struct strv wrapper_rewrap(const struct invocation *invocation, struct strv argv);
/* Returns the request as the agent sees it behind its wrappers, whose variables count as --env. */
struct request wrapper_request(const struct request *request, const struct invocation *found);
