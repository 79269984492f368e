#include "cli/evidence.h"

#include <stdio.h>

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "ledger/signature.h"

static const struct opt opt_allowed_signers = {
	.name = "allowed-signers",
	.kind = OPT_PATH,
	.value = "FILE",
	.help = "insist on a signature by a key in this file (see ssh-keygen)",
};

const struct opt *const evidence_options[] = { &opt_allowed_signers, &opt_format, NULL };

/*
 * Anyone can strip a signature, so once there is a list of signers `verify` wants one. `import`
 * records that there was none, unless the list was named.
 */
static int find_signer(const struct settings *settings, const struct buf *bytes, bool store,
		       struct export_origin *origin, struct error *err)
{
	const char *named = settings_text(settings, &opt_allowed_signers);
	const char *signers = named ? named : path_join(dirs()->config, "allowed_signers");
	const char *signature = signature_path(*settings->words.at);

	if (!path_exists(signature)) {
		if (named || (!store && path_exists(signers)))
			return error_set(err, "it has no signature (%s) to check against %s",
					 signature, signers);
		return 0;
	}
	if (!path_exists(signers))
		return error_set(err,
				 "it is signed, but there is no %s; list the keys that you trust "
				 "there, or name a list with --allowed-signers",
				 signers);
	origin->signer = signature_check(bytes, signature, signers, err);
	return origin->signer ? 0 : -1;
}

static const char *counted(size_t count, const char *noun)
{
	return mem_printf("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *evidence_count(const struct export_counts *tally)
{
	return mem_printf("%s and %s of %s", counted(tally->cells, "cell"),
			  counted(tally->probes, "probe"), counted(tally->machines, "machine"));
}

static void print_text(const struct export_counts *tally, const char *signer, bool store)
{
	struct strv verdicts = { 0 };

	printf("%s %s, %s\n", store ? "imported" : "verified", evidence_count(tally),
	       signer ? mem_printf("signed by %s", text_escape(signer)) : "unsigned");
	for (size_t i = 0; i < COUNT(tally->verdicts); i++)
		if (tally->verdicts[i])
			strv_push(&verdicts,
				  mem_printf("%zu %s", tally->verdicts[i], verdict_names[i]));
	if (verdicts.count)
		printf("verdicts recomputed: %s\n", strv_join(&verdicts, ", "));
	if (tally->by_hand)
		printf("%s taken by hand\n", counted(tally->by_hand, "cell"));
	if (store)
		printf("%zu new, %zu already in the ledger\n", tally->added,
		       tally->cells + tally->probes - tally->added);
	if (tally->disputed)
		printf("disputed: for %s, the ledger has another verdict under the same id, and "
		       "keeps it\n",
		       counted(tally->disputed, "cell"));
}

static json_t *summary_of(const struct export_counts *tally, const char *signer, bool store)
{
	json_t *verdicts = json_object();

	for (size_t i = 0; i < COUNT(tally->verdicts); i++)
		json_object_set_new(verdicts, verdict_names[i],
				    json_integer((json_int_t)tally->verdicts[i]));
	return json_pack("{sb so sI sI sI sI so so* so*}", "signed", signer != NULL, "signer",
			 json_text(signer), "machines", (json_int_t)tally->machines, "probes",
			 (json_int_t)tally->probes, "cells", (json_int_t)tally->cells, "by_hand",
			 (json_int_t)tally->by_hand, "verdicts", verdicts, "added",
			 store ? json_integer((json_int_t)tally->added) : NULL, "disputed",
			 store ? json_integer((json_int_t)tally->disputed) : NULL);
}

int evidence_read(const struct settings *settings, bool store, struct error *err)
{
	struct export_origin origin = { 0 };
	struct export_counts tally;
	struct buf bytes;

	if (settings->words.count != 1)
		return error_usage(err, "name one file, as `cordon export` wrote it");
	if (export_load(*settings->words.at, &bytes, err) < 0)
		return -1;
	if (find_signer(settings, &bytes, store, &origin, err) < 0 ||
	    (store ? export_import : export_check)(&bytes, &origin, &tally, err) < 0)
		return error_prefix(err, "%s%s", store ? "nothing imported from " : "",
				    *settings->words.at);
	if (settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON)
		print_json(summary_of(&tally, origin.signer, store));
	else
		print_text(&tally, origin.signer, store);
	return 0;
}
