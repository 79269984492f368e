/* The portable part of the facts about the host, cached in whichever process asks for them. */
#include "base/host.h"

#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/platform.h"
#include "base/text.h"

const struct host *host(void)
{
	static struct utsname system;
	static struct host facts;

	if (facts.platform)
		return &facts;
	uname(&system);
	facts = (struct host){
		.platform = PLATFORM_NAME,
		.name = system.nodename,
		.kernel = system.release,
		.arch = system.machine,
		.uid = geteuid(),
		.gid = getegid(),
	};
	host_inspect(&facts);
	return &facts;
}

/*
 * This does not call host(). If its first call came between mem_mark() and mem_release(), the
 * strings that it caches would be freed.
 */
const char *host_machine_name(void)
{
	static char name[HOST_NAME_SIZE];
	struct utsname system;

	if (*name)
		return name;
	if (uname(&system) == 0)
		memcpy(name, system.nodename, strnlen(system.nodename, sizeof(name) - 1));
	for (char *at = name; *at; at++)
		if (!text_is_name(mem_ndup(name, (size_t)(at - name) + 1)))
			*at = '_';
	if (!*name)
		*name = '_';
	return name;
}
