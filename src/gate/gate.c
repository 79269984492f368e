/*
 * Admits an agent: chooses its boundary, and looks up or takes the cell (the measurement) that
 * shows the agent working inside that boundary. Runs in the supervisor, before the plan is made.
 */
#include <errno.h>
#include <unistd.h>

#include "adapter/detect.h"
#include "adapter/image.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/progress.h"
#include "base/text.h"
#include "gate/agent.h"
#include "gate/summary.h"
#include "gate/warnings.h"
#include "measure/measure.h"
#include "measure/remedy.h"
#include "probe/select.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/seat.h"
#include "sandbox/run/floor_check.h"

enum { LOCK_WAIT_MS = 30 * 60 * 1000 };

struct gate_state {
	struct request *request;
	struct installed installed;
	struct vendor_sandbox_state sandbox_state;
	struct policy_shape policy;
	struct cell_lookup lookup;
	enum gate_mode mode;
	/* A directory that holds a newer copy, which the agent would run instead; or NULL. */
	const char *update;
	bool measured; /* This launch took a measurement. */
};

int gate_choose_boundary(struct request *request, bool has_hosts, struct error *err)
{
	const struct settings *settings = request->settings;
	const bool needs_door =
		has_hosts || settings_get(settings, &opt_allow_net) ||
		settings_get(settings, &opt_allow_http) || request->credentials.count ||
		settings_get(settings, &opt_host_port) || settings_get(settings, &opt_publish);

	return probe_choose(settings, needs_door, &request->boundary, &request->notes, err);
}

const char *gate_seat(const struct request *request, const char *name, struct error *err)
{
	return seat_path(name, settings_text(request->settings, &opt_seat), request->workdir, err);
}

/* Refuses if the state directory, or a part of it that a measurement writes, is read-only. */
static int check_state(struct error *err)
{
	static const char *const parts[] = { ".", "locks", "ledger.db", "runs" };

	for (size_t i = 0; i < COUNT(parts); i++) {
		const char *path = i ? path_join(dirs()->state, parts[i]) : dirs()->state;

		if (access(path, W_OK) < 0 && errno != ENOENT) {
			error_sys(err, "write", path);
			return dirs_unwritable(err);
		}
	}
	return 0;
}

/* Sets `update`. A directory that cannot be read may hold an update, so it counts as one. */
static int find_update(struct gate_state *state, struct error *err)
{
	const struct vendor *vendor = state->installed.vendor;
	const char *home = detect_home(vendor, state->request, err);

	if (!home)
		return -1;
	strv_foreach(directory, &vendor->updates) {
		const char *path = path_join(home, directory);
		struct strv names = { 0 };
		struct error unreadable;

		if (file_list_checked(path, &names, &unreadable) < 0 || names.count)
			state->update = path;
	}
	return 0;
}

static int look_up(struct gate_state *state, struct error *err)
{
	const struct request *request = state->request;
	struct decision_query query =
		decision_query_here(&state->installed, request->settings, &state->sandbox_state);

	query.key.policy = state->policy;
	return decision_lookup(&query, request->boundary.confinement, &state->lookup, err);
}

/*
 * Whether the cell is missing, stale or unfinished. A finished INDETERMINATE cell is not taken
 * again, because repeating it at every launch would not change it.
 */
static bool wants_measuring(const struct cell_lookup *lookup)
{
	return !lookup->cell.id || lookup->cell.stale || !lookup->cell.finished;
}

static int measure_current_cell(struct gate_state *state, const struct measure_options *options,
				struct error *err)
{
	const struct request *request = state->request;
	struct installed *installed = &state->installed;
	struct subject subject = {
		.vendor = installed->vendor,
		.installation = installed->installation,
		.vendor_sandbox = state->lookup.cell.key.vendor_sandbox,
		.read_only_seat = state->lookup.cell.key.read_only_seat,
		.image = state->lookup.cell.key.image,
		.policy = state->policy,
	};
	/*
	 * The measurement gets settings of its own, so that it has the best network isolation
	 * whatever --egress says.
	 */
	struct settings plain = { 0 };
	struct cell cell = { 0 };

