/*
 * `cordon approve` shows the git settings and hooks that runs have left held, and applies or
 * discards them. Runs in the `cordon` process.
 */
#include <stdio.h>
#include <string.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/confirm.h"
#include "cli/run_operand.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "sandbox/config/custody.h"
#include "sandbox/git/store.h"
#include "sandbox/journal/journal.h"

enum { EXIT_DECLINED = 1 };

static const struct opt opt_discard = {
	.name = "discard",
	.kind = OPT_SWITCH,
	.help = "drop what is held, so that later runs do not get it either",
};

static const struct opt opt_digest = {
	.name = "digest",
	.kind = OPT_TEXT,
	.value = "DIGEST",
	.help = "go ahead only if what is held still has this digest",
	.by_default = "the digest of what is shown",
};

struct review {
	struct git_stores stores;
	struct git_entries *changes; /* One list for each store. */
	json_t *items;
	struct buf digests;
};

/* The directory whose held changes are meant: where the named run worked, or else this one. */
static const char *workspace_of(const struct strv *words, struct error *err)
{
	const char *id = NULL;

	if (!words->count || (words->count == 1 && text_equal(*words->at, RUN_OPERAND_LAST)))
		return path_current(err);
	const int found = words->count == 1
				  ? run_operand_resolve(*words->at, &(struct strv){ 0 }, &id, err)
				  : 0;

	if (found == 0)
		error_usage(err, "'%.200s' does not name one run; give an id from `cordon runs`",
			    strv_join(words, " "));
	if (found <= 0)
		return NULL;
	auto_json *run = journal_read(id, err);
	const char *workdir = json_text_at(json_object_get(run, "plan"), "workdir");

	if (run && !workdir)
		error_set(err, "the record of %s names no directory; approve from there", id);
	return workdir ? mem_dup(workdir) : NULL;
}

static json_t *value_json(const struct git_store *store, const struct buf *value)
{
	const struct strv values = strv_split_nul(value);

	if (!value->length)
		return json_null();
	if (!store->hooks)
		return json_texts(&values);
	return json_pack("{ssss}", "type",
			 *value->data == GIT_HOOK_LINK	       ? "link"
			 : *value->data == GIT_HOOK_EXECUTABLE ? "executable"
							       : "file",
			 "text", text_utf8(value->data + 1, value->length - 1));
}

/* extensions.worktreeConfig makes git obey further files, which a run may have written. */
static json_t *worktree_files(const char *gitdir)
{
	const struct strv names = file_list(path_join(gitdir, "worktrees"));
	struct strv files = { 0 };
	json_t *found = json_array();

	strv_push(&files, "config.worktree");
	strv_foreach(name, &names)
		strv_push(&files, mem_printf("worktrees/%s/config.worktree", name));
	strv_foreach(file, &files) {
		const char *path = path_join(gitdir, file);
		struct buf text = { 0 };
		struct error err;
		const bool read = file_read_beneath(gitdir, file, 1 << 20, &text, &err) == 0;

		if (read || path_exists(path))
			json_array_append_new(
				found,
				json_pack("{soso}", "file", json_text(path), "text",
					  json_text(read ? text_utf8(buf_text(&text), text.length)
							 : err.text)));
	}
	return found;
}

static int gather(struct review *review, size_t index, struct error *err)
{
	struct git_store *store = &review->stores.at[index];
	struct git_entries real;

	if (!path_exists(path_parent(store->path)))
		return 0;
	if (git_held_list(store, &review->changes[index], &real, err) < 0)
		return error_prefix(err, "%s", store->path);
	strv_foreach(notice, &store->notices)
		say("%s", notice);
	buf_puts(&review->digests, review->changes[index].count ? store->digest : "");
	list_foreach(change, &review->changes[index]) {
		json_t *item = json_pack("{sosssososo}", "file", json_text(store->path), "kind",
					 store->hooks ? "hook" : "setting", "name",
					 json_text(change->name), "old",
					 value_json(store, git_entries_get(&real, change->name)),
					 "new", value_json(store, &change->value));

		if (!store->hooks && text_equal(change->name, "extensions.worktreeconfig"))
			json_object_set_new(item, "enables",
					    worktree_files(path_parent(store->path)));
		json_array_append_new(review->items, item);
	}
	return 0;
}

/* Each line of a run's text gets a mark, so that none can pass for one of cordon's own. */
static void print_lines(const char *mark, const char *text)
{
	while (*text) {
		const size_t length = strcspn(text, "\n");

		printf("  %s %s\n", mark, text_escape_lines(mem_ndup(text, length)));
		text += length + (text[length] ? 1 : 0);
	}
}

