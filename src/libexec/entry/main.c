/*
 * cordon-entry: process 1 inside a boundary that bwrap, podman or docker makes. It checks the
 * mounts, installs the seccomp filter, starts the command and reports its status to the shim: see
 * sandbox/confine/entry_protocol.h. It is linked statically, so that it runs in any image.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fd.h"
#include "sandbox/confine/entry_protocol.h"
#include "sandbox/kernel/listener.h"

enum { EXIT_CANNOT_EXECUTE = 126, EXIT_NOT_FOUND = 127 };

static int shim_fd = ENTRY_SOCKET_FD, terminal = -1;

static struct {
	const char *program;
	char **argv, **env;
	size_t argc, envc;
	bool notify, new_session;
	pid_t pid;
} command;

static void send_message(enum entry_kind kind, int value, int fd)
{
	const struct entry_message message = { kind, value };

	fd_send(shim_fd, &message, sizeof(message), &(struct fd_list){ { fd }, fd >= 0 });
}

static _Noreturn void fail(const char *what)
{
	struct entry_message message = { ENTRY_FAILED, errno };

	(void)snprintf(message.text, sizeof(message.text), "%s", what);
	fd_send(shim_fd, &message, sizeof(message), NULL);
	_exit(EXIT_REFUSED);
}

static void connect_to_shim(const char *path)
{
	struct sockaddr_un address = { AF_UNIX };

	(void)snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	shim_fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(shim_fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
		perror(path);
		_exit(EXIT_REFUSED);
	}
}

static char *map_file(int fd, size_t *size)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		fail("fstat");
	*size = (size_t)status.st_size;
	char *bytes = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		fail("mmap");
	close(fd);
	return bytes;
}

/*
 * Checks that a path is the inode that was planned. The runtime mounts by name, so another run's
 * agent could have replaced the path with a link in the meantime.
 */
static void check_mount(const char *text)
{
	char *path;
	const unsigned long long inode = strtoull(text, &path, 10);
	struct stat status;

	if (lstat(path, &status) < 0)
		fail(path);
	errno = ESTALE;
	if (status.st_ino != inode)
		fail(path);
}

static void limit_processes(rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NPROC, &limit) < 0)
		fail("getrlimit");
	limit.rlim_cur = limit.rlim_max = limit.rlim_max < wanted ? limit.rlim_max : wanted;
	if (setrlimit(RLIMIT_NPROC, &limit) < 0)
		fail("setrlimit");
}

/* In a container, appends the image's PATH to the command's PATH. Other variables are unchanged. */
static char *with_image_path(char *variable)
{
	const char *own = getenv("PATH");

	if (command.new_session && own && strncmp(variable, "PATH=", strlen("PATH=")) == 0 &&
	    asprintf(&variable, "%s:%s", variable, own) < 0)
		fail("asprintf");
	return variable;
}

static void apply_word(enum entry_word word, char *text)
{
	switch (word) {
	case WORD_PROGRAM:
		command.program = text;
		break;
	case WORD_ARGUMENT:
		command.argv[command.argc++] = text;
		break;
	case WORD_VARIABLE:
		command.env[command.envc++] = with_image_path(text);
		break;
	case WORD_DIRECTORY:
		if (chdir(text) < 0)
			fail(text);
		break;
	case WORD_MOUNT:
		check_mount(text);
		break;
	case WORD_PROCESSES:
		limit_processes(strtoull(text, NULL, 10));
		break;
	case WORD_NOTIFY:
		command.notify = true;
		break;
	case WORD_NEW_SESSION:
		command.new_session = true;
		break;
	}
}

/* Handles ENTRY_CONFIG. The filter applies to this process, and the command inherits it. */
static void apply_config(int words_file, int filter_file)
{
	size_t size, filter_size;
	char *words = map_file(words_file, &size);
	void *filter = map_file(filter_file, &filter_size);

	command.argv = calloc(size, sizeof(*command.argv));
	command.env = calloc(size, sizeof(*command.env));
	if (!command.argv || !command.env)
		fail("calloc");
	for (char *word = words; word < words + size; word += strlen(word) + 1)
		apply_word((enum entry_word)word[0], word + 1);
	const struct sock_fprog program = {
		(unsigned short)(filter_size / sizeof(struct sock_filter)), filter
	};

	/*
	 * The command has the same uid as this process. Become undumpable, so that it cannot take
	 * the socket to the shim through /proc or ptrace().
	 */
	if (prctl(PR_SET_DUMPABLE, 0) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		fail("prctl");
	struct fd_list notify = { .count = 0 };

	if (command.notify ? listener_install(&program, &notify) < 0
			   : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0)
		fail("seccomp");
	fd_send(shim_fd, &(struct entry_message){ ENTRY_READY }, sizeof(struct entry_message),
		&notify);
	while (notify.count)
		close(notify.at[--notify.count]);
}

/*
 * Handles ENTRY_TERMINAL. This process keeps the slave open, so that the shim never sees end of
 * file on the master while the run lasts.
 */
static void make_terminal(void)
{
	auto_close int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC);

	if (master >= 0 && unlockpt(master) == 0)
		terminal = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	setsid(); /* This fails harmlessly if the engine has called it. */
	if (terminal >= 0 && ioctl(terminal, TIOCSCTTY, 0) < 0)
		fd_close(&terminal);
	fd_send(shim_fd, &(struct entry_message){ ENTRY_TERMINAL }, sizeof(struct entry_message),
		&(struct fd_list){ { master, terminal }, terminal < 0 ? 0 : 2 });
}

