/*
 * Runs a command on what looks like a poorer kernel.
 *
 * usage: without FEATURE[,FEATURE...] COMMAND...
 *
 *   userns         new user namespaces fail with EPERM, as where a sysctl forbids them
 *   landlock       Landlock's calls fail with ENOSYS
 *   listener       the one seccomp listener is taken, as on some versions of WSL 2
 *   loopback       no network interface can be brought up
 *   SYSCALL        that call fails with ENOSYS
 *   SYSCALL=ERRNO  or with that error, such as EPERM
 *
 * Its own failures exit with 99, which neither cordon nor a shell uses.
 */
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FAILED = 99, ERRNO_LIMIT = 134 };

static _Noreturn void die(const char *what, const char *name)
{
	fprintf(stderr, "without: %s: %s\n", what, name);
	exit(FAILED);
}

static uint32_t errno_number(const char *name)
{
	for (int number = 1; number < ERRNO_LIMIT; number++) {
		const char *known = strerrorname_np(number);

		if (known && strcmp(known, name) == 0)
			return (uint32_t)number;
	}
	die("unknown error", name);
}

static void deny_call(scmp_filter_ctx filter, const char *name, uint32_t errnum)
{
	int number = seccomp_syscall_resolve_name(name);

	if (number == __NR_SCMP_ERROR)
		die("unknown system call", name);
	if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(errnum), number, 0) < 0)
		die("cannot filter", name);
}

static void deny_user_namespaces(scmp_filter_ctx filter)
{
	const struct scmp_arg_cmp asks = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);

	if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(clone), 1, asks) < 0 ||
	    seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(unshare), 1, asks) < 0)
		die("cannot filter", "userns");
	/* A filter cannot read clone3's flags. After ENOSYS, libc tries clone. */
	deny_call(filter, "clone3", ENOSYS);
}

static void deny(scmp_filter_ctx filter, char *feature)
{
	const char *name = strsep(&feature, "=");

	if (strcmp(name, "userns") == 0) {
		deny_user_namespaces(filter);
	} else if (strcmp(name, "listener") == 0) {
		if (seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(acct), 0) < 0)
			die("cannot filter", name);
	} else if (strcmp(name, "loopback") == 0) {
		if (seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1,
				     SCMP_A1(SCMP_CMP_EQ, SIOCSIFFLAGS)) < 0)
			die("cannot filter", name);
	} else if (strcmp(name, "landlock") == 0) {
		deny_call(filter, "landlock_create_ruleset", ENOSYS);
		deny_call(filter, "landlock_add_rule", ENOSYS);
		deny_call(filter, "landlock_restrict_self", ENOSYS);
	} else {
		deny_call(filter, name, feature ? errno_number(feature) : ENOSYS);
	}
}

int main(int argc, char **argv)
{
	scmp_filter_ctx filter;
	int status = 0;

	if (argc < 3)
		die("usage", "without userns|landlock|SYSCALL[=ERRNO],... COMMAND...");
	const int holds_listener = strstr(argv[1], "listener") != NULL;

	filter = seccomp_init(SCMP_ACT_ALLOW);
	if (!filter)
		die("cannot start a filter", argv[1]);
	/* A host that lacks these features still runs 32-bit programs. */
	seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
	for (char *features = argv[1]; features;)
		deny(filter, strsep(&features, ","));
	if (seccomp_load(filter) < 0)
		die("cannot load the filter", argv[1]);
	/* The listener counts as taken only while it is open, so a process that waits holds it. */
	if (holds_listener && fork() > 0)
		return wait(&status) < 0 ? FAILED : WEXITSTATUS(status);
	seccomp_release(filter);
	execvp(argv[2], argv + 2);
	die(strerror(errno), argv[2]);
}
