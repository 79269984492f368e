/*
 * Assembles the root directory: see the table of steps in rootfs_build(). Runs in init, except that
 * root's supervisor clones the host's mounts.
 */
#include "sandbox/kernel/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Before glibc 2.36, only this header has struct mount_attr. It must follow <sys/mount.h>. */
#include <linux/mount.h>

#include "base/fd.h"
#include "base/host.h"
#include "sandbox/kernel/mount.h"
#include "sandbox/kernel/steps.h"
#include "sandbox/plan/devices.h"

#define CORDON_FILES "/run/cordon"
#define NEW_ROOT "/dev" /* The new root's mount point. Any directory would do. */

/*
 * The mode of the directories that are created to hold a granted path. They refuse writes, even
 * beneath /tmp, because a file written there would be lost when the run ends.
 */
enum { PARENT_DIR_MODE = 0555 };

static const struct path_link device_links[] = {
	{ "/dev/fd", "/proc/self/fd" },	      { "/dev/stdin", "/proc/self/fd/0" },
	{ "/dev/stdout", "/proc/self/fd/1" }, { "/dev/stderr", "/proc/self/fd/2" },
	{ "/dev/ptmx", "pts/ptmx" },
};

static const char *const temporaries[] = { "/tmp", "/dev/shm" };

static int *unattached(size_t count)
{
	return memset(mem_alloc((count + 1) * sizeof(int)), -1, (count + 1) * sizeof(int));
}

struct rootfs rootfs_new(void)
{
	return (struct rootfs){ .console = -1, .var_tmp = -1, .host_root = -1 };
}

static int *rule_mount(const struct rootfs *rootfs, const struct plan *plan,
		       const struct rule *rule)
{
	return &rootfs->rules[rule - plan->rules.at];
}

/*
 * Whether a rule's mount is cloned from the host. Any other rule restricts a path that is already
 * in the new root, and attach_rule() clones it from there.
 */
static bool from_host(const struct plan *plan, const struct rule *rule)
{
	return rule->access <= ACCESS_WRITE || rule->source ||
	       (rule->access == ACCESS_PROTECT &&
		!rule_is_writable(plan_rule_above(plan, rule->path)));
}

static const char *terminal(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			return ttyname(fd);
	return NULL;
}

/*
 * Clones a device node read-only. That protects the node's mode and times, and does not stop writes
 * to the device itself.
 */
static int clone_device(const char *path, int *mount_fd, struct error *err)
{
	*mount_fd = mount_clone(path, MOUNT_ATTR_RDONLY, err);
	return *mount_fd < 0 ? -1 : 0;
}

static int clone_from_host(struct rootfs *rootfs, const struct plan *plan, struct error *err)
{
	const char *console = terminal();

	rootfs->devices = unattached(DEVICE_COUNT);
	rootfs->rules = unattached(plan->rules.count);
	rootfs->injected = unattached(plan->injected_files.count);
	for (size_t i = 0; i < DEVICE_COUNT; i++)
		if ((devices[i].flags & DEVICE_BOUND) &&
		    clone_device(devices[i].path, &rootfs->devices[i], err) < 0)
			return -1;
	if (console && clone_device(console, &rootfs->console, err) < 0)
		return -1;
	rootfs->var_tmp = mount_clone(plan->var_tmp, MOUNT_ATTR_NODEV, err);
	if (rootfs->var_tmp < 0)
		return -1;
	list_foreach(rule, &plan->rules) {
		const struct rule *mounted = rule_mounted(rule);

		if (!from_host(plan, rule))
			continue;
		*rule_mount(rootfs, plan, rule) = mount_clone_rule(
			mounted, mounted->as_owner ? plan->identity.host_uid : 0, err);
		if (*rule_mount(rootfs, plan, rule) < 0)
			return -1;
	}
	return 0;
}

int rootfs_clone_mounts(struct rootfs *rootfs, const struct plan *plan, struct error *err)
{
	return plan->identity.host_uid ? clone_from_host(rootfs, plan, err) : 0;
}

