/* The entries of /dev that every run gets, whichever confinement provides them. */
#pragma once

#include <stdbool.h>

enum device_flag {
	DEVICE_BOUND = 1 << 0,	  /* The host's node is bind-mounted into a run's root directory. */
	DEVICE_ON_MACOS = 1 << 1, /* Seatbelt allows it by name. */
	DEVICE_FILES = 1 << 2,	  /* A directory for ordinary files, not a device. */
};

struct device {
	const char *path;
	unsigned int flags;
};

enum { DEVICE_COUNT = 9 };

extern const struct device devices[DEVICE_COUNT];

/* Whether the real `path` is /dev or one of the entries above. */
bool device_is_provided(const char *path);
