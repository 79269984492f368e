/*
 * Turns a request of `cordon allow` into a wider copy of the plan, judges that copy, journals it
 * and applies it. Runs in the supervisor.
 */
#include "sandbox/run/widen.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/egress/door_widen.h"
#include "sandbox/egress/rung.h"
#include "sandbox/run/control.h"
#include "sandbox/run/floor_check.h"

const struct opt *const widen_options[] = {
	&opt_allow_net, &opt_host_port, &opt_publish, &opt_read, &opt_write, NULL,
};

struct widening {
	struct settings asked;
	struct plan wider;
	/* What the run does not have yet. */
	struct strv hosts;
	struct ports host_ports;
	struct port_pairs published;
	struct door_listeners door;
	bool has_name,
		has_localhost; /* What `hosts` holds. Clients reach localhost without the proxy. */
	json_t *changes;       /* For the answer. */
	/* The widening is refused, but a new run could have it, perhaps on another rung. */
	bool needs_restart, needs_netns;
};

static int read_request(const struct plan *plan, const json_t *request, struct settings *asked,
			struct error *err)
{
	const struct origin origin = { ORIGIN_FLAG, "cordon allow" };
	const json_t *pair;
	size_t i;

	if (!text_equal(json_text_at(request, "run"), plan->id))
		return error_set(err, "the request is not for run %s", plan->id);
	json_array_foreach(json_object_get(request, "options"), i, pair) {
		const struct strv words = json_to_strv(pair);
		const struct opt *const *opt = widen_options;

		while (*opt && (words.count != 2 || !text_equal((*opt)->name, *words.at)))
			opt++;
		if (!*opt)
			return error_set(err, "the run's cordon does not know that option");
		if (settings_add(asked, *opt, words.at[1], "/", origin, err) < 0)
			return -1;
	}
	return 0;
}

/* Every list that may grow is copied, because growing one can move it. */
static struct plan copy_of(const struct plan *plan)
{
	struct plan copy = *plan;

	copy.allow_net = (struct sourced_list){ 0 };
	copy.host_ports = copy.publish = (struct ports){ 0 };
	copy.published = (struct port_pairs){ 0 };
	copy.injected_files = (struct text_files){ 0 };
	copy.gaps = copy.notes = (struct strv){ 0 };
	list_foreach(rule, &plan->allow_net)
		list_push(&copy.allow_net, *rule);
	list_foreach(port, &plan->host_ports)
		plan_add_host_port(&copy, *port);
	list_foreach(pair, &plan->published)
		plan_add_published(&copy, *pair);
	strv_extend(&copy.gaps, &plan->gaps);
	return copy;
}

static void add_change(struct widening *widening, const char *key, const char *value, bool added)
{
	json_array_append_new(widening->changes, json_pack("{sssosb}", "key", key, "value",
							   json_text(value), "added", added));
}

static bool has_host(const struct plan *plan, const char *text)
{
	list_foreach(rule, &plan->allow_net)
		if (text_equal(rule->text, text))
			return true;
	return false;
}

static int add_host(struct widening *widening, const struct setting *setting, struct error *err)
{
	struct plan *wider = &widening->wider;
	struct allow_list parsed = { 0 };

	if (allow_add(&parsed, setting->text, err) < 0)
		return -1;
	const char *text = allow_rule_text(parsed.at);
	const struct target *target = &parsed.at->target;
	const bool local =
		text_equal(target->host, "localhost") || text_equal(target->host, "127.0.0.1");
	const bool added = wider->boundary.egress != EGRESS_OPEN && !has_host(wider, text);

	add_change(widening, "allow_net", text, added);
	if (added) {
		list_push(&wider->allow_net, (struct sourced){ text, setting->origin });
		strv_push(&widening->hosts, text);
		widening->has_localhost |= local;
		widening->has_name |= !local && !target->literal;
	}
	return 0;
}

static void add_host_port(struct widening *widening, uint16_t port)
{
	const size_t before = widening->wider.host_ports.count;

	if (widening->wider.boundary.egress == EGRESS_WALL)
		plan_add_host_port(&widening->wider, port);
	const bool added = widening->wider.host_ports.count > before;

	add_change(widening, "host_port", mem_printf("%u", port), added);
	if (added)
		list_push(&widening->host_ports, port);
}

