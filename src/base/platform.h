/*
 * Names that differ between Linux and macOS, for every program. Code that differs is in the files
 * named *_linux.c and *_macos.c.
 *
 * PLATFORM_SIGNAL_FROM_KERNEL is the si_code of a signal that the kernel sent, as it does for a
 * terminal. PLATFORM_FILE_CLOCK is the clock from which files get their timestamps.
 * PLATFORM_OPEN_SEARCH opens a directory for look-ups alone, which needs no read permission.
 */
#pragma once

#ifdef __APPLE__
#define PLATFORM_NAME "macos"
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define PLATFORM_SIGNAL_FROM_KERNEL 0
#define PLATFORM_FILE_CLOCK CLOCK_REALTIME
#define PLATFORM_OPEN_SEARCH O_SEARCH
extern char **environ;
#else
#define PLATFORM_NAME "linux"
#define PLATFORM_SIGNAL_FROM_KERNEL SI_KERNEL
#define PLATFORM_FILE_CLOCK CLOCK_REALTIME_COARSE
#define PLATFORM_OPEN_SEARCH O_PATH
#endif
