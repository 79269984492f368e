/* `cordon verify` checks an exported file without storing it. Runs in the `cordon` process. */
#include "cli/evidence.h"
#include "cli/verb.h"

static int verify_main(const struct settings *settings, struct error *err)
{
	return evidence_read(settings, false, err);
}

static const struct example examples[] = {
	{ "Check a file against the keys that you trust",
	  "cordon verify --allowed-signers team.keys results.cordon" },
	{ 0 },
};

const struct verb verb_verify = {
	.name = "verify",
	.usage = "[OPTIONS] FILE",
	.summary = "check an exported file and its signature",
	.about = "Check the signature of a file from `cordon export`, and work out each "
		 "result again from the observations in it. Nothing is stored.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { evidence_options },
	.main = verify_main,
};
