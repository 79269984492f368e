/*
 * Lays out plans and runs as labelled rows, with untrusted text escaped. Runs in the cordon
 * process.
 */
#include "report/run.h"

#include <string.h>

#include "base/number.h"
#include "base/text.h"
#include "report/network.h"
#include "sandbox/config/seat.h"

enum { OMISSION_COLUMNS = 84 };

static const char *text_at(const json_t *object, const char *key)
{
	const char *text = json_text_at(object, key);

	return text ? text : "";
}

static long long number_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void row(FILE *out, const char *label, const char *text)
{
	if (text && *text)
		(void)fprintf(out, "%-12s %s\n", label, text_escape(text));
}

static void rows(FILE *out, const char *label, const json_t *object, const char *key)
{
	const struct strv texts = json_to_strv(json_object_get(object, key));

	strv_foreach(text, &texts)
		row(out, label, text);
}

static const char *command_of(const json_t *plan, const char *key)
{
	const struct strv words = json_to_strv(json_object_get(plan, key));

	return text_command(&words);
}

/* `label` is NULL where each entry has its own, under "access". */
static void sourced_rows(FILE *out, const char *label, const json_t *list, const char *key)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry)
		row(out, label ? label : text_escape(text_at(entry, "access")),
		    mem_printf("%-44s (%s)", text_at(entry, key), text_at(entry, "origin")));
}

/* Neighbours that have one reason share their rows, and the reason follows the last of them. */
static void omission_rows(FILE *out, const json_t *list)
{
	const char *names = "";
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry) {
		const json_t *next = json_array_get(list, i + 1);
		const char *reason = text_at(entry, "reason");

		names = mem_printf("%s%s%s", names, *names ? " " : "", text_at(entry, "name"));
		if (!next || strcmp(reason, text_at(next, "reason")) != 0) {
			row(out, "left out", mem_printf("%-44s (%s)", names, reason));
			names = "";
			continue;
		}
		names = mem_printf("%s,", names);
		if (strlen(names) + strlen(text_at(next, "name")) > OMISSION_COLUMNS) {
			row(out, "left out", names);
			names = "";
		}
	}
}

static void credential_rows(FILE *out, const json_t *plan)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(json_object_get(plan, "credentials"), i, entry) {
		const struct strv hosts = json_to_strv(json_object_get(entry, "hosts"));
		const struct strv paths = json_to_strv(json_object_get(entry, "paths"));

		row(out, "withheld",
		    mem_printf("%-44s (sent only to %s)", text_at(entry, "name"),
			       strv_join(paths.count ? &paths : &hosts, ", ")));
	}
	json_array_foreach(json_object_get(plan, "held_keys"), i, entry)
		row(out, "real key",
		    mem_printf("%-44s (%s)", text_at(entry, "name"), text_at(entry, "reason")));
}

static void floor_rows(FILE *out, const json_t *plan)
{
	const json_t *required = json_object_get(plan, "floor"), *value;
	const char *key;
	size_t i;

	if (json_is_object(required))
		row(out, "floor",
		    mem_printf("%s:%lld", text_at(required, "file"), number_at(required, "line")));
	json_object_foreach(json_object_get(required, "require"), key, value) {
		const struct strv list = json_to_strv(value);

		row(out, "requires",
		    json_is_string(value) ? mem_printf("%s: %s", key, json_string_value(value))
					  : mem_printf("%s: [%s]", key, strv_join(&list, ", ")));
	}
	json_array_foreach(json_object_get(plan, "overrides"), i, value)
		row(out, "override",
		    mem_printf("%s: %s (%s) overrides %s (%s)", text_at(value, "key"),
			       text_at(value, "value"), text_at(value, "origin"),
			       text_at(value, "system_value"), text_at(value, "system_origin")));
}

static void number_rows(FILE *out, const char *label, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		row(out, label, json_line(json_array_get(list, i)));
}

/* Returns "TEXT (LABELDETAIL)". A damaged journal may lack the detail, or the text as well. */
static const char *detailed(const char *text, const char *label, const char *detail)
{
	return *text && *detail ? mem_printf("%s (%s%s)", text, label, detail) : text;
}

