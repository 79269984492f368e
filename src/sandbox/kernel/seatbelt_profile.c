/*
 * Writes a plan as the text of a Seatbelt profile. Runs in the supervisor.
 *
 * The last rule that matches wins, so the profile keeps the plan's order: parents first.
 * Descriptions of Seatbelt disagree on whether a rule for one operation outranks a later rule for
 * its whole family, and on whether a filtered rule outranks a later unfiltered one. In each such
 * pair here the narrower rule comes last, so the result is the same either way.
 */
#include "sandbox/kernel/seatbelt_profile.h"

#include <string.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "sandbox/plan/devices.h"

#define READING "file-read* file-test-existence file-map-executable process-exec*"
/* Seatbelt controls a socket file through network-*, and a link's source through file-link. */
#define WRITING "file-write* file-link file-clone network-bind network-inbound network-outbound"
#define MOVING "file-write-unlink file-write-create"
#define TRAVERSING "file-read-metadata file-test-existence"
#define TERMINALS "(regex #\"^/dev/ttys[0-9]+$\")"

struct profile {
	struct buf text;
	struct strv words;
};

static const char base_rules[] =
	"(deny default)\n"
	/*
	 * `default` does not cover these operations. process-info* would show other processes'
	 * environments.
	 */
	"(deny process-info* file-map-executable file-link file-clone nvram* "
	"iokit-get-properties)\n"
	/* F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a read-only descriptor. */
	"(deny system-fcntl (fcntl-command 80 110))\n"
	"(allow process-fork)\n"
	"(allow signal (target self) (target same-sandbox))\n"
	"(allow process-info* (target self) (target same-sandbox))\n"
	/* Allow sysctls by name only, because kern.procargs2 shows those environments too. */
	"(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
	" (sysctl-name-prefix \"kern.os\") (sysctl-name-prefix \"kern.max\")\n"
	" (sysctl-name-prefix \"kern.proc.pid.\") (sysctl-name-prefix \"kern.proc.pgrp.\")\n"
	" (sysctl-name-prefix \"net.routetable.\") (sysctl-name \"kern.sysv.semmns\")\n"
	" (sysctl-name \"kern.argmax\" \"kern.boottime\" \"kern.hostname\" \"kern.ngroups\"\n"
	"  \"kern.secure_kernel\" \"kern.usrstack64\" \"kern.version\" \"sysctl.proc_cputype\"\n"
	"  \"sysctl.proc_translated\" \"vm.loadavg\"))\n"
	/*
	 * These services provide accounts, groups, time zone changes and the log. The keychain, the
	 * pasteboard and Launch Services stay denied.
	 */
	"(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\"\n"
	" \"com.apple.system.opendirectoryd.membership\" \"com.apple.system.notification_center\"\n"
	" \"com.apple.logd\"))\n"
	/* Programs that ask configd for the proxy settings can abort if it is out of reach. */
	"(allow mach-lookup (global-name \"com.apple.SystemConfiguration.configd\"))\n"
	/* CFPreferences fails without its shared memory. Its daemon, cfprefsd, stays denied. */
	"(allow ipc-posix-shm-read* (ipc-posix-name \"apple.shm.notification_center\")\n"
	" (ipc-posix-name-prefix \"apple.cfprefs.\"))\n"
	/* Python's multiprocessing and OpenMP need these semaphores and shared memory names. */
	"(allow ipc-posix-sem)\n"
	"(allow ipc-posix-shm* (ipc-posix-name-prefix \"/psm_\")\n"
	" (ipc-posix-name-prefix \"/__KMP_REGISTERED_LIB_\"))\n"
	"(allow system-socket (socket-domain AF_UNIX))\n"
	/*
	 * SQLite guards its files with vnguard, and libSystem asks at start-up whether it needs an
	 * app container.
	 */
	"(allow system-mac-syscall (mac-policy-name \"vnguard\")\n"
	" (require-all (mac-policy-name \"Sandbox\") (mac-syscall-number 67)))\n"
	"(allow pseudo-tty)\n"
	/*
	 * Allow ioctl() on any descriptor that the command holds, except TIOCSTI. That request is
	 * given by number, because not every macOS release knows its name.
	 */
	"(allow file-ioctl)\n"
	"(deny file-ioctl (ioctl-command 2147578994))\n";

