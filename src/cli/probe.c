#include <stdio.h>

#include "cli/say.h"
#include "cli/verb.h"
#include "adapter/image.h"
#include "probe/record.h"
#include "sandbox/config/options.h"
#include "report/probe.h"

static const struct opt *const options[] = { &opt_image, &opt_format, &opt_quiet, NULL };

static int probe_main(const struct settings *settings, struct error *err)
{
	if (image_settle(&settings, NULL, NULL, err) < 0)
		return -1;
	auto_json *probe = probe_machine(settings_text(settings, &opt_image), err);
	struct buf text = { 0 };

	if (!probe)
		return -1;
	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON) {
		print_json(json_incref(probe));
		return 0;
	}
	report_probe(&text, probe);
	(void)fputs(buf_text(&text), stdout);
	return 0;
}

const struct verb verb_probe = {
	.name = "probe",
	.usage = "[OPTIONS]",
	.summary = "measure which confinements and walls hold on this machine",
	.options = { options },
	.controls = true,
	.main = probe_main,
};

const struct verb verb_machine_probe = {
	.name = "machine probe-confinement",
	.usage = "[OPTIONS] [NAME]",
	.summary = "the same as probe, or as probe --machine NAME",
	.operands = OPERANDS_WORDS,
	.options = { options },
	.controls = true,
	.main = probe_main,
};
