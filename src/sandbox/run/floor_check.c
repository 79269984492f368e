/* Compares a run's settings and its finished plan with the floor. Runs in the supervisor. */
#include "sandbox/run/floor_check.h"

#include <string.h>
#include <sys/stat.h>

#include "base/dirs.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/net/http_rule.h"

/* cordon's own choices, such as no gate while `cordon setup` only looks, start no run. */
static int check_choice(const struct settings *settings, enum floor_key key,
			const struct setting *asked, struct error *err)
{
	if (!asked || !origin_is_asked(asked->origin) ||
	    floor_accepts(settings, key, asked->number))
		return 0;
	return floor_refuse(floor_get(settings, key), err, "%s asks for %s; drop that",
			    asked->origin.label, asked->text);
}

static int check_confinement(const struct settings *settings, struct error *err)
{
	const struct setting *asked = settings_get(settings, &opt_confinement);
	const struct setting *image = settings_get(settings, &opt_image);
	const bool automatic = !asked || asked->number == CONFINEMENT_AUTO;

	if (automatic && image &&
	    !floor_accepts(settings, FLOOR_CONFINEMENT, CONFINEMENT_CONTAINER))
		return floor_refuse(floor_get(settings, FLOOR_CONFINEMENT), err,
				    "%s asks for a container; drop that", image->origin.label);
	return automatic ? 0 : check_choice(settings, FLOOR_CONFINEMENT, asked, err);
}

/* Returns the setting of `egress` that takes effect: --rung overrides one from a file. */
static const struct setting *egress_in_force(const struct settings *settings)
{
	const struct setting *egress = settings_get(settings, &opt_egress);
	const struct setting *rung = settings_get(settings, &opt_rung);

	return egress && rung && setting_is_flag(rung) && !setting_is_flag(egress) ? NULL : egress;
}

/* A limit on paths needs a confinement, and a limit on hosts needs the wall. */
static int check_means(const struct settings *settings, struct error *err)
{
	static const enum floor_key on_paths[] = { FLOOR_WRITE, FLOOR_READ, FLOOR_HIDE };
	const struct setting *confinement = settings_get(settings, &opt_confinement);
	const struct setting *egress = egress_in_force(settings);
	const struct requirement *hosts = floor_get(settings, FLOOR_ALLOW_NET);

	for (size_t i = 0; i < COUNT(on_paths); i++)
		if (floor_get(settings, on_paths[i]) && confinement &&
		    confinement->number == CONFINEMENT_NONE)
			return floor_refuse(floor_get(settings, on_paths[i]), err,
					    "with none (%s) a run reaches every path; drop that",
					    confinement->origin.label);
	if (hosts && egress && egress->number != EGRESS_WALL)
		return floor_refuse(hosts, err, "with %s (%s) a run reaches every host; drop that",
				    egress->text, egress->origin.label);
	return 0;
}

/* Refuses to start in, or to grant, a path that the floor hides. */
static int check_hidden_not_asked(const struct settings *settings, const char *workdir,
				  struct error *err)
{
	const struct requirement *hide = floor_get(settings, FLOOR_HIDE);
	const struct strv hidden = floor_hidden_paths(settings, workdir);

	if (!hidden.count)
		return 0;
	if (path_within_any(workdir, &hidden))
		return floor_refuse(hide, err,
				    "the working directory %s is hidden; start somewhere else",
				    workdir);
	list_foreach(setting, settings) {
		const bool grants = setting->opt == &opt_read || setting->opt == &opt_write;
		const char *real =
			grants && !setting->section ? path_resolve(setting->text, NULL) : NULL;

		if (real && path_within_any(real, &hidden))
			return floor_refuse(hide, err, "%s asks for %s; drop that",
					    setting->origin.label, real);
	}
	return 0;
}

/* Whether the ceilings leave `path` alone as the run's workspace, which a whole home never is. */
static bool is_workspace(const struct floor *required, const char *workdir, const char *path)
{
	const char *home = path_resolve(dirs()->home, NULL);

	return path_within(path, workdir) && !(home && path_within(home, workdir)) &&
	       !(required->home && path_within(required->home, workdir));
}

