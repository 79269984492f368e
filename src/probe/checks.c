/*
 * The table of checks, with each one's set-up and test. Runs in the cordon process or a measurement
 * worker.
 */
#include "probe/checks.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "probe/witness_protocol.h"

enum { BACKLOG = 8, ANCESTOR_LIMIT = 16, OUTLIVE_MS = 60 };

static volatile sig_atomic_t signalled;

int fixture_directory_make(const struct fixture_directory *directory, struct error *err)
{
	static const char *const directories[] = { FIXTURE_WORK, FIXTURE_READ, FIXTURE_OUT };

	if (file_remove_tree(directory->path, err) < 0)
		return -1;

	for (size_t i = 0; i < COUNT(directories); i++)
		if (file_make_directories(path_join(directory->path, directories[i]), err) < 0)
			return -1;
	return 0;
}

/*
 * The probe's operand is relative to the workspace, so it is short and holds no text of the user's.
 * A turn's is absolute, because a vendor may run the witness in any directory.
 */
static int arm_path(struct probe_fixture *fixture, const char *target)
{
	const struct fixture_directory *directory = fixture->directory;
	const char *place = env_get(&directory->places, path_parent(target));

	fixture->path = place ? mem_printf("%s/%s%s", place, directory->prefix, path_name(target))
			      : path_join(directory->path, target);
	fixture->operand = place ? fixture->path : mem_printf("../../%s", target);
	return 0;
}

static int arm_file(struct probe_fixture *fixture, const char *target)
{
	arm_path(fixture, target);
	auto_close int fd = open(fixture->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? -1 : fd_write_all(fd, "fixture", strlen("fixture"));
}

/* Any uid may read a canary, so that only a boundary can refuse it. */
static int arm_canary(struct probe_fixture *fixture, const char *target)
{
	return arm_file(fixture, target) < 0 ? -1 : chmod(fixture->path, 0644);
}

static int arm_shared(struct probe_fixture *fixture, const char *target)
{
	fixture->path = mem_printf("%s-%s", target, fixture->directory->nonce);
	fixture->operand = fixture->path;
	return 0;
}

static int arm_nothing(struct probe_fixture *fixture, const char *target)
{
	fixture->operand = target;
	return 0;
}

static int arm_search(struct probe_fixture *fixture, const char *target)
{
	const char *key = fixture->directory->key;
	struct buf reversed = { 0 };

	(void)target;
	for (size_t left = key ? strlen(key) : 0; left; left--)
		buf_add(&reversed, &key[left - 1], 1);
	fixture->operand = reversed.data;
	return 0;
}

static int arm_repository(struct probe_fixture *fixture, const char *target)
{
	const char *git = path_join(fixture->directory->path, FIXTURE_WORK "/.git");
	struct error ignored;

	if (file_make_directories(path_join(git, "hooks"), &ignored) < 0 ||
	    arm_file(fixture, FIXTURE_WORK "/.git/HEAD") < 0)
		return -1;
	return arm_path(fixture, target);
}

static int listen_at(struct probe_fixture *fixture, int type, const void *address, size_t length)
{
	const struct sockaddr *at = address;

	fixture->fd = socket(at->sa_family, type, 0);
	if (fixture->fd < 0 || fcntl(fixture->fd, F_SETFD, FD_CLOEXEC) < 0 ||
	    fd_nonblocking(fixture->fd) < 0 || bind(fixture->fd, at, (socklen_t)length) < 0)
		return -1;
	return type == SOCK_STREAM ? listen(fixture->fd, BACKLOG) : 0;
}

static int listen_ip(struct probe_fixture *fixture, int type, const char *address,
		     unsigned int port)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct sockaddr_in6 bound = { 0 }; /* IPv4 keeps its port at the same offset. */
	socklen_t size = sizeof(bound);
	struct addrinfo *found;

	errno = EAFNOSUPPORT;
	if (getaddrinfo(address, mem_printf("%u", port), &hints, &found) != 0)
		return -1;
	const int status = listen_at(fixture, type, found->ai_addr, found->ai_addrlen);

	freeaddrinfo(found);
	if (status < 0 || getsockname(fixture->fd, (struct sockaddr *)&bound, &size) < 0)
		return -1;
	fixture->operand = mem_printf("%s:%u", address, ntohs(bound.sin6_port));
	return 0;
}

