/*
 * Answers seccomp notifications. Runs in the supervisor, with the caller's privileges, on arguments
 * that the command controls and can change at any moment.
 */
#include "sandbox/kernel/notify.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/kernel/broker.h"
#include "sandbox/kernel/listener.h"
#include "sandbox/kernel/notification.h"

/* Reads in aligned pieces, because the page after the path may not be mapped. */
static bool read_path(const struct notification *call, int index, char path[PATH_MAX])
{
	const uint64_t address = notification_argument(call, index);

	for (size_t have = 0; have < PATH_MAX;) {
		const size_t aligned = PATH_MAX - (size_t)((address + have) % PATH_MAX);
		const size_t length = aligned < PATH_MAX - have ? aligned : PATH_MAX - have;

		if (!notification_read(call, address + have, path + have, length))
			return false;
		if (memchr(path + have, '\0', length))
			return true;
		have += length;
	}
	return false;
}

static bool started_by_root(const struct plan *plan)
{
	return plan->identity.host_uid != 0;
}

/*
 * Refuses a setuid or setgid mode. Another thread of the command can change the mode after it is
 * read here. Winning that race yields only an empty setuid or setgid file, because the kernel
 * clears both bits when the file is written to or extended.
 */
static int handle_openat2(const struct notification *call)
{
	struct open_how how;

	if (!notification_read(call, notification_argument(call, 2), &how, sizeof(how)))
		return -EFAULT;
	return how.mode & (S_ISUID | S_ISGID) ? -EPERM : NOTIFICATION_CONTINUE;
}

static bool is_copied_file(const struct rule *rule)
{
	return rule->source && S_ISREG(rule->mode);
}

static bool has_copied_file(const struct plan *plan)
{
	list_foreach(rule, &plan->rules)
		if (is_copied_file(rule))
			return true;
	return false;
}

/* Opens the directory of `path` through the mounts of the calling process, read-only ones too. */
static int open_directory(const struct notification *call, int directory, const char *path)
{
	const char *start = *path == '/'	    ? "root"
			    : directory == AT_FDCWD ? "cwd"
						    : mem_printf("fd/%d", directory);
	const struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				      .resolve = RESOLVE_NO_MAGICLINKS |
						 (*path == '/' ? RESOLVE_IN_ROOT : 0) };
	auto_close int from =
		open(mem_printf("/proc/%u/%s", call->request.pid, start), O_PATH | O_CLOEXEC);
	const char *slash = strrchr(path, '/');

	return (int)syscall(SYS_openat2, from,
			    slash ? mem_ndup(path, (size_t)(slash - path) + 1) : ".", &how,
			    sizeof(how));
}

static bool is_same_file(int fd, const struct stat *other)
{
	struct stat status;

	return fstat(fd, &status) == 0 && status.st_dev == other->st_dev &&
	       status.st_ino == other->st_ino;
}

static bool is_private_copy(const struct plan *plan, int fd)
{
	struct stat copy;

	list_foreach(rule, &plan->rules)
		if (is_copied_file(rule) && lstat(rule->source->path, &copy) == 0 &&
		    is_same_file(fd, &copy))
			return true;
	return false;
}

/* Opens the very file that `handle`, an O_PATH descriptor, names. */
static int reopen(int handle, int flags)
{
	return open(mem_printf("/proc/self/fd/%d", handle), flags | O_NONBLOCK | O_CLOEXEC);
}

/*
 * Copies the lock file into the private copy, and removes it. The lock is removed last, because it
 * keeps other writers out. A shorter text is padded with newlines until the file is cut, so that a
 * reader never sees the end of the old text.
 */
