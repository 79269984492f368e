/*
 * The `vendors:` sections of the configuration files. They are read with the rest of each file, and
 * take effect here, once the agent is known. Runs in the supervisor.
 */
#pragma once

#include "adapter/vendor.h"

/* Whether any value waits in such a section. */
bool gate_sections_exist(const struct settings *settings);
/* Whether any such section has `gate: require` or `bypass: never`. */
bool gate_sections_are_strict(const struct settings *settings);
/*
 * Replaces `*settings` by a copy in which the sections of `vendor` and `also` are in force, each
 * with the strength of its place in its file. Either may be NULL. Returns how many values took
 * effect, or -1 if any section names no known vendor.
 */
int gate_sections_apply(const struct settings **settings, const struct vendor *vendor,
			const struct vendor *also, struct error *err);
