/* The relay between a run and the user's ssh agent. It runs in a child of the supervisor. */
#include "secrets/ssh_relay.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/mem.h"
#include "base/path.h"
#include "base/process.h"

enum { MESSAGE_LIMIT = 256 << 10, CLIENT_LIMIT = 64, LENGTH_SIZE = 4 };
/* The first byte of a message, from the ssh agent protocol. */
enum { AGENT_FAILURE = 5, AGENT_LIST_KEYS = 11, AGENT_SIGN = 13, AGENT_EXTENSION = 27 };

/* Reads a length and that many bytes into `message`. Returns the size of both, or 0. */
static size_t read_message(int fd, unsigned char *message)
{
	uint32_t length;

	if (fd_read_all(fd, message, LENGTH_SIZE) != LENGTH_SIZE)
		return 0;
	memcpy(&length, message, LENGTH_SIZE);
	length = ntohl(length);
	if (!length || length > MESSAGE_LIMIT ||
	    fd_read_all(fd, message + LENGTH_SIZE, length) != (ssize_t)length)
		return 0;
	return LENGTH_SIZE + length;
}

/* The one extension tells the agent which server a key is for, which `ssh-add -h` relies on. */
static bool is_permitted(const unsigned char *body, size_t length)
{
	static const char binding[] = "\0\0\0\030session-bind@openssh.com";

	if (*body == AGENT_EXTENSION)
		return length >= sizeof(binding) && !memcmp(body + 1, binding, sizeof(binding) - 1);
	return *body == AGENT_LIST_KEYS || *body == AGENT_SIGN;
}

void ssh_relay_serve(int client, int agent)
{
	static const unsigned char failure[] = { 0, 0, 0, 1, AGENT_FAILURE };
	static unsigned char message[LENGTH_SIZE + MESSAGE_LIMIT];

	for (size_t size; (size = read_message(client, message));) {
		if (!is_permitted(message + LENGTH_SIZE, size - LENGTH_SIZE)) {
			size = sizeof(failure);
			memcpy(message, failure, size);
		} else if (fd_write_all(agent, message, size) < 0 ||
			   !(size = read_message(agent, message))) {
			return;
		}
		if (fd_write_all(client, message, size) < 0)
			return;
	}
}

/* Returns a socket that is connected to `path`, or that listens there. -1 with errno on failure. */
static int open_socket(const char *path, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	auto_close int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	errno = fd < 0 ? errno : ENAMETOOLONG;
	if (fd < 0 || strlen(path) >= sizeof(address.sun_path) ||
	    fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
		return -1;
	memcpy(address.sun_path, path, strlen(path));
	if (listening ? bind(fd, generic, sizeof(address)) < 0 || listen(fd, CLIENT_LIMIT) < 0
		      : connect(fd, generic, sizeof(address)) < 0)
		return -1;
	return fd_take(&fd);
}

/* Each client gets a process, since a signature may wait for a person to touch a key. */
static void accept_clients(int listener, int lifeline, const char *agent)
{
	struct pollfd fds[] = { { listener, POLLIN, 0 }, { lifeline, POLLIN, 0 } };
	const pid_t relay = getpid();
	size_t clients = 0;

	while ((poll(fds, COUNT(fds), -1) > 0 || errno == EINTR) && !fds[1].revents) {
		auto_close int client = fds[0].revents ? accept(listener, NULL, NULL) : -1;

		while (waitpid(-1, NULL, WNOHANG) > 0)
			clients--;
		const pid_t pid = client >= 0 && clients < CLIENT_LIMIT ? fork() : -1;

		if (pid == 0) {
			if (process_die_with(relay) == 0)
				ssh_relay_serve(client, open_socket(agent, false));
			_exit(0);
		}
		clients += pid > 0;
	}
}

static void remove_socket(const char *path)
{
	unlink(path);
	rmdir(path_parent(path));
}

/* A session of its own keeps the terminal's signals away, so that it lives to remove its socket. */
_Noreturn static void run_relay(int listener, int lifeline, const char *agent, const char *path)
{
	const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	bool ready = setsid() >= 0;

	/* As a fork of the supervisor, it has the caller's variables and arguments. */
	process_hide_memory();
	process_blank_arguments();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		ready = ready && dup2(nothing, fd) >= 0;
	if (ready && fd_close_others((int[]){ listener, lifeline }, 2) == 0)
		accept_clients(listener, lifeline, agent);
	remove_socket(path);
	_exit(0);
}

/*
 * The directory is closed to other users. The socket in it is open to all, because the command of a
 * run that root starts has another uid. The caller keeps its end of the lifeline until it exits.
 */
static int start_at(const char *path, const char *agent, struct error *err)
{
	auto_close int listener = open_socket(path, true);
	int lifeline[2];

	if (listener < 0 || chmod(path, 0666) < 0)
		return error_sys(err, "bind", path);
	if (fd_pipe(lifeline, err) < 0)
		return -1;
	const pid_t pid = fork();

	if (pid == 0)
		run_relay(listener, lifeline[0], agent, path);
	fd_close(&lifeline[0]);
	return pid < 0 ? error_sys(err, "fork", NULL) : 0;
}

const char *ssh_relay_start(const char *agent, struct error *err)
{
	/* The path of a socket has a limit of about 100 bytes, which the state directory may pass.
	 */
	char directory[] = "/tmp/cordon-ssh.XXXXXX";
	auto_close int trial = open_socket(agent, false);

	if (trial < 0) {
		error_sys(err, "connect", agent);
		return NULL;
	}
	if (!mkdtemp(directory)) {
		error_sys(err, "mkdtemp", directory);
		return NULL;
	}
	const char *path = path_join(directory, "agent");

	if (start_at(path, agent, err) == 0)
		return path;
	remove_socket(path);
	return NULL;
}