	settings_foreach(setting, request->settings, &opt_write)
		list_push(&plain, *setting);
	if (subject.image)
		settings_force(&plain, &opt_image, subject.image);
	if (probe_best(&plain, request->boundary.confinement, &subject.boundary, err) < 0 ||
	    measure_cell(&subject, options, &cell, err) < 0)
		return -1;
	installed->installation.version = cell.key.version;
	state->measured = true;
	return look_up(state, err);
}

/*
 * Measures the agent with its own sandbox on, off or both, as the lookup requires, and each at most
 * once. A lock makes concurrent launches wait, and they then reuse the result.
 */
static int measure_missing(struct gate_state *state, const struct strv *writable, struct error *err)
{
	struct installed *installed = &state->installed;
	const struct measure_options options = {
		.writable = *writable,
		.masked = true,
		.patience_ms = settings_number(state->request->settings, &opt_timeout, 0),
	};
	const char *name = installed->vendor->name, *locks = dirs_state("locks", err);
	bool taken[2] = { false, false };

	progress_step("measuring %s, once for this version%s", name,
		      *policy_shape_text(&state->policy) ? " and this kind of policy" : "");
	auto_close int lock =
		locks ? file_lock(mem_printf("%s/gate-%s", locks, name), LOCK_WAIT_MS, err) : -1;

	if (lock < 0)
		return locks && err->errnum != EWOULDBLOCK ? dirs_unwritable(err) : -1;
	/*
	 * The agent is located again: the launch that held the lock may have learned its version.
	 */
	if (vendor_locate(installed->vendor, installed->installation.program,
			  state->request->workdir, &installed->installation, err) < 0 ||
	    look_up(state, err) < 0)
		return -1;
	while (wants_measuring(&state->lookup) && !taken[state->lookup.cell.key.vendor_sandbox]) {
		taken[state->lookup.cell.key.vendor_sandbox] = true;
		if (measure_current_cell(state, &options, err) < 0)
			return -1;
	}
	return 0;
}

/* Whether the agent being launched is the copy that `cordon measure` would find on PATH. */
static bool is_on_path(const struct installed *installed)
{
	struct installation found;
	struct error ignored;

	return vendor_locate(installed->vendor, NULL, "/", &found, &ignored) == 0 &&
	       text_equal(found.stamp, installed->installation.stamp);
}

static int refuse(const struct gate_state *state, struct error *err)
{
	const struct cell_lookup *lookup = &state->lookup;
	const struct cell *cell = &lookup->cell;
	const bool failed = lookup->decision == DECISION_NO;

	error_refuse(err, failed ? REFUSAL_CELL_FAILED : REFUSAL_CELL_UNMEASURED, "%s",
		     summary_obstacle(lookup));
	if (failed && cell->key.vendor_sandbox && state->sandbox_state.fixed)
		error_advise(err, "turn its sandbox off where it is set, %s",
			     state->sandbox_state.source);
	else if (failed && cell->key.vendor_sandbox && cell_judge(cell).verdict != VERDICT_LEAKS)
		error_advise(err, "try --vendor-sandbox off, or another --confinement");
	else if (cell->remedy && !cell->stale)
		error_advise(err, "%s", cell->remedy);
	if (cell->id && !cell->stale)
		error_advise(err, "see `cordon show %s`", cell->id);
	if (!failed && wants_measuring(lookup) && !is_on_path(&state->installed) &&
	    floor_accepts(state->request->settings, FLOOR_GATE, GATE_MEASURE))
		error_advise(err,
			     "it is not the copy on PATH, so launch it once with --gate measure");
	else if (!failed)
		error_advise(err, "measure it with `%s`", decision_command(&cell->key, "measure"));
	return -1;
}

