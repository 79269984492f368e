/* Lists the hosts whose requests are read, and checks that they can be. Runs in the supervisor. */
#include "sandbox/egress/inspected.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/net/http_head.h"
#include "sandbox/net/http_rule.h"
#include "sandbox/net/injector_protocol.h"

static void add(struct inspected_hosts *hosts, struct target target, uint16_t port, bool limited)
{
	list_foreach(known, hosts) {
		if (known->target.port == port && text_equal(known->target.host, target.host)) {
			known->limited |= limited;
			return;
		}
	}
	target.port = port;
	list_push(hosts, (struct inspected_host){ target, limited });
}

bool inspected_on_loopback(const struct inspected_hosts *hosts, uint16_t port)
{
	list_foreach(host, hosts)
		if (target_is_loopback(&host->target) && (!port || host->target.port == port))
			return true;
	return false;
}

int inspected_check_value(const char *name, const char *value, struct error *err)
{
	if (!value || !*value)
		return error_set(err, "the value of %s is empty", name);
	if (strlen(value) > CREDENTIAL_VALUE_LIMIT)
		return error_set(err, "the value of %s is longer than the limit of %d bytes", name,
				 CREDENTIAL_VALUE_LIMIT);
	if (http_has_control(http_span_of(value), false))
		return error_set(err,
				 "the value of %s holds a line break or another control character, "
				 "so it cannot be sent in a header",
				 name);
	return 0;
}

static int add_credential(const struct credential *credential, struct inspected_hosts *hosts,
			  struct error *err)
{
	struct http_rules paths = { 0 };
	struct target target;

	if (inspected_check_value(credential->name, credential->value.text, err) < 0)
		return -1;
	if (strlen(credential->placeholder) < CREDENTIAL_PLACEHOLDER_LEAST ||
	    !credential->hosts.count)
		return error_set(err,
				 "%s needs a host, and a placeholder of at least %d characters",
				 credential->name, CREDENTIAL_PLACEHOLDER_LEAST);
	strv_foreach(host, &credential->hosts) {
		if (http_rule_parse_host(host, &target, err) < 0)
			return error_prefix(err, "%s", credential->name);
		add(hosts, target, target.port, false);
	}
	strv_foreach(path, &credential->paths)
		if (http_rule_add_path(&paths, path, err) < 0)
			return error_prefix(err, "%s", credential->name);
	return 0;
}

static void allow(struct plan *plan, const struct target *target, struct origin origin)
{
	const struct target_text host = target_format(target);

	list_foreach(known, &plan->allow_net)
		if (text_equal(known->text, host.text))
			return;
	list_push(&plan->allow_net, (struct sourced){ mem_dup(host.text), origin });
}

static int add_rule(struct plan *plan, const struct sourced *text, struct inspected_hosts *hosts,
		    struct error *err)
{
	struct http_rules rules = { 0 };
	uint16_t ports[2];

	if (http_rule_add(&rules, text->text, err) < 0)
		return error_prefix(err, "%s", text->origin.label);
	allow_rule_ports(&rules.at->host, ports);
	add(hosts, rules.at->host.target, ports[0], true);
	add(hosts, rules.at->host.target, ports[1], true);
	allow(plan, &rules.at->host.target, text->origin);
	return 0;
}

/* A run that shares the host's network connects to a --host-port without passing the door. */
static int check_host_ports(const struct plan *plan, const struct inspected_host *host,
			    struct error *err)
{
	list_foreach(port, &plan->host_ports)
		if (host->limited && plan->boundary.rung != RUNG_NETNS &&
		    target_is_loopback(&host->target) && *port == host->target.port)
			return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
					    "--allow-http cannot limit port %u, which --host-port "
					    "opens directly here; remove one",
					    *port);
	return 0;
}

/* An internal name needs a rule for its address, and the door cannot tell what is sent to that. */
static void name_address_rules(struct plan *plan, const struct inspected_hosts *hosts)
{
	list_foreach(rule, &plan->allow_net) {
		struct allow_list one = { 0 };
		struct error ignored; /* door_listeners_plan() reports it. */
		bool beside = false, limited = false;

		if (allow_add(&one, rule->text, &ignored) < 0 || !one.at->target.literal)
			continue;
		list_foreach(host, hosts) {
			struct target same_port = one.at->target;

			same_port.port = host->target.port;
			if (!host->limited || !allow_target(&one, &same_port))
				continue;
			beside |= !host->target.literal && !target_is_loopback(&host->target);
			limited |= text_equal(host->target.host, same_port.host);
		}
		if (beside && !limited)
			strv_push_once(&plan->gaps,
				       mem_printf("--allow-http does not limit a program that "
						  "connects to %s by that address; give the "
						  "address a rule of --allow-http instead",
						  rule->text));
	}
}

static int check_door(const struct plan *plan, struct error *err)
{
	const char *cause = plan->boundary.egress == EGRESS_OPEN  ? "--egress open"
			    : plan->boundary.rung == RUNG_SECCOMP ? "--rung seccomp"
								  : NULL;

	if (cause && plan->allow_http.count)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "--allow-http needs cordon's network proxy, and there is none "
				    "with %s; remove one",
				    cause);
	if (cause)
		return error_refuse(
			err, REFUSAL_SECRET_UNPROTECTED,
			"withholding %s needs cordon's network proxy, and there is none "
			"with %s; remove one",
			plan->credentials.at->name, cause);
	return 0;
}

int inspected_plan(struct plan *plan, struct inspected_hosts *hosts, struct error *err)
{
	if (!plan->credentials.count && !plan->allow_http.count)
		return 0;
	if (plan->credentials.count > CREDENTIAL_LIMIT)
		return error_usage(err, "a run can have at most %d secrets", CREDENTIAL_LIMIT);
	list_foreach(credential, &plan->credentials)
		if (add_credential(credential, hosts, err) < 0)
			return -1;
	list_foreach(rule, &plan->allow_http)
		if (add_rule(plan, rule, hosts, err) < 0)
			return -1;
	if (hosts->count > INJECTOR_SITE_LIMIT)
		return error_usage(err,
				   "--secret and --allow-http can name at most %d ports of hosts, "
				   "and a rule without a port counts twice",
				   INJECTOR_SITE_LIMIT);
	list_foreach(host, hosts)
		if (check_host_ports(plan, host, err) < 0)
			return -1;
	name_address_rules(plan, hosts);
	return check_door(plan, err);
}