static _Noreturn void become_command(const int *streams, unsigned int ignored)
{
	sigset_t none;

	if (command.new_session)
		setpgid(0, 0);
	(void)signal(SIGTTOU, SIG_IGN);
	if (terminal >= 0)
		tcsetpgrp(terminal, getpid());
	for (int number = 1; number < 32; number++)
		(void)signal(number, ignored >> number & 1 ? SIG_IGN : SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(streams[fd], fd);
	environ = command.env;
	execvp(command.program, command.argv);
	const int errnum = errno;

	send_message(ENTRY_EXEC_FAILED, errnum, -1);
	_exit(errnum == ENOENT || errnum == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE);
}

/* Handles ENTRY_START. Returns the descriptor on which cordon-door asks for sockets, or -1. */
static int start(const struct fd_list *fds, int ignored)
{
	command.pid = fork();
	if (command.pid < 0)
		fail("fork");
	if (command.pid == 0)
		become_command(fds->at, (unsigned int)ignored);
	if (command.new_session)
		setpgid(command.pid, command.pid);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fds->at[fd]);
	return fds->count > 3 ? fds->at[3] : -1;
}

/*
 * Handles ENTRY_SIGNAL. getpgid() returns 0 for a command that is still in the shim's process
 * group, which lies outside this pid namespace. Such a command has already received the signal with
 * the rest of that group.
 */
static void deliver(int number)
{
	if (number == SIGUSR1 || number == SIGUSR2)
		kill(command.pid, number);
	else if (command.new_session && number == SIGTERM)
		kill(-1, number);
	else if (getpgid(command.pid) > 0)
		kill(-getpgid(command.pid), number);
}

static void handle_shim_message(int *sockets)
{
	struct entry_message message;
	struct fd_list fds;

	if (fd_receive(shim_fd, &message, sizeof(message), &fds) != 1)
		_exit(EXIT_REFUSED);
	if (message.kind == ENTRY_CONFIG) {
		apply_config(fds.at[0], fds.at[1]);
	} else if (message.kind == ENTRY_SOCKET) {
		auto_close int made = socket(message.value, message.detail | SOCK_NONBLOCK, 0);

		send_message(ENTRY_SOCKET, errno, made);
	} else if (message.kind == ENTRY_TERMINAL) {
		make_terminal();
	} else if (message.kind == ENTRY_START) {
		*sockets = start(&fds, message.value);
	} else if (command.pid) {
		deliver(message.value);
	}
}

/* Gives cordon-door a TCP socket of the run's network namespace, for --publish. */
static void hand_out_socket(int *sockets)
{
	unsigned char version;

	if (fd_read_all(*sockets, &version, 1) != 1) {
		fd_close(sockets);
		return;
	}
	auto_close int made = socket(version == 6 ? AF_INET6 : AF_INET, SOCK_STREAM, 0);

	fd_send(*sockets, &version, 1, &(struct fd_list){ { made }, made >= 0 });
}

static void reap(int children)
{
	struct signalfd_siginfo event;
	int status;

	(void)fd_read_all(children, &event, sizeof(event));
	for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
		if (pid != command.pid)
			continue;
		send_message(ENTRY_STATUS, status, -1);
		if (!WIFSTOPPED(status))
			_exit(0);
	}
}

int main(int argc, char **argv)
{
	sigset_t child;
	int sockets = -1;

	if (argc > 1)
		connect_to_shim(argv[1]);
	/*
	 * Refuse to run except as process 1. Otherwise exiting would not end the run, and kill(-1)
	 * could reach the host's processes.
	 */
	errno = EINVAL;
	if (getpid() != 1)
		fail("it is not process 1");
	if (fd_close_others(&shim_fd, 1) < 0 || fcntl(shim_fd, F_SETFD, FD_CLOEXEC) < 0)
		fail("close_range");
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	const int children = signalfd(-1, &child, SFD_CLOEXEC);

	if (children < 0)
		fail("signalfd");
	for (;;) {
		struct pollfd fds[] = { { shim_fd, POLLIN },
					{ sockets, POLLIN },
					{ children, POLLIN } };

		poll(fds, COUNT(fds), -1);
		if (fds[0].revents)
			handle_shim_message(&sockets);
		if (fds[1].revents)
			hand_out_socket(&sockets);
		if (fds[2].revents)
			reap(children);
	}
}