static const char *user_of(const json_t *who)
{
	if (!json_is_integer(json_object_get(who, "uid")))
		return text_at(who, "name");
	return mem_printf(
		"%s, uid %lld%s", text_at(who, "name"), number_at(who, "uid"),
		number_at(who, "stand_in")
			? ", on the host an unused uid that stands in for each grant's owner"
			: "");
}

static void print_boundary(FILE *out, const json_t *plan)
{
	row(out, "confinement",
	    json_is_false(json_object_get(plan, "confined"))
		    ? "none (unconfined)"
		    : detailed(text_at(plan, "confinement"),
			       "namespaces of cordon's: ", text_at(plan, "isolation")));
	row(out, "image", text_at(plan, "image"));
	row(out, "prefix", command_of(plan, "prefix"));
	row(out, "egress",
	    detailed(text_at(plan, "egress"), "",
		     json_is_false(json_object_get(plan, "egress_cut")) ? "egress not cut"
									: text_at(plan, "rung")));
	row(out, "user", user_of(json_object_get(plan, "identity")));
}

static void print_limits(FILE *out, const json_t *plan)
{
	const json_t *limits = json_object_get(plan, "limits");
	const char *means = text_at(limits, "means");

	if (number_at(plan, "timeout_ms"))
		row(out, "timeout", number_duration(number_at(plan, "timeout_ms")));
	if (number_at(limits, "processes"))
		row(out, "limit",
		    mem_printf("%lld processes, by %s", number_at(limits, "processes"), means));
	if (number_at(limits, "memory"))
		row(out, "limit",
		    mem_printf("%lld bytes of memory, by %s", number_at(limits, "memory"), means));
}

/* Says whether the run could write its home, or returns NULL if the plan does not tell. */
static const char *seat_access(const json_t *plan)
{
	static const char writable[] = "writable: " SEAT_TRADE_OFF;
	const json_t *rule;
	size_t i;

	if (!json_text_at(plan, "seat"))
		return NULL;
	json_array_foreach(json_object_get(plan, "rules"), i, rule) {
		const char *access = json_text_at(rule, "access");

		if (access && text_equal(text_at(rule, "path"), text_at(plan, "seat")))
			return text_equal(access, "write") ? writable : "read-only";
	}
	return json_is_false(json_object_get(plan, "confined")) ? writable : NULL;
}

void report_plan(FILE *out, const json_t *plan)
{
	const struct strv published = network_published(plan);
	const json_t *value;
	const char *key;

	row(out, "command", command_of(plan, "command"));
	row(out, "directory", text_at(plan, "workdir"));
	row(out, "vendor", text_at(plan, "vendor"));
	print_boundary(out, plan);
	floor_rows(out, plan);
	row(out, "home", text_at(plan, "home"));
	row(out, "seat", text_at(plan, "seat"));
	row(out, "", seat_access(plan));
	sourced_rows(out, NULL, json_object_get(plan, "rules"), "path");
	sourced_rows(out, "no match", json_object_get(plan, "hide_unmatched"), "entry");
	rows(out, "private", plan, "private");
	rows(out, "replaced", plan, "overlays");
	rows(out, "carried", plan, "carried");
	omission_rows(out, json_object_get(plan, "left_out"));
	rows(out, "seat file", plan, "seat_files");
	sourced_rows(out, "allow-net", json_object_get(plan, "allow_net"), "rule");
	sourced_rows(out, "allow-http", json_object_get(plan, "allow_http"), "rule");
	number_rows(out, "host-port", json_object_get(plan, "host_ports"));
	strv_foreach(port, &published)
		row(out, "publish", port);
	credential_rows(out, plan);
	sourced_rows(out, "variable", json_object_get(plan, "env"), "name");
	print_limits(out, plan);
	rows(out, "expect", plan, "expect");
	json_object_foreach(json_object_get(plan, "facts"), key, value)
		row(out, text_escape(key),
		    json_is_string(value) ? json_string_value(value) : json_line(value));
	rows(out, "note", plan, "notes");
	rows(out, "gap", plan, "gaps");
}

const char *report_outcome(const json_t *run)
{
	const char *ending = text_at(run, "ending");

	if (!json_is_integer(json_object_get(run, "exit_code")))
		return ending;
	return mem_printf("%s %lld", strcmp(ending, "exited") ? ending : "exit",
			  number_at(run, "exit_code"));
}

