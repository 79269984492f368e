/*
 * Follows a command through its wrappers to the program that it starts. Each step works on its own
 * copy of the invocation, so that several readings of a command can be tried in turn. A step
 * returns 1 if it found a vendor, 0 if it found none, and -1 on failure. Runs in the supervisor.
 */
#include "adapter/wrapper.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/shell.h"
#include "adapter/wrapper_call.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/config/shims.h"

/* The limits on nested wrappers, and on the commands that are looked at in all. */
enum { DEPTH_LIMIT = 32, COMMAND_LIMIT = 512 };

struct unwrap {
	const struct profile_index *index;
	struct invocation *found;
	bool compare;
	int commands;
	struct error *err;
};

static struct strv slice(const struct strv *words, size_t from, size_t to)
{
	struct strv part = { 0 };

	for (size_t i = from; i < to && i < words->count; i++)
		strv_push(&part, words->at[i]);
	return part;
}

static struct invocation copy_of(const struct invocation *state)
{
	struct invocation copy = *state;

	copy.assigned = slice(&state->assigned, 0, SIZE_MAX);
	copy.unset = slice(&state->unset, 0, SIZE_MAX);
	copy.wrappers = slice(&state->wrappers, 0, SIZE_MAX);
	copy.layers.at = NULL;
	copy.layers.count = 0;
	list_foreach(layer, &state->layers)
		list_push(&copy.layers, *layer);
	return copy;
}

/* Returns the invocation of the command that starts at the word `index`. */
static struct invocation enter(const struct invocation *state, size_t index)
{
	struct invocation inner = copy_of(state);

	list_push(&inner.layers, (struct wrapper_layer){ slice(&state->argv, 0, index) });
	inner.argv = slice(&state->argv, index, SIZE_MAX);
	return inner;
}

static int follow(struct unwrap *unwrap, struct invocation state, enum wrapper_kind place);

/* Follows each command of the shell text in the word before `call->next`. */
static int follow_text(struct unwrap *unwrap, const struct invocation *state,
		       const struct wrapper_call *call)
{
	static const char *const keywords[] = { "!",  "{",     "if",	"then", "elif", "else",
						"do", "while", "until", "eval", NULL };
	const struct shell_commands commands = shell_split(call->text);
	int status = 0;

	for (size_t i = 0; !status && i < commands.count; i++) {
		const struct strv *words = &commands.at[i];
		struct invocation inner = enter(state, call->next - 1);
		struct wrapper_layer *layer = &inner.layers.at[inner.layers.count - 1];
		size_t first = 0;

		layer->quoted = true;
		layer->after = slice(&state->argv, call->next, SIZE_MAX);
		while (text_index(keywords, words->at[first]) >= 0)
			first++;
		const struct strv command = slice(words, first, SIZE_MAX);

		/* A shell's leading assignments mean what they would mean to env. */
		inner.argv = (struct strv){ 0 };
		if (command.count && strchr(*command.at, '=') && env_is_entry(*command.at))
			strv_push(&inner.argv, "/usr/bin/env");
		strv_extend(&inner.argv, &command);
		if (!commands.literal || first)
			wrapper_obscure(&inner,
					"the shell's text is more than one command of plain words");
		status = follow(unwrap, inner, WRAPPER_COMMAND);
	}
	return status;
}

/* Follows `env -S TEXT` as the same command with the words of TEXT in the option's place. */
static int follow_split(struct unwrap *unwrap, const struct invocation *state,
			const struct wrapper_call *call)
{
	const struct shell_commands commands = shell_split(call->text);
	const struct strv rest = slice(&state->argv, call->next, SIZE_MAX);
	struct invocation inner = enter(state, 0);

	inner.argv = slice(&state->argv, 0, 1);
	strv_foreach(name, &state->unset)
		strv_add(&inner.argv, "-u", name, NULL);
	list_foreach(words, &commands)
		strv_extend(&inner.argv, words);
	strv_extend(&inner.argv, &rest);
	if (!commands.literal || strpbrk(call->text, "\\;"))
		wrapper_obscure(&inner, "the text of env -S is more than plain words");
	return follow(unwrap, inner, WRAPPER_COMMAND);
}

/* Tries each word from `call.next` on as the start of a command, and as a shell's text. */
static int follow_any(struct unwrap *unwrap, const struct invocation *state,
		      struct wrapper_call call, enum wrapper_kind place)
{
	int status = 0;

	while (!status && call.next < state->argv.count) {
		status = follow(unwrap, enter(state, call.next), place);
		call.text = state->argv.at[call.next++];
		if (!status && call.wrapper->kind == WRAPPER_SHELL && !text_is_name(call.text))
			status = follow_text(unwrap, state, &call);
	}
	return status;
}

static int follow_wrapper(struct unwrap *unwrap, struct invocation state, struct wrapper_call call)
{
	const enum wrapper_kind kind = call.wrapper->kind;

	if (!wrapper_read_call(&state, &call))
		return 0;
	if (kind == WRAPPER_PACKAGE)
		state.obstacle = mem_printf("%s chooses the copy to run", call.name);
	if (call.unknown)
		wrapper_obscure(&state, mem_printf("%s has an option that cordon does not know",
						   call.name));
	if (call.wrapper->changes_command)
		wrapper_obscure(&state, mem_printf("%s adds to its arguments", call.name));
	if (!call.text)
		return call.unknown ? follow_any(unwrap, &state, call, kind)
				    : follow(unwrap, enter(&state, call.next), kind);
	const int status =
		(kind == WRAPPER_ENV ? follow_split : follow_text)(unwrap, &state, &call);

	if (status || kind != WRAPPER_SHELL ||
	    (shell_split(call.text).literal && !strchr(call.text, '$')))
		return status;
	/* Such text may run the words that follow it, as `exec "$@"` does. */
	wrapper_obscure(&state, "the shell's text decides how its arguments are run");
	return follow_any(unwrap, &state, call, WRAPPER_COMMAND);
}

