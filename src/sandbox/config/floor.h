/*
 * The floor is `require:` in the system's configuration file: what no flag, variable, file or
 * profile can lower. This header reads and describes it, and sandbox/run/floor_check.h enforces it.
 * Used by the supervisor.
 */
#pragma once

#include "base/document.h"
#include "base/json.h"
#include "sandbox/config/settings.h"

enum floor_key {
	FLOOR_CONFINEMENT,
	FLOOR_EGRESS,
	FLOOR_GATE,
	FLOOR_BYPASS,
	FLOOR_SECRETS,
	FLOOR_VENDORS,
	FLOOR_HIDE,
	FLOOR_ALLOW_NET,
	FLOOR_WRITE,
	FLOOR_READ,
	FLOOR_TOOLS,
	FLOOR_KEY_COUNT,
};

/* One key of `require:`. */
struct requirement {
	const char *key;
	const char *place;	/* FILE:LINE, or NULL if the floor does not have this key. */
	struct settings values; /* As they were given. */
	/* For a key with choices: bit N is set if the floor accepts choice N of its option. */
	unsigned accepted;
	struct strv paths; /* For `write` and `read`: the real paths of the ceiling. */
};

struct floor {
	const char *file;
	int line;
	/*
	 * The real path of the home in the user database, since anyone can set HOME. It is NULL if
	 * there is none, or if the floor has no paths.
	 */
	const char *home;
	struct requirement keys[FLOOR_KEY_COUNT];
};

/* Checks and reads the map under `require:`. Returns NULL on failure. */
const struct floor *floor_parse(const struct node *require, struct error *err);
/* Appends each default that the floor makes stricter. Call it before any source is read. */
void floor_raise_defaults(struct settings *settings);
/* Appends the floor's `hide`. Call it after every source, because it also covers their grants. */
void floor_add_hidden(struct settings *settings, const char *workdir);
/* The real paths that exist and that the floor hides from a run in `workdir`. */
struct strv floor_hidden_paths(const struct settings *settings, const char *workdir);

/* Returns one key of the settings' floor, or NULL if there is no floor or it lacks that key. */
const struct requirement *floor_get(const struct settings *settings, enum floor_key key);
/* Whether the floor accepts this choice of the key's option. Without the key, it accepts all. */
bool floor_accepts(const struct settings *settings, enum floor_key key, int64_t choice);
/* Whether the floor's ceilings let a run read the real path `real`. */
bool floor_allows_reading(const struct settings *settings, const char *real);
/* Returns "KEY: VALUE" or "KEY: [VALUE, ...]". */
const char *floor_describe(const struct requirement *requirement);
/* Refuses with `policy-floor`, as "FILE:LINE requires `KEY: VALUE`, and " and then the text. */
int floor_refuse(const struct requirement *requirement, struct error *err, const char *format, ...)
	PRINTF(3);
/* A new reference to the floor as docs/reference/formats.md has it, or to null for NULL. */
json_t *floor_to_json(const struct floor *required);
