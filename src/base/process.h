/*
 * Runs a helper or a host program (git, nft, ssh) as a child of the calling process, which is
 * usually the supervisor. These functions add no confinement and never use a shell.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* Restores SIGPIPE's default action and unblocks all signals. Call it in a child before exec. */
void process_reset_signals(void);
/*
 * Arranges for the caller to get SIGKILL when `parent` dies: by PR_SET_PDEATHSIG on Linux, and by a
 * watcher process on macOS. Returns -1 with errno on failure, or if `parent` is already dead.
 */
int process_die_with(pid_t parent);
/*
 * Keeps this process and its forks from dumping core, and on Linux from being read by the user's
 * other processes.
 */
void process_hide_memory(void);
/* On Linux, undoes that if it was done. A hidden process cannot write its own files in /proc. */
void process_show_memory(void);
/*
 * Any process can read another's arguments, as a run can read its init's. process_copy_arguments()
 * returns a copy of main()'s for the program to use. process_mask_arguments() then overwrites
 * `secret` wherever the originals hold it.
 */
const char *const *process_copy_arguments(char **argv);
void process_mask_arguments(const char *secret);
/* Overwrites all but the program's name, for a fork that starts before the secrets are known. */
void process_blank_arguments(void);
/* Returns the parent of `pid`, or 0 if that process is gone or is not visible to the caller. */
pid_t process_parent(pid_t pid);
/*
 * process_pin() returns a descriptor that stands for the process that has `pid` now, and
 * process_signal_pinned() signals that process even if its pid has since gone to another. macOS has
 * no such descriptor, and uses the pid. Both return -1 with errno on failure.
 */
int process_pin(pid_t pid);
int process_signal_pinned(int pinned, pid_t pid, int number);
/* Returns the path of the running program, or NULL. */
const char *process_self(void);

/*
 * Starts `argv`, whose first word is a path, with `env` (NULL for the caller's environment). The
 * child's descriptor i is `fds[i]`, or /dev/null for -1, and it has no others. `count` is from 3 to
 * 300. The child is killed when the caller dies. Returns its pid, or -1.
 */
pid_t process_start(const struct strv *argv, const struct strv *env, const int *fds, size_t count,
		    struct error *err);
/* Reaps a child. Returns its status as a shell would: 128 + N for signal N. */
int process_wait(pid_t pid);
/* Converts a status from waitpid() to the form that process_wait() returns. */
int process_status(int wait_status);

struct capture {
	/* The caller sets these. */
	const struct strv *env;	 /* NULL passes on the caller's environment. */
	const struct buf *input; /* The standard input, or NULL for none. */
	size_t limit;		 /* The most bytes that each output may have. */
	int64_t timeout_ms;
	const int *input_fd; /* An open file to use in place of `input`, or NULL. */
	/* process_capture() sets these. */
	struct buf out, errors;
	int status;
};

/*
 * Runs a program until it exits, and captures its output. Fails if the program cannot start, or
 * exceeds the limit or the timeout, in which case it is killed. A non-zero `status` is not a
 * failure.
 */
int process_capture(const struct strv *argv, struct capture *capture, struct error *err);
