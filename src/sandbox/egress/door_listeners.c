#include "sandbox/egress/door_listeners.h"

#include <sodium.h>
#include <string.h>

#include "base/fd.h"
#include "base/text.h"
#include "sandbox/net/dns.h"
#include "sandbox/net/upstream.h"

/* Above the kernel's ephemeral range, and no well-known server's choice. */
enum { PROXY_FIRST_PORT = 61080 };
/* The rest of one message is kept for the proxy and the name server. */
enum { RELAY_LIMIT = FD_LIST_LIMIT - 2 };

static const char *const proxy_variables[] = { "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY",
					       "http_proxy", "https_proxy", "all_proxy" };

static bool has_port(const struct ports *ports, uint16_t port)
{
	list_foreach(each, ports)
		if (*each == port)
			return true;
	return false;
}

static void add(struct door_listeners *layout, struct door_listener listener)
{
	list_foreach(other, &layout->listeners)
		if (other->port == listener.port && other->role == listener.role &&
		    address_equal(&other->address, &listener.address))
			return;
	listener.fd = -1;
	list_push(&layout->listeners, listener);
}

static struct target localhost(uint16_t port)
{
	return (struct target){ .host = "localhost", .port = port };
}

/* A listener in the run's namespace at the very address that a client would dial outside. */
static void add_mirror(struct door_listeners *layout, const struct target *target)
{
	for (size_t i = 0; i < (target->literal ? 1 : COUNT(address_localhost)); i++) {
		const struct address at = target->literal ? target->address : address_localhost[i];

		add(layout, (struct door_listener){
				    .role = DOOR_DIRECT,
				    .address = at,
				    .port = target->port,
				    .target = *target,
				    .optional = !address_is_v4(&at) || !address_is_loopback(&at),
			    });
	}
}

/* Lets clients that dial an allowed address themselves, as all do for loopback, reach it. */
static void mirror_rule(struct plan *plan, struct door_listeners *layout,
			const struct allow_rule *rule)
{
	struct target target = rule->target;
	uint16_t ports[2];
	const size_t count = allow_rule_ports(rule, ports);

	if (rule->wildcard || !(target.literal || target_is_loopback(&target)))
		return;
	if (!target_is_loopback(&target) && !address_is_v4(&target.address)) {
		strv_push_once(&plan->gaps,
			       "clients that ignore proxy variables cannot reach an IPv6 address");
		return;
	}
	if (!target_is_loopback(&target) && layout->listeners.count + count > RELAY_LIMIT / 2) {
		strv_push_once(&plan->gaps, "there are too many allowed addresses for clients that "
					    "ignore proxy variables to reach them all");
		return;
	}
	for (size_t i = 0; i < count; i++) {
		target.port = ports[i];
		add_mirror(layout, &target);
	}
}

static bool is_taken(const struct door_listeners *layout, uint16_t port)
{
	list_foreach(listener, &layout->listeners)
		if (listener->port == port)
			return true;
	return false;
}

static int add_published(const struct plan *plan, struct door_listeners *layout, struct error *err)
{
	list_foreach(port, &plan->publish) {
		list_foreach(other, &layout->listeners)
			if (other->role == DOOR_DIRECT && other->port == *port &&
			    target_is_loopback(&other->target))
				return error_usage(
					err,
					"port %u cannot both be published and lead to the "
					"host (--host-port or --allow-net); drop one",
					*port);
		add(layout, (struct door_listener){ .role = DOOR_PUBLISH,
						    .address = address_localhost[0],
						    .port = *port,
						    .target = localhost(*port),
						    .on_host = true });
	}
	return 0;
}

static int lay_out_namespace(struct plan *plan, const struct allow_list *rules,
			     struct door_listeners *layout, struct error *err)
{
	uint16_t port = PROXY_FIRST_PORT;

	add(layout, (struct door_listener){ .role = DOOR_PROXY, .address = address_localhost[0] });
	list_foreach(each, &plan->host_ports) {
		const struct target target = localhost(*each);

		add_mirror(layout, &target);
	}
	list_foreach(rule, rules)
		mirror_rule(plan, layout, rule);
	if (add_published(plan, layout, err) < 0)
		return -1;
	if (layout->listeners.count - 1 > RELAY_LIMIT)
		return error_usage(
			err,
			"the door relays at most %d ports, and a host port counts twice; "
			"give fewer to --host-port, --publish and --allow-net",
			RELAY_LIMIT);
	while (is_taken(layout, port))
		port++;
	layout->listeners.at[0].port = port;
	add(layout, (struct door_listener){ .role = DOOR_DNS,
					    .address = door_resolver_plan(plan, rules),
					    .port = DNS_PORT,
					    .optional = true });
	return 0;
}

