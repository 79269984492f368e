/* Constants that the build generates from version.c.in, for any program. */
#pragma once

/* The version of this release. */
extern const char cordon_version[];
/*
 * A digest of the code that enforces the boundary. A measurement is stale if it was taken under a
 * different digest.
 */
extern const char cordon_boundary[];