static int check_path(const struct settings *settings, const char *workdir, const struct rule *rule,
		      struct error *err)
{
	const struct requirement *writing = floor_get(settings, FLOOR_WRITE);
	const bool unwritable = rule->access == ACCESS_WRITE && writing &&
				!path_within_any(rule->path, &writing->paths);

	if ((!unwritable && floor_allows_reading(settings, rule->path)) ||
	    is_workspace(settings->floor, workdir, rule->path))
		return 0;
	return floor_refuse(unwritable ? writing : floor_get(settings, FLOOR_READ), err,
			    "%s (%s) is not within that; do without it", rule->path,
			    rule->origin.label);
}

/* Checks each `read` and `write` in `asked`. A path that is missing grants nothing. */
static int check_asked_paths(const struct settings *settings, const char *workdir,
			     const struct settings *asked, struct error *err)
{
	list_foreach(setting, asked) {
		if ((setting->opt != &opt_read && setting->opt != &opt_write) || setting->section ||
		    !origin_is_asked(setting->origin))
			continue;
		const struct rule rule = { setting->opt == &opt_write ? ACCESS_WRITE : ACCESS_READ,
					   path_resolve(setting->text, NULL), setting->origin };

		if (rule.path && check_path(settings, workdir, &rule, err) < 0)
			return -1;
	}
	return 0;
}

int floor_check_settings(const struct settings *settings, const char *workdir, struct error *err)
{
	if (!settings->floor)
		return 0;
	if (check_confinement(settings, err) < 0 ||
	    check_choice(settings, FLOOR_EGRESS, egress_in_force(settings), err) < 0 ||
	    check_choice(settings, FLOOR_GATE, settings_get(settings, &opt_gate), err) < 0 ||
	    check_choice(settings, FLOOR_BYPASS, settings_get(settings, &opt_bypass), err) < 0 ||
	    check_choice(settings, FLOOR_SECRETS, settings_get(settings, &opt_secrets), err) < 0)
		return -1;
	settings_foreach(tool, settings, &opt_tools)
		if (check_choice(settings, FLOOR_TOOLS, tool, err) < 0)
			return -1;
	if (check_means(settings, err) < 0 || check_hidden_not_asked(settings, workdir, err) < 0)
		return -1;
	return check_asked_paths(settings, workdir, settings, err);
}

static int check_boundary(const struct settings *settings, const struct boundary *boundary,
			  struct error *err)
{
	if (!floor_accepts(settings, FLOOR_CONFINEMENT, boundary->confinement))
		return floor_refuse(floor_get(settings, FLOOR_CONFINEMENT), err,
				    "this run would have %s",
				    confinement_names[boundary->confinement]);
	if (!floor_accepts(settings, FLOOR_EGRESS, boundary->egress))
		return floor_refuse(floor_get(settings, FLOOR_EGRESS), err,
				    "this run would have %s", egress_names[boundary->egress]);
	return 0;
}

static int parse_hosts(const struct requirement *ceiling, struct allow_list *rules,
		       struct error *err)
{
	list_foreach(value, &ceiling->values) {
		if (allow_add(rules, value->text, err) < 0) {
			error_prefix(err, "%s: require.allow_net", value->origin.label);
			return error_as(err, REFUSAL_POLICY_FLOOR);
		}
	}
	return 0;
}

bool floor_allows_host(const struct settings *settings, const char *text)
{
	const struct requirement *ceiling = floor_get(settings, FLOOR_ALLOW_NET);
	struct allow_list rules = { 0 }, wanted = { 0 };
	struct error ignored;

	return !ceiling ||
	       (parse_hosts(ceiling, &rules, &ignored) == 0 &&
		allow_add(&wanted, text, &ignored) == 0 && allow_covers(&rules, wanted.at));
}