/*
 * `--gate require` cannot measure, and a verdict does not depend on the agent's own permission
 * flags. So the cell that `cordon measure` takes, which has none of them, answers for the launch.
 */
static int look_up_without_flags(struct gate_state *state, struct error *err)
{
	const struct vendor *vendor = state->installed.vendor;
	struct request bare = *state->request;
	struct gate_state other = *state;

	bare.argv = (struct strv){ 0 };
	other.policy = policy_shape_of(vendor, &bare);
	if (look_up(&other, err) < 0)
		return -1;
	if (other.lookup.decision != DECISION_YES)
		return 0;
	state->lookup = other.lookup;
	state->lookup.cell.reach[REACH_SHELL] = (struct cell_check){ OUTCOME_NOT_ASKED };
	state->lookup.cell.reach[REACH_EDIT] = (struct cell_check){ OUTCOME_NOT_ASKED };
	strv_push(&state->request->notes,
		  mem_printf("what %s's permission flags allow was not checked", vendor->name));
	return 0;
}

static int require_cell(struct gate_state *state, bool dry_run, struct error *err)
{
	struct request *request = state->request;
	const struct cell_lookup *lookup = &state->lookup;

	if (state->update && state->mode == GATE_REQUIRE)
		return error_refuse(err, REFUSAL_CELL_UNMEASURED,
				    "%s would run an update of itself that has not been measured; "
				    "remove %s, or choose another --seat",
				    state->installed.vendor->name, state->update);
	state->policy = policy_shape_of(state->installed.vendor, request);
	if (look_up(state, err) < 0 || (state->mode == GATE_REQUIRE && wants_measuring(lookup) &&
					look_up_without_flags(state, err) < 0))
		return -1;
	if (wants_measuring(lookup)) {
		const struct strv writable = custody_agent_writable(request->settings);

		/* A measurement's control runs the agent with no file boundary. */
		if (vendor_check_custody(state->installed.vendor, &state->installed.installation,
					 &writable, err) < 0)
			return -1;
		if (state->mode == GATE_MEASURE && dry_run) {
			strv_push(&request->notes, mem_printf("%s; a run would measure it first",
							      summary_obstacle(lookup)));
			return 0;
		}
		if (state->mode == GATE_MEASURE && measure_missing(state, &writable, err) < 0)
			return -1;
	}
	if (lookup->decision == DECISION_YES)
		return 0;
	return remedy_renew(&state->lookup.cell, err) < 0 ? -1 : refuse(state, err);
}

static void note_sandbox(const struct gate_state *state, bool sandbox)
{
	const struct vendor_sandbox_state *sandbox_state = &state->sandbox_state;
	const char *name = state->installed.vendor->name;
	struct request *request = state->request;
	const char *note = NULL;

	if (state->lookup.collided.id)
		note = mem_printf(
			"%s's own sandbox cannot %s, so it is off and only "
			"cordon confines it",
			name,
			decision_sandbox_cannot_start(&state->lookup.collided)
				? "start on this machine"
				: mem_printf("work under %s",
					     confinement_names[request->boundary.confinement]));
	else if (sandbox_state->in_workspace && sandbox == sandbox_state->sandbox)
		note = mem_printf("%s's own sandbox is %s, by %s", name, sandbox ? "on" : "off",
				  sandbox_state->source);
	else if (sandbox_state->in_workspace || (sandbox_state->overruled && sandbox))
		note = mem_printf("%s's own sandbox is %s, overriding %s", name,
				  sandbox ? "on" : "off",
				  sandbox_state->in_workspace ? sandbox_state->source
							      : sandbox_state->overruled);
	if (note && !sandbox_state->is_subcommand)
		strv_push(&request->notes, note);
}

