/* Writes one vendor's runs into the HTML page. Runs in the cordon process. */
#include <string.h>

#include "base/text.h"
#include "report/html_parts.h"

/* Every run is counted. These limits keep the page small enough to open. */
enum { LISTED_LIMIT = 300, HOSTS_LIMIT = 200, HOST_LINKS_LIMIT = 5 };

/* The traits that an approver must look into. */
static const unsigned alarming = 1U << TRAIT_UNCONFINED | 1U << TRAIT_OPEN | 1U << TRAIT_DOUBTFUL;

struct group {
	const char *machine, *anchor;
	size_t counts[TRAIT_COUNT];
	struct {
		const struct run_digest **at;
		size_t count;
	} listed;
	json_t *hosts; /* From each host to the ids of the runs that reached it, newest first. */
};

/* A run is listed if it is among the newest with any one of its traits, or a host links to it. */
static void add_run(struct group *group, const struct run_digest *run)
{
	bool listed = false;

	for (enum run_trait trait = 0; trait < TRAIT_COUNT; trait++)
		if (run->traits & 1U << trait)
			listed |= ++group->counts[trait] <= LISTED_LIMIT;
	strv_foreach(host, &run->hosts) {
		const bool room = json_object_size(group->hosts) < HOSTS_LIMIT;

		if (!json_object_get(group->hosts, host))
			json_object_set_new_nocheck(group->hosts, host,
						    room ? json_array() : json_null());
		json_t *ids = json_object_get(group->hosts, host);

		if (json_array_append_new(ids, json_text(run->id)) == 0)
			listed |= json_array_size(ids) <= HOST_LINKS_LIMIT;
	}
	if (listed)
		list_push(&group->listed, run);
}

static const char *tone_of(enum run_trait trait)
{
	if (trait == TRAIT_ANY || trait == TRAIT_GATED || trait == TRAIT_FLOORED)
		return "";
	return alarming & 1U << trait ? " alarm" : " notice";
}

/* A count links to a marker before the list, and the style sheet then hides the other runs. */
static void put_counts(struct buf *out, const struct group *group)
{
	for (enum run_trait trait = 0; trait < TRAIT_COUNT; trait++)
		buf_printf(out, "<span class=\"pick %s\" id=\"%s:%s\"></span>",
			   trait_names[trait].name, group->anchor, trait_names[trait].name);
	buf_puts(out, "\n<div class=\"counts\">");
	for (enum run_trait trait = 0; trait < TRAIT_COUNT; trait++) {
		const struct trait_name *name = &trait_names[trait];

		if (group->counts[trait])
			buf_printf(out, "<a class=\"%s%s\" href=\"#%s:%s\"><b>%zu</b> %s</a>\n",
				   name->name, tone_of(trait), group->anchor, name->name,
				   group->counts[trait], name->label);
		else
			buf_printf(out, "<span><b>0</b> %s</span>\n", name->label);
	}
	buf_puts(out, "</div>\n");
}

static void put_host(struct buf *out, const char *machine, const char *host, const json_t *ids)
{
	const size_t count = json_array_size(ids);

	buf_printf(out, "<tr><th scope=\"row\">%s</th><td class=\"answer\">%zu run%s</td><td>",
		   html_escape(host), count, count == 1 ? "" : "s");
	for (size_t i = 0; i < count && i < HOST_LINKS_LIMIT; i++) {
		const char *id = json_string_value(json_array_get(ids, i));

		buf_printf(out, "<a href=\"#%s\">%s</a> ", html_anchor(machine, id),
			   html_escape(id));
	}
	buf_printf(out, "%s</td></tr>\n", count > HOST_LINKS_LIMIT ? "and earlier ones" : "");
}