static void close_each(int *mounts, size_t count)
{
	for (size_t i = 0; mounts && i < count; i++)
		fd_close(&mounts[i]);
}

void rootfs_close_mounts(struct rootfs *rootfs, const struct plan *plan)
{
	close_each(rootfs->devices, DEVICE_COUNT);
	close_each(rootfs->rules, plan->rules.count);
	close_each(rootfs->injected, plan->injected_files.count);
	fd_close(&rootfs->console);
	fd_close(&rootfs->var_tmp);
}

static int mount_new(const char *type, const char *path, unsigned long flags, const char *options,
		     struct error *err)
{
	if (mount(type, path, type, flags | MS_NOSUID, options) < 0)
		return error_sys(err, "mount", mem_printf("%s on %s", type, path));
	return 0;
}

static int stop_propagation(struct error *err)
{
	return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ? error_sys(err, "mount", "/")
								     : 0;
}

int rootfs_fresh_proc(struct error *err)
{
	return stop_propagation(err) < 0
		       ? -1
		       : mount_new("proc", "/proc", MS_NODEV | MS_NOEXEC, NULL, err);
}

int rootfs_mask(const char *path, struct error *err)
{
	if (!path_is_directory(path))
		return mount("/dev/null", path, NULL, MS_BIND, NULL) < 0 && errno != ENOENT
			       ? error_sys(err, "mount", path)
			       : 0;
	return mount_new("tmpfs", path, MS_NODEV, NULL, err) < 0 && err->errnum != ENOENT ? -1 : 0;
}

/*
 * Mounts an empty tmpfs and chroots into it. From then on every path, and every symbolic link that
 * an agent may have planted in one, resolves inside the new root.
 */
static int enter_empty_root(const struct plan *plan, void *state, struct error *err)
{
	struct rootfs *rootfs = state;

	if (stop_propagation(err) < 0 || (!rootfs->rules && clone_from_host(rootfs, plan, err) < 0))
		return -1;
	rootfs->host_root = open("/", O_PATH | O_CLOEXEC);
	if (rootfs->host_root < 0)
		return error_sys(err, "open", "/");
	if (mount_new("tmpfs", NEW_ROOT, MS_NODEV, "mode=755", err) < 0)
		return -1;
	if (chroot(NEW_ROOT) < 0)
		return error_sys(err, "chroot", NULL);
	if (mkdir("/proc", PARENT_DIR_MODE) < 0)
		return error_sys(err, "mkdir", "/proc");
	/*
	 * The kernel allows a new /proc only while the host's is still mounted in this namespace.
	 */
	return mount_new("proc", "/proc", MS_NODEV | MS_NOEXEC, NULL, err);
}

/* A process can escape from a chroot, so pivot_root() and umount2() remove the host's root. */
static int drop_host_root(const struct plan *plan, void *state, struct error *err)
{
	struct rootfs *rootfs = state;
	auto_close int outside = fd_take(&rootfs->host_root);

	(void)plan;
	if (fchdir(outside) < 0)
		return error_sys(err, "fchdir", NULL);
	if (chroot(".") < 0)
		return error_sys(err, "chroot", NULL);
	if (chdir(NEW_ROOT) < 0)
		return error_sys(err, "chdir", "the new root");
	if (syscall(SYS_pivot_root, ".", ".") < 0)
		return error_sys(err, "pivot_root", NULL);
	return umount2(".", MNT_DETACH) < 0 ? error_sys(err, "umount2", "the old root") : 0;
}

/* Creates a directory, an empty file or (with `target`) a link, and any missing parents. */
static int create_node(const char *path, mode_t mode, const char *target, struct error *err)
{
	for (bool again = false;; again = true) {
		const int result = target	   ? symlink(target, path)
				   : S_ISDIR(mode) ? mkdir(path, mode & ALLPERMS)
						   : mknod(path, mode, 0);

		if (result == 0 || errno == EEXIST)
			return 0;
		if (again || errno != ENOENT)
			return error_sys(err,
					 target		 ? "symlink"
					 : S_ISDIR(mode) ? "mkdir"
							 : "mknod",
					 path);
		if (create_node(path_parent(path), S_IFDIR | PARENT_DIR_MODE, NULL, err) < 0)
			return -1;
	}
}

