#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/evidence.h"
#include "cli/machine_option.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "ledger/signature.h"
#include "probe/inventory.h"

static const struct opt opt_output = {
	.name = "output",
	.letter = 'o',
	.kind = OPT_TEXT,
	.value = "FILE",
	.help = "where to write, or - for standard output",
};

static const struct opt opt_sign = {
	.name = "sign",
	.kind = OPT_PATH,
	.value = "KEY",
	.help = "sign with this ssh key, into FILE.sig",
};

static const struct opt *const options[] = { &opt_output, &opt_sign, &opt_machine, NULL };

/* The file is replaced whole, which must not happen to a device, a link, the ledger or the key. */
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

static int save(const char *file, const struct buf *bytes, const char *key, struct error *err)
{
	const char *signature = key ? signature_make(bytes, key, err) : NULL;

	if ((key && !signature) || file_replace(file, bytes->data, bytes->length, 0644, err) < 0)
		return -1;
	if (signature)
		return file_replace(signature_path(file), signature, strlen(signature), 0644, err);
	unlink(signature_path(file)); /* It signed what the file held before. */
	return 0;
}

static int export_main(const struct settings *settings, struct error *err)
{
	const char *file = settings_text(settings, &opt_output);
	const char *key = settings_text(settings, &opt_sign);
	const char *machine = settings_text(settings, &opt_machine);
	struct export_choice choice = { .is_signed = key != NULL };
	struct machines machines = { 0 };
	struct export_counts tally = { 0 };
	struct buf bytes = { 0 };

	if (check_target(file, key, err) < 0 || ledger_select(machine, &machines, err) < 0)
		return -1;
	choice.machine = text_equal(machine, LEDGER_ALL) ? NULL : machine;
	if (machines.at->local)
		choice.inventory = json_line(json_keep(inventory_take(true)));
	if (export_write(&choice, &bytes, &tally, err) < 0)
		return -1;
	if (text_equal(file, "-")) {
		(void)fwrite(bytes.data, 1, bytes.length, stdout);
		return 0;
	}
	if (save(file, &bytes, key, err) < 0)
		return -1;
	say("wrote %s to %s, %s", evidence_count(&tally), file,
	    key ? mem_printf("signed in %s", signature_path(file)) : "unsigned");
	return 0;
}

const struct verb verb_export = {
	.name = "export",
	.usage = "-o FILE [OPTIONS]",
	.summary = "write cells, probes and kept output to one file",
	.options = { options },
	.main = export_main,
};
