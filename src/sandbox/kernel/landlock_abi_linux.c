/* Makes the landlock_*() system calls. Runs in the command's process and in cordon-door. */
#include "sandbox/kernel/landlock_abi.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"

enum { RULE_PATH = 1, RULE_PORT = 2 };

enum {
	FILE_RIGHTS = LANDLOCK_EXECUTE | LANDLOCK_WRITE_FILE | LANDLOCK_READ_FILE |
		      LANDLOCK_TRUNCATE | LANDLOCK_IOCTL_DEV | LANDLOCK_RESOLVE_UNIX,
};

int landlock_begin(struct landlock *ruleset, int abi, struct landlock_handled wanted,
		   struct error *err)
{
	const uint64_t files = (abi >= 1 ? LANDLOCK_FIRST_RIGHTS : 0U) |
			       (abi >= LANDLOCK_ABI_REFER ? LANDLOCK_REFER : 0U) |
			       (abi >= LANDLOCK_ABI_TRUNCATE ? LANDLOCK_TRUNCATE : 0U) |
			       (abi >= LANDLOCK_ABI_IOCTL ? LANDLOCK_IOCTL_DEV : 0U) |
			       (abi >= LANDLOCK_ABI_UNIX ? LANDLOCK_RESOLVE_UNIX : 0U);
	const struct landlock_handled handled = {
		.files = wanted.files & files,
		.network = abi >= LANDLOCK_ABI_TCP ? wanted.network : 0,
		.scopes = abi >= LANDLOCK_ABI_SCOPE ? wanted.scopes : 0,
	};

	*ruleset = (struct landlock){ -1, handled };
	if (!handled.files && !handled.network && !handled.scopes)
		return 0;
	ruleset->fd = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof(handled), 0);
	return ruleset->fd < 0 ? error_sys(err, "landlock_create_ruleset", NULL) : 0;
}

int landlock_allow_fd(const struct landlock *ruleset, int fd, uint64_t rights)
{
	struct __attribute__((packed)) {
		uint64_t rights;
		int32_t fd;
	} rule = { rights & ruleset->handled.files, fd };
	struct stat status;

	if (fstat(fd, &status) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		rule.rights &= FILE_RIGHTS;
	return rule.rights ? (int)syscall(SYS_landlock_add_rule, ruleset->fd, RULE_PATH, &rule, 0)
			   : 0;
}

int landlock_allow_path(const struct landlock *ruleset, const char *path, uint64_t rights,
			struct error *err)
{
	auto_close int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0)
		return errno == ENOENT ? 0 : error_sys(err, "open", path);
	return landlock_allow_fd(ruleset, fd, rights) < 0
		       ? error_sys(err, "landlock_add_rule", path)
		       : 0;
}

int landlock_allow_port(const struct landlock *ruleset, uint16_t port, struct error *err)
{
	const uint64_t rule[] = { LANDLOCK_CONNECT_TCP, port };

	if (ruleset->handled.network &&
	    syscall(SYS_landlock_add_rule, ruleset->fd, RULE_PORT, rule, 0) < 0)
		return error_sys(err, "landlock_add_rule", "for a port");
	return 0;
}

int landlock_commit(struct landlock *ruleset, struct error *err)
{
	auto_close int fd = fd_take(&ruleset->fd);

	if (fd >= 0 && syscall(SYS_landlock_restrict_self, fd, 0) < 0)
		return error_sys(err, "landlock_restrict_self", NULL);
	return 0;
}
