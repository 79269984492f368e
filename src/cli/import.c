/* `cordon import` stores the measurements of an exported file. Runs in the `cordon` process. */
#include "cli/evidence.h"
#include "cli/verb.h"

static int import_main(const struct settings *settings, struct error *err)
{
	return evidence_read(settings, true, err);
}

static const struct example examples[] = {
	{ "Import a colleague's file", "cordon import results.cordon" },
	{ 0 },
};

const struct verb verb_import = {
	.name = "import",
	.usage = "[OPTIONS] FILE",
	.summary = "add measurements from a file",
	.about = "Add the measurements in FILE, which `cordon export` or a person wrote, to "
		 "those that `cordon matrix` shows. They never count as a check of an agent "
		 "on this machine. Runs in FILE are added to those that `cordon runs` lists.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { evidence_options },
	.controls = true,
	.main = import_main,
};
