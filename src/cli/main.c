/*
 * The entry point: finds the verb, parses its flags, runs it here or on another machine, and turns
 * its error into an exit code. Runs in the `cordon` process.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/host.h"
#include "base/path.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/flags.h"
#include "cli/help.h"
#include "cli/remote.h"
#include "cli/say.h"
#include "cli/sweep.h"
#include "fleet/server.h"
#include "gate/gate.h"
#include "gate/sections.h"
#include "ledger/ledger.h"
#include "sandbox/config/audit_section.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "sandbox/config/shims.h"
#include "sandbox/config/writable.h"
#include "sandbox/journal/audit.h"

/* Finds the verb that `*args` starts with, and advances `*args` past its name. */
static const struct verb *find_verb(const char *const **args, struct error *err)
{
	const char *one = **args, *two = mem_printf("%s %s", one, (*args)[1] ? (*args)[1] : "");
	struct strv names = { 0 }, seconds = { 0 };

	for (const struct verb *const *verb = verbs; *verb; verb++) {
		const char *name = (*verb)->name;

		if (strcmp(name, strchr(name, ' ') ? two : one) == 0) {
			*args += strchr(name, ' ') ? 2 : 1;
			return *verb;
		}
		const char *first = mem_ndup(name, strcspn(name, " "));

		strv_push(&names, first);
		if (strcmp(first, one) == 0)
			strv_push(&seconds, name + strlen(first) + 1);
	}
	if (seconds.count)
		error_usage(err, "%s takes %s; see `cordon --help`", one, text_choices(seconds.at));
	else
		error_usage(err, "unknown %s '%.200s'%s; see `cordon --help`",
			    *one == '-' ? "option" : "verb", one, text_suggest(names.at, one));
	return NULL;
}

/* The agent's own section of a configuration file can ask for a container too. */
static int check_served(const struct settings *settings, struct error *err)
{
	struct request request = { .settings = settings, .argv = settings->command };

	if (request.argv.count && gate_sections_exist(settings)) {
		request.workdir = path_current(err);
		if (!request.workdir || gate_configure(&request, err) < 0)
			return -1;
	}
	return remote_check_container(request.settings, err);
}

/*
 * Runs a verb on this machine. `served` means that a remote cordon asked, through `cordon serve`.
 */
static int call_here(const struct verb *verb, struct settings *settings, bool served,
		     struct error *err)
{
	if (verb->controls && config_check_outside_run(verb->name, err) < 0)
		return -1;
	if (verb->configured && config_load(settings, err) < 0)
		return -1;
	if (served && check_served(settings, err) < 0)
		return -1;
	if (verb->operands == OPERANDS_COMMAND &&
	    shims_check_depth(*strv_vector(&settings->command), err) < 0)
		return -1;
	if (settings_on(settings, &opt_quiet))
		progress_listen(NULL);
	if (!verb->sweeps_itself)
		sweep_after_killed();
	return verb->main(settings, err);
}

static void say_damage(const char *text)
{
	say("%s", text);
}

static int call(const struct verb *verb, const char *const *args, struct error *err)
{
	struct settings settings = { 0 };
	struct strv flags = { 0 };
	const char *note = NULL;
	/* serve_settle() may change directory, so it precedes the parsing of relative paths. */
	const int served = dirs_find(err) < 0 ? -1 : serve_settle(verb->name, &note, err);
	const int parsed = served < 0 ? -1 : flags_parse(verb, args, &settings, &flags, err);

	if (parsed > 0)
		help_print_verb(verb);
	if (parsed != 0)
		return parsed > 0 ? 0 : -1;
	if (writable_open(err) < 0)
		return -1;
	ledger_listen(say_damage);
	if (!settings_on(&settings, &opt_quiet)) {
		progress_listen(say_progress);
		if (note)
			say("%s", note);
	}
	const int code = remote_dispatch(verb, &settings, &flags, err);

	return code == REMOTE_IS_LOCAL ? call_here(verb, &settings, served, err) : code;
}

/*
 * Opens /dev/null on any closed standard descriptor, so that no file of cordon's gets that number.
 * Resets SIGCHLD, because waitpid() reports no status while that signal is ignored.
 */
static void reset_inherited_state(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			_exit(EXIT_REFUSED);
	(void)signal(SIGCHLD, SIG_DFL);
}

/* A refusal can come before the configuration is read, or from a verb that reads none. */
static void finish_audit(const struct verb *verb, const struct error *failure)
{
	struct error ignored;

	if (verb && failure && failure->refusal != REFUSAL_NONE) {
		config_load_audit(&ignored);
		audit_log_refusal(verb->name, failure);
	}
	if (audit_loss())
		say("%s", audit_loss());
}

int main(int argc, char **argv)
{
	const char *const *args = process_copy_arguments(argv) + 1;
	const struct verb *verb = NULL;
	struct error err = { 0 };
	int code = 0;

	reset_inherited_state();
	if (argc > 2 && strcmp(*args, "help") == 0) {
		args++;
		verb = find_verb(&args, &err);
		code = verb ? call(verb, (const char *const[]){ "--help", NULL }, &err) : -1;
	} else if (argc < 2 ||
		   text_index((const char *const[]){ "--help", "-h", "help", NULL }, *args) >= 0) {
		help_print_overview();
		code = argc < 2 ? EXIT_USAGE : 0;
	} else if (strcmp(*args, "--version") == 0) {
		printf("cordon %s\n", cordon_version);
	} else if (argc == 2 && strcmp(*args, "serve") == 0) {
		/* Only a remote cordon calls `serve`, so it is in no list of verbs. */
		code = dirs_find(&err) < 0 || writable_open(&err) < 0 ? -1 : serve(&err);
	} else {
		verb = find_verb(&args, &err);
		code = verb ? call(verb, args, &err) : -1;
	}
	say_progress(NULL);
	finish_audit(verb, code < 0 ? &err : NULL);
	if (code >= 0 && (fflush(stdout) != 0 || ferror(stdout)))
		code = error_sys(&err, "write", "standard output");
	if (code >= 0)
		return code;
	say_error(&err);
	/* `run` exits with the command's own code, so a usage error there cannot use 2. */
	return err.usage && !(verb && verb->operands == OPERANDS_COMMAND) ? EXIT_USAGE
									  : EXIT_REFUSED;
}
