/* Answers the agent's DNS queries and opens a listener for each allowed name, in cordon-door. */
#include "libexec/door/dns_server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/queue.h>

#include "base/fd.h"
#include "base/host.h"
#include "base/text.h"
#include "libexec/door/connection.h"
#include "libexec/door/server.h"
#include "sandbox/net/dns.h"
#include "sandbox/net/listener.h"

enum { PORT_SSH = 22 };

struct name {
	struct target target;
	struct address address;
	struct connection_listener listeners[DNS_SERVER_PORT_LIMIT];
	size_t count;
	TAILQ_ENTRY(name) by_age;
};

static TAILQ_HEAD(, name) names = TAILQ_HEAD_INITIALIZER(names);
static size_t name_count;

/*
 * Returns the next address of 127.64.0.0/10. An address is not reused until the range wraps,
 * because a client may have cached the address of a name that was evicted.
 */
static struct address next_address(void)
{
	static uint32_t serial;

	serial++;
	return address_v4((const uint8_t[]){ 127, (uint8_t)(64 | (serial >> 16 & 63)),
					     (uint8_t)(serial >> 8), (uint8_t)serial });
}

/*
 * Listens on `port` at the name's address, in the run's namespace. Returns NULL, or why it failed.
 */
static const char *listen_on(struct name *name, uint16_t port)
{
	for (size_t i = 0; i < name->count; i++)
		if (name->listeners[i].target.port == port)
			return NULL;
	if (name->count == DNS_SERVER_PORT_LIMIT)
		return "the name has too many ports";
	struct connection_listener *listener = &name->listeners[name->count];

	listener->fd =
		listener_bind(server_socket_inside(AF_INET), SOCK_STREAM, &name->address, port);
	if (listener->fd < 0)
		return strerror(errno);
	listener->role = DOOR_DIRECT;
	listener->target = name->target;
	listener->target.port = port;
	connection_listen(listener);
	name->count++;
	return NULL;
}

static void listen_for_rule(struct name *name, const struct allow_rule *rule)
{
	struct target target = name->target;
	uint16_t ports[2];
	const size_t count = allow_rule_ports(rule, ports);

	for (size_t i = 0; i < count; i++) {
		const char *problem = listen_on(name, ports[i]);

		target.port = ports[i];
		if (problem)
			server_report(DOOR_FAILED, DOOR_DNS, &target, NULL,
				      mem_printf("cannot listen inside the run: %s", problem));
	}
}

static void evict(struct name *name)
{
	for (size_t i = 0; i < name->count; i++) {
		event_del(&name->listeners[i].event);
		fd_close(&name->listeners[i].fd);
	}
	TAILQ_REMOVE(&names, name, by_age);
	name_count--;
	free(name);
}

static struct name *find_or_add(const struct target *target)
{
	struct name *name;

	TAILQ_FOREACH(name, &names, by_age)
	if (text_equal(name->target.host, target->host))
		break;
	if (name) {
		TAILQ_REMOVE(&names, name, by_age);
	} else {
		if (name_count == DNS_SERVER_NAME_LIMIT)
			evict(TAILQ_FIRST(&names));
		name = server_alloc(sizeof(*name));
		name->target = *target;
		name->address = next_address();
		name_count++;
	}
	TAILQ_INSERT_TAIL(&names, name, by_age);
	return name;
}

static const struct address *listen_for_name(const struct target *target)
{
	struct name *name = find_or_add(target);

	list_foreach(rule, &server.rules)
		if (allow_rule_has_host(rule, target))
			listen_for_rule(name, rule);
	/*
	 * A rule without a port does not allow ssh. Listening on port 22 anyway lets the door see
	 * and refuse the attempt, so that the closing note can suggest the rule.
	 */
	listen_on(name, PORT_SSH);
	return &name->address;
}

/*
 * Returns the address to answer with, or NULL for NXDOMAIN. For a query that is not for an A
 * record, any address means only that the name exists.
 */
static const struct address *answer(const struct dns_question *question)
{
	const struct target *name = &question->name;

	if (!*name->host)
		return NULL;
	if (target_is_loopback(name) || target_is_beneath(name, "localhost"))
		return &address_localhost[0];
	if (allow_target(&server.rules, name))
		return question->wants_v4 ? listen_for_name(name) : &address_localhost[0];
	if (strcasecmp(name->host, host()->name) == 0)
		return &address_localhost[0];
	if (question->wants_v4)
		server_report(DOOR_REFUSED, DOOR_DNS, name, NULL, DOOR_NOT_LISTED);
	return NULL;
}

static void on_query(int fd, short what, void *context)
{
	uint8_t packet[DNS_PACKET_LIMIT];
	union address_socket client;
	socklen_t size = sizeof(client);
	struct dns_question question;
	const ssize_t length = recvfrom(fd, packet, sizeof(packet), 0, &client.any, &size);

	(void)what;
	(void)context;
	if (length > 0 && dns_parse(packet, (size_t)length, &question))
		(void)sendto(fd, packet, dns_answer(packet, &question, answer(&question)), 0,
			     &client.any, size);
}

void dns_server_start(int fd)
{
	static struct event event;

	server_wait(&event, fd, EV_READ | EV_PERSIST, -1, on_query, NULL);
}
