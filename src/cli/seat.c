/*
 * `cordon seat list`, `seat path` and `seat remove` manage the home directories that runs keep.
 * Runs in the `cordon` process.
 */
#include "sandbox/config/seat.h"

#include "adapter/vendor.h"
#include "base/clock.h"
#include "base/disk.h"
#include "base/host.h"
#include "base/text.h"
#include "cli/confirm.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "report/columns.h"
#include "sandbox/config/options.h"
#include "sandbox/home/seats.h"

static json_t *describe(const struct stored_seats *seats)
{
	json_t *array = json_array();

	list_foreach(seat, seats) {
		const struct disk_usage usage = disk_usage(seat->path);

		json_array_append_new(
			array,
			json_pack("{sososososbsIsbsosb}", "name", json_text(seat->name), "path",
				  json_text(seat->path), "vendor", json_text(seat->vendor),
				  "workspace", json_text(seat->workspace), "workspace_gone",
				  seats_workspace_is_gone(seat), "bytes", (json_int_t)usage.bytes,
				  "complete", !usage.partial, "last_used",
				  json_text(clock_format(seat->used_ms)), "in_use", seat->in_use));
	}
	return array;
}

static const char *owner_cell(const json_t *seat)
{
	const char *workspace = json_text_at(seat, "workspace");

	if (json_text_at(seat, "vendor"))
		return json_text_at(seat, "vendor");
	if (!workspace)
		return "an unknown directory";
	return mem_printf("%s%s", columns_path(workspace),
			  json_is_true(json_object_get(seat, "workspace_gone")) ? " (deleted)"
										: "");
}

static void print_seats(FILE *out, const json_t *seats)
{
	static const char *const headings[] = { "SEAT", "SIZE", "LAST USED", "HOME FOR", NULL };
	struct strv cells = { 0 };
	const json_t *seat;
	size_t i;

	json_array_foreach(seats, i, seat)
		strv_add(&cells, json_text_at(seat, "name"),
			 mem_printf("%s%s",
				    json_is_true(json_object_get(seat, "complete")) ? "" : "over ",
				    disk_size_text((uint64_t)json_integer_at(seat, "bytes"))),
			 json_is_true(json_object_get(seat, "in_use"))
				 ? "in use"
				 : columns_local_time(clock_parse(json_text_at(seat, "last_used"))),
			 owner_cell(seat), NULL);
	columns_print(out, headings, &cells);
}

static int list_main(const struct settings *settings, struct error *err)
{
	struct stored_seats seats;

	if (seats_list(&seats, err) < 0)
		return -1;
	auto_json *described = describe(&seats);

	if (format_is_json(settings))
		print_json(json_pack("{sO}", "seats", described));
	else if (seats.count)
		print_seats(stdout, described);
	else if (host()->run)
		puts("Seats cannot be listed from inside a run.");
	else
		puts("No run has made a home directory yet.");
	return 0;
}

/* The path that a run in this directory would get, for the agent `agent` unless that is NULL. */
static const char *path_for_run(const char *agent, const char *name, struct error *err)
{
	const struct vendor *vendor = agent ? vendor_find(agent, err) : NULL;
	const char *here = agent && !vendor ? NULL : path_current(err);

	return here ? seat_path(vendor ? vendor->name : NULL, name, here, err) : NULL;
}

static const struct stored_seat *seat_at(const struct stored_seats *seats, const char *real)
{
	list_foreach(seat, seats)
		if (real && text_equal(path_resolve(seat->path, NULL), real))
			return seat;
	return NULL;
}

/* A word is a listed name or path, an agent, or the --seat name of a seat of this directory. */
static const char *path_for_word(const struct settings *settings, const struct stored_seats *seats,
				 const char *word, struct error *err)
{
	const char *agent = settings_text(settings, &opt_vendor);
	struct error ignored;

	list_foreach(seat, seats)
		if (text_equal(seat->name, word) || text_equal(seat->path, word))
			return seat->path;
	const char *path = text_is_name(word) ? path_for_run(agent, word, &ignored) : NULL;

	if (seat_at(seats, path))
		return path;
	path = agent ? NULL : path_for_run(word, settings_text(settings, &opt_seat), &ignored);
	if (!path)
		error_usage(err, "no seat is named '%.200s'; give a name from `cordon seat list`",
			    word);
	return path;
}

/* Fills `paths` from the words or, without any, from --vendor and --seat. They need not exist. */
static int choose(const struct settings *settings, struct stored_seats *seats, struct strv *paths,
		  struct error *err)
{
	const struct strv *words = &settings->words;

