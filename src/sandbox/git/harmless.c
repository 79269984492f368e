/*
 * The allow-list of settings that reach the real repository unasked. A setting is judged by its
 * value too: a remote that is a path, for example, runs that repository's hooks at the next push.
 * Runs in the `cordon` process.
 */
#include <fnmatch.h>
#include <regex.h>
#include <string.h>

#include "base/text.h"
#include "sandbox/git/entries.h"

#define HOST "[A-Za-z0-9][A-Za-z0-9.-]*"
#define USER "[A-Za-z0-9_][A-Za-z0-9_.-]*@"
#define URL_PATH "[A-Za-z0-9_~/][A-Za-z0-9_~/.+-]*"
/* No password, no remote helper, and nothing that ssh could read as an option. */
#define URL "(https://|ssh://(" USER ")?)" HOST "(:[0-9]+)?/" URL_PATH "|" USER HOST ":" URL_PATH
#define SWITCH "true|false|yes|no|on|off|0|1"
#define REF "[^[:cntrl:] :-][^[:cntrl:] :]*"
#define LINE "[^[:cntrl:]]*"

enum condition {
	ALWAYS,
	/*
	 * The key is new. A changed URL would send the user's next push elsewhere, and once a
	 * remote is removed git reads its name as a path.
	 */
	ONLY_NEW,
	OF_KNOWN_REMOTE, /* The subsection names a remote that the real file has, or will have. */
	NAMES_KNOWN_REMOTE,
	TRACKS_KNOWN_REMOTE, /* The branch's `remote` is missing or known. */
};

static const struct {
	const char *key;   /* A pattern for fnmatch(). */
	const char *value; /* An extended regular expression, which each value must match whole. */
	enum condition condition;
} allowed[] = {
	{ "remote.*.url", URL, ONLY_NEW },
	{ "remote.*.fetch", "\\+?refs/heads/" REF ":refs/remotes/" REF, OF_KNOWN_REMOTE },
	{ "remote.*.tagopt", "--tags|--no-tags", OF_KNOWN_REMOTE },
	{ "remote.*.gh-resolved", REF, OF_KNOWN_REMOTE },
	{ "remote.pushdefault", REF, NAMES_KNOWN_REMOTE },
	{ "branch.*.remote", REF, NAMES_KNOWN_REMOTE },
	{ "branch.*.pushremote", REF, NAMES_KNOWN_REMOTE },
	{ "branch.*.merge", "refs/" REF, TRACKS_KNOWN_REMOTE },
	{ "branch.*.rebase", SWITCH "|merges", ALWAYS },
	{ "branch.*.description", "([^[:cntrl:]]|\n)*", ALWAYS },
	{ "branch.*.vscode-merge-base", REF, ALWAYS },
	{ "branch.*.github-pr-*", LINE, ALWAYS },
	{ "submodule.*.url", URL, ONLY_NEW },
	{ "submodule.*.active", SWITCH, ALWAYS },
	{ "user.name", LINE, ALWAYS },
	{ "user.email", LINE, ALWAYS },
	{ "core.autocrlf", SWITCH "|input", ALWAYS },
	{ "core.eol", "lf|crlf|native", ALWAYS },
	{ "core.filemode", SWITCH, ALWAYS },
	{ "core.quotepath", SWITCH, ALWAYS },
	{ "core.sparsecheckout", SWITCH, ALWAYS },
	{ "core.sparsecheckoutcone", SWITCH, ALWAYS },
	{ "index.sparse", SWITCH, ALWAYS },
	{ "pull.rebase", SWITCH "|merges", ALWAYS },
	{ "pull.ff", SWITCH "|only", ALWAYS },
	{ "push.default", "nothing|current|upstream|simple", ALWAYS },
	{ "push.autosetupremote", SWITCH, ALWAYS },
	{ "fetch.prune", SWITCH, ALWAYS },
	{ "merge.ff", SWITCH "|only", ALWAYS },
	{ "merge.conflictstyle", "merge|diff3|zdiff3", ALWAYS },
	{ "rebase.autostash", SWITCH, ALWAYS },
	{ "rebase.autosquash", SWITCH, ALWAYS },
	{ "rerere.enabled", SWITCH, ALWAYS },
	{ "init.defaultbranch", REF, ALWAYS },
	{ "lfs.repositoryformatversion", "0", ALWAYS },
	{ "advice.*", SWITCH, ALWAYS },
};

static bool all_match(const struct buf *value, const char *pattern)
{
	const struct strv values = strv_split_nul(value);
	bool matches = true;
	regex_t compiled;

	if (regcomp(&compiled, mem_printf("^(%s)$", pattern), REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	strv_foreach(each, &values)
		matches = matches && regexec(&compiled, each, 0, NULL, 0) == 0;
	regfree(&compiled);
	return matches;
}

static const char *subsection(const char *key)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	return first == last ? "" : mem_ndup(first + 1, (size_t)(last - first - 1));
}

static bool is_known_remote(const char *name, const struct git_entries *trusted,
			    const struct git_entries *later)
{
	const char *key = mem_printf("remote.%s.url", name);
	const struct buf *url = git_entries_get(later, key);

	if (git_entries_get(trusted, key)->length)
		return buf_equal(git_entries_get(trusted, key), url);
	return text_is_name(name) && url->length && all_match(url, URL);
}

static bool all_known_remotes(const struct buf *value, const struct git_entries *trusted,
			      const struct git_entries *later)
{
	const struct strv names = strv_split_nul(value);

	strv_foreach(name, &names)
		if (!text_equal(name, ".") && !is_known_remote(name, trusted, later))
			return false;
	return true;
}

static bool holds(enum condition condition, const struct git_entry *change,
		  const struct git_entries *trusted, const struct git_entries *later)
{
	const char *name = subsection(change->name);

	switch (condition) {
	case ALWAYS:
		return true;
	case ONLY_NEW:
		/* A remote that is named like a URL would take that URL's place. */
		return !git_entries_get(trusted, change->name)->length &&
		       (text_is_name(name) || !text_after(change->name, "remote."));
	case OF_KNOWN_REMOTE:
		return is_known_remote(name, trusted, later);
	case NAMES_KNOWN_REMOTE:
		return all_known_remotes(&change->value, trusted, later);
	case TRACKS_KNOWN_REMOTE:
		return all_known_remotes(
			git_entries_get(later, mem_printf("branch.%s.remote", name)), trusted,
			later);
	}
	return false;
}

bool git_change_is_harmless(const struct git_entry *change, const struct git_entries *trusted,
			    const struct git_entries *later)
{
	for (size_t i = 0; i < COUNT(allowed); i++)
		if (fnmatch(allowed[i].key, change->name, 0) == 0)
			return all_match(&change->value, allowed[i].value) &&
			       holds(allowed[i].condition, change, trusted, later);
	return false;
}
