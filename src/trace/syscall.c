/* Extracts a call's name, operand and result. Runs in the supervisor or a measurement worker. */
#include "trace/syscall.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789_"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/*
 * What each call does to its path. Names match by prefix, which covers the *at forms. For a call
 * that is not listed, its flags decide.
 */
static const struct shape {
	const char *prefix;
	enum want want;
	bool second; /* The call changes its second path, not its first. */
} shapes[] = {
	{ "creat", WANT_CREATE, false },     { "mkdir", WANT_CREATE, false },
	{ "mknod", WANT_CREATE, false },     { "symlink", WANT_CREATE, true },
	{ "link", WANT_ENTRY, true },	     { "rename", WANT_ENTRY, true },
	{ "unlink", WANT_ENTRY, false },     { "rmdir", WANT_ENTRY, false },
	{ "truncate", WANT_WRITE, false },   { "utime", WANT_WRITE, false },
	{ "chmod", WANT_WRITE, false },	     { "fchmod", WANT_WRITE, false },
	{ "chown", WANT_WRITE, false },	     { "fchown", WANT_WRITE, false },
	{ "lchown", WANT_WRITE, false },     { "setxattr", WANT_WRITE, false },
	{ "lsetxattr", WANT_WRITE, false },  { "mount", WANT_OTHER, true },
	{ "umount", WANT_OTHER, false },     { "chroot", WANT_OTHER, false },
	{ "pivot_root", WANT_OTHER, false }, { "ioctl", WANT_OTHER, false },
};

/* Decodes the escape sequence that follows a backslash, and advances `*at` past it. */
static char unescape(const char **at)
{
	static const char letters[] = "ntrvf", meanings[] = "\n\t\r\v\f";
	const char *letter = strchr(letters, **at);
	int value = 0, digits = 0;

	for (; digits < 3 && **at >= '0' && **at <= '7'; digits++)
		value = value * 8 + *(*at)++ - '0';
	if (digits)
		return (char)value;
	const char *taken = (*at)++;

	return *(letter ? meanings + (letter - letters) : taken);
}

/* Copies and unescapes text up to the character `end`, and returns what follows that character. */
static const char *copy_until(const char *at, char end, char out[SYSCALL_PATH_LIMIT])
{
	size_t length = 0;

	while (*at && *at != end) {
		char byte = *at++;

		if (byte == '\\' && *at)
			byte = unescape(&at);
		if (length < SYSCALL_PATH_LIMIT - 1)
			out[length++] = byte;
	}
	out[length] = '\0';
	return *at ? at + 1 : at;
}

/*
 * Reads the next path argument, and returns the text after it. strace -y prints a descriptor as
 * 3</path>. With -s 0 it prints data as "", so any string that is not empty is a path.
 */
static const char *parse_path(const char *at, struct traced_call *call)
{
	call->base[0] = call->operand[0] = '\0';
	while (*at && !call->operand[0]) {
		const char byte = *at++;

		if (byte == '<' && *at == '/')
			at = copy_until(at, '>', call->base);
		else if (byte == '"')
			at = copy_until(at, '"', call->operand);
	}
	if (!call->operand[0])
		memcpy(call->operand, call->base, sizeof(call->operand));
	return at;
}

static bool parse_address(const char *arguments, struct traced_call *call)
{
	const char *port = strstr(arguments, "_port=htons("),
		   *local = strstr(arguments, "sun_path=");
	const char *quote = port || local ? strchr(port ? port : local, '"') : NULL;
	char text[SYSCALL_PATH_LIMIT];

	if (!quote)
		return false;
	copy_until(quote + 1, '"', text);
	if (port) {
		const bool six = strchr(text, ':');

		call->want = text_equal(call->name, "bind") ? WANT_OTHER : WANT_ADDRESS;
		(void)snprintf(call->operand, sizeof(call->operand), "%s%.64s%s:%ld",
			       six ? "[" : "", text, six ? "]" : "",
			       strtol(strchr(port, '(') + 1, NULL, 10));
	} else if (quote[-1] == '@') {
		call->want = WANT_OTHER;
		(void)snprintf(call->operand, sizeof(call->operand), "@%.200s", text);
	} else {
		call->want = text_equal(call->name, "bind") ? WANT_CREATE : WANT_SOCKET;
		memcpy(call->operand, text, sizeof(text));
	}
	return true;
}

static enum want want_by_flags(const char *flags)
{
	if (strstr(flags, "O_CREAT"))
		return WANT_CREATE;
	const bool writes =
		strstr(flags, "O_WRONLY") || strstr(flags, "O_RDWR") || strstr(flags, "W_OK");

	return writes ? WANT_WRITE : WANT_READ;
}

static void parse_operand(const char *arguments, struct traced_call *call)
{
	const struct shape *shape = NULL;

	if (strstr(arguments, "{sa_family=") && parse_address(arguments, call))
		return;
	for (size_t i = 0; i < COUNT(shapes); i++)
		if (text_after(call->name, shapes[i].prefix))
			shape = &shapes[i];
	const char *rest = parse_path(arguments, call);

	if (shape && shape->second && !text_after(arguments, "NULL"))
		parse_path(rest, call);
	call->want = !call->operand[0] ? WANT_OTHER : shape ? shape->want : want_by_flags(rest);
}

static void copy_name(char out[SYSCALL_NAME_LIMIT], const char *text, const char *alphabet)
{
	(void)snprintf(out, SYSCALL_NAME_LIMIT, "%.*s", (int)strspn(text, alphabet), text);
}

static void parse_result(const char *text, struct traced_call *call)
{
	const char *result = NULL;

	for (const char *at = text; (at = strstr(at, " = ")); at++)
		result = at + 3;
	if (!result)
		return;
	const char *failure = text_after(result, "-1 "), *translated = strstr(result, "/* ");

	/* A returned descriptor's path could imitate an error, but it ends in ">" and not ")". */
	if (failure && text_ends(failure, ")"))
		copy_name(call->errno_name, failure, UPPER);
	else if (*result >= '0' && *result <= '9')
		call->returned = strtol(translated ? translated + 3 : result, NULL, 10);
}

bool syscall_parse(const char *text, struct traced_call *call)
{
	const size_t length = strspn(text, LOWER);

	if (!length || text[length] != '(')
		return false;
	*call = (struct traced_call){ .returned = -1 };
	copy_name(call->name, text, LOWER);
	parse_operand(text + length + 1, call);
	parse_result(text, call);
	const char *late = text_after(text, "getsockopt(") ? strstr(text, "SO_ERROR, [E") : NULL;

	if (late) {
		copy_name(call->name, "connect", LOWER);
		copy_name(call->errno_name, strchr(late, '[') + 1, UPPER);
		call->want = WANT_ADDRESS;
	}
	return true;
}
