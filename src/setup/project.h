/*
 * Adds values to a project's section of the user's own configuration file, for `cordon allow
 * --save`. Runs in the `cordon` process.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* Returns the project that holds the real `workdir`: its repository's checkout, or else itself. */
const char *project_of(const char *workdir);
/* Returns the path of the user's own file, whether or not it exists. */
const char *project_file(void);
/*
 * Adds each KEY=VALUE of `entries` that the section lacks, and changes nothing else in the file.
 * Without `write` it only checks that this is possible.
 */
int project_save(const char *project, const struct strv *entries, bool write, struct error *err);