/* Clients dial loopback themselves, so a wall must let those rules' ports through. */
static void lay_out_shared(struct plan *plan, const struct allow_list *rules,
			   struct door_listeners *layout)
{
	bool remote = false;

	add(layout, (struct door_listener){
			    .role = DOOR_PROXY, .address = address_localhost[0], .on_host = true });
	list_foreach(rule, rules) {
		const struct target *target = &rule->target;
		uint16_t ports[2];
		const size_t count = allow_rule_ports(rule, ports);
		const bool local = !rule->wildcard && (text_equal(target->host, "localhost") ||
						       text_equal(target->host, "127.0.0.1"));

		remote |= !local;
		for (size_t i = 0; local && i < count; i++)
			if (!has_port(&plan->host_ports, ports[i]))
				list_push(&plan->host_ports, ports[i]);
	}
	if (remote && plan->boundary.egress == EGRESS_WALL)
		strv_push(&plan->gaps, "on this rung, clients that ignore proxy variables cannot "
				       "reach the allowed hosts");
}

/* On the host's loopback, other users must not get to spend the caller's proxy password. */
static void make_key(struct door_listeners *layout)
{
	uint8_t bytes[16];
	char key[2 * sizeof(bytes) + 1];

	randombytes_buf(bytes, sizeof(bytes));
	sodium_bin2hex(key, sizeof(key), bytes, sizeof(bytes));
	env_set(&layout->env, DOOR_KEY_VARIABLE, mem_printf("cordon:%s", key));
}

static int chain(struct plan *plan, const struct allow_list *rules, struct door_listeners *layout,
		 struct error *err)
{
	struct upstream upstream;
	bool remote = false;

	list_foreach(rule, rules)
		remote |= rule->wildcard || !target_is_loopback(&rule->target);
	if (!remote)
		return 0;
	upstream_inherit(&layout->env);
	if (upstream_parse(&layout->env, &upstream, err) < 0)
		return -1;
	if (*upstream.http.target.host || *upstream.https.target.host)
		strv_push(&plan->gaps,
			  "your own proxy looks up the names that the door sends it, so "
			  "the door cannot check their addresses");
	if (plan->boundary.rung != RUNG_NETNS && (*upstream.http.fields || *upstream.https.fields))
		make_key(layout);
	return 0;
}

int door_listeners_plan(struct plan *plan, struct door_listeners *layout, struct error *err)
{
	struct allow_list rules = { 0 };

	list_foreach(rule, &plan->allow_net) {
		if (allow_add(&rules, rule->text, err) < 0)
			return error_prefix(err, "%s", rule->origin.label);
		strv_push(&layout->rules, rule->text);
	}
	if (plan->boundary.egress == EGRESS_OPEN)
		return 0;
	if (plan->boundary.rung == RUNG_SECCOMP) /* rung_prepare() refuses a run that needs one. */
		return 0;
	/* For clients that send even loopback to the proxy. */
	list_foreach(port, &plan->host_ports)
		strv_add(&layout->rules, mem_printf("localhost:%u", *port),
			 mem_printf("127.0.0.1:%u", *port), mem_printf("[::1]:%u", *port), NULL);
	if (chain(plan, &rules, layout, err) < 0)
		return -1;
	if (plan->boundary.rung == RUNG_NETNS)
		return lay_out_namespace(plan, &rules, layout, err);
	lay_out_shared(plan, &rules, layout);
	return 0;
}

void door_listeners_set_proxy_env(struct plan *plan, const struct door_listeners *layout)
{
	static const char direct[] = "localhost,127.0.0.1,::1";
	const struct door_listener *proxy = layout->listeners.at;
	const char *key = env_get(&layout->env, DOOR_KEY_VARIABLE);
	const char *url =
		mem_printf("http://%s%s127.0.0.1:%u", key ? key : "", key ? "@" : "", proxy->port);

	for (size_t i = 0; i < COUNT(proxy_variables); i++) {
		if (plan_env_was_asked(plan, proxy_variables[i]))
			strv_push(&plan->notes,
				  mem_printf("the door takes the place of %s", proxy_variables[i]));
		plan_set_env(plan, proxy_variables[i], url, origin_cordon("the door"));
	}
	if (!plan_env_was_asked(plan, "NO_PROXY") && !plan_env_was_asked(plan, "no_proxy")) {
		plan_set_env(plan, "NO_PROXY", direct, origin_cordon("the door"));
		plan_set_env(plan, "no_proxy", direct, origin_cordon("the door"));
	}
	if (proxy->on_host)
		list_push(&plan->door_ports, proxy->port);
}
