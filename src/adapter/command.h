/* Builds a vendor's command from the changes in its profile. This header is private to src/adapter,
 * and its functions run in the supervisor or a measurement worker. */
#pragma once

#include "adapter/vendor.h"

struct command_builder {
	const struct vendor *vendor;
	struct request *request;
	/* The run's persistent home. It is NULL for a measured turn, which has no user settings. */
	const char *seat;
	struct strv given;   /* The user's command line. */
	struct strv values;  /* NAME=VALUE for each {name} placeholder in the profile. */
	struct strv args;    /* The arguments that cordon adds. */
	struct strv lists;   /* The flags that take a comma-separated list, as FLAG=A,B. */
	struct strv patches; /* JSON merge patches for the vendor's settings, in order. */
	struct strv missed;  /* The cordon options that this vendor has no setting for. */
};

/* Starts a command that runs the installed vendor, and resets the request's `adaptation`. */
struct command_builder command_begin(const struct vendor *vendor,
				     const struct installation *installation,
				     struct request *request);
/* Applies one change. Returns false if it is NULL or does not apply to this command line. */
bool command_apply(struct command_builder *builder, const struct node *change);
/* Allows the `granted` tools and denies the others. Returns those that the profile has a change
 * for. */
struct strv command_grant_tools(struct command_builder *builder, const struct strv *granted);
/* Removes every use of `flag` from the user's command line, and returns its last value or NULL. */
const char *command_remove_flag(struct command_builder *builder, const char *flag);
/* Applies the profile's `note`, unless --agent-note is off. */
void command_add_note(struct command_builder *builder);
/* Delivers the settings and sets the request's `argv`. */
int command_finish(struct command_builder *builder, struct error *err);
