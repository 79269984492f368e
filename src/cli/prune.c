/*
 * `cordon prune` removes the seats of deleted workspaces, old checkpoints and caches. Runs in the
 * `cordon` process.
 */
#include "checkpoint/prune.h"

#include "base/clock.h"
#include "base/dirs.h"
#include "base/disk.h"
#include "base/file.h"
#include "base/text.h"
#include "checkpoint/store.h"
#include "cli/confirm.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "report/columns.h"
#include "sandbox/config/audit_section.h"
#include "sandbox/home/seats.h"
#include "sandbox/journal/journal.h"
#include "sandbox/journal/retention.h"

static const struct opt opt_dry_run = {
	.name = "dry-run",
	.kind = OPT_SWITCH,
	.help = "list what would be removed, and remove nothing",
};

static const struct opt opt_older_than = {
	.name = "older-than",
	.kind = OPT_DURATION,
	.value = "DURATION",
	.help = "remove the checkpoints that are older than this, such as 7d",
	.by_default = "30d",
};

enum item_kind { ITEM_SEAT, ITEM_CHECKPOINT, ITEM_CACHE, ITEM_JOURNAL };

static const char *const kind_names[] = { "seat", "checkpoint", "cache", "journal" };

struct item {
	enum item_kind kind;
	const char *name, *path;
	uint64_t bytes;
	const struct stored_seat *seat; /* The seat that is or holds `path`, or NULL. */
};

struct items {
	struct item *at;
	size_t count;
};

static void add_cache(struct items *items, const char *name, const char *path,
		      const struct stored_seat *seat)
{
	if (file_list(path).count)
		list_push(items,
			  (struct item){ ITEM_CACHE, name, path, disk_usage(path).bytes, seat });
}

static void find_in_seat(const struct stored_seat *seat, struct items *items)
{
	if (seats_workspace_is_gone(seat)) {
		list_push(items, (struct item){ ITEM_SEAT,
						mem_printf("%s, of the deleted %s", seat->name,
							   columns_path(seat->workspace)),
						seat->path, disk_usage(seat->path).bytes, seat });
		return;
	}
	const struct strv caches = seats_caches(seat);

	strv_foreach(path, &caches)
		add_cache(items, mem_printf("~%s in %s", text_after(path, seat->path), seat->name),
			  path, seat);
}

/* A pack that a newer checkpoint shares stays, so the size is an upper bound. */
static void find_checkpoints(const struct prune_limits *limits, struct items *items)
{
	const struct strv directories = store_directories();
	const int64_t now = clock_now_ms();

	strv_foreach(directory, &directories) {
		const struct strv ids = store_ids(directory), names = file_list(directory);

		strv_foreach(id, &ids) {
			const int64_t age = now - clock_id_time(id);
			struct item item = { ITEM_CHECKPOINT, id,
					     mem_printf("%s/%s" STORE_BEFORE, directory, id) };

			if (age <= limits->age_ms || age < limits->grace_ms ||
			    store_run_is(id, "running"))
				continue;
			strv_foreach(name, &names)
				if (text_after(name, id))
					item.bytes += disk_usage(path_join(directory, name)).bytes;
			list_push(items, item);
		}
	}
}

/* If a configuration file cannot be read, it is unknown how long journals are to be kept. */
static void find_journals(struct items *items)
{
	struct error err;

	if (config_load_audit(&err) < 0) {
		say("every journal is kept, because audit.keep is unknown: %s", err.text);
		return;
	}
	const struct strv ids = retention_expired();

	strv_foreach(id, &ids)
		list_push(items, (struct item){ ITEM_JOURNAL, id, journal_path(id),
						disk_usage(journal_path(id)).bytes });
}

static uint64_t total_of(const struct items *items)
{
	uint64_t bytes = 0;

	list_foreach(item, items)
		bytes += item->bytes;
	return bytes;
}

static void print_items(FILE *out, const struct items *items)
{
	static const char *const headings[] = { "KIND", "SIZE", "NAME", NULL };
	struct strv cells = { 0 };

	list_foreach(item, items)
		strv_add(&cells, kind_names[item->kind], disk_size_text(item->bytes), item->name,
			 NULL);
	columns_print(out, headings, &cells);
}