	if (seats_list(seats, err) < 0)
		return -1;
	for (size_t i = 0; i < words->count || !paths->count; i++) {
		const char *path = words->count
					   ? path_for_word(settings, seats, words->at[i], err)
					   : path_for_run(settings_text(settings, &opt_vendor),
							  settings_text(settings, &opt_seat), err);

		if (!path)
			return -1;
		strv_push_once(paths, path);
	}
	return 0;
}

static int path_main(const struct settings *settings, struct error *err)
{
	struct stored_seats seats;
	struct strv paths = { 0 };

	if (settings->words.count > 1)
		return error_usage(err, "name at most one seat; see `cordon seat list`");
	if (choose(settings, &seats, &paths, err) < 0)
		return -1;
	if (format_is_json(settings))
		print_json(json_pack("{s[{sosb}]}", "seats", "path", json_text(*paths.at), "exists",
				     path_exists(*paths.at)));
	else
		puts(text_escape(*paths.at));
	return 0;
}

/* Checks every seat before any is removed. */
static int choose_to_remove(const struct settings *settings, struct stored_seats *chosen,
			    struct error *err)
{
	struct stored_seats seats;
	struct strv paths = { 0 };

	if (!settings->words.count && !settings_get(settings, &opt_vendor) &&
	    !settings_get(settings, &opt_seat))
		return error_usage(err, "name the seats to remove; see `cordon seat list`");
	if (choose(settings, &seats, &paths, err) < 0)
		return -1;
	strv_foreach(path, &paths) {
		const struct stored_seat *seat = seat_at(&seats, path);

		list_foreach(listed, &seats)
			if (text_equal(listed->path, path))
				seat = listed;
		if (!seat)
			return error_usage(err, "there is no seat at %s; see `cordon seat list`",
					   path);
		if (seat->in_use)
			return error_set(err,
					 "%s is in use by a live run, so nothing was removed; see "
					 "`cordon ps`, and `cordon stop`",
					 seat->name);
		list_push(chosen, *seat);
	}
	return 0;
}

static int remove_main(const struct settings *settings, struct error *err)
{
	struct stored_seats chosen = { 0 };

	if (choose_to_remove(settings, &chosen, err) < 0)
		return -1;
	auto_json *described = describe(&chosen);

	if (!format_is_json(settings) || !settings_on(settings, &opt_yes))
		print_seats(format_is_json(settings) ? stderr : stdout, described);
	const int agreed =
		confirm(settings, "Remove, with any logins and conversations kept there?", err);

	if (agreed <= 0)
		return agreed < 0 ? -1 : 1;
	list_foreach(seat, &chosen)
		if (seats_remove(seat, err) < 0)
			return -1;
	if (format_is_json(settings))
		print_json(json_pack("{sO}", "seats", described));
	else
		puts("Removed. The next run there starts with a new home directory.");
	return 0;
}

static const struct opt_wording wording[] = {
	{ &opt_vendor, "choose this agent's seat", "this directory's seat for other commands" },
	{ &opt_seat, "choose the seat of this name", "default" },
	{ 0 },
};

const struct verb verb_seat_list = {
	.name = "seat list",
	.usage = "[OPTIONS]",
	.summary = "list the home directories that runs keep",
	.about = "List the seats, with the size and last use of each. A seat is the home directory "
		 "that a run gets in place of yours. Each agent has its own, and so has each "
		 "directory in which you ran another command.",
	.examples = (const struct example[]){ { "See what takes up space", "cordon seat list" },
					      { 0 } },
	.options = { (const struct opt *const[]){ &opt_format, NULL } },
	.main = list_main,
};

const struct verb verb_seat_path = {
	.name = "seat path",
	.usage = "[OPTIONS] [SEAT]",
	.summary = "print where a run's home directory is stored",
	.about = "Print the path of a seat, the home directory that a run gets in place of yours. "
		 "SEAT is a name from `cordon seat list`, or an agent. Without it, the options "
		 "choose the seat as they do for `cordon run`.",
	.examples =
		(const struct example[]){
			{ "Find the files that Codex keeps", "cordon seat path codex" }, { 0 } },
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_vendor, &opt_seat, &opt_format, NULL } },
	.main = path_main,
};

const struct verb verb_seat_remove = {
	.name = "seat remove",
	.usage = "[OPTIONS] [SEAT...]",
	.summary = "remove a run's home directory",
	.about =
		"Remove seats, with the logins, conversations and caches in them. SEAT is a name "
		"from `cordon seat list`, or an agent. A seat that a live run uses is refused, and "
		"no link is followed out of one.",
	.examples = (const struct example[]){ { "Give Codex a new home directory",
						"cordon seat remove codex/default" },
					      { 0 } },
	.wording = wording,
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_vendor, &opt_seat, &opt_yes, &opt_format,
						  NULL } },
	.controls = true,
	.main = remove_main,
};
