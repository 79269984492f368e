/* Runs getaddrinfo() on short-lived threads of cordon-door, and caches the answers briefly. */
#include "libexec/door/resolve.h"

#include <event2/event_struct.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "libexec/door/server.h"
#include "sandbox/net/platform.h"

enum { CACHE_SIZE = 32 };

/*
 * A thread owns its request until it writes the request's address to this pipe. Only the event
 * loop's thread touches the other variables here, so no lock is needed.
 */
static int finished[2];
static size_t running;
static STAILQ_HEAD(, resolve_request) waiting = STAILQ_HEAD_INITIALIZER(waiting);

static struct {
	struct target target;
	struct addresses found;
	int64_t until;
} cache[CACHE_SIZE];

/* Appends the next address of `family` in getaddrinfo()'s list to `found`, and advances `*next`. */
static void append_next(const struct addrinfo **next, int family, struct addresses *found)
{
	union address_socket socket = { 0 };

	while (*next && ((*next)->ai_family != family || (*next)->ai_addrlen > sizeof(socket)))
		*next = (*next)->ai_next;
	if (!*next || found->count == RESOLVE_ADDRESS_LIMIT)
		return;
	memcpy(&socket, (*next)->ai_addr, (*next)->ai_addrlen);
	found->at[found->count++] = address_of_socket(&socket);
	*next = (*next)->ai_next;
}

static void *resolve_thread(void *context)
{
	static const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct resolve_request *request = context;
	struct addrinfo *list = NULL;

	/*
	 * Search domains could turn an allowed name into another host, so they are disabled. A
	 * single label keeps them, because it means nothing without them.
	 */
	if (strchr(request->target->host, '.'))
		door_resolve_exactly();
	const int result = getaddrinfo(request->target->host, NULL, &hints, &list);
	const struct addrinfo *v4 = list, *v6 = list;

	for (size_t i = 0; result == 0 && i < RESOLVE_ADDRESS_LIMIT; i++) {
		append_next(&v4, AF_INET, &request->found);
		append_next(&v6, AF_INET6, &request->found);
	}
	request->problem = gai_strerror(result ? result : EAI_NONAME);
	if (result == 0)
		freeaddrinfo(list);
	(void)fd_write_all(finished[1], (const void *)&context, sizeof(context));
	return NULL;
}

/* Answers for a literal address, for localhost or from the cache. Returns whether it could. */
static bool answer_at_once(struct resolve_request *request)
{
	const struct target *target = request->target;
	struct addresses *found = &request->found;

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

void resolve_start(struct resolve_request *request)
{
	pthread_t thread;

	if (answer_at_once(request)) {
		request->done(request->context);
	} else if (running == RESOLVE_THREAD_LIMIT) {
		STAILQ_INSERT_TAIL(&waiting, request, queue);
	} else if (pthread_create(&thread, NULL, resolve_thread, request) == 0) {
		pthread_detach(thread);
		running++;
	} else {
		request->problem = "the network proxy could not start a thread to look up the name";
		request->done(request->context);
	}
}

static void on_finished(int fd, short what, void *context)
{
	static size_t oldest;

	(void)what;
	if (read(fd, (void *)&context, sizeof(context)) != sizeof(context))
		return;
	struct resolve_request *request = context;

	running--;
	cache[oldest].target = *request->target;
	cache[oldest].found = request->found;
	cache[oldest].until = clock_ms() + RESOLVE_CACHE_MS;
	oldest = (oldest + 1) % CACHE_SIZE;
	request->done(request->context);
	while (running < RESOLVE_THREAD_LIMIT && (request = STAILQ_FIRST(&waiting))) {
		STAILQ_REMOVE_HEAD(&waiting, queue);
		resolve_start(request);
	}
}

int resolve_init(struct error *err)
{
	static struct event event;

	if (fd_pipe(finished, err) < 0)
		return -1;
	server_wait(&event, finished[0], EV_READ | EV_PERSIST, -1, on_finished, NULL);
	return 0;
}