/* Returns the file that the first word names where a wrapper of the kind `place` looks, or NULL. */
static const char *find_program(const struct invocation *state, enum wrapper_kind place)
{
	const char *word = *state->argv.at, *script = path_join(state->workdir, word);

	if (place != WRAPPER_INTERPRETER && place != WRAPPER_SHELL)
		return shims_search_past(word, state->search, state->workdir);
	if (path_exists(script) && !path_is_directory(script))
		return script;
	if (place == WRAPPER_SHELL)
		return shims_search_past(word, state->search, state->workdir);
	script = mem_printf("%s.js", script);
	return path_exists(script) ? script : NULL;
}

/* Returns the name in a package's specifier, such as NAME@VERSION or ALIAS@npm:NAME. */
static const char *package_in(const char *word)
{
	const char *alias = strstr(word, "npm:"), *name = alias ? alias + strlen("npm:") : word;

	return *name ? mem_ndup(name, 1 + strcspn(name + 1, "@")) : name;
}

static int recognise(const struct unwrap *unwrap, struct invocation *state, const char *real,
		     enum wrapper_kind place)
{
	const char *name = path_name(*state->argv.at);

	if (place == WRAPPER_PACKAGE && !real) {
		name = package_in(*state->argv.at);
		real = mem_printf("/node_modules/%s/", name);
	}
	if (vendor_owner(unwrap->index, name, real ? real : name, &state->vendor, unwrap->err) < 0)
		return -1;
	if (!state->vendor && real && unwrap->compare)
		return vendor_original(unwrap->index, real, &state->vendor, unwrap->err);
	return 0;
}

/* Follows the command `state.argv`, which a wrapper of the kind `place` starts. */
static int follow(struct unwrap *unwrap, struct invocation state, enum wrapper_kind place)
{
	if (!state.argv.count || !**state.argv.at)
		return 0;
	if (state.layers.count > DEPTH_LIMIT || ++unwrap->commands > COMMAND_LIMIT)
		return !unwrap->compare
			       ? 0
			       : error_refuse(
					 unwrap->err, REFUSAL_RULE_UNENFORCEABLE,
					 "cordon looks for an agent in at most %d commands, %d "
					 "wrappers deep; shorten the command",
					 COMMAND_LIMIT, DEPTH_LIMIT);
	const char *program = find_program(&state, place);
	const char *real = program ? path_resolve(program, NULL) : NULL;

	if (!program && (place == WRAPPER_INTERPRETER || place == WRAPPER_SHELL))
		return 0;
	if (recognise(unwrap, &state, real, place) < 0)
		return -1;
	if (state.vendor) {
		/* A package runner takes the first "--" for itself. */
		for (size_t i = 1; place == WRAPPER_PACKAGE && i < state.argv.count; i++)
			if (text_equal(state.argv.at[i], "--"))
				state.argv.at[i] = "";
		state.only_missing = !program && !state.obstacle && state.layers.count;
		if (state.only_missing)
			state.obstacle = "cordon cannot find its program";
		state.program = program ? program : *state.argv.at;
		*unwrap->found = state;
		return 1;
	}
	struct wrapper_call call = { .name = path_name(*state.argv.at), .next = 1 };

	call.wrapper = wrapper_named(call.name);
	if (!call.wrapper && real)
		call.wrapper = wrapper_named(path_name(real));
	if (program)
		strv_push(&state.wrappers, program);
	return call.wrapper ? follow_wrapper(unwrap, state, call) : 0;
}

int wrapper_unwrap(const struct request *request, const struct profile_index *index, bool compare,
		   struct invocation *found, struct error *err)
{
	struct unwrap unwrap = { index, found, compare, 0, err };
	struct invocation start = { .argv = request->argv,
				    .workdir = request->workdir,
				    .search = getenv("PATH") };

	settings_foreach(setting, request->settings, &opt_env)
		if (text_after(setting->text, "PATH="))
			start.search = text_after(setting->text, "PATH=");
	const char *program = find_program(&start, WRAPPER_COMMAND);

	*found = start;
	found->program = program ? program : *request->argv.at;
	return follow(&unwrap, start, WRAPPER_COMMAND) < 0 ? -1 : 0;
}

struct strv wrapper_rewrap(const struct invocation *invocation, struct strv argv)
{
	for (size_t i = invocation->layers.count; i-- > 0;) {
		const struct wrapper_layer *layer = &invocation->layers.at[i];
		struct strv outer = slice(&layer->before, 0, SIZE_MAX);

		if (layer->quoted)
			strv_push(&outer, text_command(&argv));
		else
			strv_extend(&outer, &argv);
		strv_extend(&outer, &layer->after);
		argv = outer;
	}
	return argv;
}

struct request wrapper_request(const struct request *request, const struct invocation *found)
{
	struct request inner = *request;
	struct settings *settings = settings_copy(request->settings);

	strv_foreach(entry, &found->assigned)
		list_push(settings, (struct setting){ .opt = &opt_env, .text = entry });
	inner.settings = settings;
	inner.argv = found->argv;
	inner.workdir = found->workdir;
	inner.gate_record = NULL;
	inner.notes = (struct strv){ 0 };
	strv_extend(&inner.notes, &request->notes);
	return inner;
}
