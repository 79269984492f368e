/* Steers the run's resolver to the door, for clients that ignore the proxy variables. */
#include "sandbox/egress/door_listeners.h"

#include <string.h>

#include "base/buf.h"
#include "base/file.h"
#include "base/text.h"

#define HOSTS "/etc/hosts"
#define RESOLV_CONF "/etc/resolv.conf"

/* What a resolver asks when it has no configuration. */
#define DEFAULT_SERVER (address_localhost[0])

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

/* The host's table without the allowed names, which it would answer first. NULL if it has none. */
static const char *hosts_without(const struct allow_list *rules)
{
	const struct strv lines = strv_split(file_text(HOSTS), '\n');
	struct buf table = { 0 };
	bool changed = false;

	strv_foreach(line, &lines) {
		const struct strv words = words_of(line);
		struct strv kept = { 0 };

		strv_foreach(word, &words)
			if (!is_door_name(rules, word))
				strv_push(&kept, word);
		changed |= kept.count != words.count;
		if (kept.count > 1)
			buf_printf(&table, "%s\n", strv_join(&kept, " "));
	}
	return changed ? buf_text(&table) : NULL;
}

/* With no view to put a file in, the door takes the name server's place in the namespace. */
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
		strv_push(&plan->gaps, "clients that ignore proxy variables cannot look up names: "
				       "this host's name servers are IPv6 alone");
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
	const char *hosts = rules->count ? hosts_without(rules) : NULL;

	if (!plan_has_rootfs(plan)) {
		if (hosts)
			strv_push(&plan->gaps,
				  "clients that ignore proxy variables reach an allowed "
				  "name in " HOSTS " only if a rule has its address");
		return host_server(plan, rules);
	}
	if (hosts)
		inject_file(plan, HOSTS, hosts);
	inject_file(plan, RESOLV_CONF, "nameserver 127.0.0.1\n");
	return DEFAULT_SERVER;
}
