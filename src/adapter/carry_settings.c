/*
 * Carries a vendor's JSON and TOML files. Each is parsed and written again, so a copy holds nothing
 * that was not looked at, not even a comment. Runs in the supervisor.
 */
#include <fnmatch.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/profile.h"
#include "adapter/settings_tree.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/config/seat.h"
#include "sandbox/home/carry.h"

/*
 * Copies the member that `steps` lead to. The step "{project}" is the workspace, a parent of it, or
 * a project that was carried `before`, in which another run may still be working.
 */
static void copy_member(json_t *to, json_t *from, json_t *before, const char *const *steps,
			const char *workdir)
{
	const char *key;
	json_t *value;

	json_object_foreach(from, key, value) {
		json_t *earlier = json_object_get(before, key);
		const bool is_project = earlier || (*key == '/' && path_within(workdir, key));

		if (text_equal(*steps, "{project}") ? !is_project : !text_equal(*steps, key))
			continue;
		/* A question that is unanswered outside must not undo its answer in the seat. */
		if (json_is_false(value))
			continue;
		json_t *known = json_object_get(to, key);
		auto_json *inner = known ? json_incref(known) : json_object();

		if (steps[1])
			copy_member(inner, value, earlier, steps + 1, workdir);
		if (!steps[1] || json_object_size(inner))
			json_object_set(to, key, steps[1] ? inner : value);
	}
}

/* Returns a new reference to the members of `text` that `entry` lets through, or NULL. */
static json_t *parse_members(const struct carrier *carrier, const struct node *entry,
			     const char *text, const char *base, enum settings_format format)
{
	const struct strv with_login = profile_list(entry, "members_with_login");
	struct strv members = profile_list(entry, "members");
	auto_json *whole = tree_parse(text, format);

	if (members.count &&
	    settings_number(carrier->request->settings, &opt_login, 0) == LOGIN_BORROW)
		strv_extend(&members, &with_login);
	if (!whole || !members.count)
		return json_incref(whole);
	auto_json *before = base ? tree_parse(base, format) : NULL;
	json_t *chosen = json_object();

	strv_foreach(member, &members) {
		const struct strv steps = strv_split(member, '/');

		copy_member(chosen, whole, before, steps.at, carrier->request->workdir);
	}
	return chosen;
}

/*
 * Returns a new reference to the user's settings, or NULL if there are none. While the original is
 * damaged, the last copy stands in for it, so that a slip in an editor removes no deny rule.
 */
static json_t *read_tree(struct carrier *carrier, const struct node *entry,
			 const struct original *file, const char *base)
{
	const enum settings_format format = vendor_settings_format(NULL, file->name);
	struct buf text = { 0 };
	const int found = carry_read_original(carrier, file, &text);
	json_t *tree = found > 0 && strlen(buf_text(&text)) == text.length
			       ? parse_members(carrier, entry, buf_text(&text), base, format)
			       : NULL;

	if (tree || !found)
		return tree;
	if (found > 0)
		carry_leave_out(carrier, file->shown,
				mem_printf("it is not valid %s; repair it",
					   format == SETTINGS_TOML ? "TOML" : "JSON"));
	return base ? parse_members(carrier, entry, base, base, format) : NULL;
}

/* Returns the copy for the seat. Its `path` is NULL if there is nothing to carry or withdraw. */
static struct carried_file make_copy(struct carrier *carrier, const struct node *entry,
				     const struct original *file, const char *base)
{
	const enum settings_format format = vendor_settings_format(NULL, file->name);
	auto_json *tree = read_tree(carrier, entry, file, base);
	auto_json *empty = json_object();
	struct carried_file copy = {
		.merge = format == SETTINGS_TOML ? tree_merge_toml : tree_merge_json,
	};

	carry_scrub(carrier, file, tree);
	copy.withdrawn = !json_object_size(tree);
	copy.path = copy.withdrawn && !base ? NULL : file->name;
	buf_puts(&copy.bytes, tree_write(tree ? tree : empty, format));
	return copy;
}

