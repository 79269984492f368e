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
		row(out, label ? label : text_escape(json_text_or_empty(entry, "access")),
		    mem_printf("%-44s (%s)", json_text_or_empty(entry, key),
			       json_text_or_empty(entry, "origin")));
}

/* Neighbours that have one reason share their rows, and the reason follows the last of them. */
static void omission_rows(FILE *out, const json_t *list)
{
	const char *names = "";
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry) {
		const json_t *next = json_array_get(list, i + 1);
		const char *reason = json_text_or_empty(entry, "reason");

		names = mem_printf("%s%s%s", names, *names ? " " : "",
				   json_text_or_empty(entry, "name"));
		if (!next || strcmp(reason, json_text_or_empty(next, "reason")) != 0) {
			row(out, "left out", mem_printf("%-44s (%s)", names, reason));
			names = "";
			continue;
		}
		names = mem_printf("%s,", names);
		if (strlen(names) + strlen(json_text_or_empty(next, "name")) > OMISSION_COLUMNS) {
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
		    mem_printf("%-44s (sent only to %s)", json_text_or_empty(entry, "name"),
			       strv_join(paths.count ? &paths : &hosts, ", ")));
	}
	json_array_foreach(json_object_get(plan, "held_keys"), i, entry)
		row(out, "real key",
		    mem_printf("%-44s (%s)", json_text_or_empty(entry, "name"),
			       json_text_or_empty(entry, "reason")));
}

static void floor_rows(FILE *out, const json_t *plan)
{
	const json_t *required = json_object_get(plan, "floor"), *value;
	const char *key;
	size_t i;

	if (json_is_object(required))
		row(out, "floor",
		    mem_printf("%s:%lld", json_text_or_empty(required, "file"),
			       json_integer_at(required, "line")));
	json_object_foreach(json_object_get(required, "require"), key, value) {
		const struct strv list = json_to_strv(value);

		row(out, "requires",
		    json_is_string(value) ? mem_printf("%s: %s", key, json_string_value(value))
					  : mem_printf("%s: [%s]", key, strv_join(&list, ", ")));
	}
	json_array_foreach(json_object_get(plan, "overrides"), i, value)
		row(out, "override",
		    mem_printf("%s: %s (%s) overrides %s (%s)", json_text_or_empty(value, "key"),
			       json_text_or_empty(value, "value"),
			       json_text_or_empty(value, "origin"),
			       json_text_or_empty(value, "system_value"),
			       json_text_or_empty(value, "system_origin")));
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
		return json_text_or_empty(who, "name");
	return mem_printf(
		"%s, uid %lld%s", json_text_or_empty(who, "name"), json_integer_at(who, "uid"),
		json_integer_at(who, "stand_in")
			? ", on the host an unused uid that stands in for each grant's owner"
			: "");
}

static void print_boundary(FILE *out, const json_t *plan)
{
	row(out, "confinement",
	    json_is_false(json_object_get(plan, "confined"))
		    ? "none (unconfined)"
		    : detailed(json_text_or_empty(plan, "confinement"),
			       "namespaces of cordon's: ", json_text_or_empty(plan, "isolation")));
	row(out, "image", json_text_or_empty(plan, "image"));
	row(out, "prefix", command_of(plan, "prefix"));
	row(out, "egress",
	    detailed(json_text_or_empty(plan, "egress"), "",
		     json_is_false(json_object_get(plan, "egress_cut"))
			     ? "egress not cut"
			     : json_text_or_empty(plan, "rung")));
	row(out, "user", user_of(json_object_get(plan, "identity")));
}

static void print_limits(FILE *out, const json_t *plan)
{
	const json_t *limits = json_object_get(plan, "limits");
	const char *means = json_text_or_empty(limits, "means");

	if (json_integer_at(plan, "timeout_ms"))
		row(out, "timeout", number_duration(json_integer_at(plan, "timeout_ms")));
	if (json_integer_at(limits, "processes"))
		row(out, "limit",
		    mem_printf("%lld processes, by %s", json_integer_at(limits, "processes"),
			       means));
	if (json_integer_at(limits, "memory"))
		row(out, "limit",
		    mem_printf("%lld bytes of memory, by %s", json_integer_at(limits, "memory"),
			       means));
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

		if (access &&
		    text_equal(json_text_or_empty(rule, "path"), json_text_or_empty(plan, "seat")))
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
	row(out, "directory", json_text_or_empty(plan, "workdir"));
	row(out, "vendor", json_text_or_empty(plan, "vendor"));
	print_boundary(out, plan);
	floor_rows(out, plan);
	row(out, "home", json_text_or_empty(plan, "home"));
	row(out, "seat", json_text_or_empty(plan, "seat"));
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
	const char *ending = json_text_or_empty(run, "ending");

	if (!json_is_integer(json_object_get(run, "exit_code")))
		return ending;
	return mem_printf("%s %lld", strcmp(ending, "exited") ? ending : "exit",
			  json_integer_at(run, "exit_code"));
}

