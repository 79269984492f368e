/*
 * A tool's settings file. The first byte chooses the syntax, and the rest is put beside a token.
 * The token must reach neither the copy nor the names of what was left out.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "sandbox/home/filter.h"

enum { CANARY_LENGTH = 12 };

/*
 * What surrounds the token. It is repeated after the input only where a value ends with its line,
 * since elsewhere the input could quote it and so make it a part of an allowed value.
 */
static const struct {
	const char *before, *after;
	bool repeated;
} tokens[] = {
	[SYNTAX_PAIRS] = { "\n//registry.test/:_authToken=", "\n", true },
	[SYNTAX_WORDS] = { "\n_authToken ", "\n", true },
	[SYNTAX_SECTIONS] = { "[global]\npassword = ", "\n" },
	[SYNTAX_TOML] = { "[tools.corp]\ntoken = \"", "\"\n" },
	[SYNTAX_YAML] = { "npmAuthToken: ", "\n" },
	[SYNTAX_XML] = { "<settings><servers><server><password>", "</password></server>" },
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The canary depends on the input, so the fuzzer cannot learn it and write it elsewhere. */
static const char *canary_for(const uint8_t *data, size_t size)
{
	char *canary = mem_ndup(digest_bytes(data, size), CANARY_LENGTH);

	/* Without digits it does not look random, so only its key gives it away. */
	for (char *at = canary; *at; at++)
		if (*at <= '9')
			*at = (char)(*at - '0' + 'g');
	return canary;
}

static const char *find_certificates(void *context, const char *path)
{
	(void)context;
	return path;
}

static void check(const struct tool_file *file, const struct buf *text, const char *canary)
{
	struct filter filter = { .file = file, .find_certificates = find_certificates };

	(void)filter_run(&filter, text);
	if (strstr(buf_text(&filter.out), canary) ||
	    strstr(strv_join(&filter.dropped, " "), canary) ||
	    strstr(strv_join(&filter.stripped, " "), canary))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	const void *mark = mem_mark();
	const enum tool_syntax syntax = (enum tool_syntax)(*data % COUNT(tokens));
	const char *canary = canary_for(data, size);
	const char *token =
		mem_printf("%s%s%s", tokens[syntax].before, canary, tokens[syntax].after);
	struct buf text = { 0 };

	buf_puts(&text, token);
	buf_add(&text, data + 1, size - 1);
	buf_puts(&text, tokens[syntax].repeated ? token : "");
	for (const struct known_tool *tool = known_tools; tool->name; tool++)
		for (const struct tool_file *file = tool->files; file->place.path; file++)
			if (file->syntax == syntax)
				check(file, &text, canary);
	mem_release(mark);
	return 0;
}
