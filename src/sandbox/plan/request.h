/* What a caller hands over to have a plan made. `run`, `probe` and `measure` all fill one. */
#pragma once

#include "base/json.h"
#include "sandbox/config/boundary.h"
#include "sandbox/config/settings.h"

struct text_file {
	const char *path;
	const char *text;
};

struct text_files {
	struct text_file *at;
	size_t count;
};

/* What a vendor's profile adds. All of it is empty for a plain command. */
struct adaptation {
	const char *vendor;
	struct strv env;   /* NAME=VALUE sets a variable; NAME passes the caller's on. */
	struct strv hosts; /* Door rules. */
	struct strv files; /* Its installation: readable, and in custody with all beneath. */
	struct strv watch; /* Reported if changed: relative to the workspace, or "~/" the seat. */
	struct strv directories;      /* Made in the seat before the launch. */
	struct text_files seat_files; /* Written there too; both by relative paths. */
};

struct request {
	const struct settings *settings;
	struct boundary boundary; /* Already chosen: see gate/gate.h. */
	const char *workdir;	  /* Real. */
	const char *seat;	  /* Real and made by the caller; NULL for seat_path()'s. */
	struct strv argv;
	struct adaptation adaptation;
	struct strv wrapper; /* Runs `argv` inside the boundary; the first word is a path. */
	/* cordon's own measurement on scratch files: it may be granted paths in the state
	 * directory, looks at no git repository, and passes on no variable of the caller's but
	 * PATH. */
	bool scratch;
	/* What the user's own run could write, where this request is a probe or a measurement on
	 * the way to that run. No program that cordon starts outside the boundary may lie there. */
	struct strv agent_writable;
	struct strv masks;   /* Real directories that look empty even to `none`, if it can mount. */
	bool port_fence;     /* With no wall: allow TCP to each --host-port alone. */
	struct strv notes;   /* What was chosen for the user and why, a short sentence each. */
	json_t *gate_record; /* For the journal, or NULL: an object, such as the gate's evidence. */
};
