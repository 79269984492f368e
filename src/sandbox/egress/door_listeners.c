/* Turns the plan's network rules and ports into a list of listeners, in the supervisor. */
#include "sandbox/egress/door_listeners.h"

#include <sodium.h>
#include <string.h>

#include "base/fd.h"
#include "base/text.h"
#include "sandbox/net/dns.h"
#include "sandbox/net/upstream.h"

/* This port is above Linux's default ephemeral range, and no well-known server uses it. */
enum { PROXY_FIRST_PORT = 61080 };
/*
 * All listeners travel in one SCM_RIGHTS message, which also holds the proxy's and the DNS socket.
 */
enum { RELAY_LIMIT = FD_LIST_LIMIT - 2 };

static const char *const proxy_variables[] = { "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
					       "http_proxy", "https_proxy", "all_proxy" };

static void add(struct door_listeners *config, struct door_listener listener)
{
	list_foreach(other, &config->listeners)
		if (other->port == listener.port && other->role == listener.role &&
		    address_equal(&other->address, &listener.address))
			return;
	listener.fd = -1;
	list_push(&config->listeners, listener);
}

static struct target localhost(uint16_t port)
{
	return (struct target){ .host = "localhost", .port = port };
}

/*
 * Listens in the run's namespace on the target's own address and port, so that a client can connect
 * to it directly.
 */
static void add_direct(struct door_listeners *config, const struct target *target)
{
	for (size_t i = 0; i < (target->literal ? 1 : COUNT(address_localhost)); i++) {
		const struct address at = target->literal ? target->address : address_localhost[i];

		add(config, (struct door_listener){
				    .role = DOOR_DIRECT,
				    .address = at,
				    .port = target->port,
				    .target = *target,
				    .optional = !address_is_v4(&at) || !address_is_loopback(&at),
			    });
	}
}

/*
 * Adds listeners for a rule that names an address or localhost. They serve the clients that bypass
 * the proxy, as most do for loopback.
 */
static void add_direct_for_rule(struct plan *plan, struct door_listeners *config,
				const struct allow_rule *rule)
{
	struct target target = rule->target;
	uint16_t ports[2];
	const size_t count = allow_rule_ports(rule, ports);

	/* A listener on 0.0.0.0 would take the port from every other address. */
	if (target.literal)
		target.address = address_destination(&target.address);
	if (rule->range.bits)
		strv_push_once(&plan->gaps, "programs that ignore HTTPS_PROXY can reach an allowed "
					    "range only by an allowed name");
	if (rule->wildcard || !(target.literal || target_is_loopback(&target)))
		return;
	if (!target_is_loopback(&target) && !address_is_v4(&target.address)) {
		strv_push_once(
			&plan->gaps,
			"programs that ignore HTTPS_PROXY cannot reach an allowed IPv6 address");
		return;
	}
	if (!target_is_loopback(&target) && config->listeners.count + count > RELAY_LIMIT / 2) {
		strv_push_once(&plan->gaps, "programs that ignore HTTPS_PROXY cannot reach every "
					    "allowed IP address, because there are too many");
		return;
	}
	for (size_t i = 0; i < count; i++) {
		target.port = ports[i];
		add_direct(config, &target);
	}
}

static bool is_taken(const struct door_listeners *config, uint16_t port)
{
	list_foreach(listener, &config->listeners)
		if (listener->port == port)
			return true;
	return false;
}

static int check_published(const struct door_listeners *config, const struct port_pair *pair,
			   struct error *err)
{
	list_foreach(other, &config->listeners) {
		if (other->role == DOOR_DIRECT && other->port == pair->inside &&
		    target_is_loopback(&other->target))
			return error_usage(err,
					   "port %u is given both to --publish and to "
					   "--host-port or --allow-net; remove one",
					   pair->inside);
		if (other->role == DOOR_PUBLISH && other->port == pair->host &&
		    other->target.port != pair->inside)
			return error_usage(
				err,
				"the host's port %u cannot lead to both %u and %u in the "
				"run; give --publish another port of the host",
				pair->host, other->target.port, pair->inside);
	}
	return 0;
}

