/* Confines cordon-injector on macOS: it gives up root, then applies a Seatbelt profile. */
#include "libexec/injector/sandbox.h"

#include <unistd.h>

#include "base/process.h"
#include "base/sandbox_macos.h"

#define NOBODY ((uid_t)-2)

/* The profile denies everything. Sockets that are already connected need no permission. */
static const char profile[] = "(version 1)\n"
			      "(deny default)\n"
			      "(deny process-info* nvram* iokit-get-properties)\n"
			      "(allow process-info* (target self))\n";

int injector_confine(struct error *err)
{
	char *problem = NULL;

	if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setgid(NOBODY) < 0 || setuid(NOBODY) < 0))
		return error_sys(err, "setuid", NULL);
	process_hide_memory();
	if (sandbox_init_with_parameters(profile, 0, (const char *const[]){ NULL }, &problem) < 0)
		return error_set(err, "sandbox_init: %s", problem ? problem : "failed");
	return 0;
}
