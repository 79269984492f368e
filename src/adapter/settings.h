/*
 * A vendor's own settings files and values: reading them, and merging cordon's changes into them
 * for one run. An agent can write these files, so they are untrusted. The functions run in the
 * supervisor or a measurement worker.
 */
#pragma once

#include "adapter/vendor.h"

enum settings_format {
	SETTINGS_EITHER, /* The format is not known: try JSON, and then TOML. */
	SETTINGS_JSON,
	SETTINGS_TOML,
};

/* settings.c */

/*
 * Parses JSON that may have a byte-order mark, comments and trailing commas. The last of two equal
 * keys wins, as it does in JavaScript. Returns a new reference, or NULL if it is not an object.
 */
json_t *vendor_settings_parse(const char *text);
/*
 * Returns the format of some settings: the one that the profile `declared` ("json" or "toml"), or
 * else the one that the extension of `file` implies. Either argument may be NULL.
 */
enum settings_format vendor_settings_format(const char *declared, const char *file);
/*
 * Sets `pairs` to each value of a JSON object, or of a TOML document, as
 * DOTTED.KEY=VALUE. Returns false if `text` is not in `format`; `pairs` may then be incomplete.
 */
bool vendor_settings_flatten(const char *text, enum settings_format format, struct strv *pairs);
/* Applies JSON merge patches in order. A null removes a member, and an array is appended to. */
void vendor_settings_merge(json_t *target, const struct strv *patches);

/* settings_files.c */

/*
 * Reads a settings file. `file` is absolute, or starts with "~/" for the seat (the run's persistent
 * home), or is relative to the workspace. No link is followed inside the seat or the workspace. The
 * file named by the profile's `settings.file` is returned without an earlier run's changes. On
 * failure returns NULL, and `err->errnum` is ENOENT if the file is absent.
 */
const char *vendor_settings_read(const struct vendor *vendor, const char *file, const char *seat,
				 const char *workdir, struct error *err);
/*
 * Reads the settings file at the absolute `path` as the vendor would, through links. A run may have
 * aimed a link at a secret, so the text may be searched but must never be given to a run.
 */
const char *vendor_settings_follow(const char *path, struct error *err);
/*
 * Adds to the request's `seat_files` what the launch must write in the seat: the profile's
 * `settings.file` with `patches` merged in, or, with no patches, as it was before an earlier run
 * changed it. A NULL `seat` stands for an empty one.
 */
int vendor_settings_provide(const struct vendor *vendor, struct request *request, const char *seat,
			    const struct strv *patches, struct error *err);