static int add_published(const struct plan *plan, struct door_listeners *config, struct error *err)
{
	list_foreach(pair, &plan->published) {
		if (check_published(config, pair, err) < 0)
			return -1;
		add(config, (struct door_listener){ .role = DOOR_PUBLISH,
						    .address = address_localhost[0],
						    .port = pair->host,
						    .target = localhost(pair->inside),
						    .on_host = true });
	}
	return 0;
}

/*
 * Plans the listeners for a run that has its own network namespace. The proxy's port is chosen
 * last, so that it cannot collide with a port that the user asked for.
 */
static int plan_in_namespace(struct plan *plan, const struct allow_list *rules,
			     struct door_listeners *config, struct error *err)
{
	uint16_t port = PROXY_FIRST_PORT;

	config->own_network = true;
	add(config, (struct door_listener){ .role = DOOR_PROXY, .address = address_localhost[0] });
	/* A listener leads to one name for its address, which must be the name that is inspected.
	 */
	list_foreach(host, &config->inspected)
		if (target_is_loopback(&host->target) &&
		    (allow_target(rules, &host->target) ||
		     ports_has(&plan->host_ports, host->target.port)))
			add_direct(config, &host->target);
	list_foreach(each, &plan->host_ports) {
		const struct target target = localhost(*each);

		add_direct(config, &target);
	}
	list_foreach(rule, rules)
		add_direct_for_rule(plan, config, rule);
	if (add_published(plan, config, err) < 0)
		return -1;
	if (config->listeners.count - 1 > RELAY_LIMIT)
		return error_usage(err,
				   "cordon forwards at most %d ports, and a host port counts "
				   "twice; give fewer to --host-port, --publish and --allow-net",
				   RELAY_LIMIT);
	while (is_taken(config, port))
		port++;
	config->listeners.at[0].port = port;
	add(config, (struct door_listener){ .role = DOOR_DNS,
					    .address = door_resolver_plan(plan, rules),
					    .port = DNS_PORT,
					    .optional = true });
	return 0;
}

/*
 * Plans the proxy's listener for a run that shares the host's network namespace. Clients connect to
 * loopback directly, so the ports of loopback rules join `host_ports`, which the wall lets through.
 * An inspected port does not, so that it is reached only through the proxy.
 */
static void plan_on_host(struct plan *plan, const struct allow_list *rules,
			 struct door_listeners *config)
{
	bool remote = false;

	add(config,
	    (struct door_listener){ .role = DOOR_PROXY,
				    .address = address_localhost[0],
				    .on_host = true,
				    .whole_loopback = plan->boundary.rung == RUNG_SOCKET_BROKER });
	list_foreach(rule, rules) {
		const struct target *target = &rule->target;
		uint16_t ports[2];
		const size_t count = allow_rule_ports(rule, ports);
		const bool local = !rule->wildcard && (text_equal(target->host, "localhost") ||
						       text_equal(target->host, "127.0.0.1"));

		remote |= !local;
		for (size_t i = 0; local && i < count; i++)
			if (!ports_has(&plan->host_ports, ports[i]) &&
			    !inspected_on_loopback(&config->inspected, ports[i]))
				list_push(&plan->host_ports, ports[i]);
	}
	if (remote && plan->boundary.egress == EGRESS_WALL)
		strv_push(&plan->gaps,
			  "programs that ignore HTTPS_PROXY cannot reach the allowed hosts, "
			  "because the run has no network namespace of its own");
}

/*
 * Makes a password that the door's clients must present. Any local user can connect to the host's
 * loopback, and could otherwise use the run's credentials, or those of the caller's own proxy.
 */
static void make_key(struct door_listeners *config)
{
	uint8_t bytes[16];
	char key[2 * sizeof(bytes) + 1];

	randombytes_buf(bytes, sizeof(bytes));
	sodium_bin2hex(key, sizeof(key), bytes, sizeof(bytes));
	env_set(&config->env, DOOR_KEY_VARIABLE, mem_printf("cordon:%s", key));
}

/*
 * Passes the caller's own proxy settings to the door, which needs them as soon as `cordon allow`
 * adds a host. Unusable settings are an error only if a rule leads off this machine.
 */
