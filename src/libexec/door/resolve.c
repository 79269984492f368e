#include "libexec/door/resolve.h"

#include <event2/event_struct.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "sandbox/net/platform.h"
#include "libexec/door/server.h"

enum { CACHE_SIZE = 32 };

/* A thread owns its lookup from its start until it writes the pointer to `finished`. */
static int finished[2];
static size_t running;
static STAILQ_HEAD(, lookup) waiting = STAILQ_HEAD_INITIALIZER(waiting);

static struct {
	struct target target;
	struct addresses found;
	int64_t until;
} cache[CACHE_SIZE];

/* Moves the next address of `family` from the resolver's list to ours. */
static void take_next(const struct addrinfo **next, int family, struct addresses *found)
{
	union address_socket socket = { 0 };

	while (*next && ((*next)->ai_family != family || (*next)->ai_addrlen > sizeof(socket)))
		*next = (*next)->ai_next;
	if (!*next || found->count == LOOKUP_ADDRESS_LIMIT)
		return;
	memcpy(&socket, (*next)->ai_addr, (*next)->ai_addrlen);
	found->at[found->count++] = address_of_socket(&socket);
	*next = (*next)->ai_next;
}

static void *resolve(void *context)
{
	static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct lookup *lookup = context;
	struct addrinfo *list = NULL;

	/* A single label means nothing without the host's search domains. */
	if (strchr(lookup->target->host, '.'))
		door_resolve_exactly();
	const int result = getaddrinfo(lookup->target->host, NULL, &hints, &list);
	const struct addrinfo *v4 = list, *v6 = list;

	for (size_t i = 0; result == 0 && i < LOOKUP_ADDRESS_LIMIT; i++) {
		take_next(&v4, AF_INET, &lookup->found);
		take_next(&v6, AF_INET6, &lookup->found);
	}
	lookup->problem = gai_strerror(result ? result : EAI_NONAME);
	if (result == 0)
		freeaddrinfo(list);
	(void)fd_write_all(finished[1], (const void *)&context, sizeof(context));
	return NULL;
}

static bool answer_at_once(struct lookup *lookup)
{
	const struct target *target = lookup->target;
	struct addresses *found = &lookup->found;

	found->count = 0;
	if (target->literal)
		*found = (struct addresses){ { target->address }, 1 };
	else if (target_is_loopback(target))
		*found = (struct addresses){ { address_localhost[0], address_localhost[1] }, 2 };
	for (size_t i = 0; !found->count && i < CACHE_SIZE; i++)
		if (text_equal(cache[i].target.host, target->host) && clock_ms() < cache[i].until)
			*found = cache[i].found;
	return found->count > 0;
}

void lookup_start(struct lookup *lookup)
{
	pthread_t thread;

	if (answer_at_once(lookup)) {
		lookup->done(lookup->context);
	} else if (running == LOOKUP_THREAD_LIMIT) {
		STAILQ_INSERT_TAIL(&waiting, lookup, queue);
	} else if (pthread_create(&thread, NULL, resolve, lookup) == 0) {
		pthread_detach(thread);
		running++;
	} else {
		lookup->problem = "the door could not start a thread to look it up";
		lookup->done(lookup->context);
	}
}

static void on_finished(int fd, short what, void *context)
{
	static size_t oldest;

	(void)what;
	if (read(fd, (void *)&context, sizeof(context)) != sizeof(context))
		return;
	struct lookup *lookup = context;

	running--;
	cache[oldest].target = *lookup->target;
	cache[oldest].found = lookup->found;
	cache[oldest].until = clock_ms() + LOOKUP_CACHE_MS;
	oldest = (oldest + 1) % CACHE_SIZE;
	lookup->done(lookup->context);
	while (running < LOOKUP_THREAD_LIMIT && (lookup = STAILQ_FIRST(&waiting))) {
		STAILQ_REMOVE_HEAD(&waiting, queue);
		lookup_start(lookup);
	}
}

int lookup_init(struct error *err)
{
	static struct event event;

	if (fd_pipe(finished, err) < 0)
		return -1;
	server_wait(&event, finished[0], EV_READ | EV_PERSIST, -1, on_finished, NULL);
	return 0;
}
