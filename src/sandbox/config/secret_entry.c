/* Parses the values of --secret. Runs in the supervisor. */
#include "sandbox/config/secret_entry.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/options.h"

#define HEADER_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static const char *const text_keys[] = { "name", "file", "input", "key", "user", NULL };
static const char *const all_keys[] = { "name",	 "hosts", "headers", "file", "command",
					"input", "key",	  "user",    NULL };

static const char *text_of(const struct node *map, const char *key)
{
	const struct node *member = node_get(map, key);

	return member ? member->text : NULL;
}

/* A single text counts as a list of one. */
static struct strv list_of(const struct node *map, const char *key)
{
	const struct node *member = node_get(map, key);
	struct strv list = { 0 };

	if (member && member->text)
		strv_push(&list, member->text);
	else if (member)
		list_foreach(item, member)
			strv_push(&list, item->text);
	return list;
}

static int check_member(const struct node *member, struct error *err)
{
	const bool single = text_index(text_keys, member->key) >= 0;
	bool valid = member->text ? *member->text != '\0'
				  : !single && member->kind == NODE_LIST && member->count;

	list_foreach(item, member)
		valid = valid && item->text;
	return valid ? 0
		     : node_error(member, err, "a secret's %s takes %s", member->key,
				  single ? "one value" : "a value or a list of values");
}

static int check_source(const struct node *map, enum origin_kind kind, struct error *err)
{
	const bool file = node_get(map, "file"), command = node_get(map, "command");

	if (file && command)
		return node_error(map, err, "a secret comes from a file or a command; remove one");
	if (node_get(map, "input") && !command)
		return node_error(map, err, "a secret's input needs a command to read it");
	if (node_get(map, "key") && !file && !command)
		return node_error(map, err, "a secret's key needs a file or a command to look in");
	if (kind != ORIGIN_WORKSPACE || (!file && !command))
		return 0;
	node_error(map, err,
		   "a workspace's file cannot take a secret from a file or a command; move this "
		   "entry to your own config.yaml, under `projects:`");
	return error_as(err, REFUSAL_POLICY_UNTRUSTED);
}

static int check_map(const struct node *map, enum origin_kind kind, struct error *err)
{
	if (node_check_keys(map, all_keys, err) < 0)
		return -1;
	list_foreach(member, map)
		if (check_member(member, err) < 0)
			return -1;
	if (!node_get(map, "name") || !node_get(map, "hosts"))
		return node_error(map, err, "a secret needs a name and hosts");
	const struct strv headers = list_of(map, "headers"), hosts = list_of(map, "hosts");

	strv_foreach(header, &headers)
		if (!*header || header[strspn(header, HEADER_LETTERS)])
			return node_error(map, err,
					  "a secret's headers are names, such as X-Api-Key");
	if (strchr(strv_join(&hosts, ","), '@') || strpbrk(text_of(map, "name"), "@,"))
		return node_error(map, err, "a secret has one name, and its hosts have no '@'");
	if (text_of(map, "user") && strpbrk(text_of(map, "user"), "\r\n"))
		return node_error(map, err, "a secret's user is one line");
	return check_source(map, kind, err);
}

const char *secret_entry_text(const struct node *map, enum origin_kind kind, struct error *err)
{
	if (check_map(map, kind, err) < 0)
		return NULL;
	const struct strv hosts = list_of(map, "hosts");

	return mem_printf("%s@%s", text_of(map, "name"), strv_join(&hosts, ","));
}

static struct secret_entry new_entry(const struct setting *setting, const char *name)
{
	const struct node *map = setting->details;
	const char *file = text_of(map, "file");

	return (struct secret_entry){
		.name = name,
		.headers = list_of(map, "headers"),
		.user = text_of(map, "user"),
		.file = file ? settings_absolute(file, path_parent(map->file)) : NULL,
		.command = list_of(map, "command"),
		.by_shell = text_of(map, "command") != NULL,
		.input = text_of(map, "input"),
		.key = text_of(map, "key"),
		.setting = setting,
	};
}

/* After a comma comes a further host or, if it has an '@', a further secret. */
static bool parse_setting(const struct setting *setting, struct secret_entries *entries)
{
	const struct strv pieces = strv_split(setting->text, ',');
	const size_t first = entries->count;

	strv_foreach(piece, &pieces) {
		const char *at = strchr(piece, '@'), *host = typed_trim(at ? at + 1 : piece);

		if (at) {
			const char *name = typed_trim(mem_ndup(piece, (size_t)(at - piece)));

			if (!env_is_entry(name) || strchr(name, '='))
				return false;
			list_push(entries, new_entry(setting, name));
		}
		if (entries->count == first || (at && !*host) || strchr(host, '@'))
			return false;
		if (*host)
			strv_push(&entries->at[entries->count - 1].hosts, host);
	}
	return entries->count > first;
}

int secret_entries_parse(const struct settings *settings, struct secret_entries *entries,
			 struct error *err)
{
	settings_foreach(setting, settings, &opt_secret)
		if (!parse_setting(setting, entries))
			return error_usage(
				err,
				"%s: expected NAME@HOST[:PORT][,...], such as "
				"GH_TOKEN@github.com, where NAME is a variable's name and "
				"not its value",
				setting->origin.label);
	return 0;
}

bool secret_entries_name(const struct settings *settings, const char *name)
{
	struct secret_entries entries = { 0 };
	struct error ignored; /* The launch has reported it already. */

	(void)secret_entries_parse(settings, &entries, &ignored);
	list_foreach(entry, &entries)
		if (text_equal(entry->name, name))
			return true;
	return false;
}

bool secret_entry_has_source(const struct secret_entry *entry)
{
	return entry->file || entry->command.count;
}
