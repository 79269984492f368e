/*
 * Allows the hosts of the repository's ssh remotes, for --ssh-agent. A remote counts only if the
 * user has its host in known_hosts and no run added it. Runs in the supervisor.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/git/remotes.h"
#include "sandbox/net/target.h"
#include "secrets/ssh_config.h"
#include "secrets/withhold.h"

enum { WAIT_MS = 10000, OUTPUT_LIMIT = 1 << 20, REMOTE_LIMIT = 32, SSH_PORT = 22 };

struct search {
	struct request *request;
	struct ssh_copy copy;
	const char *config; /* A temporary file that holds the copy's configuration. */
};

/* Runs a program of the host's. Returns its output, or NULL if it fails. */
static const char *ask(const struct request *request, const char *const *words)
{
	const struct strv env = custody_environment(&request->agent_writable);
	struct capture capture = { &env, NULL, OUTPUT_LIMIT, WAIT_MS };
	struct strv argv = { 0 };
	struct error ignored;
	const char *program = custody_find(*words, &request->agent_writable, &ignored);

	if (!program)
		return NULL;
	strv_push(&argv, program);
	strv_add_array(&argv, words + 1);
	return process_capture(&argv, &capture, &ignored) == 0 && !capture.status
		       ? buf_text(&capture.out)
		       : NULL;
}

#define ASK(request, ...) ask(request, (const char *const[]){ __VA_ARGS__, NULL })

/* Returns the ssh://[USER@]HOST[:PORT] of a remote's URL, or NULL if that is not for ssh. */
static const char *destination_of(const char *url)
{
	const char *rest = text_after(url, "ssh://"), *other = text_after(url, "git+ssh://");
	const size_t colon = strcspn(url, ":/");

	rest = rest ? rest : other;
	if (rest)
		return mem_printf("ssh://%.*s", (int)strcspn(rest, "/"), rest);
	return url[colon] == ':' && !strstr(url, "://") && url[colon + 1] != ':'
		       ? mem_printf("ssh://%.*s", (int)colon, url)
		       : NULL;
}

/* Returns the value on the line of `ssh -G` that starts with `keyword`, or NULL. */
static const char *resolved(const char *settings, const char *keyword)
{
	const struct strv lines = strv_split(settings, '\n');

	strv_foreach(line, &lines)
		if (text_after(line, keyword) && line[strlen(keyword)] == ' ')
			return line + strlen(keyword) + 1;
	return NULL;
}

static bool is_known(const struct search *search, const char *settings, const struct target *host)
{
	const char *alias = resolved(settings, "hostkeyalias");
	const char *name =
		host->port == SSH_PORT ? host->host : mem_printf("[%s]:%u", host->host, host->port);

	strv_foreach(file, &search->copy.known_hosts)
		if (ASK(search->request, "ssh-keygen", "-F", alias ? alias : name, "-f", file) ||
		    ASK(search->request, "ssh-keygen", "-F", host->host, "-f", file))
			return true;
	return false;
}

/* Returns ssh's settings for the first host on the way to `destination`, or NULL. */
static const char *first_hop(const struct search *search, const char *destination)
{
	const char *settings = ASK(search->request, "ssh", "-G", "-F", search->config, destination);
	const char *jump = resolved(settings, "proxyjump");

	if (!jump || text_equal(jump, "none"))
		return settings;
	return ASK(search->request, "ssh", "-G", "-F", search->config,
		   mem_printf("ssh://%.*s", (int)strcspn(jump, ","), jump));
}

static void allow_destination(struct search *search, const char *destination, bool by_run)
{
	struct request *request = search->request;
	const char *settings = first_hop(search, destination);
	const char *host = resolved(settings, "hostname"), *port = resolved(settings, "port");
	const char *rule =
		host && port ? mem_printf(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port) : "";
	struct settings *more = settings_copy(request->settings);
	struct target target;
	struct error ignored; /* Past the limit of settings, the proxy names the host. */

	if (target_parse(rule, strlen(rule), &target))
		return;
	settings_foreach(setting, request->settings, &opt_allow_net)
		if (text_equal(setting->text, rule))
			return;
	if (!by_run && is_known(search, settings, &target))
		(void)settings_add(more, &opt_allow_net, rule, "/",
				   settings_get(more, &opt_ssh_agent)->origin, &ignored);
	else
		strv_push_once(
			&more->notes,
			mem_printf("the ssh remote at %s is not allowed, because %s; "
				   "--allow-net %s allows it",
				   rule,
				   by_run ? "a run added it" : "it is not in your known_hosts",
				   text_quote(rule)));
	request->settings = more;
}

/* Lists the remotes that have a URL which a run set. git may show that URL rewritten. */
static struct strv remotes_by_runs(const struct request *request)
{
	const struct strv lines = strv_split(
		ASK(request, "git", "config", "--get-regexp", "^remote\\..*\\.(push)?url$"), '\n');
	struct strv names = { 0 };

	strv_foreach(line, &lines) {
		const char *key = mem_ndup(line, strcspn(line, " ")), *last = strrchr(key, '.');
		const char *name = text_after(key, "remote.");

		if (name && last > name && line[strlen(key)] &&
		    git_remote_is_by_run(line + strlen(key) + 1))
			strv_push(&names, mem_ndup(name, (size_t)(last - name)));
	}
	return names;
}

/* Each line is NAME, a tab, the URL, and " (fetch)" or " (push)". The user's own come first. */
static void allow_remotes(struct search *search, const struct strv *lines)
{
	const struct strv by_runs = remotes_by_runs(search->request);
	struct strv own = { 0 }, others = { 0 };

	strv_foreach(line, lines) {
		const struct strv fields = strv_split(line, '\t');
		const char *destination = fields.count == 2 ? destination_of(fields.at[1]) : NULL;

		if (destination && own.count + others.count < REMOTE_LIMIT)
			strv_push_once(strv_has(&by_runs, *fields.at) ? &others : &own,
				       destination);
	}
	strv_foreach(destination, &own)
		allow_destination(search, destination, false);
	strv_foreach(destination, &others)
		allow_destination(search, destination, true);
}

void ssh_allow_remotes(struct request *request)
{
	char config[] = "/tmp/cordon-ssh-config.XXXXXX";
	struct search search = { request, { &request->agent_writable, "~" }, config };

	if (!getenv("SSH_AUTH_SOCK") ||
	    settings_number(request->settings, &opt_egress, EGRESS_WALL) == EGRESS_OPEN ||
	    settings_number(request->settings, &opt_rung, RUNG_NONE) == RUNG_SECCOMP)
		return;
	const struct strv lines = strv_split(ASK(request, "git", "remote", "-v"), '\n');
	auto_close int fd = lines.count ? mkstemp(config) : -1;

	if (fd < 0)
		return;
	ssh_copy_make(&search.copy);
	strv_push(&search.copy.known_hosts, "/etc/ssh/ssh_known_hosts");
	if (fd_write_all(fd, search.copy.config.data, search.copy.config.length) == 0)
		allow_remotes(&search, &lines);
	unlink(config);
}
