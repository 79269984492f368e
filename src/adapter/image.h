/* Which image a container gets, and making one that holds a vendor. */
#pragma once

#include "adapter/vendor.h"

#define IMAGE_DEFAULT_BASE "node:22-bookworm"

/* The name that image_build() gave the vendor's image, or NULL. It asks no engine. */
const char *image_built(const struct vendor *vendor);
/*
 * If `*settings` ask for a container, replaces them by a copy whose --image is a digest, so that a
 * probe or cell belongs to those very bytes. With a vendor, the default is its built image, and an
 * image that does not hold the same files as `installation` is refused: the control runs those.
 */
int image_settle(const struct settings **settings, const struct vendor *vendor,
		 const struct installation *installation, struct error *err);
/* Lays the installation over `base`, with no network. Returns the new image's digest. */
const char *image_build(const struct vendor *vendor, const struct installation *installation,
			const char *base, struct error *err);

/* For image_build(). */
const char *image_name(const struct vendor *vendor);
int image_remember(const struct vendor *vendor, struct error *err);