static void print_value(const char *mark, const char *name, const json_t *value)
{
	const struct strv values = json_to_strv(value);

	strv_foreach(each, &values)
		printf("  %s %s = %s\n", mark, text_escape(name), text_escape(each));
	if (!json_is_object(value))
		return;
	printf("  %s %s (%s):\n", mark, text_escape(name), json_text_at(value, "type"));
	print_lines(mem_printf("%s    ", mark), json_text_at(value, "text"));
}

static void print_items(const json_t *items, const char *digest)
{
	const char *file = NULL;
	const json_t *item, *enabled;
	size_t i, j;

	json_array_foreach(items, i, item) {
		if (!text_equal(file, json_text_at(item, "file"))) {
			file = json_text_at(item, "file");
			printf("%s\n", text_escape(file));
		}
		print_value("-", json_text_at(item, "name"), json_object_get(item, "old"));
		print_value("+", json_text_at(item, "name"), json_object_get(item, "new"));
		json_array_foreach(json_object_get(item, "enables"), j, enabled) {
			printf("    git will then obey %s:\n",
			       text_escape(json_text_at(enabled, "file")));
			print_lines("+    ", json_text_at(enabled, "text"));
		}
	}
	printf("Digest: %s\n", digest);
}

static int review_all(struct review *review, const char **digest, struct error *err)
{
	json_array_clear(review->items);
	review->digests = (struct buf){ 0 };
	review->changes = mem_alloc((review->stores.count + 1) * sizeof(*review->changes));
	for (size_t i = 0; i < review->stores.count; i++) {
		review->stores.at[i].notices = (struct strv){ 0 };
		if (gather(review, i, err) < 0)
			return -1;
	}
	buf_puts(&review->digests, json_line(review->items));
	*digest = digest_bytes(review->digests.data, review->digests.length);
	return 0;
}

/* A live run can change what is held while the question waits, so it is all read again. */
static int decide(struct review *review, const char *shown, bool discard, struct error *err)
{
	const char *digest;

	if (review_all(review, &digest, err) < 0)
		return -1;
	if (!text_equal(digest, shown))
		return error_set(err, "what is held no longer has the digest that was shown, so "
				      "nothing was changed; review it again with `cordon approve`");
	for (size_t i = 0; i < review->stores.count; i++)
		if (review->changes[i].count &&
		    git_held_decide(&review->stores.at[i], &review->changes[i], discard, err) < 0)
			return error_prefix(err, "%s", review->stores.at[i].path);
	return 0;
}

static int approve_main(const struct settings *settings, struct error *err)
{
	const bool json = format_is_json(settings);
	const bool discard = settings_on(settings, &opt_discard);
	const char *workspace = workspace_of(&settings->words, err), *digest;
	const char *expected = settings_text(settings, &opt_digest);
	const struct strv agent_writable = custody_agent_writable(NULL);
	struct review review = { .items = json_keep(json_array()) };

	if (!workspace || git_store_find(workspace, &agent_writable, &review.stores, err) < 0 ||
	    review_all(&review, &digest, err) < 0)
		return -1;
	const bool any = json_array_size(review.items) > 0;
	int agreed = any && settings_on(settings, &opt_yes);

	if (any && !json) {
		print_items(review.items, digest);
		agreed = confirm(
			settings,
			discard ? "Discard these changes?"
				: "Your own git will obey these, and run any file that they "
				  "name. Apply them?",
			err);
	}
	if (agreed < 0 ||
	    (agreed && decide(&review, expected ? expected : digest, discard, err) < 0))
		return -1;
	if (json)
		print_json(json_pack("{sOsssbsb}", "held", review.items, "digest", digest,
				     "approved", agreed && !discard, "discarded",
				     agreed && discard));
	else if (!any)
		printf("Nothing is held for %s.\n", text_escape(workspace));
	else
		puts(!agreed ? "Nothing was changed." : discard ? "Discarded." : "Applied.");
	return any && !json && !agreed ? EXIT_DECLINED : 0;
}

static const struct example examples[] = {
	{ "Review what is held in this repository, and apply it", "cordon approve" },
	{ "Drop it instead", "cordon approve --discard" },
	{ "List it for a program, and change nothing", "cordon approve --format json" },
	{ 0 },
};

const struct verb verb_approve = {
	.name = "approve",
	.usage = "[OPTIONS] [RUN]",
	.summary = "apply git settings and hooks held from a run",
	.about = "Show the git settings and hooks that runs have changed and that could execute a "
		 "program, and apply them to the real repository once you agree. Until then they "
		 "work only inside runs. It covers all that is held for this checkout, or for the "
		 "one where RUN worked. With --format json it asks nothing, and changes nothing "
		 "without --yes.",
	.examples = examples,
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_yes, &opt_discard, &opt_digest, &opt_format,
						  NULL } },
	.controls = true,
	.main = approve_main,
};