static void print_as_json(const struct items *items)
{
	json_t *array = json_array();

	list_foreach(item, items)
		json_array_append_new(array, json_pack("{sssososI}", "kind", kind_names[item->kind],
						       "name", json_text(item->name), "path",
						       json_text(item->path), "bytes",
						       (json_int_t)item->bytes));
	print_json(json_pack("{so}", "pruned", array));
}

static int remove_item(const struct item *item, const struct prune_limits *limits,
		       struct error *err)
{
	if (item->kind == ITEM_SEAT)
		return seats_remove(item->seat, err);
	if (item->kind == ITEM_JOURNAL)
		return path_exists(item->path)
			       ? error_set(err, "the journal of %s stays", item->name)
			       : 0;
	if (item->kind == ITEM_CACHE)
		return item->seat ? seats_remove_caches(item->seat, err)
				  : file_remove_tree(item->path, err);
	/* The first call removes every old checkpoint. */
	if (path_exists(item->path))
		prune_store(limits, NULL);
	if (!path_exists(item->path))
		return 0;
	return error_set(err, "another cordon is using the checkpoints, so %s stays; try again",
			 item->name);
}

/* They go together, so that they share their marks in the chain and the system's log. */
static void remove_journals(const struct items *items)
{
	struct strv ids = { 0 };
	struct error err;

	list_foreach(item, items)
		if (item->kind == ITEM_JOURNAL)
			strv_push(&ids, item->name);
	if (retention_remove(&ids, &err) < 0)
		say_error(&err);
}

/* Goes on past a failure, and returns the items that are gone. */
static struct items remove_items(const struct items *items, const struct prune_limits *limits)
{
	struct items removed = { 0 };
	struct error err;

	remove_journals(items);
	list_foreach(item, items)
		if (remove_item(item, limits, &err) == 0)
			list_push(&removed, *item);
		else
			say_error(&err);
	return removed;
}

static int prune(const struct settings *settings, const struct items *items,
		 const struct prune_limits *limits, struct error *err)
{
	const bool json = format_is_json(settings);
	const bool dry = settings_on(settings, &opt_dry_run);

	if (items->count && (!json || !(dry || settings_on(settings, &opt_yes))))
		print_items(json ? stderr : stdout, items);
	const int agreed = dry || !items->count ? 1 : confirm(settings, "Remove these?", err);

	if (agreed <= 0)
		return agreed < 0 ? -1 : 1;
	const struct items removed = dry ? *items : remove_items(items, limits);

	if (json)
		print_as_json(&removed);
	else if (!items->count)
		puts("There is nothing to remove. `cordon seat list` shows what else takes space.");
	else
		printf("%s up to %s.\n", dry ? "This would free" : "Freed",
		       disk_size_text(total_of(&removed)));
	return removed.count == items->count ? 0 : 1;
}

static int prune_main(const struct settings *settings, struct error *err)
{
	const struct prune_limits limits = {
		.age_ms = settings_number(settings, &opt_older_than, prune_limits.age_ms),
		.bytes = UINT64_MAX,
		.count = SIZE_MAX,
		.grace_ms = prune_limits.grace_ms,
	};
	struct stored_seats seats;
	struct items items = { 0 };

	if (seats_list(&seats, err) < 0)
		return -1;
	list_foreach(seat, &seats)
		if (!seat->in_use)
			find_in_seat(seat, &items);
	find_checkpoints(&limits, &items);
	find_journals(&items);
	add_cache(&items, "cordon's own cache", path_join(dirs()->state, "cache"), NULL);
	return prune(settings, &items, &limits, err);
}

static const struct example examples[] = {
	{ "See what would be removed", "cordon prune --dry-run" },
	{ "Free space, and keep a week of checkpoints", "cordon prune --older-than 7d --yes" },
	{ 0 },
};

const struct verb verb_prune = {
	.name = "prune",
	.usage = "[OPTIONS]",
	.summary = "free the space that earlier runs left in use",
	.about = "Remove the home directories that runs kept for workspaces that have been "
		 "deleted, old checkpoints, and the caches in the other home directories of runs. "
		 "Logins, conversations, records of runs and measurements stay. A home directory "
		 "that a live run uses is left alone, and no link is followed out of one.",
	.examples = examples,
	.options = { (const struct opt *const[]){ &opt_older_than, &opt_dry_run, &opt_yes,
						  &opt_format, NULL } },
	.controls = true,
	.main = prune_main,
};
