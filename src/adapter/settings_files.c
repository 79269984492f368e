/*
 * Reads a vendor's settings files, and makes and undoes cordon's change to the one in the seat.
 * Runs in the supervisor or a measurement worker.
 */
#include "adapter/settings.h"

#include <string.h>

#include "adapter/carry.h"
#include "adapter/profile.h"
#include "adapter/settings_tree.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/*
 * This file in the seat lets the next run undo cordon's change to the vendor's settings file. It
 * holds {"was": the file's text before the change, "set": the JSON that cordon wrote}.
 */
#define UNDO_FILE ".cordon/undo.json"
#define NOTHING_TO_UNDO "{}\n"

static bool same(const json_t *a, const json_t *b)
{
	return a && b ? json_equal(a, b) : a == b;
}

/* Reverts in `now` cordon's change from `was` to `set`, and keeps any change made since. */
static void undo(json_t *now, json_t *was, json_t *set)
{
	auto_json *keys = json_object();
	const char *key;
	json_t *unused;

	json_object_update(keys, was);
	json_object_update(keys, set);
	json_object_foreach(keys, key, unused) {
		json_t *before = json_object_get(was, key), *ours = json_object_get(set, key);
		json_t *current = json_object_get(now, key);

		if (same(current, ours) && before)
			json_object_set(now, key, before);
		else if (same(current, ours))
			json_object_del(now, key);
		else if (json_is_object(current) && json_is_object(ours))
			undo(current, before, ours);
	}
}

static const char *pretty(json_t *value)
{
	return tree_write(value, SETTINGS_JSON);
}

/* Returns the contents of `path` as text. A NUL would hide what follows it, so it is an error. */
static const char *as_text(const struct buf *text, const char *path, struct error *err)
{
	if (strlen(buf_text(text)) == text->length)
		return buf_text(text);
	error_set(err, "%s is not UTF-8 text", path);
	return NULL;
}

static const char *read_beneath(const char *directory, const char *name, struct error *err)
{
	struct buf text = { 0 };

	if (file_read_beneath(directory, name, VENDOR_SETTINGS_LIMIT, &text, err) < 0)
		return NULL;
	return as_text(&text, path_join(directory, name), err);
}

static bool is_per_process(const char *path)
{
	return path_within(path, "/proc") || path_within(path, "/dev");
}

const char *vendor_settings_follow(const char *path, struct error *err)
{
	struct path_links links = { 0 };
	const char *real = path_resolve_missing(path, &links);
	bool differs = real && is_per_process(real);
	struct buf text = { 0 };
	struct stat status;

	list_foreach(link, &links)
		differs = differs || is_per_process(link->path);
	if (differs)
		error_set(err, "%s leads into /proc or /dev, where a run sees other files", path);
	else if (lstat(path, &status) < 0)
		error_sys(err, "open", path);
	else if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
		error_set(err, "%s is not a regular file, or a link to one", path);
	else if (file_read(path, VENDOR_SETTINGS_LIMIT, &text, err) == 0)
		return as_text(&text, path, err);
	return NULL;
}

/* Returns the settings `text` without the change that UNDO_FILE records for an earlier run. */
static const char *without_our_changes(const char *text, const char *seat)
{
	struct error ignored;
	const char *kept = read_beneath(seat, UNDO_FILE, &ignored);
	auto_json *record = kept ? json_loads(kept, 0, NULL) : NULL;
	const char *earlier = json_text_at(record, "was");
	auto_json *was = earlier ? vendor_settings_parse(earlier) : NULL;
	auto_json *now = was ? vendor_settings_parse(text) : NULL;

	if (!now)
		return text;
	undo(now, was, json_object_get(record, "set"));
	return json_equal(now, was) && *earlier ? mem_dup(earlier) : pretty(now);
}

static const char *managed_file(const struct vendor *vendor)
{
	return profile_text(node_get(vendor->profile, "settings"), "file");
}

const char *vendor_settings_read(const struct vendor *vendor, const char *file, const char *seat,
				 const char *workdir, struct error *err)
{
	const char *in_seat = text_after(file, "~/");

	if (*file == '/' && !path_within(file, workdir) && !path_within(file, seat))
		return vendor_settings_follow(file, err);
	if (*file == '/') {
		const char *root = path_within(file, seat) ? seat : workdir;

		return read_beneath(root, mem_printf(".%s", file + strlen(root)), err);
	}
	const char *found = read_beneath(in_seat ? seat : workdir, in_seat ? in_seat : file, err);

	return found && in_seat && text_equal(in_seat, managed_file(vendor))
		       ? without_our_changes(found, seat)
		       : found;
}

static bool is_regular(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool has_undo_record(const char *seat)
{
	struct error ignored;
	const char *kept = read_beneath(seat, UNDO_FILE, &ignored);

	return kept && !text_equal(kept, NOTHING_TO_UNDO);
}

int vendor_settings_provide(const struct vendor *vendor, struct request *request, const char *seat,
			    const struct strv *patches, struct error *err)
{
	struct text_files *files = &request->adaptation.seat_files;
	const char *file = managed_file(vendor);
	struct error ignored;
	const char *found = seat ? read_beneath(seat, file, &ignored) : NULL;
	const char *own = found ? without_our_changes(found, seat) : NULL;
	/* These files are written after the carried ones, so they must hold what is carried. */
	const char *renewed = seat ? carry_preview(vendor, request, seat, file, own) : NULL;
	const char *was = renewed ? renewed : "";
	auto_json *set = vendor_settings_parse(was);

	if (!patches->count) {
		if (found && has_undo_record(seat)) {
			list_push(files, (struct text_file){ file, renewed ? was : "{}\n" });
			list_push(files, (struct text_file){ UNDO_FILE, NOTHING_TO_UNDO });
		}
		return 0;
	}
	/* A link or FIFO at the file's path is replaced, but an unparsable regular file is kept. */
	if (!set || (seat && !found && is_regular(path_join(seat, file))))
		return error_refuse(
			err, REFUSAL_RULE_UNENFORCEABLE,
			"%s/%s is not a JSON object of at most %d bytes, so cordon cannot "
			"add this run's settings; repair or remove it",
			seat, file, VENDOR_SETTINGS_LIMIT);
	vendor_settings_merge(set, patches);
	auto_json *record = json_pack("{s:o,s:O}", "was", json_text(was), "set", set);

	if (seat)
		list_push(files, (struct text_file){ UNDO_FILE, pretty(record) });
	list_push(files, (struct text_file){ file, pretty(set) });
	return 0;
}
