/* Evaluates a profile's detectors against a request. Runs in the supervisor, before the launch. */
#include "adapter/detect.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/detect_match.h"
#include "adapter/profile.h"
#include "adapter/settings.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/seat.h"

size_t detect_options_end(const struct strv *argv)
{
	size_t end = 0;

	while (end < argv->count && !text_equal(argv->at[end], "--"))
		end++;
	return end;
}

size_t detect_flag_at(const struct strv *argv, size_t index, const struct strv *flags,
		      const char **value)
{
	strv_foreach(flag, flags) {
		const char *rest = text_after(argv->at[index], flag);

		if (rest && !*rest && index + 1 < argv->count) {
			*value = argv->at[index + 1];
			return 2;
		}
		if (rest && (*rest == '=' || (*rest && strlen(flag) == 2))) {
			*value = rest + (*rest == '=');
			return 1;
		}
	}
	return 0;
}

/* Tells whether `word` turns on one of `switches`: "--yolo", "--yolo=true", or "-y" in "-yp". */
bool detect_is_switch(const char *word, const struct strv *switches)
{
	const size_t letters = *word == '-' ? strspn(word + 1, "abcdefghijklmnopqrstuvwxyz") : 0;

	strv_foreach(name, switches) {
		const char *rest = text_after(word, name);

		if (rest && (!*rest || (*rest == '=' && !text_equal(rest, "=false"))))
			return true;
		/* yargs also takes a short option after two dashes, as in "--y". */
		if (strlen(name) == 2 && text_after(word, "--") && word[2] == name[1] &&
		    (!word[3] || word[3] == '=') && !text_equal(word + 3, "=false"))
			return true;
		if (strlen(name) == 2 && letters &&
		    (!word[letters + 1] || text_equal(word + letters + 1, "=true")) &&
		    memchr(word + 1, name[1], letters))
			return true;
	}
	return false;
}

const char *detect_variable(const struct vendor *vendor, const struct settings *settings,
			    const char *name)
{
	const struct strv passed = profile_list(vendor->profile, "variables");
	const char *value = strv_has(&passed, name) ? getenv(name) : NULL;

	settings_foreach(setting, settings, &opt_env) {
		const char *rest = text_after(setting->text, name);

		if (rest && (*rest == '=' || !*rest))
			value = *rest ? rest + 1 : getenv(name);
	}
	return value;
}

const char *detect_seat(const struct vendor *vendor, const struct request *request,
			struct error *err)
{
	if (request->seat)
		return request->seat;
	return seat_path(vendor->name, settings_text(request->settings, &opt_seat),
			 request->workdir, err);
}

json_t *detect_gate_record(struct request *request)
{
	if (!request->gate_record)
		request->gate_record = json_keep(json_object());
	return request->gate_record;
}

/*
 * A flag such as --settings may take either settings or a file's name. A name is not damaged
 * settings: the profile reads that file through another detector, which has a `file`.
 */
static bool names_file(const struct detect_context *context, const struct match *place)
{
	return !place->file && path_exists(path_join(context->request->workdir, place->value));
}

static bool is_inline_json(const char *value)
{
	return value[strspn(value, " \t\r\n")] == '{';
}

static void note_problem(struct detect_context *context, const char *problem)
{
	if (!context->problem)
		context->problem = problem;
}

/* Returns the settings in the text of `place`, and records it if they cannot be understood. */
static struct strv read_pairs(struct detect_context *context, const struct node *detector,
			      const struct match *place)
{
	const enum settings_format format =
		vendor_settings_format(profile_text(detector, "format"), place->file);
	const char *text = place->value, *equals = strchr(text, '=');
	struct strv pairs = { 0 };

	if (vendor_settings_flatten(text, format, &pairs))
		return pairs;
	/* In an argument KEY=VALUE, a value that is not TOML is taken as it stands. */
	if (!place->file && format == SETTINGS_TOML && equals && !strchr(equals, '\\')) {
		const char *value = equals + 1 + strspn(equals + 1, " \t\"'");

		strv_push(&pairs, mem_printf("%.*s=%.*s", (int)strcspn(text, " \t="), text,
					     (int)strcspn(value, "\"'"), value));
		return pairs;
	}
	context->unreadable |= !names_file(context, place);
	if (place->file || format == SETTINGS_TOML || is_inline_json(text))
		note_problem(context, mem_printf("%s is not valid %s", place->source,
						 format == SETTINGS_TOML   ? "TOML"
						 : format == SETTINGS_JSON ? "JSON"
									   : "JSON or TOML"));
	return pairs;
}

