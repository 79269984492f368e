/* Reads `require:`, and turns it into defaults, paths and JSON. Runs in the supervisor. */
#include "sandbox/config/floor.h"

#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/boundary.h"
#include "sandbox/config/options.h"
#include "sandbox/config/writable.h"

enum { LEVEL_LIMIT = 3 };

static const struct floor_field {
	const char *key;
	const struct opt *opt; /* It checks each value. */
	/* For a key that takes one value: the choices, strictest first. Other keys take a list. */
	const char *levels[LEVEL_LIMIT + 1];
} fields[FLOOR_KEY_COUNT] = {
	[FLOOR_CONFINEMENT] = { "confinement", &opt_confinement },
	[FLOOR_EGRESS] = { "egress", &opt_egress, { "wall", "door-only", "open" } },
	[FLOOR_GATE] = { "gate", &opt_gate, { "require", "measure", "off" } },
	[FLOOR_BYPASS] = { "bypass", &opt_bypass, { "never", "confined" } },
	[FLOOR_SECRETS] = { "secrets", &opt_secrets, { "withhold", "auto", "pass" } },
	[FLOOR_VENDORS] = { "vendors", &opt_vendor },
	[FLOOR_HIDE] = { "hide", &opt_hide },
	[FLOOR_ALLOW_NET] = { "allow_net", &opt_allow_net },
	[FLOOR_WRITE] = { "write", &opt_write },
	[FLOOR_READ] = { "read", &opt_read },
	[FLOOR_TOOLS] = { "tools", &opt_tools },
};

static int add_value(struct requirement *requirement, const struct opt *opt,
		     const struct node *value, struct error *err)
{
	const struct origin origin = { ORIGIN_SYSTEM_FILE,
				       mem_printf("%s:%d", value->file, value->line) };

	if (value->kind != NODE_TEXT)
		return node_error(value, err, "require.%s needs a value; [] is the empty list",
				  requirement->key);
	if (opt->kind == OPT_PATH && strpbrk(value->text, "*?$"))
		return node_error(value, err, "require.%s takes paths, not patterns or variables",
				  requirement->key);
	if (settings_add(&requirement->values, opt, value->text, path_parent(value->file), origin,
			 err) < 0)
		return error_prefix(err, "%s: require.%s", origin.label, requirement->key);
	return 0;
}

/* A level stands for itself and for each stricter one. */
static unsigned accepted_by(const struct floor_field *field, const struct setting *value)
{
	unsigned accepted = 1U << value->number;

	for (int i = 0; i < text_index(field->levels, value->text); i++)
		accepted |= 1U << text_index(field->opt->choices, field->levels[i]);
	return accepted;
}

static int read_key(const struct floor_field *field, const struct node *member,
		    struct requirement *requirement, struct error *err)
{
	*requirement =
		(struct requirement){ field->key, mem_printf("%s:%d", member->file, member->line) };
	if (member->kind != NODE_LIST && add_value(requirement, field->opt, member, err) < 0)
		return -1;
	list_foreach(item, member)
		if (add_value(requirement, field->opt, item, err) < 0)
			return -1;
	if (*field->levels && requirement->values.count != 1)
		return node_error(member, err, "require.%s takes one value, the weakest to accept",
				  field->key);
	list_foreach(value, &requirement->values)
		if (field->opt->kind == OPT_CHOICE)
			requirement->accepted |= accepted_by(field, value);
	if (field->opt == &opt_confinement &&
	    (!requirement->accepted || requirement->accepted & 1U << CONFINEMENT_AUTO))
		return node_error(member, err,
				  "require.confinement must name each kind of sandbox to accept, "
				  "as in [namespaces, bubblewrap]");
	return 0;
}

static bool starts_at_home(const struct setting *value)
{
	return text_equal(value->written, "~") || text_after(value->written, "~/");
}

