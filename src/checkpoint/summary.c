/* Counts and words the changes between a checkpoint's listings. Runs in `cordon`. */
#include "checkpoint/summary.h"

#include <string.h>

#include "base/text.h"
#include "checkpoint/classify.h"
#include "checkpoint/contents.h"

/* The bytes of paths that each list in the journal may have. */
enum { JOURNAL_BYTES_LIMIT = 128 << 10 };

static bool records_commit(const char *line)
{
	const char *action = strchr(line, '\t');

	return action && (text_after(action, "\tcommit") || text_after(action, "\tcherry-pick") ||
			  text_after(action, "\trevert") || text_after(action, "\tam:") ||
			  strstr(action, ": Merge made by"));
}

/* Reads the lines that were appended to a reflog. Asking git would mean obeying the repository. */
static size_t commits_in(const struct checkpoint *checkpoint, const struct change *change)
{
	const uint64_t known = change->before ? change->before->size : 0;
	const void *mark = mem_mark();
	struct error ignored;
	struct buf log;
	size_t count = 0;

	if (entry_is_file(change->after) && change->after->size > known &&
	    contents_read(&checkpoint->store, &checkpoint->after, change->after, &log, &ignored) ==
		    0) {
		const struct strv lines = strv_split(log.data + known, '\n');

		strv_foreach(line, &lines)
			count += records_commit(line);
	}
	mem_release(mark);
	return count;
}

struct summary summary_of(const struct checkpoint *checkpoint)
{
	const struct changes changes = compare_listings(&checkpoint->before, &checkpoint->after);
	const struct scope *scope = &checkpoint->before.scope;
	struct summary summary = { .complete = changes.complete };

	list_foreach(change, &changes) {
		if (change->implied)
			continue;
		if (!classify_git_directory(scope, change->path)) {
			strv_push(&summary.paths[change->kind], scope_name(scope, change->path));
			continue;
		}
		if (text_ends(change->path, "/logs/HEAD"))
			summary.commits += commits_in(checkpoint, change);
		/* Even `git status` rewrites the index. */
		summary.git |=
			!text_ends(change->path, "/index") || change->kind != CHANGE_MODIFIED;
	}
	return summary;
}

bool summary_is_empty(const struct summary *summary)
{
	return !*summary_text(summary);
}

const char *summary_text(const struct summary *summary)
{
	struct strv parts = { 0 };

	for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
		const size_t count = summary->paths[kind].count;
		const char *noun = parts.count ? "" : count == 1 ? " file" : " files";

		if (count)
			strv_push(&parts,
				  mem_printf("%s %zu%s", change_kind_names[kind], count, noun));
	}
	if (summary->commits)
		strv_push(&parts, mem_printf("made %s", text_count(summary->commits, "commit")));
	else if (summary->git)
		strv_push(&parts, "changed git's own files");
	struct buf text = { 0 };

	for (size_t i = 0; i < parts.count; i++)
		buf_printf(&text, "%s%s",
			   !i			 ? ""
			   : i + 1 < parts.count ? ", "
						 : " and ",
			   parts.at[i]);
	return buf_text(&text);
}

json_t *summary_json(const struct summary *summary)
{
	json_t *object = json_object();
	bool complete = summary->complete;

	for (size_t kind = 0; kind < CHANGE_KIND_COUNT; kind++) {
		json_t *paths = json_array();
		size_t bytes = 0;

		strv_foreach(path, &summary->paths[kind])
			if ((bytes += strlen(path) + 1) <= JOURNAL_BYTES_LIMIT)
				json_array_append_new(paths, json_text(path));
		complete &= bytes <= JOURNAL_BYTES_LIMIT;
		json_object_set_new(object, change_kind_names[kind], paths);
	}
	json_object_update_new(object,
			       json_pack("{sIsbsb}", "commits", (json_int_t)summary->commits, "git",
					 summary->git, "complete", complete));
	return object;
}

json_t *summary_left_out(const struct listing *listing, size_t *count)
{
	json_t *array = json_array();
	size_t bytes = 0;

	*count = 0;
	list_foreach(entry, listing) {
		if (!entry->gap || entry->gap == GAP_HIDDEN)
			continue;
		const char *name = scope_name(&listing->scope, entry->path);

		++*count;
		if ((bytes += strlen(name) + strlen(gap_reason(entry->gap))) <= JOURNAL_BYTES_LIMIT)
			json_array_append_new(array, json_pack("{soss}", "path", json_text(name),
							       "reason", gap_reason(entry->gap)));
	}
	return array;
}
