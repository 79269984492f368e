/*
 * Of the rules that match, the last wins, so the plan's order (parents first) is the profile's.
 * Accounts differ on whether a rule for one operation outranks a later one for its whole family,
 * or a filtered rule a later bare one. Each such pair here has the narrower rule last, so that
 * both readings agree.
 */
#include "sandbox/kernel/seatbelt_profile.h"

#include <string.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "sandbox/plan/devices.h"

#define READING "file-read* file-test-existence file-map-executable process-exec*"
/* A socket's file is governed by the network's operations, and a link's source by its own. */
#define WRITING "file-write* file-link file-clone network-bind network-inbound network-outbound"
#define MOVING "file-write-unlink file-write-create"
#define PASSING "file-read-metadata file-test-existence"
#define TERMINALS "(regex #\"^/dev/ttys[0-9]+$\")"

struct profile {
	struct buf text;
	struct strv words;
};

static const char closed[] =
	"(deny default)\n"
	/* `default` does not cover these. The first shows other processes' environments. */
	"(deny process-info* file-map-executable file-link file-clone nvram* "
	"iokit-get-properties)\n"
	/* F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file through a read-only descriptor. */
	"(deny system-fcntl (fcntl-command 80 110))\n"
	"(allow process-fork)\n"
	"(allow signal (target self) (target same-sandbox))\n"
	"(allow process-info* (target self) (target same-sandbox))\n"
	/* By name, since kern.procargs2 gives those environments too. */
	"(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
	" (sysctl-name-prefix \"kern.os\") (sysctl-name-prefix \"kern.max\")\n"
	" (sysctl-name \"kern.argmax\" \"kern.boottime\" \"kern.hostname\" \"kern.ngroups\"\n"
	"  \"kern.secure_kernel\" \"kern.usrstack64\" \"kern.version\" \"sysctl.proc_cputype\"\n"
	"  \"sysctl.proc_translated\" \"vm.loadavg\"))\n"
	/* Accounts, groups, time zone changes and the log. No keychain, pasteboard or launcher. */
	"(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\"\n"
	" \"com.apple.system.opendirectoryd.membership\" \"com.apple.system.notification_center\"\n"
	" \"com.apple.logd\"))\n"
	"(allow ipc-posix-shm-read* (ipc-posix-name \"apple.shm.notification_center\"))\n"
	/* Python's multiprocessing, and OpenMP. */
	"(allow ipc-posix-sem)\n"
	"(allow ipc-posix-shm* (ipc-posix-name-prefix \"/psm_\")\n"
	" (ipc-posix-name-prefix \"/__KMP_REGISTERED_LIB_\"))\n"
	"(allow system-socket (socket-domain AF_UNIX))\n"
	/* SQLite's guarded files, and libSystem asking at start whether it needs a container. */
	"(allow system-mac-syscall (mac-policy-name \"vnguard\")\n"
	" (require-all (mac-policy-name \"Sandbox\") (mac-syscall-number 67)))\n"
	"(allow pseudo-tty)\n"
	/* On what it can open or was given, but for TIOCSTI, which not every release can name. */
	"(allow file-ioctl)\n"
	"(deny file-ioctl (ioctl-command 2147578994))\n";

static const char terminals_and_root[] =
	/* Only the process that made a pty is given this extension for it. */
	"(allow file-read* file-test-existence file-write* (literal \"/dev/ptmx\")\n"
	" (require-all " TERMINALS " (extension \"com.apple.sandbox.pty\")))\n"
	/* The loader opens the root directory, and aborts if it cannot. */
	"(allow file-read* file-test-existence (literal \"/\"))\n"
	"(allow " PASSING " " TERMINALS "\n"
	" (literal \"/dev\" \"/dev/stdin\" \"/dev/stdout\" \"/dev/stderr\" \"/tmp\"))\n";

static const char open_network[] =
	"(allow network-bind network-inbound (local ip))\n"
	"(allow network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n"
	"(allow system-socket (socket-domain AF_ROUTE)\n"
	" (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))\n"
	"(allow network-outbound (control-name \"com.apple.netsrc\"))\n"
	"(allow sysctl-read (sysctl-name-prefix \"net.routetable.\"))\n"
	"(allow mach-lookup (global-name \"com.apple.dnssd.service\"\n"
	" \"com.apple.SystemConfiguration.DNSConfiguration\"\n"
	" \"com.apple.SystemConfiguration.configd\"))\n";

/* Go, and whatever else uses the system's TLS, has this daemon verify each certificate. */
static const char trust[] =
	"(allow mach-lookup (global-name \"com.apple.trustd\" \"com.apple.trustd.agent\"))\n";

static const char wall_alone[] =
	"(allow default)\n"
	"(deny network-bind network-inbound (local ip))\n"
	"(deny network-outbound (remote ip) (literal \"/private/var/run/mDNSResponder\"))\n"
	"(deny mach-lookup (global-name \"com.apple.dnssd.service\"))\n";

/* What each access allows and denies beneath its path, and whether the path itself stays put. */
static const struct {
	const char *allowed, *denied;
	bool fixed;
} rights[] = {
	[ACCESS_READ] = { READING },
	/* Or the next run would be granted whatever a link in its place led to. */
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

/* Passes `value` beside the profile, and returns the expression that stands for it there. */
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
	struct strv ways = { 0 };

	list_foreach(rule, &plan->rules) {
		const char *name = mem_printf("PATH_%td", rule - plan->rules.at);
		const char *path = parameter(profile, name, rule->path);

		add_rule(profile, rule, path);
		if (rights[rule->access].allowed && strcmp(rule->path, "/") != 0)
			strv_push(&ways, path);
	}
	add_devices(&profile->text);
	buf_puts(&profile->text, terminals_and_root);
	list_foreach(link, &plan->links) {
		const char *name = mem_printf("LINK_%td", link - plan->links.at);
		const char *path = parameter(profile, name, link->path);

		add(profile, "allow", PASSING, "literal", path);
		strv_push(&ways, path);
	}
	/* Last, since the way to a grant may lead through a hidden directory. It lists none. */
	strv_foreach(path, &ways)
		add(profile, "allow", PASSING, "path-ancestors", path);
}

static void add_ports(struct profile *profile, const char *operations, const char *filter,
		      const struct ports *ports)
{
	list_foreach(port, ports)
		add(profile, "allow", operations, filter, mem_printf("\"localhost:%u\"", *port));
}

/* An outbound rule names the remote end: by its local end it would match every connection. */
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
		buf_puts(&profile.text, wall_alone);
	} else {
		buf_puts(&profile.text, closed);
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
		 "if the keeper process is killed, the tree can outlive the run", NULL);
	if (fenced)
		strv_push(&plan->gaps, "an allowed port is open at every address of this Mac, and "
				       "a server of the run's own needs --publish");
	if (fenced && plan->allow_net.count)
		strv_push(&plan->gaps,
			  "trustd fetches addresses that a certificate names, beside the door");
	return 0;
}
