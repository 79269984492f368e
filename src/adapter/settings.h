/* A vendor's own settings: reading them as data, and laying ours over them for one run. */
#pragma once

#include "adapter/vendor.h"

/* JSON that may hold comments; NULL if it is not an object. A new reference. */
json_t *vendor_settings_parse(const char *text);
/* Each value of a JSON object, or of TOML's `key = value` lines, as DOTTED.KEY=VALUE. */
bool vendor_settings_flatten(const char *text, struct strv *pairs);
/* Applies JSON merge patches in order (null removes a member), but arrays add up. */
void vendor_settings_merge(json_t *target, const struct strv *patches);

/*
 * Reads a settings file: absolute, "~/" in the seat, or in the workspace. It follows no link in
 * either of those. The seat's file that the profile names comes without an earlier run's changes.
 * NULL with `err`, whose `errnum` is ENOENT for a file that is not there.
 */
const char *vendor_settings_read(const struct vendor *vendor, const char *file, const char *seat,
				 const char *workdir, struct error *err);
/*
 * Has the launch write that file of the seat's with `patches` laid over it, or with none
 * put back what an earlier run replaced. `seat` is NULL for an empty one.
 */
int vendor_settings_provide(const struct vendor *vendor, const char *seat,
			    const struct strv *patches, struct text_files *files,
			    struct error *err);
