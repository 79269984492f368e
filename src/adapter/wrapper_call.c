/* Reads one wrapper's options and operands, up to its command. Runs in the supervisor. */
#include "adapter/wrapper_call.h"

#include <getopt.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

enum { NO_LETTER = 256 };

void wrapper_obscure(struct invocation *state, const char *obstacle)
{
	state->obstacle = obstacle;
	state->opaque = true;
}

static const struct option *long_options(const struct wrapper *wrapper)
{
	const struct strv words = strv_split(wrapper->words, ' ');
	struct option *options = mem_alloc((words.count + 1) * sizeof(*options)), *next = options;

	strv_foreach(word, &words) {
		const char *mark = word + strcspn(word, "=:");

		*next++ = (struct option){ mem_ndup(word, (size_t)(mark - word)),
					   *mark == '=' ? required_argument : optional_argument,
					   NULL, *mark && mark[1] ? mark[1] : NO_LETTER };
	}
	return options;
}

static void take_env_option(struct invocation *state, struct wrapper_call *call, int letter,
			    const char *value)
{
	if (letter == 'i') {
		state->obstacle = "env clears the variables that cordon sets for it";
	} else if (letter == 'C' && value) {
		state->obstacle = "env starts it in another directory";
		state->workdir = path_join(state->workdir, value);
	} else if (letter == 'u' && value) {
		strv_push(&state->unset, value);
	} else if (letter == 'S') {
		call->text = value;
	}
}

/* Reads a word such as -ec or +o. Unlike getopt(), a shell takes each value from a later word. */
static void read_shell_letters(struct wrapper_call *call, const char *word)
{
	for (const char *at = word + 1; *at; at++) {
		const char *known = strchr(call->wrapper->letters, *at);

		call->unknown |= !known;
		call->takes_text |= *at == 'c';
		call->next += known && known[1] == ':';
		/* +n and +o noexec undo -n. */
		call->final = *word == '-' && (call->final || strchr(call->wrapper->final, *at));
	}
}

static void read_shell_options(const struct strv *argv, struct wrapper_call *call)
{
	const struct strv names = strv_split(call->wrapper->words, ' ');

	while (call->next < argv->count && strspn(argv->at[call->next], "-+")) {
		const char *word = argv->at[call->next++], *name = text_after(word, "--");

		if (text_equal(word, "-") || text_equal(word, "--"))
			break;
		if (name)
			call->unknown |= !strv_has(&names, name);
		else
			read_shell_letters(call, word);
	}
	call->final &= !call->unknown;
}

/* Reads options from `call->next` on. It stops after `env -S`, whose text may hold more. */
static void read_options(struct invocation *state, struct wrapper_call *call)
{
	const struct wrapper *wrapper = call->wrapper;
	const struct option *options = long_options(wrapper);
	const struct strv rest = { .at = state->argv.at + call->next - 1,
				   .count = state->argv.count - call->next + 1 };
	const char *letters = mem_printf("+:%s", wrapper->letters);
	struct strv words = { 0 };
	int letter;

	strv_extend(&words, &rest);
	optind = 0;
	while (!call->text && (letter = getopt_long((int)words.count, strv_vector(&words), letters,
						    options, NULL)) != -1) {
		const char *word = words.at[optind - 1];

		if (letter == '?' || letter == ':')
			call->unknown |= optopt || !strchr(word, '=');
		else if (wrapper->final && letter != NO_LETTER && strchr(wrapper->final, letter))
			call->final = true;
		else if (wrapper->kind == WRAPPER_ENV)
			take_env_option(state, call, letter, optarg);
		else if (wrapper->moving && letter != NO_LETTER && strchr(wrapper->moving, letter))
			wrapper_obscure(state,
					mem_printf("%s changes its directory or its variables",
						   call->name));
		else if (wrapper->kind == WRAPPER_PACKAGE && letter == 'c')
			call->text = optarg;
	}
	call->next += (size_t)optind - 1;
}

static void read_assignments(struct invocation *state, struct wrapper_call *call)
{
	for (; call->next < state->argv.count; call->next++) {
		const char *word = state->argv.at[call->next];

		if (text_equal(word, "-"))
			take_env_option(state, call, 'i', NULL);
		else if (!strchr(word, '='))
			return;
		else if (env_is_entry(word))
			env_put(&state->assigned, word);
		if (text_after(word, "PATH="))
			state->search = text_after(word, "PATH=");
	}
}

bool wrapper_read_call(struct invocation *state, struct wrapper_call *call)
{
	const struct wrapper *wrapper = call->wrapper;
	const struct strv verbs = strv_split(wrapper->verbs, ' ');

	if (text_equal(call->name, wrapper->leading) && call->next < state->argv.count &&
	    *state->argv.at[call->next] != '-')
		call->next++;
	if (wrapper->kind == WRAPPER_SHELL)
		read_shell_options(&state->argv, call);
	else
		read_options(state, call);
	if (verbs.count && call->unknown) {
		while (call->next < state->argv.count &&
		       !strv_has(&verbs, state->argv.at[call->next]))
			call->next++;
	}
	if (verbs.count && !call->text) {
		if (call->next >= state->argv.count ||
		    !strv_has(&verbs, state->argv.at[call->next++]))
			return false;
		read_options(state, call);
	}
	if (wrapper->kind == WRAPPER_ENV && !call->text)
		read_assignments(state, call);
	if (!call->unknown)
		call->next += (size_t)wrapper->operands;
	/* flock takes its -c after its operand. */
	if (wrapper->operands && call->next < state->argv.count &&
	    text_equal(state->argv.at[call->next], "-c")) {
		call->takes_text = true;
		call->next++;
	}
	if (call->takes_text && !call->unknown && call->next < state->argv.count)
		call->text = state->argv.at[call->next++];
	return !call->final;
}
