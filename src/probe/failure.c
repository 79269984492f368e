/*
 * Turns a failed probe launch into an answer, with a fix for the user. Runs in the cordon process.
 */
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "probe/result.h"

/* These sysctls deny user namespaces. The fix names the first that is in force. */
static const struct {
	const char *file, *value, *fix;
} settings[] = {
	{ "/proc/sys/user/max_user_namespaces", "0",
	  "allow user namespaces with `sysctl user.max_user_namespaces=16384`" },
	{ "/proc/sys/kernel/unprivileged_userns_clone", "0",
	  "allow user namespaces with `sysctl kernel.unprivileged_userns_clone=1`" },
	{ "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
	  "AppArmor restricts user namespaces: give cordon a profile with the rule `userns,`" },
};

static const char *namespace_fix(const struct error *failure)
{
	static const char *const calls[] = { "clone",	"unshare",    "mount",	   "fsopen",
					     "fsmount", "move_mount", "open_tree", "mount_setattr",
					     "ioctl",	"pivot_root", NULL };
	const bool mapping = strstr(failure->text, "id_map") || strstr(failure->text, "setgroups");
	const bool cloning = text_equal(failure->call, "clone");

	if (text_index(calls, failure->call) < 0 && !mapping)
		return NULL;
	for (size_t i = 0; i < COUNT(settings); i++)
		if (text_equal(file_text(settings[i].file), settings[i].value))
			return settings[i].fix;
	if (cloning && failure->errnum == ENOSPC)
		return "raise the user.max_*_namespaces sysctl that has run out";
	if (!cloning && !mapping && failure->errnum == EPERM && strstr(failure->text, "proc"))
		return "parts of /proc are masked: start the container with `--security-opt "
		       "systempaths=unconfined` (Docker) or `--security-opt unmask=ALL` (Podman)";
	if (strstr(host()->enclosure, "seccomp"))
		return mem_printf("have the seccomp filter around cordon (a container's, or a "
				  "service's) allow %s",
				  cloning ? "user namespaces" : failure->call);
	return cloning ? "use a kernel that lets this user make user namespaces, outside any chroot"
		       : NULL;
}

struct probe_status probe_status_from_error(const struct error *failure)
{
	const int errnum = failure->errnum;
	/*
	 * A temporary shortage of resources says nothing about what the host supports. It must not
	 * be cached as a refusal, which would make later runs choose a weaker boundary.
	 */
	const bool shortage = errnum == EAGAIN || errnum == ENOMEM || errnum == EMFILE ||
			      errnum == ENFILE || errnum == EINTR;
	const struct strv clauses = strv_split(failure->text, ';');
	const char *advice = clauses.count > 1 ? text_after(clauses.at[1], " ") : NULL;
	const char *fix =
		shortage ? "try again when the machine is less busy" : namespace_fix(failure);

	if (advice && strstr(advice, "cordon probe"))
		advice = NULL;
	return (struct probe_status){
		.answer = failure->refusal != REFUSAL_NONE && !shortage ? ANSWER_REFUSED
									: ANSWER_BROKEN,
		.reason = clauses.count ? clauses.at[0] : "the launch failed",
		.call = errnum ? mem_dup(failure->call) : NULL,
		.errno_name = errnum ? errno_name(errnum) : NULL,
		.fix = fix ? fix : advice,
	};
}

const char *probe_status_text(const struct probe_status *status)
{
	return status->fix ? mem_printf("%s; %s", status->reason, status->fix) : status->reason;
}

json_t *probe_status_to_json(const struct probe_status *status)
{
	return json_pack("{s:s, s:o, s:o, s:o, s:o}", "answer", answer_names[status->answer],
			 "reason", json_text(status->reason), "call", json_text(status->call),
			 "errno", json_text(status->errno_name), "fix", json_text(status->fix));
}
