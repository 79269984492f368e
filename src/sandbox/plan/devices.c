/* The table of devices. Read by the supervisor, by init and by the command's process. */
#include "sandbox/plan/devices.h"

#include <string.h>

const struct device devices[DEVICE_COUNT] = {
	{ "/dev/null", DEVICE_BOUND | DEVICE_ON_MACOS },
	{ "/dev/zero", DEVICE_BOUND | DEVICE_ON_MACOS },
	{ "/dev/full", DEVICE_BOUND },
	{ "/dev/random", DEVICE_BOUND | DEVICE_ON_MACOS },
	{ "/dev/urandom", DEVICE_BOUND | DEVICE_ON_MACOS },
	{ "/dev/tty", DEVICE_BOUND | DEVICE_ON_MACOS },
	{ "/dev/ptmx", 0 },
	{ "/dev/pts", 0 },
	{ "/dev/shm", DEVICE_FILES },
};

bool device_is_provided(const char *path)
{
	for (size_t i = 0; i < DEVICE_COUNT; i++)
		if (strcmp(path, devices[i].path) == 0)
			return true;
	return strcmp(path, "/dev") == 0;
}