/* Without a wall the run's ports are the host's, so only a second number would be new. */
static void add_published(struct widening *widening, struct port_pair pair)
{
	const size_t before = widening->wider.published.count;

	if (widening->wider.boundary.egress == EGRESS_WALL || pair.host != pair.inside)
		plan_add_published(&widening->wider, pair);
	const bool added = widening->wider.published.count > before;

	add_change(widening, "publish",
		   pair.host == pair.inside ? mem_printf("%u", pair.host)
					    : mem_printf("%u:%u", pair.host, pair.inside),
		   added);
	if (added)
		list_push(&widening->published, pair);
}

static int make_wider_plan(const struct plan *plan, struct widening *widening, struct error *err)
{
	widening->wider = copy_of(plan);
	settings_foreach(setting, &widening->asked, &opt_allow_net)
		if (add_host(widening, setting, err) < 0)
			return -1;
	settings_foreach(setting, &widening->asked, &opt_host_port)
		add_host_port(widening, (uint16_t)setting->number);
	settings_foreach(setting, &widening->asked, &opt_publish)
		add_published(widening, setting_port_pair(setting));
	return 0;
}

/*
 * Decides whether the run may be widened. Every widening passes through here, and nothing has
 * changed yet. `widening->wider` is the whole plan that the run would then have.
 */
static int judge(const struct widener *self, struct widening *widening, struct error *err)
{
	struct plan *wider = &widening->wider;

	/* The floor comes first, so that no restart is suggested which it would refuse. */
	if (floor_check_widening(self->settings, wider, &widening->asked, err) < 0)
		return -1;
	if (settings_get(&widening->asked, &opt_read) ||
	    settings_get(&widening->asked, &opt_write)) {
		widening->needs_restart = true;
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "the paths that a run can reach are fixed when it starts, so "
				    "nothing was changed");
	}
	if (wider->allow_net.count > WIDEN_HOST_LIMIT)
		return error_set(err, "a run can have at most %d allowed hosts; use a wildcard",
				 WIDEN_HOST_LIMIT);
	if (door_widen_plan(self->door, wider, &widening->door, err) < 0)
		return -1;
	if (rung_prepare(wider, err) < 0) {
		widening->needs_restart = widening->needs_netns = true;
		return error_prefix(err, "this run's network cannot be widened");
	}
	if (rung_check_new_ports(wider->boundary.rung, err) == 0)
		return 0;
	wider->host_ports.count = self->plan->host_ports.count;
	/* A loopback address that comes with a name is reached through the proxy, by that name. */
	widening->needs_restart = widening->host_ports.count || widening->published.count ||
				  (widening->has_localhost && !widening->has_name);
	return widening->needs_restart ? -1 : 0;
}

static int record(const struct widener *self, const struct widening *widening, struct error *err)
{
	json_t *ports = json_array();

	list_foreach(port, &widening->host_ports)
		json_array_append_new(ports, json_integer(*port));
	return journal_append(self->journal, "allow",
			      json_pack("{sososo}", "allow_net", json_texts(&widening->hosts),
					"host_ports", ports, "published",
					plan_published_json(&widening->published)),
			      err);
}

/* The journal is written before anything takes effect, so no widening goes unrecorded. */
static int apply(struct widener *self, struct widening *widening, struct error *err)
{
	if (!widening->hosts.count && !widening->host_ports.count && !widening->published.count)
		return 0;
	const bool done = door_widen_bind(self->door, &widening->door, err) == 0 &&
			  record(self, widening, err) == 0 &&
			  rung_widen(self->plan, &widening->wider, err) == 0 &&
			  door_widen_commit(self->door, &widening->door, err) == 0;

	door_widen_close(&widening->door);
	if (!done)
		return -1;
	self->plan = &widening->wider;
	roster_add_published(self->roster, &widening->published);
	return 0;
}

static void add_flag(struct strv *words, const struct setting *setting)
{
	const char *name = setting->opt->name;

	if (setting->opt->kind != OPT_SWITCH)
		strv_add(words, mem_printf("--%s", name), setting->written, NULL);
	else
		strv_push(words, mem_printf("--%s%s", name, setting->number ? "" : "=false"));
}

