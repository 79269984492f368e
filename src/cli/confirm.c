/* Reads a yes or a no from the terminal. Runs in the `cordon` process. */
#include "cli/confirm.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"

const struct opt opt_yes = {
	.name = "yes",
	.letter = 'y',
	.kind = OPT_SWITCH,
	.help = "go ahead without asking",
};

int confirm(const struct settings *settings, const char *question, struct error *err)
{
	char answer[64];

	if (settings_on(settings, &opt_yes))
		return 1;
	if (!isatty(STDIN_FILENO))
		return error_usage(err, "there is no terminal to ask at, so nothing was changed; "
					"pass --yes to go ahead");
	fflush(stdout);
	fprintf(stderr, "%s [y/N] ", text_escape(question));
	if (!fgets(answer, sizeof(answer), stdin))
		return 0;
	answer[strcspn(answer, " \r\n")] = '\0';
	return strcasecmp(answer, "y") == 0 || strcasecmp(answer, "yes") == 0;
}
