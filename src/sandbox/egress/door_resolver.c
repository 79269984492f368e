/*
 * Points the run's resolver at the door's DNS server, for clients that ignore the proxy variables.
 * It runs in the supervisor, while the plan is built.
 */
#include "sandbox/egress/door_listeners.h"

#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/host.h"
#include "base/text.h"

#define HOSTS "/etc/hosts"
#define RESOLV_CONF "/etc/resolv.conf"

/* A resolver queries 127.0.0.1 when resolv.conf names no server. */
#define DEFAULT_SERVER (address_localhost[0])

/* An /etc/hosts that blocks advertisements may give loopback more names than fit in arguments. */
enum { ALIAS_LIMIT = 1024 };

static struct strv words_of(const char *line)
{
	char *text = mem_ndup(line, strcspn(line, "#"));

	for (char *blank = text; (blank = strpbrk(blank, "\t\r"));)
		*blank = ' ';
	return strv_split(text, ' ');
}

static bool is_door_name(const struct allow_list *rules, const char *word)
{
	struct target name;

	return !target_parse(word, strlen(word), &name) && !name.literal &&
	       !target_is_loopback(&name) && allow_target(rules, &name);
}

static bool is_loopback_line(const struct strv *words)
{
	struct address address;

	return words->count && address_parse(words->at[0], &address) &&
	       address_is_loopback(&address);
}

void door_resolver_own_arguments(struct strv *argv)
{
	const struct strv lines = strv_split(file_text(HOSTS), '\n');
	size_t room = ALIAS_LIMIT;

	strv_push(argv, "own=");
	for (size_t line = 0; room && line < lines.count; line++) {
		const struct strv words = words_of(lines.at[line]);
		struct target name;

		for (size_t i = 1; room && i < words.count && is_loopback_line(&words); i++) {
			if (target_parse(words.at[i], strlen(words.at[i]), &name))
				continue;
			strv_push(argv, mem_printf("own=%s,%s", name.host, words.at[0]));
			room--;
		}
	}
}

/*
 * Returns the text of /etc/hosts without the allowed names, or NULL if it has none of them. The
 * resolver reads that file first, so it would never ask the door for a name that is listed there.
 * `own_name`, unless NULL, is also left out where its address is one that the run does not have.
 */
static const char *hosts_without(const struct allow_list *rules, const char *own_name)
{
	const struct strv lines = strv_split(file_text(HOSTS), '\n');
	struct buf table = { 0 };
	bool changed = false;

	strv_foreach(line, &lines) {
		const struct strv words = words_of(line);
		struct strv kept = { 0 };

		strv_foreach(word, &words)
			if (!is_door_name(rules, word) &&
			    (!own_name || strcasecmp(word, own_name) != 0 ||
			     is_loopback_line(&words)))
				strv_push(&kept, word);
		changed |= kept.count != words.count;
		if (kept.count > 1)
			buf_printf(&table, "%s\n", strv_join(&kept, " "));
	}
	return changed ? buf_text(&table) : NULL;
}

/*
 * Returns the host's first usable name server. A run without its own root directory cannot be given
 * another resolv.conf, so the door binds that server's address inside the run's namespace.
 */
static struct address host_server(struct plan *plan, const struct allow_list *rules)
{
	const struct strv lines = strv_split(file_text(RESOLV_CONF), '\n');
	struct address server;
	bool has_v6 = false;

	strv_foreach(line, &lines) {
		const struct strv words = words_of(line);

		if (words.count < 2 || !text_equal(words.at[0], "nameserver"))
			continue;
		if (address_parse(words.at[1], &server) &&
		    (address_is_v4(&server) || address_is_loopback(&server)))
			return server;
		has_v6 = true;
	}
	if (has_v6 && rules->count)
		strv_push(&plan->gaps, "programs that ignore HTTPS_PROXY cannot look up names, "
				       "because this machine has only IPv6 name servers");
	return DEFAULT_SERVER;
}

static void inject_file(struct plan *plan, const char *path, const char *text)
{
	const struct text_file file = { path_resolve(path, NULL), text };

	if (file.path)
		list_push(&plan->injected_files, file);
}

struct address door_resolver_plan(struct plan *plan, const struct allow_list *rules)
{
	const char *hosts = hosts_without(rules, plan_has_rootfs(plan) ? host()->name : NULL);

	if (!plan_has_rootfs(plan)) {
		if (hosts)
			strv_push(&plan->gaps,
				  "programs that ignore HTTPS_PROXY can reach an allowed name "
				  "in " HOSTS " only if a rule has its address");
		return host_server(plan, rules);
	}
	if (hosts)
		inject_file(plan, HOSTS, hosts);
	inject_file(plan, RESOLV_CONF, "nameserver 127.0.0.1\n");
	return DEFAULT_SERVER;
}
