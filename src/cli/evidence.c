/*
 * Checks an exported file's signature and prints what the file held. Runs in the `cordon` process.
 */
#include "cli/evidence.h"

#include <stdio.h>

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "ledger/signature.h"

const struct opt opt_allowed_signers = {
	.name = "allowed-signers",
	.kind = OPT_PATH,
	.value = "FILE",
	.help = "require a signature by a key in this file, which has ssh-keygen's format",
	.by_default = "~/.config/cordon/allowed_signers, if it exists",
};

const struct opt *const evidence_options[] = { &opt_allowed_signers, &opt_format, NULL };

/*
 * Checks the file's signature and records its signer. Anyone can strip a signature, so `verify`
 * requires one whenever a list of signers exists. `import` accepts an unsigned file and records it
 * as unsigned, unless --allowed-signers was given.
 */
int evidence_find_signer(const struct settings *settings, const char *file, const struct buf *bytes,
			 bool store, struct export_origin *origin, struct error *err)
{
	const char *named = settings_text(settings, &opt_allowed_signers);
	const char *signers = named ? named : path_join(dirs()->config, "allowed_signers");
	const char *signature = signature_path(file);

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

const char *evidence_count(const struct export_counts *counts)
{
	return mem_printf("%s%s and %s of %s",
			  counts->runs ? mem_printf("%s, ", text_count(counts->runs, "run")) : "",
			  text_count(counts->cells, "cell"), text_count(counts->probes, "probe"),
			  text_count(counts->machines, "machine"));
}

static void print_text(const struct export_counts *counts, const char *signer, bool store)
{
	struct strv verdicts = { 0 };

	printf("%s %s, %s\n", store ? "imported" : "verified", evidence_count(counts),
	       signer ? mem_printf("signed by %s", text_escape(signer)) : "unsigned");
	for (size_t i = 0; i < COUNT(counts->verdicts); i++)
		if (counts->verdicts[i])
			strv_push(&verdicts,
				  mem_printf("%zu %s", counts->verdicts[i], verdict_names[i]));
	if (verdicts.count)
		printf("verdicts recomputed: %s\n", strv_join(&verdicts, ", "));
	if (counts->by_hand)
		printf("%s taken by hand\n", text_count(counts->by_hand, "cell"));
	if (store)
		printf("%zu new, %zu already in the ledger\n", counts->added,
		       counts->cells + counts->probes - counts->added);
	if (store && counts->runs)
		printf("%s added\n", text_count(counts->added_runs, "run"));
	if (counts->faulty_runs)
		printf("FAILED: %s did not verify when this was exported; see the `integrity` of "
		       "each\n",
		       text_count(counts->faulty_runs, "run"));
	if (counts->disputed_runs)
		printf("disputed: for %s, another journal is stored under the same id, and is "
		       "kept\n",
		       text_count(counts->disputed_runs, "run"));
	if (counts->disputed)
		printf("disputed: for %s, the ledger has another verdict under the same id, and "
		       "keeps it\n",
		       text_count(counts->disputed, "cell"));
}

static json_t *summary_of(const struct export_counts *counts, const char *signer, bool store)
{
	json_t *verdicts = json_object();

	for (size_t i = 0; i < COUNT(counts->verdicts); i++)
		json_object_set_new(verdicts, verdict_names[i],
				    json_integer((json_int_t)counts->verdicts[i]));
	json_t *summary =
		json_pack("{sb so sI sI sI sI so so* so*}", "signed", signer != NULL, "signer",
			  json_text(signer), "machines", (json_int_t)counts->machines, "probes",
			  (json_int_t)counts->probes, "cells", (json_int_t)counts->cells, "by_hand",
			  (json_int_t)counts->by_hand, "verdicts", verdicts, "added",
			  store ? json_integer((json_int_t)counts->added) : NULL, "disputed",
			  store ? json_integer((json_int_t)counts->disputed) : NULL);

	if (counts->runs)
		json_object_update_new(summary,
				       json_pack("{sIsI}", "runs", (json_int_t)counts->runs,
						 "faulty_runs", (json_int_t)counts->faulty_runs));
	if (counts->runs && store)
		json_object_update_new(
			summary, json_pack("{sIsI}", "added_runs", (json_int_t)counts->added_runs,
					   "disputed_runs", (json_int_t)counts->disputed_runs));
	return summary;
}

int evidence_read(const struct settings *settings, bool store, struct error *err)
{
	struct export_origin origin = { 0 };
	struct export_counts counts;
	struct buf bytes;

	if (settings->words.count != 1)
		return error_usage(err, "name one file, as `cordon export` wrote it");
	if (export_load(*settings->words.at, &bytes, err) < 0)
		return -1;
	if (evidence_find_signer(settings, *settings->words.at, &bytes, store, &origin, err) < 0 ||
	    (store ? export_import : export_check)(&bytes, &origin, &counts, err) < 0)
		return error_prefix(err, "%s%s", store ? "nothing imported from " : "",
				    *settings->words.at);
	if (format_is_json(settings))
		print_json(summary_of(&counts, origin.signer, store));
	else
		print_text(&counts, origin.signer, store);
	return !store && counts.faulty_runs ? 1 : 0;
}
