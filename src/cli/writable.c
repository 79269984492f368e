/*
 * `cordon writable list` and `cordon writable clear` show and edit the record of paths that runs
 * could write. Runs in the `cordon` process.
 */
#include <stdio.h>

#include "base/text.h"
#include "cli/confirm.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "sandbox/config/writable.h"

static void print_entries(const json_t *entries)
{
	printf("%-10s  %-16s  %s\n", "since", "first run", "path");
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i);
		const char *since = json_text_at(entry, "since"), *run = json_text_at(entry, "run");

		printf("%-10.10s  %-16s  %s\n", text_escape(since ? since : "-"),
		       text_escape(run ? run : "-"), text_escape(json_text_at(entry, "path")));
	}
}

static int list_main(const struct settings *settings, struct error *err)
{
	auto_json *entries = writable_describe("/");

	(void)err;
	if (format_is_json(settings))
		print_json(json_pack("{sO}", "writable", entries));
	else if (json_array_size(entries))
		print_entries(entries);
	else
		puts("No run could write anywhere yet, apart from its own home directory.");
	return 0;
}

/* Returns the real path that `word` names, if the record has entries at or beneath it. */
static const char *recorded_path(const char *word, struct error *err)
{
	const char *workdir = path_current(err), *typed = workdir ? path_join(workdir, word) : NULL;
	const char *path = typed ? path_resolve_missing(typed, NULL) : NULL;

	if (!path) {
		if (typed)
			error_sys(err, "resolve", typed);
		return NULL;
	}
	const char *root = writable_root_of(path);

	if (root && !text_equal(root, path))
		error_usage(err,
			    "%s lies in %s, all of which a run could write; review and clear that",
			    path, root);
	else if (!root && !writable_beneath(path).count)
		error_usage(err, "no run could write %s; see `cordon writable list`", path);
	else
		return path;
	return NULL;
}

static int clear_main(const struct settings *settings, struct error *err)
{
	if (settings->words.count != 1)
		return error_usage(err, "name one path to clear; see `cordon writable list`");
	const char *path = recorded_path(*settings->words.at, err);
	const char *live = path ? writable_live_run(path) : NULL;

	if (!path)
		return -1;
	if (live)
		return error_set(err,
				 "run %s can still write in %s; clear it once that run has ended",
				 live, path);
	auto_json *entries = writable_describe(path);

	if (!format_is_json(settings))
		print_entries(entries);
	const int agreed = confirm(
		settings, "Have you reviewed the programs and links there, and do you trust them?",
		err);

	if (agreed <= 0)
		return agreed < 0 ? -1 : 1;
	if (writable_clear(path, err) < 0)
		return -1;
	if (format_is_json(settings))
		print_json(json_pack("{sO}", "cleared", entries));
	else
		puts("Cleared, until a run can write there again.");
	return 0;
}

const struct verb verb_writable_list = {
	.name = "writable list",
	.usage = "[OPTIONS]",
	.summary = "list the paths that runs could write",
	.about = "List every path that a run has been allowed to write. An agent may have left "
		 "programs and links there, so cordon runs no such program outside a sandbox, and "
		 "gives no access through a link that appeared after the first run.",
	.examples =
		(const struct example[]){ { "See what cordon distrusts", "cordon writable list" },
					  { 0 } },
	.options = { (const struct opt *const[]){ &opt_format, NULL } },
	.main = list_main,
};

const struct verb verb_writable_clear = {
	.name = "writable clear",
	.usage = "[OPTIONS] PATH",
	.summary = "trust a path again, once you have reviewed it",
	.about = "Take PATH, and each listed path beneath it, off the list of paths that runs "
		 "could write. cordon then trusts the programs and links that are there now, so "
		 "review them first. The next run that can write there puts it back on the list.",
	.examples = (const struct example[]){ { "Trust a project's files again",
						"cordon writable clear ~/src/app" },
					      { 0 } },
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_yes, &opt_format, NULL } },
	.controls = true,
	.main = clear_main,
};