/* Returns a path of the floor with ~ as the account's home, or NULL if the account has none. */
static const char *account_path(const struct floor *required, const struct setting *value)
{
	if (!starts_at_home(value))
		return value->text;
	return required->home ? mem_printf("%s%s", required->home, value->written + 1) : NULL;
}

/* Whoever can make a link on the way to a ceiling could move that ceiling anywhere. */
static bool is_users_link(const struct floor *required, const struct path_link *link)
{
	struct stat status;

	return lstat(link->path, &status) < 0 || (status.st_uid && status.st_uid == geteuid()) ||
	       (required->home && path_within(link->path, required->home)) ||
	       writable_may_have_made(link);
}

static void resolve_ceiling(const struct floor *required, struct requirement *ceiling)
{
	list_foreach(value, &ceiling->values) {
		struct path_links links = { 0 };
		const char *path = account_path(required, value);
		const char *real = path ? path_resolve(path, &links) : NULL;

		list_foreach(link, &links)
			if (is_users_link(required, link))
				real = NULL;
		if (real)
			strv_push(&ceiling->paths, real);
	}
}

const struct floor *floor_parse(const struct node *require, struct error *err)
{
	struct floor *required = mem_alloc(sizeof(*required));
	struct requirement *keys = required->keys;
	const char *names[FLOOR_KEY_COUNT + 1] = { 0 };

	*required = (struct floor){ require->file, require->line };
	for (size_t i = 0; i < FLOOR_KEY_COUNT; i++)
		names[i] = fields[i].key;
	if (node_check_keys(require, names, err) < 0)
		return NULL;
	list_foreach(member, require) {
		const int key = text_index(names, member->key);

		if (read_key(&fields[key], member, &keys[key], err) < 0)
			return NULL;
	}
	if (keys[FLOOR_HIDE].place || keys[FLOOR_WRITE].place || keys[FLOOR_READ].place) {
		const struct passwd *account = getpwuid(geteuid());

		if (account && *account->pw_dir == '/')
			required->home = path_resolve(account->pw_dir, NULL);
	}
	resolve_ceiling(required, &keys[FLOOR_WRITE]);
	resolve_ceiling(required, &keys[FLOOR_READ]);
	return required;
}

const struct requirement *floor_get(const struct settings *settings, enum floor_key key)
{
	return settings->floor && settings->floor->keys[key].place ? &settings->floor->keys[key]
								   : NULL;
}

bool floor_accepts(const struct settings *settings, enum floor_key key, int64_t choice)
{
	const struct requirement *requirement = floor_get(settings, key);

	return !requirement || requirement->accepted & 1U << choice;
}

bool floor_allows_reading(const struct settings *settings, const char *real)
{
	const struct requirement *reading = floor_get(settings, FLOOR_READ);
	const struct requirement *writing = floor_get(settings, FLOOR_WRITE);

	return !reading || path_within_any(real, &reading->paths) ||
	       (writing && path_within_any(real, &writing->paths));
}

void floor_raise_defaults(struct settings *settings)
{
	const struct requirement *confinement = floor_get(settings, FLOOR_CONFINEMENT);

	for (enum floor_key key = 0; key < FLOOR_KEY_COUNT; key++) {
		const struct opt *opt = fields[key].opt;

		if (*fields[key].levels &&
		    !floor_accepts(settings, key, text_index(opt->choices, opt->by_default)))
			list_push(settings, *floor_get(settings, key)->values.at);
	}
	/* `auto` chooses among the accepted kinds, but it looks for no image. */
	if (confinement && confinement->accepted == 1U << CONFINEMENT_CONTAINER)
		list_push(settings, *confinement->values.at);
}

/* The directories in which a relative entry of `hide` applies. */
static struct strv hiding_places(const struct settings *settings, const char *workdir)
{
	const char *home = settings->floor->home ? settings->floor->home : "/";
	struct strv places = { 0 };