/* Replaces each withheld value that was typed in `word` by ${NAME}, as the journal does. */
static const char *without_secrets(const struct plan *plan, const char *word)
{
	list_foreach(credential, &plan->credentials)
		if (strlen(credential->value.text) >= CREDENTIAL_RECOGNISABLE_LEAST)
			word = text_replace(word, credential->value.text,
					    mem_printf("${%s}", credential->name));
	return word;
}

/* Returns the run's own command line, with the earlier widenings and this one as flags. */
static const char *restart_command(const struct widener *self, const struct widening *widening)
{
	const bool change_rung =
		widening->needs_netns &&
		(settings_get(self->settings, &opt_rung) || self->plan->boundary.rung == RUNG_NONE);
	struct strv words = { 0 };

	strv_add(&words, "cordon", "run", NULL);
	list_foreach(setting, self->settings)
		if (setting_is_flag(setting) &&
		    !(change_rung && (setting->opt == &opt_rung || setting->opt == &opt_egress)))
			add_flag(&words, setting);
	if (change_rung)
		strv_add(&words, "--rung", rung_names[RUNG_NETNS], NULL);
	list_foreach(setting, &self->granted)
		add_flag(&words, setting);
	list_foreach(setting, &widening->asked)
		add_flag(&words, setting);
	strv_push(&words, "--");
	strv_foreach(word, &self->settings->command)
		strv_push(&words, without_secrets(self->plan, word));
	return mem_printf("cd %s && %s", text_quote(self->plan->workdir), text_command(&words));
}

static void note_limited_hosts(struct door *door, const struct settings *asked, struct strv *notes)
{
	struct allow_list rules = { 0 };
	struct error ignored; /* make_wider_plan() has parsed them. */

	settings_foreach(setting, asked, &opt_allow_net)
		allow_add(&rules, setting->text, &ignored);
	list_foreach(host, &door_config(door)->inspected)
		if (host->limited && allow_target(&rules, &host->target))
			strv_push_once(notes,
				       mem_printf("--allow-http still limits the requests to %s; "
						  "only a restart changes that",
						  host->target.host));
}

static json_t *notes_of(const struct widener *self, const struct plan *before,
			const struct widening *widening)
{
	const struct plan *wider = &widening->wider;
	struct strv notes = { 0 };

	if (self->door)
		note_limited_hosts(self->door, &widening->asked, &notes);
	if (wider->vendor_limits_network && self->plan != before)
		strv_push(&notes, mem_printf("warning: %s's own sandbox keeps the network that it "
					     "started with, so it may still block the agent's "
					     "commands; if it does, restart with: %s",
					     wider->vendor, restart_command(self, widening)));
	strv_foreach(gap, &wider->gaps)
		if (!strv_has(&before->gaps, gap))
			strv_push_once(&notes, mem_printf("gap: %s", gap));
	return json_texts(&notes);
}

json_t *widen_handle(void *context, const json_t *request)
{
	struct widener *self = context;
	const struct plan *before = self->plan;
	struct widening *widening = mem_alloc(sizeof(*widening));
	const bool only_check = json_is_true(json_object_get(request, "check"));
	auto_json *changes = json_array();
	struct error err;

	widening->changes = changes;
	if (read_request(before, request, &widening->asked, &err) < 0 ||
	    make_wider_plan(before, widening, &err) < 0 || judge(self, widening, &err) < 0 ||
	    (!only_check && apply(self, widening, &err) < 0)) {
		json_t *failure = control_failure(&err);

		if (widening->needs_restart)
			json_object_set_new(failure, "restart",
					    json_text(restart_command(self, widening)));
		return failure;
	}
	json_t *notes = notes_of(self, before, widening);

	if (self->plan != before)
		list_foreach(setting, &widening->asked)
			list_push(&self->granted, *setting);
	return json_pack("{sososOso}", "workdir", json_text(before->workdir), "config",
			 json_text(settings_text(self->settings, &opt_config)), "changes", changes,
			 "notes", notes);
}