static const char terminals_and_root[] =
	/* Only the process that made a pty is given this extension for it. */
	"(allow file-read* file-test-existence file-write* (literal \"/dev/ptmx\")\n"
	" (require-all " TERMINALS " (extension \"com.apple.sandbox.pty\")))\n"
	/* The loader opens the root directory, and aborts if it cannot. */
	"(allow file-read* file-test-existence (literal \"/\"))\n"
	"(allow " TRAVERSING " " TERMINALS "\n"
	" (literal \"/dev\" \"/dev/stdin\" \"/dev/stdout\" \"/dev/stderr\" \"/tmp\"))\n";

static const char open_network[] =
	"(allow network-bind network-inbound (local ip))\n"
	"(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n"
	"(allow system-socket (socket-domain AF_ROUTE)\n"
	" (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))\n"
	"(allow network-outbound (control-name \"com.apple.netsrc\"))\n"
	"(allow mach-lookup (global-name \"com.apple.dnssd.service\"\n"
	" \"com.apple.SystemConfiguration.DNSConfiguration\"))\n";

/* Go, and any other user of the system's TLS library, asks trustd to verify each certificate. */
static const char trust[] =
	"(allow mach-lookup (global-name \"com.apple.trustd\" \"com.apple.trustd.agent\"))\n";

/* The profile for `none`, which only isolates the network. */
static const char network_only[] =
	"(allow default)\n"
	"(deny network-bind network-inbound (local ip))\n"
	"(deny network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n"
	"(deny mach-lookup (global-name \"com.apple.dnssd.service\"))\n";

/*
 * For each kind of rule: the operations allowed and denied beneath its path, and whether the path
 * itself is protected from being renamed or replaced.
 */
static const struct {
	const char *allowed, *denied;
	bool fixed;
} rights[] = {
	[ACCESS_READ] = { READING },
	/*
	 * If the command could replace a writable path with a link, the next run would be granted
	 * the link's target.
	 */
	[ACCESS_WRITE] = { READING " " WRITING, .fixed = true },
	[ACCESS_PIN] = { .fixed = true },
	[ACCESS_PROTECT] = { READING, WRITING },
	[ACCESS_HIDE] = { NULL, READING " " WRITING },
};

static void add_devices(struct buf *text)
{
	buf_puts(text, "(allow file-read* file-test-existence file-write-data (subpath "
		       "\"/dev/fd\")\n (literal");
	for (size_t i = 0; i < DEVICE_COUNT; i++)
		if (devices[i].flags & DEVICE_ON_MACOS)
			buf_printf(text, " \"%s\"", devices[i].path);
	buf_puts(text, "))\n");
}

/*
 * Passes `value` to sandbox-exec with -D, and returns the expression that refers to it. A path is
 * never part of the profile's text, so it needs no quoting.
 */
static const char *parameter(struct profile *profile, const char *name, const char *value)
{
	strv_add(&profile->words, "-D", mem_printf("%s=%s", name, value), NULL);
	return mem_printf("(param \"%s\")", name);
}

static void add(struct profile *profile, const char *action, const char *operations,
		const char *filter, const char *operand)
{
	if (operations)
		buf_printf(&profile->text, "(%s %s (%s %s))\n", action, operations, filter,
			   operand);
}

static void add_rule(struct profile *profile, const struct rule *rule, const char *path)
{
	add(profile, "allow", rights[rule->access].allowed, "subpath", path);
	add(profile, "deny", rights[rule->access].denied, "subpath", path);
	if (rights[rule->access].fixed)
		add(profile, "deny", MOVING, "literal", path);
	if (rule->access == ACCESS_READ && S_ISSOCK(rule->mode))
		add(profile, "allow", "network-outbound", "literal", path);
	/* A blanket grant must not give away what is typed in the user's other terminals. */
	if (path_within("/dev", rule->path))
		buf_puts(&profile->text, "(deny file-read* file-write* " TERMINALS ")\n");
}

