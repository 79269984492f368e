/*
 * Has the vendor's own client renew a borrowed login, outside the run. The client's locks then
 * apply, and the refresh token stays in one file. Runs in a child of the supervisor.
 */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapter/profile.h"
#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/run/scratch.h"
#include "secrets/login.h"

enum {
	CLIENT_WAIT_MS = 90000,
	CLIENT_GRACE_MS = 5000,
	LOOK_INTERVAL_MS = 50,
	/* A renewal gives up before it would be killed, so that it can say what to do. */
	PATIENCE_MS = CREDENTIAL_RENEWAL_MS - 5000,
};

/* Whether the user's file has a token that is worth sending in place of `old`. */
static bool has_newer(const struct login *login, const char *old, struct credential_value *token)
{
	struct error ignored;
	auto_json *tree = login_read(login, token, &ignored);

	return tree && (token->renew_at ? token->renew_at > clock_now_ms() : true) &&
	       !text_equal(token->text, old);
}

static bool is_renewed(const struct login *login, const char *old)
{
	const void *mark = mem_mark();
	const bool renewed = has_newer(login, old, &(struct credential_value){ 0 });

	mem_release(mark);
	return renewed;
}

/* Waits until `client` has exited or, unless `old` is NULL, the login is renewed. */
static bool has_exited(pid_t client, int64_t wait_ms, const struct login *login, const char *old)
{
	const int64_t deadline = clock_ms() + wait_ms;

	while (clock_ms() < deadline && !(old && is_renewed(login, old))) {
		if (waitpid(client, NULL, WNOHANG) != 0)
			return true;
		(void)poll(NULL, 0, LOOK_INTERVAL_MS);
	}
	return false;
}

/* With one of its keys in the environment, a client would not look at its login. */
static struct strv client_environment(const struct login *login, const char *directory)
{
	const struct strv all = custody_environment(&login->agent_writable);
	const struct node *keys = node_get(login->vendor->profile, "keys");
	const struct node *always = profile_get(login->vendor, "always", "env");
	struct strv env = { 0 }, dropped = { 0 };

	for (size_t i = 0; keys && i < keys->count; i++)
		strv_push(&dropped, profile_text(&keys->at[i], "variable"));
	strv_foreach(entry, &all)
		if (!strv_has(&dropped, mem_ndup(entry, strcspn(entry, "="))))
			strv_push(&env, entry);
	for (size_t i = 0; always && i < always->count; i++)
		env_set(&env, always->at[i].key, always->at[i].text);
	env_set(&env, "PWD", directory);
	return env;
}

/* The client's input stays open until the login is renewed, because a server exits when it ends. */
static void run_client(const struct login *login, const struct strv *argv, const char *old,
		       const char *directory)
{
	const char *input = profile_text(node_get(login->borrow, "renew"), "input");
	const struct strv env = client_environment(login, directory);
	struct error ignored;
	int ends[2];

	if (chdir(directory) < 0 || fd_pipe(ends, &ignored) < 0)
		return;
	const pid_t client = process_start(argv, &env, (int[]){ ends[0], -1, -1 }, 3, &ignored);

	if (!input || fd_write_all(ends[1], input, strlen(input)) < 0)
		fd_close(&ends[1]);
	/* It may still be saving something when the new token appears, so it gets time to finish.
	 */
	if (client < 0 || has_exited(client, CLIENT_WAIT_MS, login, old) ||
	    has_exited(client, CLIENT_GRACE_MS, login, NULL))
		return;
	fd_close(&ends[1]);
	if (!has_exited(client, CLIENT_GRACE_MS, login, NULL) && kill(client, SIGTERM) == 0)
		(void)has_exited(client, CLIENT_GRACE_MS, login, NULL);
}

/*
 * A client that is killed after it has spent the refresh token, and before it has saved the next,
 * logs the user out. So it runs under a process with a session of its own, which outlives the run,
 * and which holds the lock. That process ends by killing what the client left.
 *
 * It closes all else that it inherits, since the supervisor waits for the end of one such pipe. Its
 * directory is never in a shared place, since a client reads settings in the directories above.
 */
_Noreturn static void supervise_client(const struct login *login, const struct strv *argv,
				       const char *old, int lock)
{
	struct scratch empty = { .lock = -1 };
	struct error ignored;
	const char *parent = dirs_state("scratch", &ignored);

	if (!parent || setsid() < 0 || fd_close_others(&lock, 1) < 0)
		_exit(1);
	if (scratch_create_at(path_join(parent, clock_new_id('r')), &empty, &ignored) == 0)
		run_client(login, argv, old, empty.path);
	scratch_remove(&empty);
	kill(0, SIGKILL);
	_exit(0);
}

static int renewal_command(const struct login *login, struct strv *argv, struct error *err)
{
	const struct strv args = profile_list(node_get(login->borrow, "renew"), "args");
	struct installation installation;

	if (vendor_locate(login->vendor, NULL, "/", &installation, err) < 0 ||
	    vendor_check_custody(login->vendor, &installation, &login->agent_writable, err) < 0)
		return -1;
	/* The client executes what its settings say, such as MCP servers. */
	if (custody_check(login->path, "your login", &login->agent_writable, err) < 0)
		return -1;
	strv_push(argv, installation.program);
	strv_extend(argv, &args);
	return 0;
}

static int renew_locked(const struct login *login, const char *old, int lock, int64_t deadline,
			struct error *err)
{
	struct strv argv = { 0 };

	if (renewal_command(login, &argv, err) < 0)
		return -1;
	const pid_t pid = fork();

	if (pid == 0)
		supervise_client(login, &argv, old, lock);
	if (pid < 0)
		return error_sys(err, "fork", NULL);
	(void)has_exited(pid, deadline - clock_ms(), login, old);
	return 0;
}

/* Takes the lock, unless another run's renewal finishes first. Returns it, or -1. */
static int take_turn(const struct login *login, const char *old, int64_t deadline,
		     struct error *err)
{
	const char *locks = dirs_state("locks", err);
	int lock = -1;

	while (locks && lock < 0 && clock_ms() < deadline && !is_renewed(login, old))
		lock = file_lock(mem_printf("%s/login-%s", locks, login->vendor->name),
				 LOOK_INTERVAL_MS, err);
	return lock;
}

int login_renew(const struct credential *credential, bool rejected,
		struct credential_value *renewed, struct error *err)
{
	const struct login *login = credential->context;
	const char *old = credential->value.text;
	const int64_t deadline = clock_ms() + PATIENCE_MS;
	auto_close int lock = take_turn(login, old, deadline, err);

	/* The user's own client, or another run's, may have renewed it already. */
	if (has_newer(login, old, renewed))
		return 0;
	/* A lock that stayed taken means that another renewal is getting nowhere. */
	if (lock < 0 && clock_ms() < deadline)
		return -1;
	if (lock >= 0 && renew_locked(login, old, lock, deadline, err) < 0)
		return -1;
	if (has_newer(login, old, renewed))
		return 0;
	return error_set(err, "%s, and %s did not renew it; log in outside cordon, with `%s`",
			 rejected ? "the server rejected it" : "it is expiring",
			 login->vendor->name, profile_text(login->borrow, "log_in"));
}
