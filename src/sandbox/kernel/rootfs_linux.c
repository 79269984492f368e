#include "sandbox/kernel/rootfs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/host.h"
#include "sandbox/kernel/mount.h"
#include "sandbox/kernel/steps.h"

#define OWN_FILES "/run/cordon"
#define STAGE "/dev" /* Where the view is put together. Any directory would do. */

/* Directories on the way to a grant refuse writes, even in /tmp: a write there would be lost. */
enum { PARENT_DIR_MODE = 0555 };

static const char *const devices[] = {
	"/dev/null",	"/dev/zero", "/dev/full",    "/dev/random",
	"/dev/urandom", "/dev/tty",  "/dev/console", /* The caller's terminal, where ttyname() finds
							it. */
};

static const struct path_link device_links[] = {
	{ "/dev/fd", "/proc/self/fd" },	      { "/dev/stdin", "/proc/self/fd/0" },
	{ "/dev/stdout", "/proc/self/fd/1" }, { "/dev/stderr", "/proc/self/fd/2" },
	{ "/dev/ptmx", "pts/ptmx" },
};

static const char *const temporaries[] = { "/tmp", "/var/tmp", "/dev/shm" };

/* The copies that wait to be attached, or -1: one a device, then one a rule, then one an overlay.
 */
static struct {
	int *at;
	size_t count;
} trees;

static int host_root = -1;

static int *rule_tree(const struct plan *plan, const struct rule *rule)
{
	return &trees.at[COUNT(devices) + (size_t)(rule - plan->rules.at)];
}

static int *overlay_tree(const struct plan *plan, size_t index)
{
	return &trees.at[COUNT(devices) + plan->rules.count + index];
}

/* The others restrict what is already in the view, and are copied from there. */
static bool from_host(const struct plan *plan, const struct rule *rule)
{
	return rule->access <= ACCESS_WRITE ||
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

static int copy_from_host(const struct plan *plan, struct error *err)
{
	trees.count = COUNT(devices) + plan->rules.count + plan->injected_files.count;
	trees.at = memset(mem_alloc(trees.count * sizeof(int)), -1, trees.count * sizeof(int));
	for (size_t i = 0; i < COUNT(devices); i++) {
		const char *source = i + 1 < COUNT(devices) ? devices[i] : terminal();

		/* Read-only keeps the node's mode and times; the device can still be written. */
		if (source && (trees.at[i] = mount_clone(source, MOUNT_ATTR_RDONLY, err)) < 0)
			return -1;
	}
	list_foreach(rule, &plan->rules) {
		if (!from_host(plan, rule))
			continue;
		*rule_tree(plan, rule) =
			mount_clone_rule(rule, rule->as_owner ? plan->identity.host_uid : 0, err);
		if (*rule_tree(plan, rule) < 0)
			return -1;
	}
	return 0;
}

int rootfs_clone_mounts(const struct plan *plan, struct error *err)
{
	return plan->identity.host_uid ? copy_from_host(plan, err) : 0;
}

void rootfs_close_mounts(void)
{
	list_foreach(tree, &trees)
		fd_close(tree);
	trees.at = NULL;
	trees.count = 0;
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

int rootfs_mask(const char *directory, struct error *err)
{
	return mount_new("tmpfs", directory, MS_NODEV, NULL, err) < 0 && err->errnum != ENOENT ? -1
											       : 0;
}

/* From here on a path, and any link in it, can only lead somewhere in the view. */
static int enter_empty_root(const struct plan *plan, struct error *err)
{
	if (stop_propagation(err) < 0 || (!trees.at && copy_from_host(plan, err) < 0))
		return -1;
	host_root = open("/", O_PATH | O_CLOEXEC);
	if (host_root < 0)
		return error_sys(err, "open", "/");
	if (mount_new("tmpfs", STAGE, MS_NODEV, "mode=755", err) < 0)
		return -1;
	if (chroot(STAGE) < 0)
		return error_sys(err, "chroot", NULL);
	if (mkdir("/proc", PARENT_DIR_MODE) < 0)
		return error_sys(err, "mkdir", "/proc");
	/* The kernel grants a /proc only while the host's is in the namespace. */
	return mount_new("proc", "/proc", MS_NODEV | MS_NOEXEC, NULL, err);
}

/*
 * A chroot can be left, so the host's root has to go. Unmounting waits for every processor, which
 * takes three times as long while one of them is still making the network: hence not earlier.
 */
static int drop_host_root(const struct plan *plan, struct error *err)
{
	auto_close int outside = fd_take(&host_root);

	(void)plan;
	if (fchdir(outside) < 0)
		return error_sys(err, "fchdir", NULL);
	if (chroot(".") < 0)
		return error_sys(err, "chroot", NULL);
	if (chdir(STAGE) < 0)
		return error_sys(err, "chdir", "the new root");
	if (syscall(SYS_pivot_root, ".", ".") < 0)
		return error_sys(err, "pivot_root", NULL);
	return umount2(".", MNT_DETACH) < 0 ? error_sys(err, "umount2", "the old root") : 0;
}

/* Makes a directory, a file or a link (with `target`), and the directories on the way. */
static int make(const char *path, mode_t mode, const char *target, struct error *err)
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
		if (make(path_parent(path), S_IFDIR | PARENT_DIR_MODE, NULL, err) < 0)
			return -1;
	}
}