static int write_new_file(const char *path, const char *text, struct error *err)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	return fd < 0 || fd_write_all(fd, text, strlen(text)) < 0 ? error_sys(err, "write", path)
								  : 0;
}

static int attach_device(int *mount_fd, const char *path, struct error *err)
{
	if (*mount_fd < 0)
		return 0;
	return create_node(path, S_IFREG, NULL, err) < 0 ? -1 : mount_attach(mount_fd, path, err);
}

static int populate_dev_and_tmp(const struct plan *plan, void *state, struct error *err)
{
	struct rootfs *rootfs = state;

	(void)plan;
	/* Bind each directory onto itself, so that it stays writable when / becomes read-only. */
	for (size_t i = 0; i < COUNT(temporaries); i++) {
		if (create_node(temporaries[i], S_IFDIR | S_ISVTX | ACCESSPERMS, NULL, err) < 0)
			return -1;
		if (mount(temporaries[i], temporaries[i], NULL, MS_BIND, NULL) < 0)
			return error_sys(err, "mount", temporaries[i]);
	}
	if (create_node("/var/tmp", S_IFDIR | PARENT_DIR_MODE, NULL, err) < 0 ||
	    mount_attach(&rootfs->var_tmp, "/var/tmp", err) < 0)
		return -1;
	for (size_t i = 0; i < DEVICE_COUNT; i++)
		if (attach_device(&rootfs->devices[i], devices[i].path, err) < 0)
			return -1;
	/* Mount the caller's terminal at /dev/console, where ttyname() can find it. */
	if (attach_device(&rootfs->console, "/dev/console", err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(device_links); i++)
		if (create_node(device_links[i].path, 0, device_links[i].target, err) < 0)
			return -1;
	if (create_node("/dev/pts", S_IFDIR | PARENT_DIR_MODE, NULL, err) < 0)
		return -1;
	return mount_new("devpts", "/dev/pts", MS_NOEXEC, "newinstance,ptmxmode=666,mode=620", err);
}

/*
 * Writes the run's own files, the injected files and the empty file that covers hidden files, and
 * clones the last two as mounts. This comes before the rules, because one may cover CORDON_FILES.
 */
static int prepare_cordon_files(const struct plan *plan, void *state, struct error *err)
{
	struct rootfs *rootfs = state;

	if (create_node(CORDON_FILES "/hidden", S_IFREG, NULL, err) < 0 ||
	    write_new_file(HOST_RUN_FILE, plan->id, err) < 0)
		return -1;
	list_foreach(file, &plan->run_files)
		if (create_node(path_parent(file->path), S_IFDIR | 0755, NULL, err) < 0 ||
		    write_new_file(file->path, file->text, err) < 0)
			return -1;
	list_foreach(rule, &plan->rules)
		if (rule->access == ACCESS_HIDE && !S_ISDIR(rule->mode) &&
		    (*rule_mount(rootfs, plan, rule) =
			     mount_clone(CORDON_FILES "/hidden", MOUNT_ATTR_RDONLY, err)) < 0)
			return -1;
	for (size_t i = 0; i < plan->injected_files.count; i++) {
		const char *path = mem_printf(CORDON_FILES "/%zu", i);

		if (write_new_file(path, plan->injected_files.at[i].text, err) < 0 ||
		    (rootfs->injected[i] = mount_clone(path, MOUNT_ATTR_RDONLY, err)) < 0)
			return -1;
	}
	return 0;
}

/*
 * Opens the place where a rule is mounted. Another run that shares the seat or the workspace can
 * rename directories meanwhile. So no link is followed, and a rule that restricts a host file is
 * mounted only on that very file.
 */
static int open_mount_point(const struct plan *plan, const struct rule *rule, struct error *err)
{
	const struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
				      .resolve = RESOLVE_NO_SYMLINKS };
	auto_close int point = (int)syscall(SYS_openat2, AT_FDCWD, rule->path, &how, sizeof(how));
	struct stat status;

	if (point < 0 && errno == ENOENT)
		return error_set(err, "%s was removed during the launch; try again", rule->path);
	if (point < 0 || fstat(point, &status) < 0)
		return error_sys(err, "openat2", rule->path);
	if (S_ISLNK(status.st_mode) != S_ISLNK(rule->mode) ||
	    (!plan_needs_mount_point(plan, rule->path) && !rule->arranges_home &&
	     status.st_ino != rule->inode))
		return error_set(err, "%s was replaced during the launch; try again", rule->path);
	return fd_take(&point);
}

