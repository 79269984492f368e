/*
 * Container images: choosing one for a run, and building one that holds a vendor. These functions
 * run in the cordon process, outside any confinement.
 */
#pragma once

#include "adapter/vendor.h"

#define IMAGE_DEFAULT_BASE "node:22-bookworm"

/* Returns the name of the image built for the vendor, or NULL. It does not run podman or docker. */
const char *image_built(const struct vendor *vendor);
/*
 * If `*settings` ask for a container, replaces them by a copy whose --image is a digest, so that a
 * probe or measurement applies to exactly that image. With a vendor, the default is its built
 * image. An image that does not hold the same files as `installation` is refused, because a
 * measurement's control turn runs the host's copy.
 */
int image_settle(const struct settings **settings, const struct vendor *vendor,
		 const struct installation *installation, struct error *err);
/* Builds an image of `base` plus the installation, with no network. Returns its digest, or NULL. */
const char *image_build(const struct vendor *vendor, const struct installation *installation,
			const char *base, struct error *err);

/* Returns the name that image_build() gives to the vendor's image. */
const char *image_name(const struct vendor *vendor);
/* Records in the state directory that the vendor's image was built, for image_built(). */
int image_remember(const struct vendor *vendor, struct error *err);
