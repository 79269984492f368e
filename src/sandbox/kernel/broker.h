/*
 * The `socket-broker` rung, which isolates the network with no namespace and no privilege. These
 * functions run in the supervisor. Three rules make the boundary, and none reads the command's
 * memory:
 *
 *  1. The supervisor makes every IP socket. It makes only TCP sockets, and binds each to the
 *     loopback device, which only CAP_NET_RAW can undo.
 *  2. Landlock lets the command connect to the proxy's port and each --host-port, and bind to none.
 *  3. The seccomp filter refuses the other socket families, TCP Fast Open, protocols on top of a
 *     TCP socket, io_uring, and a second listener.
 *
 * So that the run's own servers work, bind() and connect() come here too. The supervisor copies the
 * address once, and makes the call itself if it binds to loopback or connects to a socket that was
 * bound in that way. Whatever else is not refused goes on to the kernel, where the three rules
 * apply. Changing the address after it was read therefore gains nothing.
 */
#pragma once

#include <stdbool.h>

struct notification;

/* Allocates a broker. It opens nothing until a handler needs it. */
struct broker *broker_new(void);
/* Closes all that the broker holds. */
void broker_close(struct broker *broker);

/*
 * The command can make two calls on its socket block: connect(), by clearing O_NONBLOCK, and the
 * last close(), with SO_LINGER. It can change either setting after any check. So the supervisor
 * uses and closes the command's sockets only while an alarm keeps interrupting it. This turns that
 * alarm on or off, and returns -1 with errno on failure.
 */
int broker_set_alarm(struct broker *broker, bool on);
/* Whether the alarm is on, and has not rung yet. */
bool broker_awaits_alarm(const struct broker *broker);

/* The handlers of the socket calls, which need the alarm on. notification.h has their results. */
int broker_socket(const struct notification *call);
int broker_bind(const struct notification *call);
int broker_listen(const struct notification *call);
int broker_connect(const struct notification *call);

/* Returns a descriptor that is readable when broker_resume() has work to do, or -1. */
int broker_poll_fd(const struct broker *broker);
/* Answers a blocking connect() that had to wait for the server. */
void broker_resume(struct broker *broker, int listener);
