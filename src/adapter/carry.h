/*
 * Carrying the user's set-up of a vendor into a run, as the profile's `carry` describes it. This
 * header is private to src/adapter, and its functions run in the supervisor. They read the user's
 * files and change none: sandbox/home/carry.h makes the copies.
 */
#pragma once

#include "adapter/vendor.h"

struct carrier {
	const struct vendor *vendor;
	const struct request *request;
	const char *seat;
	const char *home; /* The real path of the caller's home. */
	bool enabled;	  /* False under --carry none, when copies are only withdrawn. */
	struct adaptation *out;
	struct strv taken; /* The paths in the seat that have been dealt with. */
	size_t bytes;	   /* The size of the files that have been copied as they are. */
	/* DOTTED.KEY=VALUE for the user's settings, from the files that no run could write. */
	struct strv pairs;
};

/* One of the user's files. */
struct original {
	const char *name;  /* Where the copy goes, relative to the run's home. */
	const char *path;  /* Where the user has it. */
	const char *shown; /* The same, for messages. */
};

/* carry.c */

/* Adds the user's set-up to the request's `adaptation`. Returns the carrier's `pairs`. */
struct strv carry_setup(const struct vendor *vendor, struct request *request, const char *seat);
struct carrier carry_begin(const struct vendor *vendor, const struct request *request,
			   const char *seat, struct adaptation *out);
/* Finds the user's file that belongs at `name` in the run's home. A variable may have moved it. */
struct original carry_locate(const struct carrier *carrier, const char *name);
/* Returns `path` with "~" in place of the home. */
const char *carry_shown(const struct carrier *carrier, const char *path);
/* Returns `text` as an absolute path if it is one or starts with the home, and otherwise NULL. */
const char *carry_expand(const char *text);
/* Reads a file unless it is hidden. Returns as carry_read() does, and names it on failure. */
int carry_read_original(struct carrier *carrier, const struct original *file, struct buf *bytes);
/* Names something that the run does not get, on the launch line too. */
void carry_leave_out(struct carrier *carrier, const char *name, const char *reason);
/* Tells whether the working directory, a --read or a --write holds the absolute `path`. */
bool carry_is_granted(const struct request *request, const char *path);

/* carry_settings.c */

void carry_settings(struct carrier *carrier);
/*
 * Returns the text that the settings file `name` will have in the run's home, given the text `own`
 * that the seat has now. Either is NULL for a missing file.
 */
const char *carry_preview(const struct vendor *vendor, const struct request *request,
			  const char *seat, const char *name, const char *own);

/* carry_files.c */

/* Carries the instructions and the directories, and grants instructions above the workspace. */
void carry_files(struct carrier *carrier);
/* Tells whether the name of `path`, or of a directory above it, is typical of credentials. */
bool carry_is_private(const char *path);

/* carry_scrub.c */

/*
 * Removes from `tree` the values that may be secret. Each is named or, if the user asked for it,
 * put in the run's environment.
 */
void carry_scrub(struct carrier *carrier, const struct original *file, json_t *tree);
/* Tells whether `file`, which is copied as it is, is a settings file whose `text` has a secret. */
bool carry_holds_secret(const struct carrier *carrier, const struct original *file,
			const char *text);

/* carry_needs.c */

/* Returns a link on the way to `path` that an agent could have made, or NULL. */
const char *carry_untrusted_link(const struct carrier *carrier, const char *path);
/* Lists the host's paths and the hosts that the hooks and MCP servers in `tree` use. */
void carry_needs(struct carrier *carrier, const struct original *file, json_t *tree);
/* Lists one path that `user` needs. With `offer`, `cordon setup` may offer to grant it. */
void carry_need(struct carrier *carrier, const char *path, const char *user, bool offer);
