/* Finds and removes old journals, in the cordon process. */
#include "sandbox/journal/retention.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/journal/audit.h"
#include "sandbox/journal/chain.h"
#include "sandbox/journal/journal.h"

/* That many ids fit into a link, whatever their length, and into a log line if cordon made them. */
enum { RUNS_IN_MARK = 30, HOUR_MS = 3600 * 1000 };

static int64_t keep_ms(void)
{
	return audit_settings().keep_ms ? audit_settings().keep_ms
					: (int64_t)RETENTION_DAYS * 24 * HOUR_MS;
}

/* Returns -1 if there is no such file. */
static int64_t age_ms(const char *path)
{
	struct stat status;

	return stat(path, &status) < 0 ? -1 : (int64_t)difftime(time(NULL), status.st_mtime) * 1000;
}

bool retention_is_due(void)
{
	const char *stamp = path_join(dirs()->state, "runs/.pruned");
	const int64_t age = age_ms(stamp);
	struct error ignored;

	if (age >= 0 && age < HOUR_MS && age < keep_ms())
		return false;
	file_replace(stamp, "", 0, 0600, &ignored);
	return true;
}

/* With `audit.keep` there is no limit on the count, or many short runs could push a record out. */
struct strv retention_expired(void)
{
	const struct strv ids = journal_list();
	struct strv expired = { 0 };

	for (size_t i = 0; i < ids.count; i++) {
		const char *id = ids.at[i];
		const bool surplus = !audit_settings().keep_ms && ids.count - i > RETENTION_COUNT;

		if (text_is_name(id) && (surplus || age_ms(journal_path(id)) > keep_ms()) &&
		    !journal_is_live(id))
			strv_push(&expired, id);
	}
	return expired;
}

/* The mark comes first, so that a cordon that is killed here leaves no journal missing. */
static int remove_batch(const struct strv *ids, struct error *err)
{
	auto_json *mark =
		json_pack("{sosI}", "runs", json_texts(ids), "keep_ms", (json_int_t)keep_ms());
	struct seal link;

	if (chain_add("pruned", json_incref(mark), &link, err) < 0)
		return -1;
	audit_log("pruned", *ids->at, &link, json_incref(mark));
	strv_foreach(id, ids)
		if (unlink(journal_path(id)) < 0 && errno != ENOENT)
			return error_sys(err, "unlink", journal_path(id));
	return 0;
}

int retention_remove(const struct strv *ids, struct error *err)
{
	struct strv batch = { 0 };

	for (size_t i = 0; i < ids->count; i++) {
		strv_push(&batch, ids->at[i]);
		if (batch.count < RUNS_IN_MARK && i + 1 < ids->count)
			continue;
		if (remove_batch(&batch, err) < 0)
			return -1;
		batch = (struct strv){ 0 };
	}
	return 0;
}