/* Tells whether the user's real file at `path` is granted, and so covers the seat's. */
static bool covers_seat(const struct request *request, const char *path)
{
	return carry_is_granted(request, path) && !carry_is_granted(request, dirs()->home) &&
	       (carry_is_granted(request, path_parent(path)) || path_exists(path));
}

/* Returns the text of `name` in the run's home once it is carried, given the seat's `text`. */
static const char *as_carried(const struct detect_context *context, const char *name,
			      const char *text, struct error *err)
{
	struct error ignored;

	if ((!text && err->errnum != ENOENT) ||
	    !text_equal(context->seat, detect_seat(context->vendor, context->request, &ignored)))
		return text;
	err->errnum = ENOENT;
	return carry_preview(context->vendor, context->request, context->seat, name, text);
}

/* Returns the text that the vendor will find in `file`, or NULL. */
static const char *read_file(const struct detect_context *context, const char *file,
			     struct error *err)
{
	const char *in_seat = text_after(file, "~/"), *workdir = context->request->workdir;
	const char *path = in_seat ? path_join(context->seat, in_seat) : path_join(workdir, file);

	if (in_seat && covers_seat(context->request, path_join(dirs()->home, in_seat)))
		return vendor_settings_follow(path_join(dirs()->home, in_seat), err);
	list_foreach(pending, &context->request->adaptation.seat_files)
		if (text_equal(path_join(context->seat, pending->path), path))
			return pending->text;
	const char *text = vendor_settings_read(context->vendor, file, context->seat, workdir, err);
	const bool is_plain = text || err->errnum == ENOENT;

	if (in_seat && is_plain)
		return as_carried(context, in_seat, text, err);
	/* A carried file replaces a link, or anything else that is in its way. */
	struct error absent = { .errnum = ENOENT };
	const char *carried = in_seat ? as_carried(context, in_seat, NULL, &absent) : NULL;

	if (text || carried || !context->follows_links)
		return text ? text : carried;
	*err = (struct error){ 0 };
	return vendor_settings_follow(path, err);
}

/*
 * Appends `place` to `seen`. If the detector has a `key`, parses the text of `place` as settings
 * instead, and appends the value of each key that matches.
 */
static void look_in(struct detect_context *context, const struct node *detector, struct match place,
		    struct match_list *seen)
{
	const char *key = profile_text(detector, "key");
	const struct strv pairs = key ? read_pairs(context, detector, &place) : (struct strv){ 0 };

	if (!key)
		list_push(seen, place);
	strv_foreach(pair, &pairs) {
		const size_t length = strcspn(pair, "=");

		if (fnmatch(key, mem_ndup(pair, length), 0) == 0)
			list_push(seen,
				  (struct match){ pair + length + 1,
						  mem_printf("%.200s in %s", pair, place.source),
						  place.in_workspace });
	}
}

/*
 * Appends the path of `file` in each directory above `workdir`, up to the top of the checkout. That
 * is the outermost one short of the home, because a run could have made a .git on the way.
 */
static void add_files_above(const char *workdir, const char *file, struct strv *files)
{
	const char *at = path_resolve(workdir, NULL);
	struct strv passed = { 0 };

	while (at && !text_equal(at, "/")) {
		at = path_parent(at);
		if (text_equal(at, dirs()->home))
			return;
		strv_push(&passed, path_join(at, file));
		if (path_exists(path_join(at, ".git"))) {
			strv_extend(files, &passed);
			passed = (struct strv){ 0 };
		}
	}
}

/* Lists the detector's files. An absolute path may have a pattern as its last component. */
static struct strv expand_files(const struct detect_context *context, const struct node *detector)
{
	const struct strv listed = profile_list(detector, "file");
	struct strv files = { 0 };

	strv_foreach(file, &listed) {
		const bool is_pattern = *file == '/' && strchr(file, '*');
		struct strv names = { 0 };
		struct error err;

		/* The pattern of an unreadable directory is kept, and reading it fails in turn. */
		if (!is_pattern || file_list_checked(path_parent(file), &names, &err) < 0)
			strv_push(&files, file);
		strv_foreach(name, &names)
			if (fnmatch(path_name(file), name, FNM_PERIOD) == 0)
				strv_push(&files, path_join(path_parent(file), name));
		if (context->thorough && !strchr("/~{", *file))
			add_files_above(context->request->workdir, file, &files);
	}
	return files;
}

/*
 * Reads the detector's files. `named` is its flag's or variable's value, which fills {value} in a
 * name, or NULL.
 */
