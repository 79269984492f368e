/* Turns an effective policy into labelled lines of text. Runs in the cordon process. */
#include "report/policy.h"

#include "base/text.h"
#include "sandbox/config/options.h"

static const char *origin_of(const struct effective_policy *policy, const char *key,
			     const char *value)
{
	if (text_equal(key, opt_write.name) && text_equal(value, policy->workspace))
		return "the workspace";
	if (text_equal(key, opt_write.name) && text_equal(value, policy->seat))
		return "its own home";
	policy_foreach(entry, &policy->settings, key)
		if (text_equal(entry->value, value))
			return entry->origin;
	return NULL;
}

/* Adds a fact for each of `values`, with its origin among the settings that have the key `key`. */
static void add_each(struct facts *facts, const char *label, const struct strv values,
		     const struct effective_policy *policy, const char *key)
{
	strv_foreach(value, &values) {
		const char *origin = origin_of(policy, key, value);

		list_push(facts, (struct fact){ label, origin ? mem_printf("%s (%s)", value, origin)
							      : value });
	}
}

static bool is_listed_above(const char *key)
{
	const char *const listed[] = { opt_write.name,	   opt_read.name,      opt_hide.name,
				       opt_allow_net.name, opt_host_port.name, NULL };

	return text_index(listed, key) >= 0;
}

struct facts describe_policy(const struct effective_policy *policy)
{
	const struct policy_entries *settings = &policy->settings;
	const struct strv hosts = effective_hosts(policy);
	struct facts facts = { 0 };

	list_push(&facts, (struct fact){ "digest", effective_digest(policy) });
	if (!policy->workspace)
		list_push(&facts,
			  (struct fact){ "writable", "the directory in which a run starts" });
	add_each(&facts, "writable", effective_writable(policy), policy, opt_write.name);
	add_each(&facts, "also readable", policy_values(settings, opt_read.name), policy,
		 opt_read.name);
	add_each(&facts, "hidden", policy_values(settings, opt_hide.name), policy, opt_hide.name);
	add_each(&facts, "hosts", hosts, policy, opt_allow_net.name);
	if (!hosts.count)
		list_push(&facts, (struct fact){ "hosts", "none is listed" });
	list_foreach(entry, settings)
		if (!is_listed_above(entry->key))
			list_push(&facts, (struct fact){ "settings",
							 mem_printf("%s: %s (%s)", entry->key,
								    entry->value, entry->origin) });
	policy_foreach(secret, &policy->findings, FINDING_WORKSPACE_SECRET)
		list_push(&facts, (struct fact){ "likely secrets", secret->value });
	return facts;
}

struct facts describe_floor(const struct effective_policy *policy)
{
	const char *file = json_text_at(policy->floor, "file"), *key;
	const long long line = json_integer_value(json_object_get(policy->floor, "line"));
	struct facts facts = { 0 };
	const json_t *value;

	if (file)
		list_push(&facts, (struct fact){ "file", mem_printf("%s:%lld", file, line) });
	json_object_foreach(json_object_get(policy->floor, "require"), key, value) {
		const struct strv list = json_to_strv(value);
		const char *text = list.count ? strv_join(&list, ", ") : json_string_value(value);

		/* "none" would read as the confinement, or as no limit. */
		list_push(&facts, (struct fact){ key, text ? text : "(the empty list)" });
	}
	return facts;
}
