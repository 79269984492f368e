/*
 * Copies a template from standard input, and puts what cordon's own tables say in place of each
 * line that is a marker, such as "@VERBS@".
 *
 * It runs at build time and is not installed.
 *
 * usage: describe manual|bash|zsh <TEMPLATE
 */
#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "cli/help.h"
#include "sandbox/config/options.h"

static const char *backslashed(const char *text, const char *special)
{
	struct buf out = { 0 };

	for (; *text; text++)
		buf_printf(&out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
	return buf_text(&out);
}

static const char *scdoc(const char *text)
{
	return backslashed(text, "\\*_");
}

static const char *choices(const struct opt *opt)
{
	struct strv names = { 0 };

	for (const char *const *name = opt->choices; name && *name; name++)
		strv_push(&names, *name);
	return strv_join(&names, " ");
}

static void manual_entry(const char *heading, const struct opt *opt)
{
	printf("%s", heading);
	if (opt->value)
		printf(" _%s_", scdoc(opt->value));
	/* At the start of a line, scdoc would take punctuation for a table or a list. */
	printf("\n\t%s%s\n\n", strchr("[]|:-.#`", *opt->help) ? "\\" : "",
	       scdoc(help_describe(opt)));
	for (size_t i = 0; opt->meanings && opt->choices[i]; i++)
		printf("\t*%s* - %s\n\n", opt->choices[i], scdoc(opt->meanings[i]));
}

static void manual_examples(const struct verb *verb)
{
	for (size_t i = 0; verb->examples[i].command; i++)
		printf("%s:\n\n\t%s\n\n", scdoc(verb->examples[i].purpose),
		       scdoc(verb->examples[i].command));
}

static void manual_verbs(void)
{
	for (const struct verb *const *verb = verbs; *verb; verb++) {
		const struct help_options all = help_options_of(*verb);

		printf("## cordon %s %s\n\n%s\n\n", (*verb)->name, (*verb)->usage,
		       scdoc((*verb)->about));
		list_foreach(opt, &all) {
			const char letter = opt->letter;
			const char *brief = letter ? mem_printf("*-%c*, ", letter) : "";

			manual_entry(mem_printf("%s*--%s*", brief, opt->name), opt);
		}
		manual_examples(*verb);
	}
}

static void manual_keys(void)
{
	for (const struct opt *const *opt = run_options; *opt; opt++) {
		const struct strv words = strv_split((*opt)->name, '-');

		manual_entry(mem_printf("*%s:*", scdoc(strv_join(&words, "_"))), *opt);
	}
}

/* Prints the members of a bash or zsh array, each as "NAME:SUMMARY". */
static void shell_verbs(void)
{
	for (const struct verb *const *verb = verbs; *verb; verb++)
		printf("\t\t%s\n",
		       text_quote(mem_printf("%s:%s", (*verb)->name, (*verb)->summary)));
}

static const char *bash_option(const struct opt *opt)
{
	if (opt->kind == OPT_SWITCH)
		return mem_printf("--%s", opt->name);
	return mem_printf("--%s=%s", opt->name, opt->kind == OPT_PATH ? "/" : choices(opt));
}

static const char *zsh_option(const struct opt *opt)
{
	const char *flag = mem_printf("%s--%s", opt->many ? "*" : "", opt->name);
	const char *help = backslashed(help_describe(opt), "\\[]:");
	const char *action = opt->choices ? mem_printf("(%s)", choices(opt)) : " ";

	if (opt->kind == OPT_SWITCH)
		return mem_printf("%s[%s]", flag, help);
	return mem_printf("%s=[%s]:%s:%s", flag, help, backslashed(opt->value, ":"),
			  opt->kind == OPT_PATH ? "_files" : action);
}

/* Prints the arms of a bash or zsh `case` over the verb, which set its operands and flags. */
static void shell_options(const char *(*spell)(const struct opt *))
{
	static const char *const operands[] = {
		[OPERANDS_NONE] = "none",
		[OPERANDS_WORDS] = "words",
		[OPERANDS_BOTH] = "both",
		[OPERANDS_COMMAND] = "command",
	};

	for (const struct verb *const *verb = verbs; *verb; verb++) {
		const struct help_options all = help_options_of(*verb);

		printf("\t%s) operands=%s flags=(\n", text_quote((*verb)->name),
		       operands[(*verb)->operands]);
		list_foreach(opt, &all)
			printf("\t\t%s\n", text_quote(spell(opt)));
		puts("\t) ;;");
	}
}

static void bash_options(void)
{
	shell_options(bash_option);
}

static void zsh_options(void)
{
	shell_options(zsh_option);
}

static const struct marker {
	const char *language;
	const char *name;
	void (*print)(void);
} markers[] = {
	{ "manual", "@VERBS@", manual_verbs }, { "manual", "@KEYS@", manual_keys },
	{ "bash", "@VERBS@", shell_verbs },    { "bash", "@OPTIONS@", bash_options },
	{ "zsh", "@VERBS@", shell_verbs },     { "zsh", "@OPTIONS@", zsh_options },
};

static void expand(const char *language, const char *line)
{
	for (size_t i = 0; i < COUNT(markers); i++) {
		if (text_equal(markers[i].language, language) && strstr(line, markers[i].name)) {
			markers[i].print();
			return;
		}
	}
	fputs(line, stdout);
}

int main(int argc, char **argv)
{
	char line[4096];

	if (argc != 2) {
		fputs("usage: describe manual|bash|zsh <TEMPLATE\n", stderr);
		return 2;
	}
	while (fgets(line, sizeof(line), stdin))
		expand(argv[1], line);
	return fflush(stdout) != 0 || ferror(stdout) || ferror(stdin);
}
