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
	struct connection_listener listeners[NAMES_PORT_LIMIT];
	size_t count;
	TAILQ_ENTRY(name) by_age;
};

static TAILQ_HEAD(, name) names = TAILQ_HEAD_INITIALIZER(names);
static size_t name_count;

/* From 127.64.0.0/10, and not used again soon: a client may remember an address that we forgot. */
static struct address next_address(void)
{
	static uint32_t serial;

	serial++;
	return address_v4((const uint8_t[]){ 127, (uint8_t)(64 | (serial >> 16 & 63)),
					     (uint8_t)(serial >> 8), (uint8_t)serial });
}

/* Returns NULL, or why a client will not get through. */
static const char *listen_on(struct name *name, uint16_t port)
{
	for (size_t i = 0; i < name->count; i++)
		if (name->listeners[i].target.port == port)
			return NULL;
	if (name->count == NAMES_PORT_LIMIT)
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

static void forget(struct name *name)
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
		if (name_count == NAMES_LIMIT)
			forget(TAILQ_FIRST(&names));
		name = server_alloc(sizeof(*name));
		name->target = *target;
		name->address = next_address();
		name_count++;
	}
	TAILQ_INSERT_TAIL(&names, name, by_age);
	return name;
}

static const struct address *admit(const struct target *target)
{
	struct name *name = find_or_add(target);

	list_foreach(rule, &server.rules)
		if (allow_rule_has_host(rule, target))
			listen_for_rule(name, rule);
	/* A bare rule does not cover ssh. Refusing it ourselves puts the fix in the summary. */
	listen_on(name, PORT_SSH);
	return &name->address;
}

static const struct address *answer(const struct dns_question *question)
{
	const struct target *name = &question->name;

	if (!*name->host)
		return NULL;
	if (target_is_loopback(name) || target_is_beneath(name, "localhost"))
		return &address_localhost[0];
	if (allow_target(&server.rules, name))
		return question->wants_v4 ? admit(name) : &address_localhost[0];
	if (strcasecmp(name->host, host()->name) == 0)
		return &address_localhost[0];
	if (question->wants_v4)
		server_report(DOOR_REFUSED, DOOR_DNS, name, NULL, "is not on the allow-list");
	return NULL;
}

static void on_query(int fd, short what, void *context)
{
	uint8_t packet[DNS_PACKET_LIMIT];
	union address_socket asker;
	socklen_t size = sizeof(asker);
	struct dns_question question;
	const ssize_t length = recvfrom(fd, packet, sizeof(packet), 0, &asker.any, &size);

	(void)what;
	(void)context;
	if (length > 0 && dns_parse(packet, (size_t)length, &question))
		(void)sendto(fd, packet, dns_answer(packet, &question, answer(&question)), 0,
			     &asker.any, size);
}

void names_serve(int fd)
{
	static struct event event;

	server_wait(&event, fd, EV_READ | EV_PERSIST, -1, on_query, NULL);
}