/* This must agree with what sandbox/home/carry.c does when the run starts. */
static const char *outcome(const struct carried_file *copy, const char *base, const char *own)
{
	const char *user = buf_text(&copy->bytes);

	if (!copy->path)
		return own;
	const char *merged = own && *own ? copy->merge(base, own, user) : NULL;

	return merged ? merged : copy->withdrawn ? NULL : user;
}

/* The first merge into a seat lets the user's values win, so a seat that loses one keeps a copy. */
static void keep_replaced(struct carrier *carrier, const struct carried_file *copy)
{
	const enum settings_format format = vendor_settings_format(NULL, copy->path);
	struct buf own = { 0 };
	struct error ignored;

	if (file_read_beneath(carrier->seat, copy->path, CARRY_FILE_LIMIT, &own, &ignored) < 0)
		return;
	auto_json *before = tree_parse(buf_text(&own), format);
	auto_json *after = tree_parse(outcome(copy, NULL, buf_text(&own)), format);
	const char *aside = mem_printf("%s.before-carry", copy->path);

	if (!before || tree_contains(after, before) || path_exists(path_join(carrier->seat, aside)))
		return;
	list_push(&carrier->out->seat_files, (struct text_file){ aside, buf_text(&own) });
	carry_leave_out(
		carrier, mem_printf("some of the run's own ~/%s", copy->path),
		mem_printf("your values replace them; the old file is kept as ~/%s", aside));
}

static void carry_file(struct carrier *carrier, const struct node *entry, const char *name)
{
	const struct original file = carry_locate(carrier, name);
	const char *base = carry_last(seat_records_path(carrier->seat), name);
	const struct carried_file copy = make_copy(carrier, entry, &file, base);
	const enum settings_format format = vendor_settings_format(NULL, name);
	struct strv pairs = { 0 };

	strv_push(&carrier->taken, name);
	if (!copy.path)
		return;
	auto_json *tree = tree_parse(buf_text(&copy.bytes), format);

	list_push(&carrier->out->carried, copy);
	if (!base)
		keep_replaced(carrier, &copy);
	carry_needs(carrier, &file, tree);
	/* A pattern matches alternatives, of which this run may use none. */
	if (text_equal(profile_text(entry, "file"), name) &&
	    !custody_is_exposed(file.path, &carrier->request->agent_writable) &&
	    vendor_settings_flatten(buf_text(&copy.bytes), format, &pairs))
		strv_extend(&carrier->pairs, &pairs);
}

/* Lists the names that `pattern` matches among the user's files, and the seat's for withdrawal. */
static struct strv expand(const struct carrier *carrier, const char *pattern)
{
	struct strv names = { 0 };

	if (!strchr(pattern, '*')) {
		strv_push(&names, pattern);
		return names;
	}
	const char *directory = path_parent(pattern);
	const struct strv own = file_list(path_join(carrier->seat, directory));
	struct strv found = file_list(carry_locate(carrier, directory).path);

	strv_extend(&found, &own);
	strv_foreach(name, &found)
		if (fnmatch(path_name(pattern), name, 0) == 0)
			strv_push_once(&names, path_join(directory, name));
	return names;
}

void carry_settings(struct carrier *carrier)
{
	const struct node *entries = profile_get(carrier->vendor, "carry", "settings");

	for (size_t i = 0; entries && i < entries->count; i++) {
		const struct strv names = expand(carrier, profile_text(&entries->at[i], "file"));

		strv_foreach(name, &names)
			carry_file(carrier, &entries->at[i], name);
	}
}

const char *carry_preview(const struct vendor *vendor, const struct request *request,
			  const char *seat, const char *name, const char *own)
{
	const struct node *entries = profile_get(vendor, "carry", "settings");
	struct adaptation discarded = { 0 };

	for (size_t i = 0; entries && !request->scratch && !request->seat && i < entries->count;
	     i++) {
		if (fnmatch(profile_text(&entries->at[i], "file"), name, FNM_PATHNAME) != 0)
			continue;
		struct carrier carrier = carry_begin(vendor, request, seat, &discarded);
		const struct original file = carry_locate(&carrier, name);
		const char *base = carry_last(seat_records_path(seat), name);
		const struct carried_file copy = make_copy(&carrier, &entries->at[i], &file, base);

		return outcome(&copy, base, own);
	}
	return own;
}