static void add_files(struct profile *profile, const struct plan *plan)
{
	struct strv reachable = { 0 };

	list_foreach(rule, &plan->rules) {
		const char *name = mem_printf("PATH_%td", rule - plan->rules.at);
		const char *path = parameter(profile, name, rule->path);

		add_rule(profile, rule, path);
		if (rights[rule->access].allowed && strcmp(rule->path, "/") != 0)
			strv_push(&reachable, path);
	}
	add_devices(&profile->text);
	buf_puts(&profile->text, terminals_and_root);
	list_foreach(link, &plan->links) {
		const char *name = mem_printf("LINK_%td", link - plan->links.at);
		const char *path = parameter(profile, name, link->path);

		add(profile, "allow", TRAVERSING, "literal", path);
		strv_push(&reachable, path);
	}
	/*
	 * Allow stat() on the ancestors of each granted path, but not listing them. These rules
	 * come last, because an ancestor may be a hidden directory.
	 */
	strv_foreach(path, &reachable)
		add(profile, "allow", TRAVERSING, "path-ancestors", path);
}

static void add_ports(struct profile *profile, const char *operations, const char *filter,
		      const struct ports *ports)
{
	list_foreach(port, ports)
		add(profile, "allow", operations, filter, mem_printf("\"localhost:%u\"", *port));
}

/*
 * Allows the plan's ports. An outbound rule names the remote end, because a filter on the local end
 * would match every connection.
 */
static void add_fence(struct profile *profile, const struct plan *plan)
{
	add_ports(profile, "network-outbound", "remote tcp4", &plan->door_ports);
	add_ports(profile, "network-outbound", "remote tcp", &plan->host_ports);
	add_ports(profile, "network-outbound", "remote tcp", &plan->publish);
	add_ports(profile, "network-bind network-inbound", "local tcp", &plan->publish);
}

bool seatbelt_fences(const struct plan *plan)
{
	return plan->boundary.rung == RUNG_SEATBELT || plan->port_fence;
}

const char *seatbelt_mark(const struct plan *plan, bool allowed)
{
	return mem_printf("cordon.%s.%s", plan->id, allowed ? "in" : "out");
}

struct strv seatbelt_prefix(const struct plan *plan)
{
	struct profile profile = { 0 };

	strv_push(&profile.words, SEATBELT_PROGRAM);
	buf_puts(&profile.text, "(version 1)\n");
	if (plan->boundary.confinement == CONFINEMENT_NONE) {
		buf_puts(&profile.text, network_only);
	} else {
		buf_puts(&profile.text, base_rules);
		if (!seatbelt_fences(plan))
			buf_puts(&profile.text, open_network);
		if (!seatbelt_fences(plan) || plan->allow_net.count)
			buf_puts(&profile.text, trust);
		add_files(&profile, plan);
	}
	if (seatbelt_fences(plan))
		add_fence(&profile, plan);
	add(&profile, "allow", "mach-lookup", "global-name",
	    parameter(&profile, "MARK_IN", seatbelt_mark(plan, true)));
	add(&profile, "deny", "mach-lookup", "global-name",
	    parameter(&profile, "MARK_OUT", seatbelt_mark(plan, false)));
	strv_add(&profile.words, "-p", buf_text(&profile.text), "--", NULL);
	return profile.words;
}

int seatbelt_check(struct plan *plan, struct error *err)
{
	const bool fenced = seatbelt_fences(plan);

	if (plan->rules.count + plan->links.count > SEATBELT_PATH_LIMIT)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "a Seatbelt profile is limited to %d paths; work in a smaller "
				    "repository, or name fewer",
				    SEATBELT_PATH_LIMIT);
	strv_add(&plan->gaps, "/tmp is not writable (TMPDIR is)",
		 "your POSIX semaphores, and Python's shared memory, are in reach",
		 "settings that a device manager delivers as preferences do not reach the command",
		 "if cordon's init process is killed, the command's processes can outlive the run",
		 NULL);
	if (fenced)
		strv_push(&plan->gaps, "an allowed port is open at every address of this Mac, and "
				       "a server of the run's own needs --publish");
	if (fenced && plan->allow_net.count)
		strv_push(&plan->gaps, "trustd fetches addresses that a certificate names, "
				       "bypassing cordon's proxy");
	return 0;
}
