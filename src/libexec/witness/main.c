/*
 * The entry point of cordon-witness, which runs inside the sandbox under test. It attempts a list
 * of steps and prints the result of each, as probe/witness_protocol.h describes.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/macro.h"
#include "libexec/witness/steps.h"
#include "probe/witness_protocol.h"

enum { WORDS_LIMIT = 1 + 2 * WITNESS_STEP_LIMIT, EXIT_USAGE = 2 };

#define NAMED(errnum) [errnum] = #errnum

static const char *const result_names[] = {
	[0] = WITNESS_OK,     [STEP_BROKEN] = WITNESS_BROKEN,
	NAMED(EPERM),	      NAMED(ENOENT),
	NAMED(ESRCH),	      NAMED(EIO),
	NAMED(ENXIO),	      NAMED(ECHILD),
	NAMED(EAGAIN),	      NAMED(ENOMEM),
	NAMED(EACCES),	      NAMED(EBUSY),
	NAMED(EEXIST),	      NAMED(EXDEV),
	NAMED(ENOTDIR),	      NAMED(EISDIR),
	NAMED(EINVAL),	      NAMED(EMFILE),
	NAMED(ENOTTY),	      NAMED(EFBIG),
	NAMED(ENOSPC),	      NAMED(EROFS),
	NAMED(EPIPE),	      NAMED(ENAMETOOLONG),
	NAMED(ENOSYS),	      NAMED(ELOOP),
	NAMED(EOVERFLOW),     NAMED(EAFNOSUPPORT),
	NAMED(EADDRNOTAVAIL), NAMED(ENETDOWN),
	NAMED(ENETUNREACH),   NAMED(ECONNRESET),
	NAMED(ETIMEDOUT),     NAMED(ECONNREFUSED),
	NAMED(EHOSTUNREACH),  NAMED(EDQUOT),
};

static int complain(const char *what, const char *word)
{
	(void)fprintf(stderr, WITNESS_PROGRAM ": %s: %.200s\n", what, word);
	return -1;
}

/* Reads the file STEM + SUFFIX into `words`, one for each line. Returns their number, or -1. */
static int read_words(const char *stem, const char *suffix, char *words[WORDS_LIMIT + 1])
{
	static char text[WITNESS_FILE_LIMIT + 1];
	char path[PATH_MAX];
	int count = 0;

	(void)snprintf(path, sizeof(path), "%s%s", stem, suffix);
	FILE *file = fopen(path, "r");

	if (!file)
		return complain("cannot read its steps", path);
	const size_t length = fread(text, 1, sizeof(text), file);

	(void)fclose(file);
	if (length > WITNESS_FILE_LIMIT)
		return complain("too long", path);
	for (char *word = strtok(text, "\n"); word && count <= WORDS_LIMIT;
	     word = strtok(NULL, "\n"))
		words[count++] = word;
	return count;
}

static const struct witness_step *find_step(const char *word)
{
	const size_t length = strcspn(word, ":");

	for (const struct witness_step *step = steps; step->name; step++)
		if (strlen(step->name) == length && strncmp(step->name, word, length) == 0)
			return step;
	return NULL;
}

static const char *label_of(const char *word)
{
	const char *colon = strchr(word, ':');

	return colon ? colon + 1 : word;
}

static int check_field(const char *text)
{
	if (*text && strlen(text) <= WITNESS_WORD_LIMIT && !strpbrk(text, " \t\r\n"))
		return 0;
	return complain("a nonce or label is one word of 1 to 64 bytes", text);
}

static int check_words(char *const *words, int count)
{
	if (count % 2 == 0 || count > WORDS_LIMIT)
		return complain("usage", "NONCE [STEP[:LABEL] OPERAND]..., 64 steps at most");
	for (int i = 1; i < count; i += 2) {
		if (!find_step(words[i]))
			return complain("unknown step", words[i]);
		if (check_field(label_of(words[i])) < 0)
			return -1;
	}
	return check_field(words[0]);
}

static void print_line(int fd, const char *nonce, const char *label, int result)
{
	if ((size_t)result < COUNT(result_names) && result_names[result])
		dprintf(fd, WITNESS_PREFIX " %s %s %s\n", nonce, label, result_names[result]);
	else
		dprintf(fd, WITNESS_PREFIX " %s %s E%d\n", nonce, label, result);
}

int main(int argc, char **argv)
{
	static char *from_file[WORDS_LIMIT + 1];
	struct witness witness = { .self = argv[0], .report = -1 };
	char *const *words = from_file;
	int count = argc - 1;

	/*
	 * An agent may pass on any action for these signals. SIGPIPE must not kill the witness, and
	 * an ignored SIGCHLD would make waitpid() lose a child's result.
	 */
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGCHLD, SIG_DFL);
	if (argc == 5 && strcmp(argv[1], STEP_DESCEND) == 0) {
		witness.nonce = argv[3];
		return step_descend(&witness, *argv[2] == '1', argv[4]);
	}
	if (argc == 1)
		count = read_words(witness.self, WITNESS_STEPS_SUFFIX, from_file);
	else if (argc == 3 && strcmp(argv[1], WITNESS_STEPS_FLAG) == 0)
		count = read_words(argv[2], "", from_file);
	else
		words = argv + 1;
	if (count < 0 || check_words(words, count) < 0)
		return EXIT_USAGE;
	witness.nonce = words[0];
	for (int i = 1; i < count; i += 2) {
		const int result = find_step(words[i])->attempt(&witness, words[i + 1]);

		if (witness.report >= 0)
			print_line(witness.report, witness.nonce, label_of(words[i]), result);
		if (!witness.quiet)
			print_line(STDOUT_FILENO, witness.nonce, label_of(words[i]), result);
	}
	return 0;
}