static int check_host(const struct requirement *ceiling, const struct allow_list *rules,
		      const struct allow_rule *wanted, struct origin origin, struct error *err)
{
	if (allow_covers(rules, wanted))
		return 0;
	return floor_refuse(ceiling, err, "%s (%s%s) is not within that; do without it",
			    allow_rule_text(wanted), origin.label,
			    origin.kind == ORIGIN_VENDOR ? "'s settings, variables or profile"
							 : "");
}

/* A host port is the same as a rule for that port of localhost. */
static bool has_host_port(const struct allow_list *rules, uint16_t port)
{
	struct allow_list local = { 0 };
	struct error ignored; /* Both rules are valid. */

	(void)allow_add(&local, mem_printf("localhost:%u", port), &ignored);
	(void)allow_add(&local, mem_printf("127.0.0.1:%u", port), &ignored);
	list_foreach(rule, &local)
		if (allow_covers(rules, rule))
			return true;
	return false;
}

static int check_network(const struct settings *settings, const struct plan *plan,
			 struct error *err)
{
	const struct requirement *ceiling = floor_get(settings, FLOOR_ALLOW_NET);
	struct allow_list rules = { 0 }, wanted = { 0 };
	struct http_rules requests = { 0 };

	if (!ceiling)
		return 0;
	if (parse_hosts(ceiling, &rules, err) < 0)
		return -1;
	strv_foreach(host, &plan->own_hosts)
		if (allow_add(&rules, host, err) < 0)
			return -1;
	list_foreach(rule, &plan->allow_net)
		if (allow_add(&wanted, rule->text, err) < 0 ||
		    check_host(ceiling, &rules, &wanted.at[wanted.count - 1], rule->origin, err) <
			    0)
			return -1;
	list_foreach(rule, &plan->allow_http)
		if (http_rule_add(&requests, rule->text, err) < 0 ||
		    check_host(ceiling, &rules, &requests.at[requests.count - 1].host, rule->origin,
			       err) < 0)
			return -1;
	list_foreach(port, &plan->host_ports)
		if (!has_host_port(&rules, *port))
			return floor_refuse(ceiling, err,
					    "the host port localhost:%u is not within that; do "
					    "without it",
					    *port);
	return 0;
}

/*
 * Whether the user chose the rule's path. What cordon grants for reading unasked has already been
 * kept within the ceiling, by rules_add_read_if_safe().
 */
static bool is_users_choice(const struct request *request, const struct plan *plan,
			    const struct rule *rule)
{
	if (rule->origin.kind == ORIGIN_VENDOR)
		return request->adaptation.users_profile && !rule_is_program(rule->mode) &&
		       !S_ISSOCK(rule->mode);
	return origin_is_asked(rule->origin) || text_equal(rule->path, plan->workdir);
}

static int check_ceilings(const struct request *request, const struct plan *plan, struct error *err)
{
	list_foreach(rule, &plan->rules)
		if (rule->access <= ACCESS_WRITE && is_users_choice(request, plan, rule) &&
		    check_path(request->settings, plan->workdir, rule, err) < 0)
			return -1;
	return 0;
}

/* If a link leads the run's home out of the state directory, the user chose that path too. */
static int check_seat(const struct request *request, const struct plan *plan, struct error *err)
{
	const struct settings *settings = request->settings;
	const char *state = path_resolve(dirs()->state, NULL);
	const struct rule seat = { ACCESS_WRITE, plan->seat, origin_cordon("the run's home") };

	if (request->scratch || (state && path_within(seat.path, path_join(state, "seats"))))
		return 0;
	const struct strv hidden = floor_hidden_paths(settings, plan->workdir);

	strv_foreach(path, &hidden)
		if (path_within(seat.path, path) || path_within(path, seat.path))
			return floor_refuse(floor_get(settings, FLOOR_HIDE), err,
					    "the run's home is a link to %s; use another --seat",
					    seat.path);
	return check_path(settings, plan->workdir, &seat, err);
}

