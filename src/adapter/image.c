/* Selects a run's container image and checks that it holds the vendor. Runs in the supervisor. */
#include "adapter/image.h"

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/confine/container_engine.h"

/* This directory in the state directory holds an empty file for each vendor with a built image. */
#define DIRECTORY "images"

const char *image_name(const struct vendor *vendor)
{
	return text_lower(mem_printf("localhost/cordon-%s", vendor->name));
}

const char *image_built(const struct vendor *vendor)
{
	return path_exists(mem_printf("%s/" DIRECTORY "/%s", dirs()->state, vendor->name))
		       ? image_name(vendor)
		       : NULL;
}

int image_remember(const struct vendor *vendor, struct error *err)
{
	const char *directory = dirs_state(DIRECTORY, err);

	if (!directory)
		return -1;
	return file_replace(path_join(directory, vendor->name), "", 0, 0600, err) < 0
		       ? dirs_unwritable(err)
		       : 0;
}

static int check_vendor_digest(const char *name, const struct image *image,
			       const struct vendor *vendor, const struct installation *installation,
			       struct error *err)
{
	const char *digest = vendor_digest(installation, err);

	if (!digest)
		return -1;
	if (text_equal(digest, image->vendor_digest))
		return 0;
	return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
			    "container: the image %s does not hold the %s that is installed here; "
			    "run `cordon image build %s --base %s`",
			    name, vendor->name, vendor->name,
			    image->vendor_digest ? "IMAGE" : name);
}

static int find(const struct settings *settings, const struct vendor *vendor,
		const struct installation *installation, struct image *image, struct error *err)
{
	const bool has_files = vendor && installation->program;
	const struct strv writable = custody_agent_writable(settings);
	const char *name = settings_text(settings, &opt_image);

	if (!name && has_files)
		name = image_built(vendor);
	if (!name)
		return error_refuse(
			err, REFUSAL_CONFINEMENT_UNAVAILABLE, "container: no image was named; %s",
			has_files ? mem_printf("run `cordon image build %s`", vendor->name)
				  : "pass --image");
	const struct engine *engine =
		engine_check_name(name, err) < 0 ? NULL : engine_find(&writable, err);

	if (!engine || engine_image(engine, name, image, err) < 0)
		return -1;
	return has_files ? check_vendor_digest(name, image, vendor, installation, err) : 0;
}

int image_settle(const struct settings **settings, const struct vendor *vendor,
		 const struct installation *installation, struct error *err)
{
	const struct setting *named = settings_get(*settings, &opt_image);
	const int64_t asked = settings_number(*settings, &opt_confinement, CONFINEMENT_AUTO);
	const bool other = asked != CONFINEMENT_AUTO && asked != CONFINEMENT_CONTAINER;
	struct image image = { 0 };

	/* An image named in a configuration file is only a default, so only the flag conflicts. */
	if (other && named && setting_is_flag(named))
		return error_usage(err, "--image is for a container, not %s; drop one of them",
				   confinement_names[asked]);
	if (other || (asked == CONFINEMENT_AUTO && !named))
		return 0;
	if (find(*settings, vendor, installation, &image, err) < 0)
		return -1;
	*settings = settings_with(*settings, &opt_image, image.digest);
	return 0;
}
