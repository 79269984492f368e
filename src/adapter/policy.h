/*
 * The policy of a run as a vendor meets it. Its shape is the part that a measurement reproduces on
 * scratch files: which kinds of grant there are, and not which paths or hosts. Runs in the cordon
 * process.
 */
#pragma once

#include "adapter/vendor.h"

/* A zeroed shape is the plain one: a writable workspace that is no repository, and nothing else. */
struct policy_shape {
	bool read_only;	   /* The workspace is read-only. */
	bool repository;   /* The workspace is in a git repository. */
	bool write;	   /* Some path is writable besides the workspace. */
	bool host_port;	   /* Some port is shared with the host, by --host-port or --publish. */
	bool allow_net;	   /* Some host is allowed besides the vendor's own. */
	struct strv tools; /* The names given to --tools, in the order of enum tool. */
	/*
	 * The entries of the profile's `permissions.signs` that the user's flags and settings
	 * match, as NAME or NAME=VALUE. Both parts are the profile's text, never the user's.
	 */
	struct strv permissions;
};

/* What a run is granted beyond its workspace. Each path is real. */
struct policy_grant {
	bool read_only, repository;
	struct strv paths;	     /* The writable paths outside a writable workspace. */
	struct strv git_directories; /* The repository's, if the run can write them. */
	struct strv ports, published;
	struct strv hosts; /* As --allow-net takes them. */
};

/* Reads the grant from a request's `settings` and `workdir`. */
struct policy_grant policy_grant_of(const struct request *request);
/* Returns the names given to --tools, in the order of enum tool. */
struct strv policy_tools_of(const struct settings *settings);
/*
 * Reads the shape from a request's `settings`, `workdir` and `argv`, which may be empty. The
 * vendor's `vendors:` sections must already be in force.
 */
struct policy_shape policy_shape_of(const struct vendor *vendor, const struct request *request);
/*
 * Returns a few words such as "read-only workspace, repository, host port", or "" for the plain
 * shape. Two shapes are equal if these words are.
 */
const char *policy_shape_text(const struct policy_shape *shape);
bool policy_shape_equal(const struct policy_shape *a, const struct policy_shape *b);
/* Appends the options with which `cordon measure` takes this shape from any directory. */
void policy_shape_options(const struct policy_shape *shape, struct strv *words);
