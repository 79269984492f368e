/* Works out what a wider plan adds to the door, and sends it to cordon-door. Runs in the
 * supervisor. */
#include "sandbox/egress/door_widen.h"

#include <errno.h>

#include "sandbox/net/platform.h"

/* The door that socket_inside() asks. door_bind() passes that function no context. */
static struct door *socket_source;

static bool has_listener(const struct door_listeners *config, const struct door_listener *wanted)
{
	list_foreach(each, &config->listeners)
		if (each->role == wanted->role && each->port == wanted->port &&
		    address_equal(&each->address, &wanted->address))
			return true;
	return false;
}

int door_widen_plan(struct door *door, struct plan *wider, struct door_listeners *added,
		    struct error *err)
{
	struct door_listeners whole = { 0 };

	if (door_listeners_plan(wider, &whole, err) < 0)
		return -1;
	if (!door)
		return 0;
	const struct door_listeners *present = door_config(door);

	strv_foreach(rule, &whole.rules)
		if (!strv_has(&present->rules, rule))
			strv_push_once(&added->rules, rule);
	list_foreach(listener, &whole.listeners)
		if ((listener->role == DOOR_DIRECT || listener->role == DOOR_PUBLISH) &&
		    !has_listener(present, listener))
			list_push(&added->listeners, *listener);
	return 0;
}

/*
 * Returns a TCP socket of the run's network namespace. It comes by way of cordon-door, which is not
 * trusted: given one of the host's, a supervisor that is root would change the host's network.
 */
static int socket_inside(int family, int type)
{
	struct fd_list made = { .count = 0 };
	struct error ignored;

	(void)type;
	door_ask(socket_source, family == AF_INET ? DOOR_REQUEST_SOCKET_V4 : DOOR_REQUEST_SOCKET_V6,
		 -1, &made, &ignored);
	if (made.count == 1 && !door_socket_is_of_host(*made.at))
		return *made.at;
	while (made.count)
		fd_close(&made.at[--made.count]);
	errno = ECONNREFUSED;
	return -1;
}

int door_widen_bind(struct door *door, struct door_listeners *added, struct error *err)
{
	socket_source = door;
	/* A run that started with no rule still has its low ports locked: see door_listen(). */
	if (added->rules.count && door_config(door)->own_network &&
	    !door_config(door)->rules.count) {
		auto_close int inside = socket_inside(AF_INET, SOCK_STREAM);

		door_unlock_low_ports_of(inside);
	}
	list_foreach(listener, &added->listeners) {
		if (door_bind(listener, socket_inside, err) == 0)
			continue;
		if (!listener->on_host && err->errnum == EADDRINUSE)
			error_advise(err, "that port is in use inside the run, so it cannot also "
					  "lead to the host's");
		return -1;
	}
	return 0;
}

int door_widen_commit(struct door *door, const struct door_listeners *added, struct error *err)
{
	strv_foreach(rule, &added->rules) {
		if (door_ask(door, mem_printf("allow=%s", rule), -1, NULL, err) < 0)
			return -1;
		strv_push(&door_config(door)->rules, rule);
	}
	list_foreach(listener, &added->listeners) {
		const struct target_text target = target_format(&listener->target);
		struct door_listener known = *listener;

		if (listener->fd >= 0 &&
		    door_ask(door,
			     mem_printf("%s=%s", door_role_names[listener->role], target.text),
			     listener->fd, NULL, err) < 0)
			return -1;
		known.fd = -1;
		list_push(&door_config(door)->listeners, known);
	}
	return 0;
}

void door_widen_close(struct door_listeners *added)
{
	list_foreach(listener, &added->listeners)
		fd_close(&listener->fd);
}
