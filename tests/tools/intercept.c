/*
 * Shows what a seccomp filter does with a system call, without the kernel ever running that call.
 *
 * usage: intercept run COMMAND...
 *        intercept try|try32 CALL[:ARGUMENT...]...
 *
 * The kernel itself answers EPERM to an unprivileged init_module(2), so a plain attempt cannot tell
 * whether a filter refused it. `run` therefore starts COMMAND under a filter that answers EDOM to
 * every call whose sixth argument is MARK. When several filters return an error, the newest one
 * wins. A marked call thus gets cordon's error if cordon has a rule for it, and EDOM otherwise.
 *
 * `try` makes each call, marked, and prints it with its error, or with "passed" for EDOM. CALL is a
 * name or a number, and arguments that are left out are 0. Outside `run` it makes none of them.
 * `try32` does the same through the table of 32-bit x86. The program's own failures exit with 99.
 */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "i386.h"

enum { FAILED = 99, ARGUMENTS = 5, MARK = 0x5ecc07e5 };

static bool as_i386;

static _Noreturn void die(const char *what, const char *name)
{
	fprintf(stderr, "intercept: %s: %s\n", what, name);
	exit(FAILED);
}

/* The filter reads the low half of the argument on a little-endian machine. */
static _Noreturn void run(char **command)
{
	struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[ARGUMENTS])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MARK, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { sizeof(steps) / sizeof(steps[0]), steps };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
	    prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) < 0)
		die("cannot load the filter", strerror(errno));
	execvp(command[0], command);
	die(strerror(errno), command[0]);
}

/* Returns the errno of a marked call, or 0. */
static int marked_call(long number, const long arguments[ARGUMENTS])
{
	if (as_i386)
		return (int)-i386_call(number, arguments, MARK);
	const long result = syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
				    arguments[4], (long)MARK);
	const int errnum = result < 0 ? errno : 0;

	/* Clear the sixth argument's register, or libc's next call would carry the mark too. */
	syscall(SYS_getpid, 0L, 0L, 0L, 0L, 0L, 0L);
	return errnum;
}

static long parse_number(const char *text)
{
	char *end;
	const long number = strtol(text, &end, 0);

	if (end == text || *end)
		die("neither a number nor a known system call", text);
	return number;
}

static long resolve(const char *name)
{
	/* libseccomp answers for socket with a number of its own, because of socketcall(). */
	if (as_i386 && strcmp(name, "socket") == 0)
		return I386_SOCKET;
	const int known =
		seccomp_syscall_resolve_name_arch(as_i386 ? SCMP_ARCH_X86 : SCMP_ARCH_NATIVE, name);

	return known >= 0 ? known : parse_number(name);
}

static void try_call(char *words)
{
	long arguments[ARGUMENTS] = { 0 };

	if (marked_call(resolve("getpid"), arguments) != EDOM)
		die("not started beneath `intercept run`", words);
	printf("%s ", words);

	const char *name = strsep(&words, ":");

	for (size_t i = 0; words && i < ARGUMENTS; i++)
		arguments[i] = parse_number(strsep(&words, ":"));

	const int errnum = marked_call(resolve(name), arguments);

	puts(errnum == EDOM ? "passed" : strerrorname_np(errnum));
}

int main(int argc, char **argv)
{
	if (argc > 2 && strcmp(argv[1], "run") == 0)
		run(argv + 2);
	as_i386 = argc > 1 && strcmp(argv[1], "try32") == 0;
	if (argc < 3 || (!as_i386 && strcmp(argv[1], "try") != 0))
		die("usage", "intercept run COMMAND... | intercept try CALL[:ARGUMENT...]...");
	for (int i = 2; i < argc; i++)
		try_call(argv[i]);
	return 0;
}
