/*
 * `cordon decide` prints whether agents can work confined, from this machine's records or from an
 * export. Runs in the `cordon` process.
 */
#include "cli/decide.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/evidence.h"
#include "cli/machine_option.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "gate/replay.h"
#include "report/decision.h"

static const int exit_codes[] = { [DECISION_YES] = 0, [DECISION_NO] = 1, [DECISION_UNKNOWN] = 3 };

static const struct opt opt_require = {
	.name = "require",
	.kind = OPT_CHOICE,
	.many = true,
	.commas = true,
	.choices = claim_keys,
	.value = "CLAIM[,...]",
	.help = "let these claims decide the exit status",
	.by_default = "the overall answer decides it",
};

const struct opt opt_from = {
	.name = "from",
	.kind = OPT_PATH,
	.value = "EXPORT",
	.help = "recompute the decisions in this file from its evidence, and say who signed it",
	.by_default = "decide for this machine",
};

static const struct opt *const options[] = {
	&opt_require, &opt_from, &opt_allowed_signers, &opt_format, NULL,
};

/* These shape the question. An export's question was fixed when it was written. */
static const struct opt *const question_options[] = {
	&opt_confinement,
	&opt_vendor_sandbox,
	&opt_read_only_seat,
	&opt_image,
	&opt_seat,
	&opt_config,
	NULL,
};

struct replies {
	struct vendor_answers answers;
	/* What was asked of an export that holds no such decision. A member may be NULL. */
	struct {
		struct unanswered {
			const char *machine, *vendor;
		} * at;
		size_t count;
	} missing;
	const char *signer;
};

static int decide_here(const struct settings *settings, const struct strv *vendors,
		       struct replies *replies, struct error *err)
{
	if (!vendors->count)
		return error_usage(err, "name one vendor or more, as in `cordon decide codex`");
	if (settings_get(settings, &opt_allowed_signers))
		return error_usage(err, "--allowed-signers checks an export; add --from EXPORT");
	strv_foreach(name, vendors) {
		const struct vendor *vendor = vendor_find(name, err);
		struct vendor_answer answer = { 0 };

		if (!vendor || answer_here(settings, vendor, &answer, err) < 0)
			return -1;
		list_push(&replies->answers, answer);
	}
	return 0;
}

/*
 * Takes one machine's decision for `vendor`. NULL stands for each vendor that was measured there,
 * since every machine also has built-in agents that nobody may use.
 */
static void take(const struct vendor_answers *all, const char *machine, const char *vendor,
		 struct replies *replies)
{
	const size_t before = replies->answers.count;
	struct strv unmeasured = { 0 };

	list_foreach(answer, all) {
		const char *name = answer->report.lookup.cell.key.vendor;

		if (!text_equal(answer->machine, machine))
			continue;
		if (vendor ? text_equal(name, vendor) : answer->replay->measured)
			list_push(&replies->answers, *answer);
		else if (!vendor)
			strv_push(&unmeasured, name);
	}
	if (unmeasured.count)
		say("never measured on %s, and left out unless you name them: %s", machine,
		    strv_join(&unmeasured, ", "));
	if (replies->answers.count == before)
		list_push(&replies->missing, (struct unanswered){ machine, vendor });
}

static int decide_from(const struct settings *settings, const struct strv *vendors,
		       struct replies *replies, struct error *err)
{
	const char *file = settings_text(settings, &opt_from);
	const char *only = settings_text(settings, &opt_machine);
	struct export_origin origin = { 0 };
	struct vendor_answers all = { 0 };
	struct strv machines = { 0 };
	struct buf bytes;

	for (const struct opt *const *opt = question_options; *opt; opt++)
		if (settings_get(settings, *opt))
			return error_usage(err, "--from judges the policy in the export; drop --%s",
					   (*opt)->name);
	if (export_load(file, &bytes, err) < 0)
		return -1;
	if (evidence_find_signer(settings, file, &bytes, false, &origin, err) < 0)
		return error_prefix(err, "%s", file);
	const int result = replay_export(&bytes, &origin, &all, &machines, err);