static void look_in_files(struct detect_context *context, const struct node *detector,
			  const char *named, struct match_list *seen)
{
	const struct strv files = expand_files(context, detector);
	struct strv values = { 0 };

	/* A variable that names a directory in the real home leads into the seat. */
	if (named && node_get(detector, "variable") && path_within(named, dirs()->home) &&
	    !path_within(named, dirs()->state) && !carry_is_granted(context->request, named))
		named = mem_printf("~%s", named + strlen(dirs()->home));
	env_set(&values, "value", named ? named : "");
	strv_foreach(template, &files) {
		const char *file = profile_fill(template, &values),
			   *in_seat = text_after(file, "~/");
		struct error err = { 0 };
		const char *text = read_file(context, file, &err);
		const struct match place = {
			.value = text,
			.source = in_seat ? mem_printf("the seat's %s", in_seat) : file,
			.in_workspace = !named && !in_seat && *file != '/',
			.file = file,
		};

		if (text) {
			look_in(context, detector, place, seen);
		} else if (err.errnum != ENOENT && !(named && is_inline_json(named))) {
			context->unreadable = true;
			if (!errno_means_absent(err.errnum) || err.errnum == ELOOP)
				note_problem(context, mem_dup(err.text));
		}
	}
}

/* As detect_options_end(), but passes over a "--" that may be the value of the option before it. */
static size_t latest_options_end(const struct strv *argv)
{
	for (size_t i = 1; i < argv->count; i++)
		if (text_equal(argv->at[i], "--") &&
		    (*argv->at[i - 1] != '-' || strchr(argv->at[i - 1], '=') ||
		     text_equal(argv->at[i - 1], "--")))
			return i;
	return argv->count;
}

static void look_in_arguments(struct detect_context *context, const struct node *detector,
			      struct match_list *seen)
{
	const struct strv *argv = &context->request->argv;
	const struct strv switches = profile_list(detector, "switch"),
			  flags = profile_list(detector, "flag");
	const size_t end = context->thorough ? latest_options_end(argv) : detect_options_end(argv);

	for (size_t i = 1; i < end; i++) {
		const char *word = argv->at[i], *value = NULL;

		if (detect_is_switch(word, &switches))
			list_push(seen, (struct match){ "true", word });
		if (!detect_flag_at(argv, i, &flags, &value))
			continue;
		const char *flag = mem_ndup(word, word[1] == '-' ? strcspn(word, "=") : 2);
		const char *source =
			node_get(detector, "key") ? flag : mem_printf("%s %s", flag, value);

		if (node_get(detector, "file"))
			look_in_files(context, detector, value, seen);
		else
			look_in(context, detector, (struct match){ value, source }, seen);
	}
}

struct match_list detect_find_matches(struct detect_context *context, const struct node *detector)
{
	const char *variable = profile_text(detector, "variable");
	const char *value =
		variable ? detect_variable(context->vendor, context->request->settings, variable)
			 : NULL;
	struct match_list seen = { 0 };

	if (variable && !value)
		value = env_get(&context->request->adaptation.env, variable);
	if (value && node_get(detector, "file"))
		look_in_files(context, detector, value, &seen);
	else if (value)
		look_in(context, detector, (struct match){ value, variable }, &seen);
	else if (node_get(detector, "file") && !node_get(detector, "flag") && !variable)
		look_in_files(context, detector, NULL, &seen);
	else
		look_in_arguments(context, detector, &seen);
	return seen;
}

bool detect_value_matches(const struct node *detector, const char *value)
{
	const struct strv patterns = profile_list(detector, "value");

	return !patterns.count || text_matches(patterns.at, value, FNM_CASEFOLD);
}

const char *detect_home(const struct vendor *vendor, const struct request *request,
			struct error *err)
{
	const char *home = detect_variable(vendor, request->settings, "HOME");

	return home && *home ? path_join(request->workdir, home)
			     : detect_seat(vendor, request, err);
}

int detect_bypasses(const struct vendor *vendor, const struct node *detectors,
		    const struct request *request, struct bypass_findings *findings,
		    struct error *err)
{
	struct detect_context context = { vendor,
					  request,
					  detect_home(vendor, request, err),
					  .follows_links = true,
					  .thorough = findings->thorough,
					  .problem = findings->problem };

	if (!context.seat)
		return -1;
	for (size_t i = 0; detectors && i < detectors->count; i++) {
		const struct match_list seen = detect_find_matches(&context, &detectors->at[i]);

		list_foreach(match, &seen)
			if (detect_value_matches(&detectors->at[i], match->value))
				strv_push_once(&findings->sources, match->source);
	}
	findings->problem = context.problem;
	return 0;
}
