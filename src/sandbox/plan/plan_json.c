/*
 * Turns a plan into the JSON that a journal records and --dry-run prints. Runs in the supervisor.
 */
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/overrides.h"
#include "sandbox/plan/plan.h"

enum { SECRET_LEAST = 6 };

static json_t *ports_json(const struct ports *ports)
{
	json_t *array = json_array();

	list_foreach(port, ports)
		json_array_append_new(array, json_integer(*port));
	return array;
}

static json_t *published_ports_json(const struct port_pairs *pairs)
{
	json_t *array = json_array();

	list_foreach(pair, pairs)
		json_array_append_new(array, json_integer(pair->host));
	return array;
}

json_t *plan_published_json(const struct port_pairs *pairs)
{
	json_t *array = json_array();

	list_foreach(pair, pairs)
		json_array_append_new(
			array, json_pack("{sisi}", "host_port", pair->host, "port", pair->inside));
	return array;
}

static json_t *sourced_json(const struct sourced_list *list, const char *key)
{
	json_t *array = json_array();

	list_foreach(item, list)
		json_array_append_new(array, json_pack("{soso}", key, json_text(item->text),
						       "origin", json_text(item->origin.label)));
	return array;
}

static json_t *rules_json(const struct rules *rules)
{
	json_t *array = json_array();

	list_foreach(rule, rules) {
		const struct rule *shown = rule_mounted(rule);
		json_t *entry =
			json_pack("{sssoso}", "access", access_names[shown->access], "path",
				  json_text(shown->path), "origin", json_text(shown->origin.label));

		if (rule->source)
			json_object_set_new(entry, "at", json_text(rule->path));
		json_array_append_new(array, entry);
	}
	return array;
}

static json_t *paths_json(const struct text_files *files)
{
	json_t *array = json_array();

	list_foreach(file, files)
		json_array_append_new(array, json_text(file->path));
	return array;
}

/*
 * Lists the directories that the run gets of its own, unless a rule shows the host's in their
 * place.
 */
static json_t *private_json(const struct plan *plan)
{
	static const char *const own[] = { "/dev", "/proc", "/tmp", "/var/tmp" };
	json_t *array = json_array();

	for (size_t i = 0; i < COUNT(own); i++)
		if (plan_has_rootfs(plan) && !plan_rule_for(plan, own[i]))
			json_array_append_new(array, json_string(own[i]));
	return array;
}

static json_t *carried_json(const struct carried_files *files)
{
	json_t *array = json_array();

	list_foreach(file, files)
		if (!file->withdrawn)
			json_array_append_new(array, json_text(file->path));
	return array;
}

static json_t *omissions_json(const struct omissions *omissions)
{
	json_t *array = json_array();

	list_foreach(omission, omissions)
		json_array_append_new(array, json_pack("{soso}", "name", json_text(omission->name),
						       "reason", json_text(omission->reason)));
	return array;
}

json_t *plan_left_out_json(const struct plan *plan)
{
	return omissions_json(&plan->left_out);
}

static json_t *credentials_json(const struct credentials *credentials)
{
	json_t *array = json_array();

	list_foreach(credential, credentials)
		json_array_append_new(array,
				      json_pack("{sosososo}", "name", json_text(credential->name),
						"hosts", json_texts(&credential->hosts), "headers",
						json_texts(&credential->headers), "paths",
						json_texts(&credential->paths)));
	return array;
}

static json_t *count_or_null(int64_t count)
{
	return count ? json_integer(count) : json_null();
}

/*
 * Returns a variable's value if it may be secret: the user passed it in, or its name suggests a
 * credential. A short value is ignored, because it would match other text by chance.
 */
static const char *secret_of(const struct plan *plan, const struct sourced *variable)
{
	const char *value = env_get(&plan->env, variable->text);
	const bool asked = plan_env_was_asked(plan, variable->text);
	const bool credential = strstr(variable->text, "KEY") || strstr(variable->text, "TOKEN");

	return (asked || credential) && value && strlen(value) >= SECRET_LEAST ? value : NULL;
}

/* Replaces `secret`, unless it is NULL, by ${NAME} in each of `words`. */
static void conceal(struct strv *words, const char *secret, const char *name)
{
	if (!secret)
		return;
	list_foreach(word, words)
		*word = text_replace(*word, secret, mem_printf("${%s}", name));
}