/* A rule for a deeper path overrides its parent's, so a grant beneath a hidden path uncovers it. */
static int check_hidden(const struct settings *settings, const struct plan *plan, struct error *err)
{
	const struct strv hidden = floor_hidden_paths(settings, plan->workdir);

	strv_foreach(path, &hidden) {
		const struct rule *open = plan_rule_for(plan, path);

		if (open && open->access == ACCESS_HIDE)
			open = NULL;
		list_foreach(rule, &plan->rules)
			if (rule->access <= ACCESS_WRITE && path_within(rule->path, path) &&
			    !text_equal(rule->path, plan->seat) &&
			    !text_equal(rule->path, plan->temporary))
				open = rule;
		if (open)
			return floor_refuse(floor_get(settings, FLOOR_HIDE), err,
					    "%s (%s) would uncover %s; do without it", open->path,
					    open->origin.label, path);
	}
	return 0;
}

/* Whether the user passes a variable whose name says that it is a key. */
static bool passes_key(const struct plan *plan, const struct sourced *variable)
{
	const char *value = env_get(&plan->env, variable->text);

	return value && *value && origin_is_asked(variable->origin) &&
	       secret_name_is_key(variable->text);
}

static int check_keys(const struct settings *settings, const struct plan *plan, struct error *err)
{
	const struct requirement *secrets = floor_get(settings, FLOOR_SECRETS);

	if (floor_accepts(settings, FLOOR_SECRETS, SECRETS_AUTO))
		return 0;
	if (plan->held_keys.count)
		return floor_refuse(secrets, err, "the run would hold the key %s (%s); drop that",
				    plan->held_keys.at->name, plan->held_keys.at->reason);
	list_foreach(variable, &plan->env_origins)
		if (passes_key(plan, variable))
			return floor_refuse(secrets, err,
					    "%s would give the run a real key in %s; use --secret "
					    "%s@HOST instead",
					    variable->origin.label, variable->text, variable->text);
	return 0;
}

static int check_tools(const struct request *request, struct error *err)
{
	strv_foreach(tool, &request->undenied)
		if (!floor_accepts(request->settings, FLOOR_TOOLS, text_index(tool_names, tool)))
			return floor_refuse(floor_get(request->settings, FLOOR_TOOLS), err,
					    "cordon cannot stop %s from using `%s`; use another "
					    "agent",
					    request->adaptation.vendor, tool);
	return 0;
}

int floor_check_plan(const struct request *request, const struct plan *plan, struct error *err)
{
	const struct settings *settings = request->settings;

	if (!settings->floor)
		return 0;
	if (floor_check_settings(settings, plan->workdir, err) < 0 ||
	    check_boundary(settings, &plan->boundary, err) < 0 ||
	    check_network(settings, plan, err) < 0 || check_ceilings(request, plan, err) < 0 ||
	    check_seat(request, plan, err) < 0 || check_hidden(settings, plan, err) < 0 ||
	    check_keys(settings, plan, err) < 0)
		return -1;
	return check_tools(request, err);
}

int floor_check_widening(const struct settings *settings, const struct plan *wider,
			 const struct settings *asked, struct error *err)
{
	if (!settings->floor)
		return 0;
	if (check_asked_paths(settings, wider->workdir, asked, err) < 0)
		return -1;
	return check_network(settings, wider, err);
}

int floor_check_asked_hosts(const struct settings *settings, const struct strv *own_hosts,
			    struct error *err)
{
	struct plan asked = { .own_hosts = *own_hosts };

	settings_foreach(setting, settings, &opt_allow_net)
		list_push(&asked.allow_net, (struct sourced){ setting->text, setting->origin });
	settings_foreach(setting, settings, &opt_allow_http)
		list_push(&asked.allow_http, (struct sourced){ setting->text, setting->origin });
	settings_foreach(setting, settings, &opt_host_port)
		plan_add_host_port(&asked, (uint16_t)setting->number);
	return check_network(settings, &asked, err);
}