static void print_explanation(FILE *out, const json_t *explanation)
{
	const json_t *each;
	size_t i;

	json_array_foreach(json_object_get(explanation, "refusals"), i, each)
		row(out, "refused",
		    mem_printf("%s: %s %s: %s; %s%s", text_at(each, "program"),
			       text_at(each, "syscall"), text_at(each, "path"),
			       text_at(each, "errno"), text_at(each, "flag"),
			       *text_at(each, "flag") ? "" : text_at(each, "why")));
	row(out, "explain", text_at(explanation, "note"));
}

static void print_left_out(FILE *out, const json_t *checkpoint)
{
	const json_t *each;
	size_t i;

	row(out, "checkpoint", text_at(checkpoint, "error"));
	json_array_foreach(json_object_get(checkpoint, "left_out"), i, each)
		row(out, "not stored",
		    detailed(text_at(each, "path"), "", text_at(each, "reason")));
}

static void print_workspace_changes(FILE *out, const json_t *changes)
{
	static const char *const kinds[] = { "added", "modified", "removed" };

	for (size_t i = 0; i < COUNT(kinds); i++)
		rows(out, kinds[i], changes, kinds[i]);
	if (number_at(changes, "commits"))
		row(out, "commits", mem_printf("%lld", number_at(changes, "commits")));
	if (json_is_false(json_object_get(changes, "complete")))
		row(out, "note", "the list of changes in the workspace is incomplete");
}

static void print_held(FILE *out, const json_t *run)
{
	const json_t *each;
	size_t i;

	json_array_foreach(json_object_get(run, "held"), i, each)
		row(out, "held", detailed(text_at(each, "name"), "", text_at(each, "file")));
	rows(out, "git", run, "git_notices");
}

static void print_events(FILE *out, const json_t *run)
{
	auto_json *events = network_merge_events(json_object_get(run, "events"));
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		if (text_equal(text_at(event, "event"), "door"))
			row(out, "door", network_decision(event));
		else if (network_is_request(event))
			row(out, "request", network_request(event));
		else if (text_equal(text_at(event, "event"), "injector-died"))
			row(out, "request",
			    mem_printf("cordon-injector died (%s)", text_at(event, "died")));
		else if (text_equal(text_at(event, "event"), "allow"))
			row(out, "widened",
			    detailed(network_widening(event), "at ", text_at(event, "at")));
		else if (number_at(event, "unrecorded"))
			row(out, "door",
			    mem_printf("%lld decisions on further hosts were only counted",
				       number_at(event, "unrecorded")));
		else if (text_equal(text_at(event, "event"), "explain"))
			print_explanation(out, json_object_get(event, "explain"));
		else if (text_equal(text_at(event, "event"), "checkpoint"))
			print_left_out(out, event);
	}
}

void report_run(FILE *out, const json_t *run)
{
	const json_t *artefact;
	size_t i;

	row(out, "run", text_at(run, "id"));
	row(out, "machine", text_at(run, "machine"));
	row(out, "source", text_at(run, "source"));
	row(out, "signed by", text_at(run, "signer"));
	row(out, "integrity", text_at(run, "integrity"));
	row(out, "started", text_at(run, "started_at"));
	row(out, "ended",
	    !json_is_integer(json_object_get(run, "duration_ms"))
		    ? report_outcome(run)
		    : mem_printf("%s, after %s", report_outcome(run),
				 number_duration(number_at(run, "duration_ms"))));
	row(out, "ended by", text_at(run, "ended_by"));
	row(out, "budget", text_at(run, "budget_exit"));
	row(out, "error", text_at(run, "error"));
	json_array_foreach(json_object_get(run, "artefacts"), i, artefact) {
		const json_t *written = json_object_get(artefact, "written");

		if (json_is_boolean(written))
			row(out, json_is_true(written) ? "written" : "not written",
			    text_at(artefact, "path"));
	}
	row(out, "exposed", text_at(run, "exposed"));
	rows(out, "reported", run, "changes");
	print_held(out, run);
	print_workspace_changes(out, json_object_get(run, "workspace_changes"));
	if (json_is_true(json_object_get(run, "partly_searched")))
		row(out, "note",
		    "only a part of the workspace was searched for files that will later execute");
	rows(out, "note", run, "notes");
	(void)fputc('\n', out);
	report_plan(out, json_object_get(run, "plan"));
	print_events(out, run);
}
