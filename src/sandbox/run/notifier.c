/* Limits the rate of notices, and starts the command for each. Runs in the supervisor. */
#include "sandbox/run/notifier.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/run/signals.h"

/* The rate and the timeout allow no more commands than this to run at once. */
enum { CHILD_LIMIT = NOTIFIER_BURST + NOTIFIER_TIMEOUT_SECONDS * 1000 / NOTIFIER_PAUSE_MS + 1 };

struct notifier {
	const struct plan *plan;
	struct strv argv;
	struct strv hosts; /* Each host that has had its notice, or waits for it. */
	/* The next notice names the first host that waits, and counts the others. */
	size_t waiting;
	struct target first;
	const char *advice;
	struct strv flags;  /* What allows that host in a later run. */
	int64_t paid_until; /* Each notice moves this on by one pause. */
	pid_t children[CHILD_LIMIT];
	int failure; /* The first status that was not 0. */
};

/* Returns the words of the strongest setting. A list is one word an item, and a text is split. */
static struct strv words_of(const struct settings *settings)
{
	struct strv words = { 0 };

	settings_foreach(setting, settings, &opt_notify) {
		if (!setting->number)
			words = (struct strv){ 0 };
		strv_push(&words, setting->text);
	}
	if (words.count == 1 && !path_exists(settings_absolute(*words.at, "/")))
		words = strv_split(*words.at, ' ');
	list_foreach(word, &words)
		if (text_after(*word, "~/"))
			*word = settings_absolute(*word, "/");
	return words;
}

/* An argument that is a file may be a script, so it is checked too. The command starts in /. */
static int check_files(const struct notifier *self, struct error *err)
{
	const struct strv *writable = &self->plan->agent_writable;

	if (custody_check_program(*self->argv.at, "the notify command", writable, err) < 0)
		return -1;
	for (size_t i = 1; i < self->argv.count; i++) {
		const char *word = self->argv.at[i];

		if (*word == '/' && custody_is_exposed(word, writable))
			return error_refuse(err, REFUSAL_CUSTODY_BINARY_UNSAFE,
					    "the notify command names %s, which a run can write; "
					    "move it out of every workspace",
					    word);
	}
	return 0;
}

static int check_source(const struct settings *settings, const struct setting *setting,
			const struct plan *plan, struct error *err)
{
	const char *named = settings_text(settings, &opt_config);

	if (setting->origin.kind == ORIGIN_USER && named &&
	    custody_is_exposed(named, &plan->agent_writable))
		return error_refuse(err, REFUSAL_POLICY_UNTRUSTED,
				    "%s: notify runs a command outside the sandbox, and a run can "
				    "write this file; move the key to your own config.yaml",
				    setting->origin.label);
	return 0;
}

int notifier_new(const struct request *request, struct plan *plan, struct notifier **notifier,
		 struct error *err)
{
	const struct setting *setting = settings_get(request->settings, &opt_notify);
	struct notifier *self = mem_alloc(sizeof(*self));

	*notifier = NULL;
	*self = (struct notifier){ plan, words_of(request->settings) };
	if (request->scratch || !self->argv.count || text_equal(*self->argv.at, "none"))
		return 0;
	if (check_source(request->settings, setting, plan, err) < 0)
		return -1;
	const char *name = *self->argv.at;

	if (*name != '/' && strchr(name, '/'))
		return error_usage(err,
				   "%s: give notify a name on PATH or an absolute path, not %s",
				   setting->origin.label, name);
	*self->argv.at = *name == '/' ? name : custody_find(name, &plan->agent_writable, err);
	if (!*self->argv.at && err->refusal != REFUSAL_NONE)
		return error_prefix(err, "the notify command (%s)", setting->origin.label);
	/* One file may serve several machines, so a missing program does not stop the run. */
	if (!*self->argv.at || !path_exists(*self->argv.at)) {
		strv_push(&plan->notes, mem_printf("the notify command %s (%s) is not installed",
						   name, setting->origin.label));
		return 0;
	}
	*notifier = self;
	return check_files(self, err);
}

/*
 * Runs in a child of the supervisor. The command gets no terminal and no stream of the run's, so it
 * cannot draw over the agent. It may outlive a short run, until the alarm ends this process.
 */
