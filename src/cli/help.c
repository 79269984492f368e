/* Lays out --help for a terminal of 80 columns. Runs in the `cordon` process. */
#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/flags.h"

enum { WIDTH = 80, FLAG_WIDTH = 24, VERB_WIDTH = 26 };

static const struct example first_steps[] = {
	{ "Run Claude Code so that it can write only this project", "cordon run -- claude" },
	{ "See what a command could reach, and start nothing", "cordon run --dry-run -- make" },
	{ "Find out which kinds of sandbox work on this machine", "cordon probe" },
	{ 0 },
};

struct help_options help_options_of(const struct verb *verb)
{
	const struct opt_list all = flags_of(verb);
	struct help_options options = { 0 };

	list_foreach(opt, &all) {
		struct opt copy = **opt;

		for (const struct opt_wording *own = verb->wording; own && own->opt; own++) {
			if (own->opt != *opt)
				continue;
			copy.help = own->help ? own->help : copy.help;
			copy.by_default = own->by_default ? own->by_default : copy.by_default;
			copy.meanings = NULL;
		}
		list_push(&options, copy);
	}
	return options;
}

const char *help_describe(const struct opt *opt)
{
	const bool inline_choices = opt->choices && !opt->meanings;
	struct strv remarks = { 0 };

	if (opt->many)
		strv_push(&remarks, "repeatable");
	if (opt->by_default)
		strv_push(&remarks, mem_printf("default: %s", opt->by_default));
	return mem_printf("%s%s%s", opt->help,
			  inline_choices ? mem_printf(": %s", text_choices(opt->choices)) : "",
			  remarks.count ? mem_printf(" (%s)", strv_join(&remarks, "; ")) : "");
}

/* Prints `lead` and then `text`, whose further lines are indented by `indent` columns. */
static void print_wrapped(const char *lead, size_t indent, const char *text)
{
	const struct strv words = strv_split(text, ' ');
	size_t column = strlen(lead);
	const char *space = "";

	(void)fputs(lead, stdout);
	strv_foreach(word, &words) {
		if (*space && column + 1 + strlen(word) > WIDTH) {
			printf("\n%*s", (int)indent, "");
			column = indent;
			space = "";
		}
		printf("%s%s", space, word);
		column += strlen(space) + strlen(word);
		space = " ";
	}
	putchar('\n');
}

static void print_row(int width, const char *name, const char *text)
{
	const char *lead = mem_printf("  %-*s  ", width, name);

	print_wrapped(lead, strlen(lead), text);
}

static void print_option(const struct opt *opt)
{
	const char *letter = opt->letter ? mem_printf("-%c, ", opt->letter) : "";

	print_row(FLAG_WIDTH,
		  mem_printf("%s--%s %s", letter, opt->name, opt->value ? opt->value : ""),
		  help_describe(opt));
	for (size_t i = 0; opt->meanings && opt->choices[i]; i++)
		print_wrapped(mem_printf("%*s%s: ", FLAG_WIDTH + 6, "", opt->choices[i]),
			      FLAG_WIDTH + 8, opt->meanings[i]);
}

static void print_examples(const struct example *examples)
{
	puts("\nExamples:");
	for (; examples->command; examples++)
		printf("  # %s\n  %s\n", examples->purpose, examples->command);
}

void help_print_verb(const struct verb *verb)
{
	const struct help_options options = help_options_of(verb);

	printf("usage: cordon %s %s\n\n", verb->name, verb->usage);
	print_wrapped("", 0, verb->about);
	puts("\nOptions:");
	list_foreach(opt, &options)
		print_option(opt);
	print_row(FLAG_WIDTH, "-h, --help", "print this help");
	print_examples(verb->examples);
}

void help_print_overview(void)
{
	puts("usage: cordon VERB [OPTIONS]\n\n"
	     "Run an AI coding agent in a sandbox, and measure that the sandbox holds.\n\nVerbs:");
	for (const struct verb *const *verb = verbs; *verb; verb++)
		print_row(VERB_WIDTH, (*verb)->name, (*verb)->summary);
	print_examples(first_steps);
	puts("\n`cordon VERB --help` lists a verb's options, with their defaults and examples.\n"
	     "`cordon --version` prints the version.");
}
