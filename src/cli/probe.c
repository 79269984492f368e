/*
 * `cordon probe` tests this machine's confinements and prints the result. Runs in the `cordon`
 * process.
 */
#include <stdio.h>

#include "adapter/image.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "probe/record.h"
#include "report/probe.h"
#include "sandbox/config/options.h"

static const struct opt *const options[] = { &opt_image, &opt_format, &opt_quiet, NULL };

static int probe_main(const struct settings *settings, struct error *err)
{
	if (image_settle(&settings, NULL, NULL, err) < 0)
		return -1;
	auto_json *probe = probe_machine(settings_text(settings, &opt_image), err);
	struct buf text = { 0 };

	if (!probe)
		return -1;
	if (format_is_json(settings)) {
		print_json(json_incref(probe));
		return 0;
	}
	report_probe(&text, probe);
	(void)fputs(buf_text(&text), stdout);
	return 0;
}

static const struct opt_wording wording[] = {
	{ &opt_image, "also try a container, with this image", "none" },
	{ 0 },
};

static const struct example probe_examples[] = {
	{ "Test this machine", "cordon probe" },
	{ "Test every machine that has been added", "cordon probe --machine all" },
	{ 0 },
};

const struct verb verb_probe = {
	.name = "probe",
	.usage = "[OPTIONS]",
	.summary = "test which kinds of sandbox work on this machine",
	.about = "Test which kinds of sandbox, and which methods of blocking the network, "
		 "work on this machine. Each is tried for real, and one that fails is shown "
		 "with its cause and any known fix. No agent is started.",
	.examples = probe_examples,
	.wording = wording,
	.options = { options },
	.controls = true,
	.main = probe_main,
};

static const struct example machine_examples[] = {
	{ "Test the machine named box", "cordon machine probe-confinement box" },
	{ 0 },
};

const struct verb verb_machine_probe = {
	.name = "machine probe-confinement",
	.usage = "[OPTIONS] [NAME]",
	.summary = "the same as probe --machine NAME",
	.about = "Test which kinds of sandbox work on the machine NAME, or on this one if no "
		 "name is given. This is another spelling of `cordon probe --machine NAME`.",
	.examples = machine_examples,
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { options },
	.controls = true,
	.main = probe_main,
};
