/* Chooses and words the columns that tell runs apart. Runs in the cordon process. */
#include "report/run_list.h"

#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "report/columns.h"
#include "report/network.h"
#include "report/run.h"
#include "sandbox/net/allowlist.h"

enum { COMMAND_COLUMNS = 24, HOSTS_SHOWN = 3 };

/* A host is written as `cordon allow` takes it, so the default ports are left out. */
static void add_refusal(struct strv *hosts, const json_t *event)
{
	const long long port = json_integer_at(event, "port");
	const char *host = json_text_or_empty(event, "host");

	if (!*host || hosts->count == ROSTER_HOST_LIMIT ||
	    json_is_true(json_object_get(event, "unneeded")))
		return;
	if (port && port != 80 && port != 443)
		host = mem_printf(strchr(host, ':') ? "[%s]:%lld" : "%s:%lld", host, port);
	if (!allow_is_repeat(hosts, host, text_equal(json_text_or_empty(event, "via"), "dns")))
		strv_push(hosts, host);
}

/* An older journal has only "publish", in which each port is the same inside and outside. */
static json_t *published_at_start(const json_t *plan)
{
	json_t *pairs = json_array(), *port;
	size_t i;

	if (json_array_extend(pairs, json_object_get(plan, "published")) < 0)
		json_array_foreach(json_object_get(plan, "publish"), i, port)
			json_array_append_new(pairs,
					      json_pack("{sOsO}", "host_port", port, "port", port));
	return pairs;
}

void run_list_summarize(json_t *run)
{
	const json_t *plan = json_object_get(run, "plan"), *event;
	const void *mark = mem_mark();
	json_t *published = published_at_start(plan);
	struct strv refused = { 0 };
	size_t i;

	json_array_foreach(json_object_get(run, "events"), i, event) {
		if (text_equal(json_text_or_empty(event, "event"), "door") &&
		    text_equal(json_text_or_empty(event, "decision"), "refused"))
			add_refusal(&refused, event);
		json_array_extend(published, json_object_get(event, "published"));
	}
	json_object_set_new(run, "project", json_text(json_text_at(plan, "workdir")));
	json_object_set_new(run, "agent", json_text(json_text_at(plan, "vendor")));
	json_object_set_new(run, "published", published);
	json_object_set_new(run, "refused_hosts", json_texts(&refused));
	json_object_del(run, "events");
	mem_release(mark);
}

static const char *or_unknown(const char *text)
{
	return *text ? text : "unknown";
}

/* Shortens a command to fit its column, cutting between UTF-8 characters. */
static const char *command_cell(const struct strv *words, bool is_agent)
{
	struct buf text = { 0 };
	size_t length = COMMAND_COLUMNS - 3;

	for (size_t i = 0; i < words->count && text.length <= COMMAND_COLUMNS; i++) {
		buf_puts(&text, i ? " " : "");
		/* An agent's program is recorded by its whole path, which would fill the column. */
		buf_puts(&text, text_quote(!i && is_agent ? path_name(*words->at) : words->at[i]));
	}
	if (text.length <= COMMAND_COLUMNS)
		return or_unknown(buf_text(&text));
	while (length && ((unsigned char)text.data[length] & 0xc0) == 0x80)
		length--;
	text.length = length;
	buf_puts(&text, "...");
	return buf_text(&text);
}

static const char *ports_cell(const json_t *run)
{
	const struct strv ports = network_published(run);

	return strv_join(&ports, ",");
}

static const char *refused_cell(const struct strv *hosts)
{
	struct strv shown = { 0 };

	/* The newest refusal is the one that the user is most likely looking for. */
	for (size_t i = hosts->count; i-- > 0 && shown.count < HOSTS_SHOWN;)
		strv_push(&shown, hosts->at[i]);
	if (hosts->count > shown.count)
		strv_push(&shown, mem_printf("+%zu", hosts->count - shown.count));
	return strv_join(&shown, ",");
}

/* Empty if the run took no checkpoint, since nobody then looked. */
static const char *changed_cell(const json_t *run)
{
	static const char *const kinds[] = { "added", "modified", "removed" };
	const json_t *changes = json_object_get(run, "workspace_changes");
	size_t count = 0;

	if (!json_is_object(changes))
		return "";
	for (size_t i = 0; i < COUNT(kinds); i++)
		count += json_array_size(json_object_get(changes, kinds[i]));
	return mem_printf("%zu%s file%s", count,
			  json_is_false(json_object_get(changes, "complete")) ? "+" : "",
			  count == 1 ? "" : "s");
}

static const char *age_cell(int64_t milliseconds)
{
	const long long seconds = milliseconds > 0 ? milliseconds / 1000 : 0;

	if (seconds < 60)
		return mem_printf("%llds", seconds);
	if (seconds < 3600)
		return mem_printf("%lldm", seconds / 60);
	return mem_printf("%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}

void run_list_add(struct run_list *list, const json_t *run)
{
	const json_t *plan = json_object_get(run, "plan");
	const struct strv hosts = json_to_strv(json_object_get(run, "refused_hosts"));
	const struct strv words = json_to_strv(json_object_get(plan, "command"));
	const char *machine = json_text_at(run, "machine");
	const char *const row[] = {
		json_text_or_empty(run, "id"),
		columns_local_time(clock_parse(json_text_at(run, "started_at"))),
		machine ? machine : "",
		or_unknown(columns_path(json_text_or_empty(run, "project"))),
		json_text_or_empty(run, "agent"),
		or_unknown(json_text_or_empty(plan, "confinement")),
		report_outcome(run),
		changed_cell(run),
		ports_cell(run),
		refused_cell(&hosts),
		command_cell(&words, json_text_at(run, "agent") != NULL),
	};

	list->elsewhere |= machine && !text_equal(machine, host_machine_name());
	for (size_t i = 0; i < COUNT(row); i++)
		strv_push(&list->cells, mem_dup(row[i]));
}

void run_list_print(FILE *out, struct run_list *list)
{
	static const char *const headings[] = { "RUN",	 "STARTED",	"MACHINE", "PROJECT",
						"AGENT", "CONFINEMENT", "ENDED",   "CHANGED",
						"PORTS", "REFUSED",	"COMMAND", NULL };
	const size_t machine = (size_t)text_index(headings, "MACHINE");

	for (size_t i = machine; !list->elsewhere && i < list->cells.count;
	     i += COUNT(headings) - 1)
		list->cells.at[i] = "";
	columns_print(out, headings, &list->cells);
}

static const char *pairs_cell(const struct port_pairs *pairs)
{
	struct strv ports = { 0 };

	list_foreach(pair, pairs)
		strv_push(&ports, network_port_pair(pair->host, pair->inside));
	return strv_join(&ports, ",");
}

void run_list_print_live(FILE *out, const struct roster_runs *runs)
{
	static const char *const headings[] = { "RUN",	 "PROJECT", "AGENT",   "AGE",
						"PORTS", "REFUSED", "COMMAND", NULL };
	const int64_t now = clock_now_ms();
	struct strv cells = { 0 };

	list_foreach(run, runs)
		strv_add(&cells, run->id, columns_path(run->workdir), run->agent ? run->agent : "",
			 age_cell(now - clock_id_time(run->id)), pairs_cell(&run->published),
			 refused_cell(&run->refused),
			 command_cell(&run->command, run->agent != NULL), NULL);
	columns_print(out, headings, &cells);
}