/* The supervisor has already made what is needed in the seat: see sandbox/home/placeholders.h. */
static bool must_create(const struct plan *plan, const char *path)
{
	return plan_needs_mount_point(plan, path) && !plan_is_in_seat(plan, path);
}

static int attach_rule(struct rootfs *rootfs, const struct plan *plan, const struct rule *rule,
		       struct error *err)
{
	int *mount_fd = rule_mount(rootfs, plan, rule);

	if (must_create(plan, rule->path) &&
	    create_node(rule->path, S_ISDIR(rule->mode) ? S_IFDIR | PARENT_DIR_MODE : S_IFREG, NULL,
			err) < 0)
		return -1;
	auto_close int point = open_mount_point(plan, rule, err);

	if (point < 0)
		return -1;
	if (rule_is_empty_directory(rule))
		return mount_new("tmpfs", mem_printf("/proc/self/fd/%d", point), MS_NODEV,
				 "mode=555", err) < 0
			       ? error_prefix(err, "%s", rule->path)
			       : 0;
	if (*mount_fd < 0 && (*mount_fd = mount_clone_rule(rule, 0, err)) < 0)
		return -1;
	return mount_attach_at(mount_fd, point, rule->path, err);
}

static int attach_grant(const struct plan *plan, void *state, struct error *err)
{
	struct rootfs *rootfs = state;

	list_foreach(rule, &plan->rules)
		if (attach_rule(rootfs, plan, rule, err) < 0)
			return -1;
	list_foreach(link, &plan->links)
		if (must_create(plan, link->path) &&
		    create_node(link->path, 0, link->target, err) < 0)
			return -1;
	for (size_t i = 0; i < plan->injected_files.count; i++) {
		const char *path = plan->injected_files.at[i].path;
		const struct rule *rule = plan_rule_for(plan, path);

		/*
		 * Inject a file only over a read-only path that exists. A path that the user hid or
		 * made writable is left alone.
		 */
		if (rule && rule->access == ACCESS_READ &&
		    mount_attach(&rootfs->injected[i], path, err) < 0 && err->errnum != ENOENT)
			return -1;
	}
	return 0;
}

static int seal_mount(const char *path, struct error *err)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY };

	if (syscall(SYS_mount_setattr, AT_FDCWD, path, 0, &change, sizeof(change)) < 0)
		return error_sys(err, "mount_setattr", path);
	return 0;
}

/* Makes the root, and the tmpfs over each hidden directory, read-only. */
static int seal(const struct plan *plan, void *state, struct error *err)
{
	(void)state;
	list_foreach(rule, &plan->rules)
		if (rule_is_empty_directory(rule) && seal_mount(rule->path, err) < 0)
			return -1;
	return seal_mount("/", err);
}

int rootfs_build(struct rootfs *rootfs, const struct plan *plan, struct error *err)
{
	static const struct setup_step steps[] = {
		{ "new root", enter_empty_root },
		/* Mount /dev and /tmp before the grant, which may lie beneath them. */
		{ "/dev and /tmp", populate_dev_and_tmp },
		{ "own files", prepare_cordon_files },
		{ "grant", attach_grant },
		{ "sealing", seal }, /* The steps above create mount points. */
		{ "old root", drop_host_root },
		{ 0 },
	};
	const mode_t mask = umask(0);
	const int result = steps_run(steps, plan, rootfs, err);

	umask(mask);
	rootfs_close_mounts(rootfs, plan);
	return result;
}