	for (const char *at = workdir; at == workdir || !path_within(home, at);
	     at = path_parent(at))
		strv_push(&places, at);
	list_foreach(setting, settings)
		if (setting->opt == &opt_read || setting->opt == &opt_write)
			strv_push_once(&places, setting->text);
	return places;
}

/* The paths that exist and that one entry of `hide` names. They are not real paths. */
static struct strv matches_of(const struct settings *settings, const struct setting *entry,
			      const char *workdir)
{
	const char *in_account = account_path(settings->floor, entry);
	struct strv candidates = { 0 }, matches = { 0 };

	strv_push(&candidates, entry->text);
	if (in_account)
		strv_push_once(&candidates, in_account);
	if (*entry->written != '/' && !starts_at_home(entry)) {
		const struct strv places = hiding_places(settings, workdir);

		strv_foreach(place, &places)
			strv_push_once(&candidates, path_join(place, entry->written));
	}
	strv_foreach(path, &candidates)
		if (path_exists(path))
			strv_push(&matches, path);
	return matches;
}

void floor_add_hidden(struct settings *settings, const char *workdir)
{
	const struct requirement *hide = floor_get(settings, FLOOR_HIDE);

	if (!hide)
		return;
	list_foreach(entry, &hide->values) {
		const struct strv matches = matches_of(settings, entry, workdir);

		/* The entry itself is reported if it matches nothing, or cannot be looked up. */
		list_push(settings, *entry);
		strv_foreach(path, &matches)
			if (!text_equal(path, entry->text) &&
			    !text_equal(path, path_join(workdir, entry->written)))
				list_push(settings, (struct setting){ .opt = &opt_hide,
								      .text = path,
								      .origin = entry->origin,
								      .written = path });
	}
}

struct strv floor_hidden_paths(const struct settings *settings, const char *workdir)
{
	const struct requirement *hide = floor_get(settings, FLOOR_HIDE);
	struct strv hidden = { 0 };

	for (size_t i = 0; hide && i < hide->values.count; i++) {
		const struct strv matches = matches_of(settings, &hide->values.at[i], workdir);

		strv_foreach(path, &matches) {
			const char *real = path_resolve(path, NULL);

			if (real)
				strv_push_once(&hidden, real);
		}
	}
	return hidden;
}

static struct strv texts_of(const struct requirement *requirement)
{
	struct strv texts = { 0 };

	list_foreach(value, &requirement->values)
		strv_push(&texts, value->opt->kind == OPT_PATH ? value->written : value->text);
	return texts;
}

static bool takes_one_value(const struct requirement *requirement)
{
	for (size_t i = 0; i < FLOOR_KEY_COUNT; i++)
		if (text_equal(fields[i].key, requirement->key))
			return *fields[i].levels != NULL;
	return false;
}

const char *floor_describe(const struct requirement *requirement)
{
	const struct strv texts = texts_of(requirement);

	return mem_printf(takes_one_value(requirement) ? "%s: %s" : "%s: [%s]", requirement->key,
			  strv_join(&texts, ", "));
}

int floor_refuse(const struct requirement *requirement, struct error *err, const char *format, ...)
{
	const char *described = floor_describe(requirement);
	char text[sizeof(err->text)];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return error_refuse(err, REFUSAL_POLICY_FLOOR, "%s requires `%.300s%s`, and %s",
			    requirement->place, described, strlen(described) > 300 ? "..." : "",
			    text);
}

json_t *floor_to_json(const struct floor *required)
{
	if (!required)
		return json_null();
	json_t *keys = json_object();

	for (size_t i = 0; i < FLOOR_KEY_COUNT; i++) {
		const struct requirement *requirement = &required->keys[i];
		const struct strv texts = texts_of(requirement);

		if (requirement->place)
			json_object_set_new(keys, requirement->key,
					    takes_one_value(requirement)
						    ? json_text(strv_join(&texts, ""))
						    : json_texts(&texts));
	}
	return json_pack("{sosiso}", "file", json_text(required->file), "line", required->line,
			 "require", keys);
}
