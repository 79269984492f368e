/* What differs between platforms in name alone. Code that differs lives in *_linux.c, *_macos.c. */
#pragma once

#ifdef __APPLE__
#define PLATFORM_NAME "macos"
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#define PLATFORM_SIGNAL_FROM_KERNEL 0
#define PLATFORM_FILE_CLOCK CLOCK_REALTIME
extern char **environ;
#else
#define PLATFORM_NAME "linux"
#define PLATFORM_SIGNAL_FROM_KERNEL SI_KERNEL
#define PLATFORM_FILE_CLOCK CLOCK_REALTIME_COARSE
#endif