/* Returns the value that a word such as `NAME=VALUE command` gives to `name`, or NULL. */
static const char *assigned_in(const char *word, const char *name)
{
	const char *value = text_after(word, mem_printf("%s=", name));
	const size_t length = value ? strcspn(value, " \t\n") : 0;

	return length >= SECRET_LEAST ? mem_ndup(value, length) : NULL;
}

/*
 * Returns a command without its secret values. A secret is often typed twice: once for --env, and
 * once in the command. A key can also be typed there alone, for the wrapper env.
 */
static json_t *command_json(const struct plan *plan, const struct strv *words)
{
	struct strv shown = { 0 };

	/* `words` may be the start of a longer list, so it need not end in NULL. */
	list_foreach(word, words)
		strv_push(&shown, *word);
	list_foreach(key, &plan->held_keys)
		list_foreach(word, words)
			conceal(&shown, assigned_in(*word, key->name), key->name);
	list_foreach(variable, &plan->env_origins)
		conceal(&shown, secret_of(plan, variable), variable->text);
	return json_texts(&shown);
}

json_t *plan_to_json(const struct plan *plan)
{
	const struct boundary *boundary = &plan->boundary;
	const struct identity *who = &plan->identity;
	const struct strv *argv = plan->agent_note ? &plan->recorded_argv : &plan->argv;
	const struct strv wrapper = { argv->at, plan->wrapper_words };
	const struct strv command = { argv->at + wrapper.count, argv->count - wrapper.count };
	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{ "confinement", json_text(confinement_names[boundary->confinement]) },
		{ "confined", json_boolean(boundary->confinement != CONFINEMENT_NONE) },
		{ "isolation", json_text(isolation_names[boundary->isolation]) },
		{ "image", json_text(plan->image) },
		{ "egress", json_text(egress_names[boundary->egress]) },
		{ "egress_cut", json_boolean(boundary->egress == EGRESS_WALL) },
		{ "rung", json_text(rung_names[boundary->rung]) },
		{ "vendor", json_text(plan->vendor) },
		{ "command", command_json(plan, &command) },
		{ "wrapper", command_json(plan, &wrapper) },
		{ "prefix", command_json(plan, &plan->prefix) },
		{ "workdir", json_text(plan->workdir) },
		{ "seat", json_text(plan->seat) },
		{ "home", json_text(plan->home) },
		{ "carried", carried_json(&plan->carried) },
		{ "left_out", plan_left_out_json(plan) },
		{ "identity", json_pack("{sosIsIso}", "name", json_text(who->name), "uid",
					(json_int_t)who->uid, "gid", (json_int_t)who->gid,
					"stand_in", count_or_null(who->host_uid)) },
		{ "rules", rules_json(&plan->rules) },
		{ "hide_unmatched", sourced_json(&plan->hide_unmatched, "entry") },
		{ "private", private_json(plan) },
		{ "overlays", paths_json(&plan->injected_files) },
		{ "seat_files", paths_json(&plan->seat_files) },
		{ "env", sourced_json(&plan->env_origins, "name") },
		{ "allow_net", sourced_json(&plan->allow_net, "rule") },
		{ "allow_http", sourced_json(&plan->allow_http, "rule") },
		{ "credentials", credentials_json(&plan->credentials) },
		{ "held_keys", omissions_json(&plan->held_keys) },
		{ "host_ports", ports_json(&plan->host_ports) },
		{ "publish", published_ports_json(&plan->published) },
		{ "published", plan_published_json(&plan->published) },
		{ "timeout_ms", count_or_null(plan->timeout_ms) },
		{ "limits",
		  json_pack("{sososo}", "processes", count_or_null(plan->limits.processes),
			    "memory", count_or_null(plan->limits.memory), "means",
			    json_text(plan->limits.means)) },
		{ "expect", json_texts(&plan->expect) },
		{ "agent_note", json_text(plan->agent_note) },
		{ "floor", floor_to_json(plan->settings ? plan->settings->floor : NULL) },
		{ "overrides", plan->settings ? overrides_to_json(plan->settings) : json_array() },
		{ "gaps", json_texts(&plan->gaps) },
		{ "notes", json_texts(&plan->notes) },
		{ "facts", plan->gate_record ? json_incref(plan->gate_record) : json_object() },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < COUNT(members); i++)
		json_object_set_new_nocheck(object, members[i].key, members[i].value);
	return object;
}
