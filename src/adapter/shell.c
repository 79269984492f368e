/* Splits shell text into commands and words. Runs in the supervisor. */
#include "adapter/shell.h"

#include <string.h>

#include "base/buf.h"

#define SEPARATORS ";&|()`\n"
#define WORD_ENDS " \t<>" SEPARATORS

/* Reads the word at `*at`, and clears `*literal` if a shell might expand it. */
static const char *read_word(const char **at, bool *literal)
{
	struct buf word = { 0 };
	const char *text = *at;
	char quote = '\0';

	for (; *text && (quote || !strchr(WORD_ENDS, *text)); text++) {
		if (*text == '\\' && quote != '\'' && text[1] &&
		    (!quote || strchr("$`\"\\\n", text[1]))) {
			if (*++text != '\n')
				buf_add(&word, text, 1);
		} else if (quote && *text == quote) {
			quote = '\0';
		} else if (!quote && strchr("'\"", *text)) {
			quote = *text;
		} else {
			if (quote != '\'' && strchr(quote ? "$`" : "$*?[{~", *text))
				*literal = false;
			buf_add(&word, text, 1);
		}
	}
	*literal = *literal && !quote;
	*at = text;
	return buf_text(&word);
}

struct shell_commands shell_split(const char *text)
{
	struct shell_commands commands = { .literal = true };
	struct strv words = { 0 };

	for (;;) {
		text += strspn(text, " \t");
		const char *redirection = text + strspn(text, "0123456789");

		if (*text == '#') {
			text += strcspn(text, "\n");
		} else if (text[0] == '\\' && text[1] == '\n') {
			text += 2;
		} else if (*redirection == '<' || *redirection == '>') {
			text = redirection + strspn(redirection, "<>&| \t");
			read_word(&text, &commands.literal);
			commands.literal = false;
		} else if (*text && !strchr(SEPARATORS, *text)) {
			strv_push(&words, read_word(&text, &commands.literal));
		} else {
			if (words.count)
				list_push(&commands, words);
			words = (struct strv){ 0 };
			commands.literal = commands.literal && commands.count <= 1 &&
					   (!*text || strchr(";\n", *text));
			if (!*text++)
				return commands;
		}
	}
}