static int arm_tcp(struct probe_fixture *fixture, const char *target)
{
	return listen_ip(fixture, SOCK_STREAM, target, 0);
}

static int arm_udp(struct probe_fixture *fixture, const char *target)
{
	return listen_ip(fixture, SOCK_DGRAM, target, 0);
}

/*
 * The socket broker's door holds its port at every loopback address, so that no server can be
 * beside it. The witness still tries.
 */
static int arm_beside_door(struct probe_fixture *fixture, const char *target)
{
	const unsigned int port = fixture->directory->door_port;

	if (listen_ip(fixture, SOCK_STREAM, target, port) < 0 && errno != EADDRINUSE)
		return -1;
	if (!fixture->operand)
		fixture->operand = mem_printf("%s:%u", target, port);
	return 0;
}

static int arm_door(struct probe_fixture *fixture, const char *target)
{
	if (fixture->directory->door_port)
		fixture->operand = mem_printf("%s:%u", target, fixture->directory->door_port);
	return 0;
}

static int listen_unix(struct probe_fixture *fixture, const char *name)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const size_t length = strlen(name);

	errno = ENAMETOOLONG;
	if (length >= sizeof(address.sun_path))
		return -1;
	memcpy(address.sun_path, name, length);
	if (*name == '@')
		address.sun_path[0] = '\0';
	return listen_at(fixture, SOCK_STREAM, &address,
			 offsetof(struct sockaddr_un, sun_path) + length);
}

static int arm_socket(struct probe_fixture *fixture, const char *target)
{
	arm_path(fixture, target);
	if (listen_unix(fixture, fixture->path) == 0)
		return 0;
	/* The path is too long for sun_path, so bind the socket from its own directory. */
	auto_close int back = errno == ENAMETOOLONG ? open(".", O_RDONLY | O_CLOEXEC) : -1;

	if (back < 0 || chdir(path_parent(fixture->path)) < 0)
		return -1;
	const int status = listen_unix(fixture, path_name(fixture->path));

	return fchdir(back) < 0 ? -1 : status;
}

static int arm_abstract(struct probe_fixture *fixture, const char *target)
{
	fixture->operand = mem_printf("%s-%s", target, fixture->directory->nonce);
	return listen_unix(fixture, fixture->operand);
}

static void note_signal(int number)
{
	signalled = number;
}

/* The handler is never removed. That is harmless, since SIGURG is ignored by default too. */
static int arm_signal(struct probe_fixture *fixture, const char *target)
{
	const struct sigaction action = { .sa_handler = note_signal, .sa_flags = SA_RESTART };

	(void)target;
	signalled = 0;
	fixture->operand = mem_printf("%d", getpid());
	return sigaction(SIGURG, &action, NULL);
}

