/*
 * `cordon image build` makes a container image that holds an agent. Runs in the `cordon` process.
 */
#include "adapter/image.h"

#include <stdio.h>

#include "base/path.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "sandbox/config/options.h"

static const struct opt opt_base = {
	.name = "base",
	.kind = OPT_TEXT,
	.value = "IMAGE",
	.help = "a local image to build on",
	.by_default = IMAGE_DEFAULT_BASE,
};

static int build_main(const struct settings *settings, struct error *err)
{
	const char *base = settings_text(settings, &opt_base), *workdir = path_current(err);
	struct installation installation;

	if (settings->words.count != 1)
		return error_usage(err, "name one vendor, as in `cordon image build codex`");
	const struct vendor *vendor = workdir ? vendor_find(*settings->words.at, err) : NULL;

	if (!vendor || vendor_locate(vendor, NULL, workdir, &installation, err) < 0)
		return -1;
	if (!installation.program)
		return error_usage(err,
				   "%s has no files, so any image will do; pass it with --image",
				   vendor->name);
	base = base ? base : IMAGE_DEFAULT_BASE;
	const char *digest = image_build(vendor, &installation, base, err);

	if (!digest)
		return -1;
	if (format_is_json(settings))
		print_json(json_pack("{s:{s:s,s:s,s:s,s:s,s:o}}", "image", "name",
				     image_name(vendor), "digest", digest, "base", base, "vendor",
				     vendor->name, "version", json_text(installation.version)));
	else
		printf("%s %s\nnext: cordon measure %s --confinement container\n",
		       image_name(vendor), digest, vendor->name);
	return 0;
}

static const struct opt *const build_flags[] = { &opt_base, &opt_format, &opt_quiet, NULL };

static const struct example examples[] = {
	{ "Build an image for Codex", "cordon image build codex" },
	{ 0 },
};

const struct verb verb_image_build = {
	.name = "image build",
	.usage = "[OPTIONS] VENDOR",
	.summary = "build a container image that holds an agent",
	.about = "Build a container image that holds the copy of an agent that is installed "
		 "here, for use with `--confinement container`. VENDOR names the agent, such "
		 "as claude-code or codex.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { build_flags },
	.controls = true,
	.main = build_main,
};
