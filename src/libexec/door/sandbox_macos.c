/* Confines cordon-door on macOS: it gives up root, then applies a Seatbelt profile. */
#include "libexec/door/sandbox.h"

#include <unistd.h>

#include "base/sandbox_macos.h"

#define NOBODY ((uid_t)-2)

/* The profile denies everything but IP networking and name resolution. */
static const char profile[] =
	"(version 1)\n"
	"(deny default)\n"
	"(deny process-info* nvram* iokit-get-properties)\n"
	"(allow process-info* (target self))\n"
	"(allow network-inbound (local ip))\n"
	"(allow network-outbound (remote ip) (control-name \"com.apple.netsrc\")\n"
	" (literal \"/private/var/run/mDNSResponder\"))\n"
	/* The rest is for getaddrinfo(), which loads libraries at its first call. */
	"(allow system-socket (socket-domain AF_UNIX) (socket-domain AF_ROUTE)\n"
	" (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))\n"
	"(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"kern.os\")\n"
	" (sysctl-name-prefix \"net.routetable.\"))\n"
	"(allow mach-lookup (global-name \"com.apple.dnssd.service\"\n"
	" \"com.apple.SystemConfiguration.DNSConfiguration\"\n"
	" \"com.apple.system.notification_center\" \"com.apple.system.opendirectoryd.libinfo\"))\n"
	"(allow file-read-metadata (literal \"/\" \"/etc\" \"/var\"))\n"
	"(allow file-read* (subpath \"/private/etc\" \"/usr/lib\" \"/System/Library\")\n"
	" (literal \"/private/var/run/resolv.conf\"))\n";

int door_confine(struct error *err)
{
	char *problem = NULL;

	if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
		return error_sys(err, "setuid", NULL);
	if (sandbox_init_with_parameters(profile, 0, (const char *const[]){ NULL }, &problem) < 0)
		return error_set(err, "sandbox_init: %s", problem ? problem : "failed");
	return 0;
}