	json_keep(all.held);
	if (result < 0)
		return error_prefix(err, "%s", file);
	replies->signer = origin.signer;
	only = text_equal(only, LEDGER_ALL) ? NULL : only;
	if (only && !strv_has(&machines, only))
		return error_usage(err, "%s has no machine %s; it has: %s", file, only,
				   strv_join(&machines, ", "));
	strv_foreach(machine, &machines) {
		if (only && !text_equal(machine, only))
			continue;
		if (!vendors->count)
			take(&all, machine, NULL, replies);
		strv_foreach(vendor, vendors)
			take(&all, machine, vendor, replies);
	}
	if (!machines.count)
		list_push(&replies->missing, (struct unanswered){ 0 });
	return 0;
}

static const char *why_missing(const struct unanswered *missing)
{
	return mem_printf("the export holds no decision%s%s%s%s", missing->vendor ? " for " : "",
			  missing->vendor ? missing->vendor : "", missing->machine ? " on " : "",
			  missing->machine ? missing->machine : "");
}

static void print_text(const struct replies *replies, unsigned required)
{
	struct buf out = { 0 };

	list_foreach(answer, &replies->answers) {
		buf_puts(&out, out.length ? "\n" : "");
		report_decision(&out, answer, required);
	}
	list_foreach(missing, &replies->missing)
		buf_printf(&out, "%sunknown: %s (it is %s); measure it there, and export again\n",
			   out.length ? "\n" : "", text_escape(why_missing(missing)),
			   replies->signer
				   ? mem_printf("signed by %s", text_escape(replies->signer))
				   : "unsigned");
	(void)fputs(buf_text(&out), stdout);
}

static json_t *decisions_json(const struct replies *replies, unsigned required)
{
	json_t *list = json_array();

	list_foreach(answer, &replies->answers)
		json_array_append_new(list, report_decision_json(answer, required));
	list_foreach(missing, &replies->missing)
		json_array_append_new(list, json_pack("{so so ss so sb so}", "vendor",
						      json_text(missing->vendor), "machine",
						      json_text(missing->machine), "answer",
						      decision_names[DECISION_UNKNOWN], "error",
						      json_text(why_missing(missing)), "signed",
						      replies->signer != NULL, "signer",
						      json_text(replies->signer)));
	return list;
}

static int decide_main(const struct settings *settings, struct error *err)
{
	const bool replayed = settings_get(settings, &opt_from);
	struct replies replies = { 0 };
	struct strv vendors = { 0 };
	unsigned required = 0;

	strv_foreach(word, &settings->words)
		strv_push_once(&vendors, word);
	settings_foreach(claim, settings, &opt_require)
		required |= 1U << claim->number;
	if ((replayed ? decide_from : decide_here)(settings, &vendors, &replies, err) < 0)
		return -1;
	if (format_is_json(settings)) {
		auto_json *list = decisions_json(&replies, required);

		print_json(settings->words.count == 1 && json_array_size(list) == 1
				   ? json_incref(json_array_get(list, 0))
				   : json_pack("{sO}", "decisions", list));
	} else {
		print_text(&replies, required);
	}
	enum decision overall = replies.missing.count ? DECISION_UNKNOWN : DECISION_YES;

	list_foreach(answer, &replies.answers)
		overall =
			decision_both(overall, decision_report_outcome(&answer->report, required));
	return exit_codes[overall];
}

static const struct opt_wording wording[] = {
	{ &opt_confinement, "ask about this kind of sandbox", "auto, which is any" },
	{ &opt_read_only_seat, "ask about runs with a read-only home directory", NULL },
	{ 0 },
};

static const struct example examples[] = {
	{ "Ask about Codex", "cordon decide codex" },
	{ "Fail a CI job unless both agents are jailed and cut off",
	  "cordon decide codex claude-code --require vendor_jailed,egress_cut" },
	{ "Ask every machine, for a script", "cordon decide codex --machine all --format json" },
	{ "Replay a signed export",
	  "cordon decide --from results.cordon --allowed-signers team.keys" },
	{ 0 },
};

const struct verb verb_decide = {
	.name = "decide",
	.usage = "[OPTIONS] VENDOR...",
	.summary = "answer whether an agent can work confined here",
	.about =
		"Answer whether an agent can work confined on this machine, from the "
		"measurements already taken and the configuration in force in this directory. It "
		"prints that policy, and says no to each claim that the policy undoes. Each VENDOR "
		"names an agent, such as claude-code or codex; with --from, the default is each "
		"one that was measured. The exit status is 0 if every answer is yes, 1 if any is "
		"no, and 3 if no current measurement settles one.",
	.examples = examples,
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { options, question_options },
	.configured = true,
	.main = decide_main,
};
