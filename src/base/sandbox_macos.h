/*
 * Declares libSystem's calls to Seatbelt (the macOS sandbox), for the processes that confine or
 * inspect themselves. The SDK declares neither call, but WebKit and Chromium rely on both.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

enum { SANDBOX_FILTER_NONE = 0, SANDBOX_FILTER_GLOBAL_NAME = 2 };
/* Adding this flag to a filter keeps the check out of the system log. */
extern const int SANDBOX_CHECK_NO_REPORT;

/*
 * Returns 0 if `pid` may perform `operation`, 1 if it may not, and -1 on failure. With a NULL
 * operation, it returns 1 if the process is under any profile.
 */
int sandbox_check(pid_t pid, const char *operation, int filter, ...);
/* Confines the caller by `profile`. `parameters` holds names and values in turn, then NULL. */
int sandbox_init_with_parameters(const char *profile, uint64_t flags, const char *const *parameters,
				 char **problem);