static int write_own(const char *path, const char *text, struct error *err)
{
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	return fd < 0 || fd_write_all(fd, text, strlen(text)) < 0 ? error_sys(err, "write", path)
								  : 0;
}

static int populate_dev_and_tmp(const struct plan *plan, struct error *err)
{
	(void)plan;
	/* Each is a mount of its own, so that it stays writable when the root is sealed. */
	for (size_t i = 0; i < COUNT(temporaries); i++) {
		if (make(temporaries[i], S_IFDIR | S_ISVTX | ACCESSPERMS, NULL, err) < 0)
			return -1;
		if (mount(temporaries[i], temporaries[i], NULL, MS_BIND, NULL) < 0)
			return error_sys(err, "mount", temporaries[i]);
	}
	for (size_t i = 0; i < COUNT(devices); i++)
		if (trees.at[i] >= 0 && (make(devices[i], S_IFREG, NULL, err) < 0 ||
					 mount_attach(&trees.at[i], devices[i], err) < 0))
			return -1;
	for (size_t i = 0; i < COUNT(device_links); i++)
		if (make(device_links[i].path, 0, device_links[i].target, err) < 0)
			return -1;
	if (make("/dev/pts", S_IFDIR | PARENT_DIR_MODE, NULL, err) < 0)
		return -1;
	return mount_new("devpts", "/dev/pts", MS_NOEXEC, "newinstance,ptmxmode=666,mode=620", err);
}

/* Before any rule is attached, since one may cover OWN_FILES. */
static int prepare_own_files(const struct plan *plan, struct error *err)
{
	if (make(OWN_FILES "/hidden", S_IFREG, NULL, err) < 0 ||
	    write_own(HOST_RUN_FILE, plan->id, err) < 0)
		return -1;
	list_foreach(rule, &plan->rules)
		if (rule->access == ACCESS_HIDE && !S_ISDIR(rule->mode) &&
		    (*rule_tree(plan, rule) =
			     mount_clone(OWN_FILES "/hidden", MOUNT_ATTR_RDONLY, err)) < 0)
			return -1;
	for (size_t i = 0; i < plan->injected_files.count; i++) {
		const char *path = mem_printf(OWN_FILES "/%zu", i);

		if (write_own(path, plan->injected_files.at[i].text, err) < 0 ||
		    (*overlay_tree(plan, i) = mount_clone(path, MOUNT_ATTR_RDONLY, err)) < 0)
			return -1;
	}
	return 0;
}

/* Whether the directory above `path` is one of ours, so that `path` has to be made. */
static bool on_our_ground(const struct plan *plan, const char *path)
{
	const struct rule *above = plan_rule_above(plan, path);

	return !above || above->access == ACCESS_HIDE;
}

static int attach_rule(const struct plan *plan, const struct rule *rule, struct error *err)
{
	int *tree = rule_tree(plan, rule);

	if (on_our_ground(plan, rule->path) &&
	    make(rule->path, S_ISDIR(rule->mode) ? S_IFDIR | PARENT_DIR_MODE : S_IFREG, NULL, err) <
		    0)
		return -1;
	if (rule->access == ACCESS_HIDE && S_ISDIR(rule->mode))
		return mount_new("tmpfs", rule->path, MS_NODEV, "mode=555", err);
	if (*tree < 0 && (*tree = mount_clone_rule(rule, 0, err)) < 0)
		return -1;
	return mount_attach(tree, rule->path, err);
}

static int attach_grant(const struct plan *plan, struct error *err)
{
	list_foreach(rule, &plan->rules)
		if (attach_rule(plan, rule, err) < 0)
			return -1;
	list_foreach(link, &plan->links)
		if (on_our_ground(plan, link->path) && make(link->path, 0, link->target, err) < 0)
			return -1;
	for (size_t i = 0; i < plan->injected_files.count; i++) {
		const char *path = plan->injected_files.at[i].path;
		const struct rule *rule = plan_rule_for(plan, path);

		/* What the host lacks, or the user hid or may write, is left as it is. */
		if (rule && rule->access == ACCESS_READ &&
		    mount_attach(overlay_tree(plan, i), path, err) < 0 && err->errnum != ENOENT)
			return -1;
	}
	return 0;
}

static int seal_mount(const char *path, struct error *err)
{
	struct mount_attr change = { .attr_set = MOUNT_ATTR_RDONLY };

	if (mount_setattr(AT_FDCWD, path, 0, &change, sizeof(change)) < 0)
		return error_sys(err, "mount_setattr", path);
	return 0;
}

static int seal(const struct plan *plan, struct error *err)
{
	list_foreach(rule, &plan->rules)
		if (rule->access == ACCESS_HIDE && S_ISDIR(rule->mode) &&
		    seal_mount(rule->path, err) < 0)
			return -1;
	return seal_mount("/", err);
}

int rootfs_build(const struct plan *plan, struct error *err)
{
	static const struct setup_step steps[] = {
		{ "new root", enter_empty_root },
		{ "/dev and /tmp",
		  populate_dev_and_tmp }, /* Before the grant, which may lie beneath them. */
		{ "own files", prepare_own_files },
		{ "grant", attach_grant },
		{ "sealing", seal }, /* The steps above make mount points. */
		{ "old root", drop_host_root },
		{ 0 },
	};
	const mode_t mask = umask(0);
	const int result = steps_run(steps, plan, err);

	umask(mask);
	rootfs_close_mounts();
	return result;
}