static void put_hosts(struct buf *out, const struct group *group)
{
	const size_t count = json_object_size(group->hosts);
	const json_t *ids;
	const char *host;

	buf_puts(out, "<h4>Hosts reached</h4>");
	if (count) {
		buf_puts(out, "<table class=\"claims hosts\">\n");
		json_object_foreach(group->hosts, host, ids)
			if (json_is_array(ids))
				put_host(out, group->machine, host, ids);
		buf_puts(out, "</table>\n");
	} else {
		buf_puts(out, "<p>None through the egress proxy.</p>\n");
	}
	if (count > HOSTS_LIMIT)
		buf_printf(out, "<p>%zu more hosts are named only in the journals.</p>\n",
			   count - HOSTS_LIMIT);
	if (group->counts[TRAIT_OPEN])
		buf_puts(out, "<small>A run whose egress was not cut could reach other hosts, and "
			      "nothing recorded them.</small>\n");
}

static const char *time_of(const struct run_digest *run)
{
	char *time = mem_printf("%.19s", run->started_at), *separator = strchr(time, 'T');

	if (separator)
		*separator = ' ';
	return time;
}

/* The id is inside <details>, because a browser opens that element to show a link's target. */
static void put_run(struct buf *out, struct html_machine *page, const struct run_digest *run)
{
	struct buf classes = { 0 }, tags = { 0 };

	for (enum run_trait trait = TRAIT_ANY + 1; trait < TRAIT_COUNT; trait++) {
		if (!(run->traits & 1U << trait))
			continue;
		buf_printf(&classes, " %s", trait_names[trait].name);
		buf_printf(&tags, " <i class=\"tag%s\">%s</i>", tone_of(trait),
			   trait_names[trait].label);
	}
	buf_printf(out,
		   "<details class=\"run%s\"><summary><code>%s</code> <span>%s</span> "
		   "<span>%s</span> <span>%s</span>%s</summary><div id=\"%s\">",
		   buf_text(&classes), html_escape(run->id), html_escape(time_of(run)),
		   html_escape(run->project), html_escape(run->outcome), buf_text(&tags),
		   html_anchor(run->machine, run->id));
	html_facts(out, "facts", run->facts);
	if (run->cell)
		buf_printf(out, "<p>The cell %s permitted it.</p>",
			   html_cite(page, run->cell, run->cell));
	buf_printf(out, "<small>The whole journal: cordon show %s</small></div></details>\n",
		   html_escape(run->id));
}

static const char *anchor_of(const char *machine, const char *vendor)
{
	return html_anchor(machine, mem_printf("runs:%s", vendor ? vendor : ""));
}

const char *html_runs_line(const struct html_machine *page, const char *vendor)
{
	const char *machine = page->matrix->machine.name;
	struct strv links = { 0 };

	for (enum run_trait trait = 0; trait < TRAIT_COUNT; trait++) {
		size_t count = 0;

		list_foreach(run, page->period)
			count += run->traits & 1U << trait && text_equal(run->vendor, vendor);
		if (count)
			strv_push(&links,
				  mem_printf("<a class=\"count%s\" href=\"#%s:%s\">%zu %s</a>",
					     tone_of(trait), anchor_of(machine, vendor),
					     trait_names[trait].name, count,
					     trait_names[trait].label));
	}
	return links.count ? mem_printf("runs: %s", strv_join(&links, " &middot; ")) : NULL;
}

void html_runs(struct buf *out, struct html_machine *page, const char *vendor)
{
	const char *machine = page->matrix->machine.name;
	auto_json *hosts = json_object();
	struct group group = { machine, anchor_of(machine, vendor), .hosts = hosts };

	list_foreach(run, page->period)
		if (text_equal(run->vendor, vendor))
			add_run(&group, run);
	buf_puts(out, "<h4>Runs</h4>\n");
	if (!group.listed.count) {
		buf_printf(out, "<p>None is recorded here for this period.%s</p>\n",
			   page->matrix->machine.local
				   ? ""
				   : " An export holds runs only if it was written with --runs.");
		return;
	}
	put_counts(out, &group);
	buf_puts(out, "<div class=\"runs\">\n");
	list_foreach(run, &group.listed)
		put_run(out, page, *run);
	buf_puts(out, "</div>\n");
	if (group.listed.count < group.counts[TRAIT_ANY])
		buf_printf(out,
			   "<small>The list has the newest %d of each kind, and leaves out %zu; "
			   "cordon runs lists them all.</small>\n",
			   LISTED_LIMIT, group.counts[TRAIT_ANY] - group.listed.count);
	put_hosts(out, &group);
}
