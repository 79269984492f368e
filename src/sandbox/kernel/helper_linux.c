/* Drops privileges and loads a seccomp allow-list, in cordon-door and cordon-injector. */
#include "sandbox/kernel/helper.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/host.h"
#include "base/process.h"

int helper_drop_privileges(uid_t id, struct error *err)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	const struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };
	const pid_t parent = getppid();

	/*
	 * A failure is fatal only for the machine's real root. In a user namespace `id` may be
	 * unmapped, and uid 0 there has no privilege outside the namespace.
	 */
	if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(id) < 0 || setuid(id) < 0) &&
	    host()->root)
		return error_sys(err, "setuid", NULL);
	if (syscall(SYS_capset, &header, none) < 0)
		return error_sys(err, "capset", NULL);
	/* Changing the uid clears PR_SET_PDEATHSIG, so process_die_with() sets it again. */
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0 ||
	    process_die_with(parent) < 0)
		return error_sys(err, "prctl", NULL);
	return 0;
}

/*
 * Loads the seccomp allow-list. Other calls fail with ENOSYS, because that makes libc fall back
 * from clone3(), whose flags a filter cannot inspect, to clone().
 */
int helper_restrict_calls(const char *const *plain, const struct narrowed_call *narrowed,
			  struct error *err)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(ENOSYS));
	int result = filter ? 0 : -ENOMEM;

	for (size_t i = 0; !result && plain[i]; i++) {
		const int call = seccomp_syscall_resolve_name(plain[i]);

		if (call >= 0)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 0);
	}
	for (size_t i = 0; !result && narrowed[i].name; i++) {
		const int call = seccomp_syscall_resolve_name(narrowed[i].name);

		if (call >= 0)
			result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1,
						  SCMP_CMP(narrowed[i].argument, SCMP_CMP_MASKED_EQ,
							   narrowed[i].mask, narrowed[i].value));
	}
	if (!result)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result ? error_sys(err, "seccomp", NULL) : 0;
}