static int move_contents(int directory, const char *lock, int copy)
{
	auto_close int handle = openat(directory, lock, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct stat new, old;

	if (handle < 0 || fstat(handle, &new) < 0 || fstat(copy, &old) < 0 || !S_ISREG(new.st_mode))
		return NOTIFICATION_CONTINUE;
	if (new.st_size > GIT_CONFIG_SIZE_LIMIT || old.st_size > GIT_CONFIG_SIZE_LIMIT)
		return -EFBIG;
	const size_t size = (size_t)(new.st_size > old.st_size ? new.st_size : old.st_size);
	char *bytes = memset(mem_alloc(size + 1), '\n', size);
	auto_close int from = reopen(handle, O_RDONLY);
	auto_close int to = from < 0 ? -1 : reopen(copy, O_WRONLY);
	const ssize_t length = to < 0 ? -1 : fd_read_all(from, bytes, size);

	if (length < 0 || fd_write_all(to, bytes, size) < 0 || ftruncate(to, length) < 0 ||
	    unlinkat(directory, lock, 0) < 0)
		return -errno;
	return 0;
}

/*
 * git saves NAME by renaming NAME.lock over it, which the kernel refuses for a mount point. So the
 * supervisor finishes that rename if NAME is a private copy. Each path is read once, and the only
 * file that is ever written is the copy. Every other rename goes to the kernel, where the mounts
 * still apply, so changing a path after it was read gains nothing.
 */
static int finish_rename(const struct notification *call, int old_directory, int old_index,
			 int new_directory, int new_index)
{
	char old[PATH_MAX], new[PATH_MAX];
	struct stat status;

	if (!read_path(call, new_index, new))
		return NOTIFICATION_CONTINUE;
	const char *name = path_name(new);

	if (!text_after(name, "config") || !read_path(call, old_index, old) ||
	    !text_equal(text_after(path_name(old), name), ".lock"))
		return NOTIFICATION_CONTINUE;
	auto_close int source = open_directory(call, old_directory, old);
	auto_close int target = open_directory(call, new_directory, new);
	auto_close int copy = openat(target, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	/* The last test shows that the process id still meant the caller. */
	if (copy < 0 || !is_private_copy(call->plan, copy) || fstat(target, &status) < 0 ||
	    !is_same_file(source, &status) || !notification_is_valid(call))
		return NOTIFICATION_CONTINUE;
	return move_contents(target, path_name(old), copy);
}

static int handle_rename(const struct notification *call)
{
	return finish_rename(call, AT_FDCWD, 0, AT_FDCWD, 1);
}

static int handle_renameat(const struct notification *call)
{
	return finish_rename(call, (int)notification_argument(call, 0), 1,
			     (int)notification_argument(call, 2), 3);
}

static int handle_renameat2(const struct notification *call)
{
	return (uint32_t)notification_argument(call, 4) ? NOTIFICATION_CONTINUE
							: handle_renameat(call);
}

static bool is_brokered(const struct plan *plan)
{
	return plan->boundary.rung == RUNG_SOCKET_BROKER;
}

static const struct handler {
	const char *name; /* A call's number differs between the 64-bit and 32-bit tables. */
	bool (*wanted)(const struct plan *plan);
	int (*handle)(const struct notification *call);
} handlers[] = {
	{ "openat2", started_by_root, handle_openat2 },
	{ "rename", has_copied_file, handle_rename },
	{ "renameat", has_copied_file, handle_renameat },
	{ "renameat2", has_copied_file, handle_renameat2 },
	{ "socket", is_brokered, broker_socket },
	{ "bind", is_brokered, broker_bind },
	{ "listen", is_brokered, broker_listen },
	{ "connect", is_brokered, broker_connect },
};

const char *notify_call(const struct plan *plan, size_t index)
{
	for (size_t i = 0; i < COUNT(handlers); i++)
		if (handlers[i].wanted(plan) && index-- == 0)
			return handlers[i].name;
	return NULL;
}

/* Only a process that has a filter already can have a listener, so only that case needs a trial. */
const char *notify_obstacle(void)
{
	static struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	if (text_equal(file_text("/proc/sys/kernel/yama/ptrace_scope"), "3"))
		return "kernel.yama.ptrace_scope is 3";
	if (prctl(PR_GET_SECCOMP) == 0)
		return NULL;
	const pid_t pid = fork();

	if (pid == 0)
		_exit(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
		      listener_install(&(struct sock_fprog){ 1, &allow }, &(struct fd_list){ 0 }) <
			      0);
	return pid > 0 && process_wait(pid) == 0
		       ? NULL
		       : "no seccomp listener is available, as inside another sandbox";
}

/*
 * For 32-bit x86 libseccomp gives a socket call a negative number, which stands for both its place
 * in socketcall() and a call of its own. Only the latter is referred to the supervisor.
 */
static int number_of(uint32_t arch, const char *name)
{
	static const struct {
		const char *name;
		int number;
	} x86[] = { { "socket", 359 }, { "bind", 361 }, { "connect", 362 }, { "listen", 363 } };

	for (size_t i = 0; arch == SCMP_ARCH_X86 && i < COUNT(x86); i++)
		if (text_equal(name, x86[i].name))
			return x86[i].number;
	return seccomp_syscall_resolve_name_arch(arch, name);
}

/* Returns the handler of a call, or NULL. The numbers are looked up again for each new table. */
static const struct handler *handler_of(const struct seccomp_data *data)
{
	static uint32_t arch;
	static int numbers[COUNT(handlers)];

	for (size_t i = 0; arch != data->arch && i < COUNT(handlers); i++)
		numbers[i] = number_of(data->arch, handlers[i].name);
	arch = data->arch;
	for (size_t i = 0; i < COUNT(handlers); i++)
		if (numbers[i] == data->nr)
			return &handlers[i];
	return NULL;
}

static int answer_of(const struct notification *call)
{
	const struct handler *handler = handler_of(&call->request.data);

	if (!handler || !handler->wanted(call->plan))
		return -ENOSYS;
	if (call->broker && broker_set_alarm(call->broker, handler->wanted == is_brokered) < 0)
		return -errno;
	return handler->handle(call);
}

/*
 * A socket call seldom comes alone: connect() or bind() follows socket(). So after one, this waits
 * for more until the broker's alarm rings, which also interrupts that wait.
 */
void notify_handle(const struct plan *plan, struct broker *broker, int listener)
{
	do {
		struct notification call = { plan, broker, listener };

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call.request) < 0)
			break;
		const void *mark = mem_mark();

		notification_answer(listener, call.request.id, answer_of(&call));
		mem_release(mark);
	} while (broker && broker_awaits_alarm(broker));
	if (broker)
		broker_set_alarm(broker, false);
}