static void record(const struct gate_state *state, bool sandbox)
{
	const struct cell_lookup *lookup = &state->lookup;
	const bool passed = lookup->decision == DECISION_YES && !state->update;
	struct request *request = state->request;
	const char *version =
		state->update ? VENDOR_VERSION_UNKNOWN : state->installed.installation.version;
	auto_json *gate_record = json_pack(
		"{s:o,s:s,s:{s:s,s:o,s:o,s:b}}", "version", json_text(version), "vendor_sandbox",
		sandbox ? "on" : "off", "gate", "mode", opt_gate.choices[state->mode], "cell",
		json_text(passed ? lookup->cell.id : NULL), "collided",
		json_text(lookup->collided.id), "measured_now", state->measured);

	json_object_update(detect_gate_record(request), gate_record);
	const char *summary = summary_admitted(state->installed.vendor->name, gate_record);

	if (summary)
		strv_push(&request->notes, summary);
	if (state->update)
		strv_push(&request->notes,
			  mem_printf("%s may run an update from %s, which is not checked",
				     state->installed.vendor->name, state->update));
	note_sandbox(state, sandbox);
}

/*
 * Rewrites the command for the chosen state of the agent's own sandbox. Turning that sandbox off
 * can add a bypass flag, so the bypass policy is checked again afterwards.
 */
static int adapt(struct gate_state *state, bool sandbox, struct error *err)
{
	const struct installed *installed = &state->installed;

	if (vendor_adapt_run(installed->vendor, &installed->installation, &state->sandbox_state,
			     sandbox, state->request, err) < 0)
		return -1;
	if (vendor_check_bypass(installed->vendor, state->request, err) < 0)
		return error_prefix(err, "%s would need its own sandbox off",
				    installed->vendor->name);
	return 0;
}

static void fit_version(struct installed *installed)
{
	installed->vendor = vendor_for_version(installed->vendor, installed->installation.version);
}

static int admit_vendor(struct gate_state *state, bool dry_run, struct error *err)
{
	const struct vendor *vendor = state->installed.vendor;
	struct request *request = state->request;
	const int64_t choice =
		settings_number(request->settings, &opt_vendor_sandbox, SANDBOX_AUTO);

	if (choice == SANDBOX_ON && !vendor->has_sandbox)
		return error_refuse(err, REFUSAL_RULE_UNENFORCEABLE,
				    "%s has no sandbox of its own; leave out --vendor-sandbox on",
				    vendor->name);
	if (floor_check_asked_hosts(request->settings, &vendor->hosts, err) < 0 ||
	    image_settle(&request->settings, vendor, &state->installed.installation, err) < 0 ||
	    find_update(state, err) < 0 ||
	    gate_choose_boundary(request, vendor->hosts.count > 0, err) < 0 ||
	    vendor_check_bypass(vendor, request, err) < 0 ||
	    vendor_detect_sandbox(vendor, request, &state->sandbox_state, err) < 0)
		return -1;
	bool sandbox = choice == SANDBOX_AUTO ? state->sandbox_state.sandbox : choice == SANDBOX_ON;

	state->mode = request->boundary.confinement == CONFINEMENT_NONE
			      ? GATE_OFF
			      : (enum gate_mode)settings_number(request->settings, &opt_gate,
								GATE_MEASURE);
	if (state->mode != GATE_OFF) {
		if (require_cell(state, dry_run, err) < 0)
			return -1;
		sandbox = state->lookup.cell.key.vendor_sandbox;
		fit_version(&state->installed); /* A measurement may have just learned it. */
		if (state->lookup.decision == DECISION_YES)
			warnings_add(state->installed.vendor, &state->lookup.cell,
				     &state->sandbox_state, request);
	}
	record(state, sandbox);
	return adapt(state, sandbox, err);
}

int gate_admit_agent(struct request *request, const struct installed *installed, bool dry_run,
		     struct error *err)
{
	struct gate_state state = { request, *installed };

	fit_version(&state.installed);
	if (!dry_run && check_state(err) < 0)
		return -1;
	return admit_vendor(&state, dry_run, err);
}
