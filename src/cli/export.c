/* `cordon export` writes measurements to a file, and can sign it. Runs in the `cordon` process. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/evidence.h"
#include "cli/machine_option.h"
#include "cli/say.h"
#include "cli/since_option.h"
#include "cli/verb.h"
#include "gate/replay.h"
#include "ledger/signature.h"
#include "probe/inventory.h"
#include "sandbox/config/files.h"

static const struct opt opt_output = {
	.name = "output",
	.letter = 'o',
	.kind = OPT_TEXT,
	.value = "FILE",
	.help = "the file to write, or - for standard output",
	.by_default = "none; it is required",
};

static const struct opt opt_sign = {
	.name = "sign",
	.kind = OPT_PATH,
	.value = "KEY",
	.help = "sign with this ssh key, into FILE.sig",
	.by_default = "unsigned",
};

static const struct opt opt_runs = {
	.name = "runs",
	.kind = OPT_SWITCH,
	.help = "add the journals of runs, with what `cordon verify --runs` finds of each",
};

static const struct opt *const options[] = { &opt_output, &opt_sign,   &opt_machine, &opt_runs,
					     &opt_since,  &opt_config, NULL };

/*
 * Checks that the output file is safe to replace. It is renamed into place, which would destroy a
 * device, a link, the ledger or the signing key.
 */
static int check_target(const char *file, const char *key, struct error *err)
{
	struct stat target, secret;

	if (!file)
		return error_usage(err, "say where to write: -o FILE");
	if (text_equal(file, "-"))
		return key ? error_usage(err, "--sign writes FILE.sig, so it needs -o FILE") : 0;
	if (lstat(file, &target) < 0)
		return 0;
	if (!S_ISREG(target.st_mode))
		return error_usage(err, "%s is not a regular file; name one, or use -o -", file);
	const char *state = path_resolve(dirs()->state, NULL), *real = path_resolve(file, NULL);

	if (state && real && path_within(real, state))
		return error_usage(err, "%s is among cordon's own records; write to another file",
				   file);
	if (key && stat(key, &secret) == 0 && secret.st_dev == target.st_dev &&
	    secret.st_ino == target.st_ino)
		return error_usage(err, "%s is the signing key; write to another file", file);
	return 0;
}

/*
 * Adds this machine's inventory and decisions. A faulty configuration leaves out the decisions and
 * not the measurements, unless --config named it.
 */
static int describe_here(const struct settings *flags, struct export_choice *choice,
			 struct error *err)
{
	const json_t *inventory = json_keep(inventory_take(DIGEST_MEASURED));
	struct settings *settings = settings_copy(flags);
	struct error unread = { 0 };
	struct strv skipped = { 0 };

	choice->inventory = json_line(inventory);
	if (config_load(settings, settings_get(flags, &opt_config) ? err : &unread) == 0)
		choice->decisions = json_keep(replay_record_all(settings, inventory, &skipped));
	else if (settings_get(flags, &opt_config))
		return -1;
	else
		say("the export holds no decision: %s", unread.text);
	strv_foreach(sentence, &skipped)
		say("%s", sentence);
	return 0;
}

static int export_main(const struct settings *settings, struct error *err)
{
	const char *file = settings_text(settings, &opt_output);
	const char *key = settings_text(settings, &opt_sign);
	const char *machine = settings_text(settings, &opt_machine);
	struct export_choice choice = { .is_signed = key != NULL,
					.runs = settings_on(settings, &opt_runs) };
	struct machines machines = { 0 };
	struct export_counts counts = { 0 };

	if (!choice.runs && settings_get(settings, &opt_since))
		return error_usage(err, "--since chooses among runs, so it needs --runs");
	if (since_option_read(settings, &choice.since_ms, err) < 0 ||
	    check_target(file, key, err) < 0 || ledger_select(machine, &machines, err) < 0)
		return -1;
	choice.machine = text_equal(machine, LEDGER_ALL) ? NULL : machine;
	if (machines.at->local && describe_here(settings, &choice, err) < 0)
		return -1;
	const bool to_stdout = text_equal(file, "-");

	if (to_stdout ? export_write(&choice, stdout, &counts, err) < 0
		      : export_save(&choice, file, key, &counts, err) < 0)
		return -1;
	if (counts.faulty_runs)
		say("the export says that %zu of its runs do not verify; see `cordon verify "
		    "--runs`",
		    counts.faulty_runs);
	if (to_stdout)
		return 0;
	say("wrote %s to %s, %s", evidence_count(&counts), file,
	    key ? mem_printf("signed in %s", signature_path(file)) : "unsigned");
	return 0;
}

static const struct opt_wording wording[] = {
	{ &opt_machine, "whose measurements to write: a machine's name, local or all", NULL },
	{ 0 },
};

static const struct example examples[] = {
	{ "Export this machine's measurements, signed",
	  "cordon export -o results.cordon --sign ~/.ssh/id_ed25519" },
	{ "Add the runs of the last 90 days",
	  "cordon export -o results.cordon --runs --since 90d" },
	{ 0 },
};

const struct verb verb_export = {
	.name = "export",
	.usage = "-o FILE [OPTIONS]",
	.summary = "write measurements to a file, to share them",
	.about = "Write measurements and probes, with the output that they kept, to one file "
		 "that `cordon verify` and `cordon import` can read elsewhere. It also holds what "
		 "`cordon decide` answers in this directory for each agent, for `cordon decide "
		 "--from`.",
	.examples = examples,
	.wording = wording,
	.options = { options },
	.main = export_main,
};
