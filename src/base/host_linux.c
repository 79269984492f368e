/* Learns from /proc what already confines the calling process, on Linux. */
#include "base/host.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/text.h"

enum { LANDLOCK_ASK_VERSION = 1 };

static const char *text_or_nothing(const char *path)
{
	const char *text = file_text(path);

	return text ? text : "";
}

/*
 * Returns the value that follows `name` in the text of /proc/self/status, or "0" if it is absent.
 */
static const char *field(const char *status, const char *name)
{
	const char *line = strstr(status, name);

	if (!line)
		return "0";
	line += strlen(name);
	return text_first_line(line);
}

void host_inspect(struct host *facts)
{
	const char *status = text_or_nothing("/proc/self/status");
	const char *map = text_or_nothing("/proc/self/uid_map");
	const char *label = text_or_nothing("/proc/self/attr/apparmor/current");
	const char *filters = field(status, "\nSeccomp_filters:\t");
	const long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_ASK_VERSION);
	struct strv layers = { 0 }, key = { 0 };
	struct stat proc;

	/* The machine's root owns /proc, so stat() shows which uid root has in this namespace. */
	facts->root = stat("/proc", &proc) == 0 ? proc.st_uid == facts->uid : facts->uid == 0;
	/* Any owner that is not mapped into this namespace appears as uid 65534. */
	facts->root = facts->root && facts->uid != 65534;
	facts->landlock_abi = abi > 0 ? (int)abi : 0;
	facts->run = file_text(HOST_RUN_FILE);
	if (!facts->run)
		facts->run = getenv(HOST_RUN_VARIABLE);
	if (facts->run)
		strv_push(&layers, "a cordon run");
	/* The initial user namespace maps all 4294967295 uids. */
	if (*map && !strstr(map, " 4294967295"))
		strv_push(&layers, "a user namespace");
	if (strcmp(filters, "0") != 0)
		strv_push(&layers, "seccomp");
	if (strcmp(field(status, "\nNoNewPrivs:\t"), "0") != 0)
		strv_push(&layers, "no_new_privs");
	if (*label && !strstr(label, "unconfined"))
		strv_push(&layers, "AppArmor");
	facts->enclosure = strv_join(&layers, ", ");
	strv_add(&key, facts->enclosure, map, label, filters, field(status, "\nCapEff:\t"),
		 mem_printf("%d %u", facts->landlock_abi, facts->uid),
		 text_equal(file_text("/proc/sys/user/max_user_namespaces"), "0") ? "none" : "some",
		 text_or_nothing("/proc/sys/kernel/unprivileged_userns_clone"),
		 text_or_nothing("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"), NULL);
	facts->domain = digest_key(strv_join(&key, "\n"));
}
