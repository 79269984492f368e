/* Writes cordon's notices, progress and JSON. Runs in the `cordon` process. */
#include "cli/say.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

static bool progress_shown;

void say_progress(const char *text)
{
	struct winsize size = { 0 };

	if (progress_shown)
		(void)fputs("\r\033[K", stderr);
	progress_shown = text && isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
	if (!progress_shown)
		return;
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	(void)fprintf(stderr, "%.*s", size.ws_col ? size.ws_col - 1 : 79,
		      mem_printf("cordon: %s", text_escape(text)));
}

void say(const char *format, ...)
{
	va_list args;

	say_progress(NULL);
	va_start(args, format);
	(void)fprintf(stderr, "cordon: %s\n", text_escape(mem_vprintf(format, args)));
	va_end(args);
}

void say_error(const struct error *err)
{
	if (err->refusal == REFUSAL_NONE)
		say("%s", err->text);
	else
		say("refused: %s: %s", refusal_name(err->refusal), err->text);
}

void print_json(json_t *value)
{
	say_progress(NULL);
	/* The output is ASCII, so that no control character from an agent can reach a terminal. */
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	putchar('\n');
	json_decref(value);
}