static int plan_upstream(struct plan *plan, const struct allow_list *rules,
			 struct door_listeners *config, struct error *err)
{
	struct upstream upstream;
	struct strv variables = { 0 };
	bool remote = false;

	list_foreach(rule, rules)
		remote |= rule->wildcard || !target_is_loopback(&rule->target);
	upstream_inherit(&variables);
	if (upstream_parse(&variables, &upstream, err) < 0)
		return remote ? -1 : 0;
	strv_extend(&config->env, &variables);
	if (remote && (*upstream.http.target.host || *upstream.https.target.host))
		strv_push(&plan->gaps, "your own proxy resolves the allowed host names, so cordon "
				       "cannot check that their addresses are public");
	if (plan->boundary.rung != RUNG_NETNS && (*upstream.http.fields || *upstream.https.fields))
		make_key(config);
	return 0;
}

int door_listeners_plan(struct plan *plan, struct door_listeners *config, struct error *err)
{
	struct allow_list rules = { 0 };

	if (inspected_plan(plan, &config->inspected, err) < 0)
		return -1;
	list_foreach(rule, &plan->allow_net) {
		if (allow_add(&rules, rule->text, err) < 0)
			return error_prefix(err, "%s", rule->origin.label);
		strv_push(&config->rules, rule->text);
	}
	if (plan->boundary.egress == EGRESS_OPEN)
		return 0;
	/* The seccomp rung has no door. rung_prepare() refuses a run that needs one. */
	if (plan->boundary.rung == RUNG_SECCOMP)
		return 0;
	/* Allow the host ports by rule too, for clients that send even loopback to the proxy. */
	list_foreach(port, &plan->host_ports)
		strv_add(&config->rules, mem_printf("localhost:%u", *port),
			 mem_printf("127.0.0.1:%u", *port), mem_printf("[::1]:%u", *port), NULL);
	if (plan_upstream(plan, &rules, config, err) < 0)
		return -1;
	if (plan->boundary.rung == RUNG_NETNS)
		return plan_in_namespace(plan, &rules, config, err);
	if (plan->credentials.count)
		make_key(config);
	plan_on_host(plan, &rules, config);
	return 0;
}

/* Returns the value of NO_PROXY. */
static const char *direct_hosts(const struct plan *plan, const struct door_listeners *config)
{
	/* Servers print 0.0.0.0 as their address, and a door on the host cannot tell the run's. */
	bool wildcard = plan->boundary.rung == RUNG_SOCKET_BROKER;

	if (config->listeners.at->on_host && inspected_on_loopback(&config->inspected, 0))
		return "";
	strv_foreach(rule, &config->rules)
		if (text_after(rule, "0.0.0.0") || strstr(rule, "//0.0.0.0"))
			wildcard = false; /* The user has given that address to the host. */
	return wildcard ? "localhost,127.0.0.1,::1,0.0.0.0" : "localhost,127.0.0.1,::1";
}

void door_listeners_set_proxy_env(struct plan *plan, const struct door_listeners *config)
{
	const struct door_listener *proxy = config->listeners.at;
	const char *direct = direct_hosts(plan, config);
	const char *key = env_get(&config->env, DOOR_KEY_VARIABLE);
	const char *url =
		mem_printf("http://%s%s127.0.0.1:%u", key ? key : "", key ? "@" : "", proxy->port);

	for (size_t i = 0; i < COUNT(proxy_variables); i++) {
		if (plan_env_was_asked(plan, proxy_variables[i]))
			strv_push(&plan->notes, mem_printf("your value of %s is not used: cordon "
							   "points it at its own network proxy",
							   proxy_variables[i]));
		plan_set_env(plan, proxy_variables[i], url, origin_cordon("the door"));
	}
	if (!plan_env_was_asked(plan, "NO_PROXY") && !plan_env_was_asked(plan, "no_proxy")) {
		plan_set_env(plan, "NO_PROXY", direct, origin_cordon("the door"));
		plan_set_env(plan, "no_proxy", direct, origin_cordon("the door"));
	}
	if (proxy->on_host)
		list_push(&plan->door_ports, proxy->port);
}