static _Noreturn void run_command(struct notifier *self)
{
	static const int no_streams[] = { -1, -1, -1 };
	const struct target_text name = target_format(&self->first);
	struct strv env = custody_environment(&self->plan->agent_writable);
	struct error err;

	signals_release();
	(void)signal(SIGALRM, SIG_DFL);
	process_reset_signals();
	alarm(NOTIFIER_TIMEOUT_SECONDS);
	/* Another run may have made the command writable since the launch. */
	if (setsid() < 0 || chdir("/") < 0 || check_files(self, &err) < 0 ||
	    fd_close_others(NULL, 0) < 0)
		_exit(EXIT_REFUSED);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	env_set(&env, "PWD", "/");
	env_set(&env, "CORDON_NOTIFY_RUN", self->plan->id);
	env_set(&env, "CORDON_NOTIFY_HOST", name.text);
	strv_add(
		&self->argv,
		mem_printf("cordon blocked %s%s", name.text,
			   self->waiting > 1 ? mem_printf(" and %zu more", self->waiting - 1) : ""),
		self->advice, NULL);
	const pid_t pid = process_start(&self->argv, &env, no_streams, COUNT(no_streams), &err);

	_exit(pid < 0 ? EXIT_REFUSED : process_wait(pid));
}

/* Reaps the commands that have ended. Returns a free place in `children`, or NULL. */
static pid_t *reap(struct notifier *self)
{
	pid_t *place = NULL;
	int status;

	for (size_t i = 0; i < CHILD_LIMIT; i++) {
		if (self->children[i] > 0 && waitpid(self->children[i], &status, WNOHANG) > 0) {
			self->children[i] = 0;
			self->failure = self->failure ? self->failure : process_status(status);
		}
		if (self->children[i] <= 0)
			place = &self->children[i];
	}
	return place;
}

int64_t notifier_due(const struct notifier *self)
{
	if (!self || !self->waiting)
		return 0;
	const int64_t due = self->paid_until - (NOTIFIER_BURST - 1) * (int64_t)NOTIFIER_PAUSE_MS;

	return due > 0 ? due : 1;
}

void notifier_serve(struct notifier *self)
{
	if (!notifier_due(self) || clock_ms() < notifier_due(self))
		return;
	const int64_t now = clock_ms();
	pid_t *place = reap(self);

	self->paid_until = (self->paid_until > now ? self->paid_until : now) + NOTIFIER_PAUSE_MS;
	if (!place)
		return;
	*place = fork();
	if (*place == 0)
		run_command(self);
	self->waiting = 0;
}

void notifier_hear(struct notifier *self, const struct door_report *report)
{
	struct target target = { .port = report->port };
	struct address address;

	/* Parsing the name again leaves nothing in it but letters, digits and "-_.:". */
	memcpy(target.host, report->host, sizeof(target.host));
	const struct target_text name = target_format(&target);

	if (!self || self->hosts.count == NOTIFIER_HOST_LIMIT ||
	    target_parse(name.text, strlen(name.text), &target))
		return;
	const bool has_address = address_parse(report->address.text, &address);
	const bool unlisted = !has_address || text_equal(report->reason, DOOR_NOT_LISTED);
	/* A name that is allowed by now may be refused again, for its address. That is news. */
	const struct target missing = unlisted ? target : target_of_address(&address, target.port);
	const struct target_text rule = allow_suggest(&missing);

	if (allow_is_repeat(&self->hosts, rule.text, report->role == DOOR_DNS))
		return;
	strv_push(&self->hosts, mem_dup(rule.text));
	if (!self->waiting++) {
		self->first = target;
		self->advice = mem_printf("To allow it: %s",
					  allow_suggest_command(self->plan->id, &target, unlisted,
								has_address ? &address : NULL));
		self->flags = (struct strv){ 0 };
		allow_suggest_flags(&self->flags, &target, unlisted, has_address ? &address : NULL);
	}
	notifier_serve(self);
}

void notifier_finish(struct notifier *self, struct strv *notes)
{
	if (!self)
		return;
	reap(self);
	/* The last notice does not wait for its turn, because nobody would be left to send it. */
	if (self->waiting && fork() == 0) {
		self->advice = mem_printf("Run %s has ended. To allow it next time: %s",
					  self->plan->id, strv_join(&self->flags, " "));
		run_command(self);
	}
	if (self->failure)
		strv_push(notes, mem_printf("the notify command %s failed with status %d",
					    *self->argv.at, self->failure));
}
