/* Learns from sandbox_check() whether Seatbelt already confines the calling process, on macOS. */
#include "base/host.h"

#include <stdlib.h>
#include <sys/sysctl.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/sandbox_macos.h"
#include "base/strv.h"

void host_inspect(struct host *facts)
{
	struct strv layers = { 0 };
	char build[64] = "";
	size_t size = sizeof(build) - 1;

	facts->root = facts->uid == 0;
	facts->run = getenv(HOST_RUN_VARIABLE);
	if (facts->run)
		strv_push(&layers, "a cordon run");
	if (sandbox_check(getpid(), NULL, SANDBOX_FILTER_NONE) > 0)
		strv_push(&layers, "Seatbelt");
	facts->enclosure = strv_join(&layers, ", ");
	/* A system update can change Seatbelt but not the kernel's release, so add the build. */
	sysctlbyname("kern.osversion", build, &size, NULL, 0);
	facts->domain = digest_key(mem_printf("%s\n%u\n%s", facts->enclosure, facts->uid, build));
}