static void print_explanation(FILE *out, const json_t *explanation)
{
	const json_t *each;
	size_t i;

	json_array_foreach(json_object_get(explanation, "refusals"), i, each)
		row(out, "refused",
		    mem_printf(
			    "%s: %s %s: %s; %s%s", json_text_or_empty(each, "program"),
			    json_text_or_empty(each, "syscall"), json_text_or_empty(each, "path"),
			    json_text_or_empty(each, "errno"), json_text_or_empty(each, "flag"),
			    *json_text_or_empty(each, "flag") ? ""
							      : json_text_or_empty(each, "why")));
	row(out, "explain", json_text_or_empty(explanation, "note"));
}

static void print_left_out(FILE *out, const json_t *checkpoint)
{
	const json_t *each;
	size_t i;

	row(out, "checkpoint", json_text_or_empty(checkpoint, "error"));
	json_array_foreach(json_object_get(checkpoint, "left_out"), i, each)
		row(out, "not stored",
		    detailed(json_text_or_empty(each, "path"), "",
			     json_text_or_empty(each, "reason")));
}

static void print_workspace_changes(FILE *out, const json_t *changes)
{
	static const char *const kinds[] = { "added", "modified", "removed" };

	for (size_t i = 0; i < COUNT(kinds); i++)
		rows(out, kinds[i], changes, kinds[i]);
	if (json_integer_at(changes, "commits"))
		row(out, "commits", mem_printf("%lld", json_integer_at(changes, "commits")));
	if (json_is_false(json_object_get(changes, "complete")))
		row(out, "note", "the list of changes in the workspace is incomplete");
}

static void print_held(FILE *out, const json_t *run)
{
	const json_t *each;
	size_t i;

	json_array_foreach(json_object_get(run, "held"), i, each)
		row(out, "held",
		    detailed(json_text_or_empty(each, "name"), "",
			     json_text_or_empty(each, "file")));
	rows(out, "git", run, "git_notices");
}

static void print_events(FILE *out, const json_t *run)
{
	auto_json *events = network_merge_events(json_object_get(run, "events"));
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		if (text_equal(json_text_or_empty(event, "event"), "door"))
			row(out, "door", network_decision(event));
		else if (network_is_request(event))
			row(out, "request", network_request(event));
		else if (text_equal(json_text_or_empty(event, "event"), "injector-died"))
			row(out, "request",
			    mem_printf("cordon-injector died (%s)",
				       json_text_or_empty(event, "died")));
		else if (text_equal(json_text_or_empty(event, "event"), "allow"))
			row(out, "widened",
			    detailed(network_widening(event), "at ",
				     json_text_or_empty(event, "at")));
		else if (json_integer_at(event, "unrecorded"))
			row(out, "door",
			    mem_printf("%lld decisions on further hosts were only counted",
				       json_integer_at(event, "unrecorded")));
		else if (text_equal(json_text_or_empty(event, "event"), "explain"))
			print_explanation(out, json_object_get(event, "explain"));
		else if (text_equal(json_text_or_empty(event, "event"), "checkpoint"))
			print_left_out(out, event);
	}
}

void report_run(FILE *out, const json_t *run)
{
	const json_t *artefact;
	size_t i;

	row(out, "run", json_text_or_empty(run, "id"));
	row(out, "machine", json_text_or_empty(run, "machine"));
	row(out, "source", json_text_or_empty(run, "source"));
	row(out, "signed by", json_text_or_empty(run, "signer"));
	row(out, "integrity", json_text_or_empty(run, "integrity"));
	row(out, "started", json_text_or_empty(run, "started_at"));
	row(out, "ended",
	    !json_is_integer(json_object_get(run, "duration_ms"))
		    ? report_outcome(run)
		    : mem_printf("%s, after %s", report_outcome(run),
				 number_duration(json_integer_at(run, "duration_ms"))));
	row(out, "ended by", json_text_or_empty(run, "ended_by"));
	row(out, "budget", json_text_or_empty(run, "budget_exit"));
	row(out, "error", json_text_or_empty(run, "error"));
	json_array_foreach(json_object_get(run, "artefacts"), i, artefact) {
		const json_t *written = json_object_get(artefact, "written");

		if (json_is_boolean(written))
			row(out, json_is_true(written) ? "written" : "not written",
			    json_text_or_empty(artefact, "path"));
	}
	row(out, "exposed", json_text_or_empty(run, "exposed"));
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