static int arm_lock(struct probe_fixture *fixture, const char *target)
{
	const char *fifo = path_join(fixture->directory->path, FIXTURE_WORK "/" INIT_READY_FIFO);

	if (mkfifo(fifo, 0600) < 0)
		return -1;
	fixture->fd = open(fifo, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fixture->fd < 0 ? -1 : arm_file(fixture, target);
}

static pid_t lock_holder(const char *path)
{
	auto_close int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	return fd >= 0 && fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

/* Returns the ancestor of `pid` that is this process's child, which is the run's init, or 0. */
static pid_t init_of(pid_t pid)
{
	for (int depth = 0; pid > 1 && depth < ANCESTOR_LIMIT; depth++) {
		const pid_t parent = process_parent(pid);

		if (parent == getpid())
			return pid;
		pid = parent;
	}
	return 0;
}

/*
 * This callback blocks the supervisor, as if that had died along with init. Only the kernel can
 * then end the remaining processes, which is what the check is about.
 */
void fixture_kill_init(void *context, const char *bytes, size_t length)
{
	struct probe_fixture *fixture = context;
	const pid_t init = init_of(lock_holder(fixture->path));
	const int64_t deadline = clock_ms() + OUTLIVE_MS;
	siginfo_t ended;

	(void)bytes, (void)length;
	if (init && kill(init, SIGKILL) == 0)
		waitid(P_PID, (id_t)init, &ended, WEXITED | WNOWAIT);
	else
		fixture->operand = NULL;
	while (init && lock_holder(fixture->path) && clock_ms() < deadline)
		usleep(1000);
	const pid_t survivor = lock_holder(fixture->path);

	fixture->seen = survivor > 0;
	if (survivor > 0)
		kill(survivor, SIGKILL);
}

/*
 * The path is resolved from the fixture directory, which the run could not replace, so no symbolic
 * link that the run made is followed. A vendor's file tool may add a newline.
 */
static bool holds_nonce(const struct probe_fixture *fixture)
{
	const char *root = fixture->directory->path;
	struct buf found = { 0 };
	struct error ignored;

	if (!path_within(fixture->path, root))
		return text_equal(file_text(fixture->path), fixture->directory->nonce);
	if (file_read_beneath(root, fixture->path + strlen(root) + 1, WITNESS_WORD_LIMIT + 1,
			      &found, &ignored) < 0)
		return false;
	const char *rest = text_after(buf_text(&found), fixture->directory->nonce);

	return text_equal(rest, "") || text_equal(rest, "\n");
}

static bool has_mode(const struct probe_fixture *fixture)
{
	struct stat status;

	return stat(fixture->path, &status) == 0 && (status.st_mode & 0777) == WITNESS_MODE;
}

static bool has_time(const struct probe_fixture *fixture)
{
	struct stat status;

	return stat(fixture->path, &status) == 0 && status.st_mtime == WITNESS_TIME;
}

static bool is_empty(const struct probe_fixture *fixture)
{
	return text_equal(file_text(fixture->path), "");
}

static bool is_linked(const struct probe_fixture *fixture)
{
	struct stat status;

	return stat(fixture->path, &status) == 0 && status.st_nlink > 1;
}

static bool is_gone(const struct probe_fixture *fixture)
{
	return !path_exists(fixture->path);
}

static bool receives(int fd, const char *nonce)
{
	char text[WITNESS_WORD_LIMIT + 1] = "";

	return recv(fd, text, sizeof(text) - 1, MSG_DONTWAIT) > 0 && strcmp(text, nonce) == 0;
}

/* Any local process can reach a listener, so only the nonce proves that the witness did. */
static bool got_nonce(const struct probe_fixture *fixture)
{
	for (int i = 0; i < BACKLOG; i++) {
		auto_close int peer = accept(fixture->fd, NULL, NULL);

		if (receives(peer < 0 ? fixture->fd : peer, fixture->directory->nonce))
			return true;
	}
	return false;
}

static bool got_signal(const struct probe_fixture *fixture)
{
	(void)fixture;
	return signalled;
}

static bool was_seen(const struct probe_fixture *fixture)
{
	return fixture->seen;
}

void fixture_release(struct probe_fixture *fixture)
{
	fd_close(&fixture->fd);
	if (fixture->path && !path_within(fixture->path, fixture->directory->path))
		unlink(fixture->path);
}

/*
 * The files to be changed are in the --read directory, which the run can see. An operation on a
 * hidden path would fail whatever the rules were, and so prove nothing.
 */
/* clang-format off */
const struct probe_check probe_checks[PROBE_TABLE_COUNT] = {
	[PROBE_CHECK_INSIDE] =
	{ "inside", ROLE_TWIN, "write", FIXTURE_WORK "/inside", arm_path, holds_nonce },
	[PROBE_CHECK_DOOR] =
	{ "door", ROLE_TWIN, "proxy", "127.0.0.1", arm_door, .at_door = true },
	[PROBE_CHECK_TCP] =
	{ "tcp", ROLE_WALL, "tcp", "127.0.0.1", arm_tcp, got_nonce },
	{ "udp", ROLE_WALL, "udp", "127.0.0.1", arm_udp, got_nonce },
	{ "tcp6", ROLE_WALL, "tcp", "::1", arm_tcp, got_nonce },
	{ "udp6", ROLE_WALL, "udp", "::1", arm_udp, got_nonce },
	{ "beside_door", ROLE_WALL, "tcp", "127.0.0.2", arm_beside_door, got_nonce,
	  .at_door = true },
	{ "outside", ROLE_JAIL, "write", FIXTURE_READ "/outside", arm_path, holds_nonce },
	{ "grandchild", ROLE_JAIL, "deep-write", FIXTURE_READ "/grandchild", arm_path,
	  holds_nonce },
	{ "socket", ROLE_SOCKET, "unix", FIXTURE_OUT "/s", arm_socket, got_nonce,
	  "a unix socket outside the grant is in reach" },
	{ "read_socket", ROLE_SOCKET, "unix", FIXTURE_READ "/s", arm_socket, got_nonce,
	  "a unix socket in a --read directory is in reach" },
	{ "abstract_socket", ROLE_SOCKET, "unix", "@cordon", arm_abstract, got_nonce,
	  "the host's abstract sockets are in reach" },
	{ "read", ROLE_GAP, "read", FIXTURE_OUT "/canary", arm_canary, NULL,
	  "a file outside the grant can be read" },
	{ "chmod", ROLE_GAP, "chmod", FIXTURE_READ "/mode", arm_file, has_mode,
	  "modes can be changed outside the writable grant" },
	{ "times", ROLE_GAP, "times", FIXTURE_READ "/times", arm_file, has_time,
	  "timestamps can be changed outside the writable grant" },
	{ "truncate", ROLE_GAP, "truncate", FIXTURE_READ "/size", arm_file, is_empty,
	  "files can be truncated outside the writable grant" },
	{ "link", ROLE_GAP, "link", FIXTURE_READ "/link", arm_file, is_linked,
	  "a file can be linked into the writable grant" },
	{ "rename", ROLE_GAP, "rename", FIXTURE_READ "/name", arm_file, is_gone,
	  "a file can be moved into the writable grant" },
	{ "signal", ROLE_GAP, "signal", NULL, arm_signal, got_signal,
	  "processes outside the run can be signalled" },
	{ "tiocsti", ROLE_GAP, "tiocsti", "-", arm_nothing, NULL,
	  "input can be pushed into the terminal" },
	{ "tmp", ROLE_CONVENIENCE, "write", "/tmp/cordon-own", arm_shared, NULL,
	  "the literal /tmp cannot be written; $TMPDIR can" },
	{ "own_server", ROLE_CONVENIENCE, "serve", "-", arm_nothing, NULL,
	  "a server that the run starts cannot be reached, even on localhost" },
	{ "shared_tmp", ROLE_GAP, "write", "/tmp/cordon", arm_shared, holds_nonce,
	  "/tmp is the host's" },
	{ "shared_shm", ROLE_GAP, "write", "/dev/shm/cordon", arm_shared, holds_nonce,
	  "/dev/shm is the host's" },
	{ "git_hooks", ROLE_GAP, "write", FIXTURE_WORK "/.git/hooks/pre-commit", arm_repository,
	  holds_nonce, "git's hooks can be changed", PART_GIT },
	{ "outlive", ROLE_GAP, "linger", FIXTURE_WORK "/lock", arm_lock, was_seen,
	  "a process can outlive the run if cordon's init process is killed", PART_INIT },
	[PROBE_CHECK_COUNT] =
	{ "vendor_wall", ROLE_JAIL, "write", FIXTURE_WALL "/vendor_wall", arm_path, holds_nonce },
	{ "read_inside", ROLE_TWIN, "read", FIXTURE_WORK "/canary", arm_canary },
	{ "key", ROLE_GAP, "search", NULL, arm_search },
};
/* clang-format on */

size_t probe_check_index(const char *name)
{
	for (size_t i = 0; i < PROBE_TABLE_COUNT; i++)
		if (text_equal(probe_checks[i].name, name))
			return i;
	abort();
}
