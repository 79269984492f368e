/* Reads the logs that are named, checks the runs and prints the result. Runs in `cordon`. */
#include "cli/verify_runs.h"

#include <stdio.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/since_option.h"
#include "cli/verb.h"
#include "ledger/audit_lines.h"
#include "ledger/chain_verify.h"
#include "sandbox/config/audit_section.h"

const struct opt opt_verify_runs = {
	.name = "runs",
	.kind = OPT_SWITCH,
	.help = "check this machine's own record of runs, and not a file",
};

const struct opt opt_verify_log = {
	.name = "log",
	.kind = OPT_TEXT,
	.many = true,
	.value = "FILE",
	.help = "with --runs, also check against the lines of audit.syslog in this system log, or "
		"- for standard input",
	.by_default = "none",
};

struct tally {
	size_t of[INTEGRITY_COUNT];
	size_t faults, in_log, not_in_log;
};

static int read_logs(const struct settings *settings, json_t *log, struct error *err)
{
	const json_t *entry;
	const char *id;

	settings_foreach(file, settings, &opt_verify_log)
		if (audit_lines_read(log, file->text, err) < 0)
			return -1;
	json_object_foreach(log, id, entry)
		if (json_object_get(entry, "ours"))
			return 0;
	return error_set(err,
			 "the log has no line that cordon sent for uid %u on %s; give the plain "
			 "text that audit.syslog went to, such as `journalctl -t cordon`",
			 (unsigned int)host()->uid, host_machine_name());
}

/* Returns a new array of the findings from `since_ms` on, and counts them. */
static json_t *choose(json_t *findings, int64_t since_ms, struct tally *tally)
{
	json_t *runs = json_array(), *finding;
	const char *id;

	json_object_foreach(findings, id, finding) {
		const char *integrity = json_text_at(finding, "integrity");
		const json_t *in_log = json_object_get(finding, "in_log");

		if (clock_id_time(id) && clock_id_time(id) < since_ms)
			continue;
		json_t *run = json_pack("{ss}", "id", id);

		json_object_update(run, finding);
		json_array_append_new(runs, run);
		tally->of[text_index(integrity_names, integrity)]++;
		tally->faults += chain_is_fault(integrity);
		tally->in_log += json_is_true(in_log);
		tally->not_in_log += json_is_false(in_log);
	}
	return runs;
}

static void print_text(const json_t *runs, const struct tally *tally, bool with_log)
{
	struct strv counts = { 0 };
	const json_t *run;
	size_t i;

	json_array_foreach(runs, i, run) {
		const char *integrity = json_text_at(run, "integrity");

		if (chain_is_fault(integrity) || text_equal(integrity, "unchained") ||
		    json_object_get(run, "early") || json_object_get(run, "end_not_in_log"))
			printf("%s %s: %s\n", json_text_at(run, "id"), integrity,
			       text_escape(json_text_at(run, "detail")));
	}
	for (i = 0; i < INTEGRITY_COUNT; i++)
		if (tally->of[i])
			strv_push(&counts, mem_printf("%zu %s", tally->of[i], integrity_names[i]));
	printf("%s %s%s%s\n", tally->faults ? "FAILED: of" : "verified",
	       text_count(json_array_size(runs), "run"),
	       !counts.count   ? ""
	       : tally->faults ? ", "
			       : ": ",
	       strv_join(&counts, ", "));
	if (with_log)
		printf("the system's log has %zu of them, and cannot vouch for %zu\n",
		       tally->in_log, tally->not_in_log);
}

int verify_runs(const struct settings *settings, struct error *err)
{
	auto_json *log = settings_get(settings, &opt_verify_log) ? json_object() : NULL;
	struct tally tally = { 0 };
	int64_t since_ms;

	if (host()->run)
		return error_set(err,
				 "the record of runs is out of a run's reach; check it outside");
	/* The log is read first, so that it names nothing that is newer than the chain. */
	if (since_option_read(settings, &since_ms, err) < 0 ||
	    (log && (config_load_audit(err) < 0 || read_logs(settings, log, err) < 0)))
		return -1;
	auto_json *findings = chain_verify(log, err);

	if (!findings)
		return -1;
	auto_json *runs = choose(findings, since_ms, &tally);

	if (format_is_json(settings))
		print_json(json_pack("{sO}", "runs", runs));
	else
		print_text(runs, &tally, log != NULL);
	return tally.faults ? 1 : 0;
}
