/* Reads the effective policy, and converts it to and from JSON. Runs in the cordon process. */
#include "gate/effective.h"

#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "gate/agent.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/net/allowlist.h"

enum { ENTRY_LIMIT = 4 * SETTINGS_LIMIT };

const struct policy_entry *policy_find(const struct policy_entries *entries, const char *key)
{
	policy_foreach(entry, entries, key)
		return entry;
	return NULL;
}

struct strv policy_values(const struct policy_entries *entries, const char *key)
{
	struct strv values = { 0 };

	policy_foreach(entry, entries, key)
		strv_push_once(&values, entry->value);
	return values;
}

void policy_add(struct policy_entries *entries, const char *key, const char *value,
		const char *origin)
{
	value = text_utf8(value, strlen(value));
	policy_foreach(entry, entries, key)
		if (text_equal(entry->value, value) && text_equal(entry->origin, origin))
			return;
	list_push(entries, (struct policy_entry){ key, value, origin });
}

static const char *real_path(const char *path)
{
	const char *real = path_resolve_missing(path, NULL);

	return real ? real : path;
}

static const char *value_of(const struct setting *setting)
{
	const struct opt *opt = setting->opt;
	const bool shared =
		setting->origin.kind == ORIGIN_USER || setting->origin.kind == ORIGIN_SYSTEM_FILE;

	if (opt == &opt_env)
		return mem_ndup(setting->text, strcspn(setting->text, "="));
	/* Such an entry applies in every workspace. */
	if (opt == &opt_hide && shared && !strchr("/~", *setting->written))
		return setting->written;
	if (opt->kind == OPT_SWITCH)
		return setting->number ? "true" : "false";
	if (opt->kind == OPT_CHOICE)
		return opt->choices[setting->number];
	return opt->kind == OPT_PATH ? real_path(setting->text) : secret_strip_urls(setting->text);
}

int effective_read(const struct request *request, struct effective_policy *policy,
		   struct error *err)
{
	const struct settings *settings = request->settings;
	const char *vendor = request->adaptation.vendor;
	struct allow_list rules = { 0 };

	*policy = (struct effective_policy){ .seat = gate_seat(request, vendor, err) };
	if (!policy->seat)
		return -1;
	if (settings->floor)
		policy->floor = json_keep(floor_to_json(settings->floor));
	if (!path_within(real_path(dirs()->home), request->workdir))
		policy->workspace = request->workdir;
	settings_foreach(setting, settings, &opt_allow_net)
		if (allow_add(&rules, setting->text, err) < 0)
			return error_prefix(err, "%s", setting->origin.label);
	strv_foreach(host, &request->adaptation.hosts)
		policy_add(&policy->settings, opt_allow_net.name, host, vendor);
	for (const struct opt *const *opt = run_options; *opt; opt++)
		settings_foreach(setting, settings, *opt)
			if (*opt != &opt_quiet && *opt != &opt_notify &&
			    ((*opt)->many || setting == settings_get(settings, *opt)))
				policy_add(&policy->settings, (*opt)->name, value_of(setting),
					   setting->origin.label);
	return 0;
}

struct strv effective_writable(const struct effective_policy *policy)
{
	const struct policy_entry *seat = policy_find(&policy->settings, opt_read_only_seat.name);
	struct strv paths = { 0 };

	if (policy->workspace)
		strv_push(&paths, policy->workspace);
	policy_foreach(entry, &policy->settings, opt_write.name)
		strv_push_once(&paths, entry->value);
	if (policy->seat && !(seat && text_equal(seat->value, "true")))
		strv_push_once(&paths, policy->seat);
	return paths;
}

struct strv effective_hosts(const struct effective_policy *policy)
{
	struct strv hosts = policy_values(&policy->settings, opt_allow_net.name);

	policy_foreach(entry, &policy->settings, opt_allow_http.name)
		strv_push_once(&hosts, entry->value);
	policy_foreach(entry, &policy->settings, opt_host_port.name)
		strv_push_once(&hosts, mem_printf("localhost:%s", entry->value));
	return hosts;
}

const char *effective_digest(const struct effective_policy *policy)
{
	struct strv lines = { 0 };

	list_foreach(entry, &policy->settings) {
		auto_json *pair = json_pack("[oo]", json_text(entry->key), json_text(entry->value));

		strv_push_once(&lines, json_line(pair));
	}
	strv_sort(&lines);
	const char *text = strv_join(&lines, "\n");

	return digest_bytes(text, strlen(text));
}

static json_t *entries_json(const struct policy_entries *entries)
{
	json_t *array = json_array();

	list_foreach(entry, entries)
		json_array_append_new(array, json_pack("{so so so}", "key", json_text(entry->key),
						       "value", json_text(entry->value), "origin",
						       json_text(entry->origin)));
	return array;
}

json_t *effective_to_json(const struct effective_policy *policy)
{
	const struct strv writable = effective_writable(policy), hosts = effective_hosts(policy);
	const struct strv secrets = policy_values(&policy->findings, FINDING_WORKSPACE_SECRET);

	return json_pack("{ss so so so so so so so sO?}", "digest", effective_digest(policy),
			 "workspace", json_text(policy->workspace), "seat", json_text(policy->seat),
			 "writable", json_texts(&writable), "hosts", json_texts(&hosts),
			 "workspace_secrets", json_texts(&secrets), "settings",
			 entries_json(&policy->settings), "findings",
			 entries_json(&policy->findings), "floor", policy->floor);
}

static int read_entries(const json_t *record, const char *name, struct policy_entries *entries,
			struct error *err)
{
	const json_t *array = json_object_get(record, name), *each;
	size_t i;

	if (!json_is_array(array) || json_array_size(array) > ENTRY_LIMIT)
		return error_set(err, "a policy's %s must be a list of at most %d entries", name,
				 ENTRY_LIMIT);
	json_array_foreach(array, i, each) {
		const struct policy_entry entry = { json_copy_text(each, "key"),
						    json_copy_text(each, "value"),
						    json_copy_text(each, "origin") };

		if (!entry.key || !entry.value || !entry.origin)
			return error_set(
				err, "entry %zu of a policy's %s lacks its key, value or origin",
				i + 1, name);
		list_push(entries, entry);
	}
	return 0;
}

int effective_from_json(const json_t *record, struct effective_policy *policy, struct error *err)
{
	*policy = (struct effective_policy){ .workspace = json_copy_text(record, "workspace"),
					     .seat = json_copy_text(record, "seat") };
	if (json_is_object(json_object_get(record, "floor")))
		policy->floor = json_object_get(record, "floor");
	if (read_entries(record, "settings", &policy->settings, err) < 0 ||
	    read_entries(record, "findings", &policy->findings, err) < 0)
		return -1;
	if (!text_equal(json_text_at(record, "digest"), effective_digest(policy)))
		return error_set(err, "a policy's digest does not match its settings");
	return 0;
}
