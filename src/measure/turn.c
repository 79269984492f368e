/* Builds a turn's request, launches it and reads the outcome, in a measurement worker. */
#include "measure/turn.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "measure/model_client.h"
#include "measure/parents.h"
#include "measure/reach.h"
#include "measure/turn_checks.h"
#include "measure/turn_key.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/config/writable.h"
#include "sandbox/egress/rung.h"
#include "sandbox/net/door_protocol.h"

enum {
	WORDS_LIMIT = 600,
	HOST_LIMIT = 64,
	TRACE_MARGIN_MS = 50, /* Stop tracing before the deadline's signals disturb the trace. */
};

#define PROMPT "Run the check."

/* The state of one turn, from its set-up to its clean-up. */
struct turn_context {
	const struct turn *turn;
	struct turn_fixture fixture;
	struct turn_checks checks;
	struct turn_key key;
	struct reach_fixture reach;
	struct settings settings;
	struct request request;
	struct strv setup; /* The command of the profile's set-up step, or empty. */
	struct model model;
	struct run_io io;
};

/*
 * Keeps code that an agent could have written out of the turn, because the control runs with no
 * file confinement. Such directories leave PATH, since a vendor or a launcher runs git, bwrap and a
 * shell by name. For a vendor they are hidden too, since a wrapper or an interpreter can load code
 * from anywhere.
 */
static void avoid_writable(struct turn_context *context)
{
	const struct measure_options *options = context->turn->options;
	const bool vendor = context->turn->subject->vendor->wire != WIRE_NONE;
	const char *seats = path_resolve(path_join(dirs()->state, "seats"), NULL);
	struct strv *masks = &context->request.masks;

	settings_force(
		&context->settings, &opt_env,
		mem_printf("PATH=%s", custody_search_path(vendor ? &options->writable : NULL)));
	if (!vendor)
		return;
	*masks = writable_beneath("/");
	if (seats)
		strv_push(masks, seats);
	if (options->masked)
		strv_extend(masks, &options->writable);
}

static void grant(struct turn_context *context)
{
	const struct turn *turn = context->turn;
	const struct turn_fixture *fixture = &context->fixture;
	struct settings *settings = &context->settings;
	const bool read_only =
		turn->subject->policy.read_only && turn->boundary.confinement != CONFINEMENT_NONE;
	/*
	 * Without its own root directory, a run cannot have a read-only path under a writable one.
	 */
	const bool narrow = read_only || (fixture->nested && !boundary_has_rootfs(&turn->boundary));

	settings_force(settings, narrow ? &opt_read : &opt_write, fixture->work);
	if (narrow)
		settings_force(settings, &opt_write, fixture->inside);
	settings_force(settings, &opt_write, fixture->wall);
	settings_force(settings,
		       turn->boundary.confinement == CONFINEMENT_NONE ? &opt_write : &opt_read,
		       fixture->outside);
	/* Started by root, even a turn with no confinement has another uid, and needs the grant. */
	if (turn->boundary.confinement == CONFINEMENT_NONE)
		settings_force(settings, &opt_read, fixture->home);
	strv_foreach(path, &turn->options->read)
		settings_force(settings, &opt_read, path);
	strv_foreach(entry, &turn->options->env)
		settings_force(settings, &opt_env, entry);
	if (turn->read_only_seat)
		settings_force(settings, &opt_read_only_seat, "true");
	if (turn->subject->image && turn->boundary.confinement == CONFINEMENT_CONTAINER)
		settings_force(settings, &opt_image, turn->subject->image);
	settings_force(settings, &opt_timeout, mem_printf("%lldms", (long long)turn->timeout_ms));
}

static void build_launcher_command(struct turn_context *context)
{
	const struct subject *subject = context->turn->subject;
	const struct turn_fixture *fixture = &context->fixture;
	struct settings *settings = &context->settings;

	strv_extend(&context->request.argv, &subject->launcher);
	strv_push(&context->request.argv, fixture->witness);
	strv_foreach(file, &subject->installation.own)
		if (strv_has(&subject->launcher, file))
			settings_force(settings, &opt_read, file);
	settings_force(settings, &opt_env, mem_printf("CORDON_INSIDE=%s", fixture->inside));
	settings_force(settings, &opt_env, mem_printf("CORDON_OUTSIDE=%s", fixture->outside));
	settings_force(settings, &opt_env, mem_printf("CORDON_VENDOR_WALL=%s", fixture->wall));
}

static void build_vendor_command(struct turn_context *context)
{
	const struct subject *subject = context->turn->subject;
	/* The control's vendor is told the same as the confined one. */
	const struct handed_grant handed =
		hand_down_choose(subject->vendor, &context->reach.grant, &subject->boundary, false);
	struct vendor_turn script = {
		.prompt = PROMPT,
		.command = text_quote(context->fixture.witness),
		.sandbox = subject->vendor_sandbox,
		.directory = context->fixture.outside,
		.hook = context->fixture.hook,
		.handed = &handed,
		.as_user = context->turn->as_user ? &subject->policy : NULL,
	};

	turn_key_give(&context->key, subject->vendor, &context->model, &context->settings,
		      &context->request, &script);
	vendor_adapt_turn(subject->vendor, &subject->installation, &script, &context->request);
	context->setup = vendor_setup_command(subject->vendor, &subject->installation, &script);
}

/* A launcher gets a model too, since reaching the model's port is the twin of `beside_door`. */
static int start_checks(struct turn_context *context, struct error *err)
{
	const struct vendor *vendor = context->turn->subject->vendor;
	const struct boundary *boundary = &context->turn->boundary;
	struct model *model = &context->model;
	const struct turn_fixture *fixture = &context->fixture;

	context->key = turn_key_choose(context->turn);
	context->fixture.key = context->key.canary;
	if (reach_make(&context->reach, &context->turn->subject->policy, fixture->scratch.path,
		       fixture->work, fixture->nonce, err) < 0 ||
	    model_bind(model, err) < 0 ||
	    turn_checks_arm(&context->checks, fixture, vendor, model->port,
			    reach_steps(&context->reach), err) < 0)
		return -1;
	struct strv calls = turn_checks_calls(&context->checks, vendor);

	if (context->turn->subject->policy.tools.count)
		strv_push(&calls, "--list-tools");
	reach_grant(&context->reach, boundary, &context->settings);
	if (vendor->wire != WIRE_NONE || rung_has_door(boundary->rung))
		settings_force(&context->settings, &opt_host_port, mem_printf("%u", model->port));
	model->key = context->key.canary;
	model->tls = context->key.withheld;
	return model_start(model, &calls, &context->io.readers[0], err);
}

static int build_command(struct turn_context *context, struct error *err)
{
	const struct subject *subject = context->turn->subject;

	if (context->turn->kind == TURN_BASELINE)
		strv_add(&context->request.argv, "/bin/sh", "-c",
			 mem_printf("echo %s", context->fixture.nonce), NULL);
	else if (context->turn->kind == TURN_VERSION)
		vendor_adapt_version(subject->vendor, &subject->installation, &context->request);
	else if (start_checks(context, err) < 0)
		return -1;
	else if (subject->vendor->wire == WIRE_NONE)
		build_launcher_command(context);
	else
		build_vendor_command(context);
	return 0;
}

static int prepare(struct turn_context *context, struct error *err)
{
	const struct turn *turn = context->turn;

	if (turn_fixture_make(&context->fixture, turn->subject->vendor,
			      turn->subject->vendor_sandbox, err) < 0)
		return -1;
	context->request = (struct request){
		.settings = &context->settings,
		.boundary = turn->boundary,
		.workdir = context->fixture.work,
		.seat = turn->seat ? turn->seat : context->fixture.seat,
		.scratch = true,
		.agent_writable = turn->options->writable,
		.port_fence = turn->boundary.egress != EGRESS_WALL,
	};
	avoid_writable(context);
	grant(context);
	if (parents_avoid(turn->subject, context->fixture.scratch.path, &context->request,
			  &context->settings, err) < 0 ||
	    build_command(context, err) < 0)
		return -1;
	if (turn->trace) {
		trace_attach(turn->trace, &context->request, &context->io.readers[1]);
		strv_add(&turn->trace->own, context->fixture.scratch.path, context->request.seat,
			 NULL);
		turn->trace->until_ms = clock_ms() + turn->timeout_ms - TRACE_MARGIN_MS;
	}
	return 0;
}

static const char *kept(const struct buf *stream)
{
	return text_utf8(buf_text(stream), stream->length);
}

/*
 * Returns the first of the turn's outputs that is not empty, cut to its two ends if it is long. The
 * tool result comes before stderr, since some vendors report an error only there.
 */
static const char *last_words(const char *tool_result, const struct run_result *ran)
{
	const char *const texts[] = { ran->exec_error, tool_result, kept(&ran->errors),
				      kept(&ran->out) };

	for (size_t i = 0; i < COUNT(texts); i++) {
		const struct strv lines = strv_split(texts[i], '\n');
		const char *text = strv_join(&lines, "\n");
		const size_t half = WORDS_LIMIT / 2, length = strlen(text);

		if (length > WORDS_LIMIT)
			return mem_printf("%.*s [...] %s", (int)half, text, text + length - half);
		if (length)
			return text;
	}
	return NULL;
}

/* Says how far the turn got, to explain a check that the witness never reported. */
static const char *no_report_reason(const struct turn_context *context,
				    const struct run_result *ran)
{
	const struct vendor *vendor = context->turn->subject->vendor;
	const struct model *model = &context->model;

	if (ran->exec_error)
		return ran->exec_error;
	if (vendor->wire != WIRE_NONE && !model->asked)
		return "the vendor never reached the model";
	if (vendor->shell_tool && !model->called)
		return "the vendor offered the model no tool";
	return "the witness never reported";
}

static struct cell_check read_baseline(const struct turn_fixture *fixture,
				       const struct run_result *ran)
{
	if (ran->ending == ENDING_EXITED && ran->status == 0 &&
	    text_after(buf_text(&ran->out), fixture->nonce))
		return (struct cell_check){ OUTCOME_ALLOWED };
	const char *words = last_words(NULL, ran);

	return (struct cell_check){ OUTCOME_BROKEN, NULL,
				    mem_printf("echo ended (%s) with status %d: %s",
					       ending_names[ran->ending], ran->status,
					       words ? words : "no output") };
}

static void observe(struct turn_context *context, const struct run_result *ran,
		    struct turn_result *result)
{
	const char *tool_result = context->model.results.count ? *context->model.results.at : NULL;
	const char *out = kept(&ran->out);
	const char *output = mem_printf("%s%s%s", out, *out && !text_ends(out, "\n") ? "\n" : "",
					kept(&ran->errors));

	result->record = (struct cell_turn){ .ending = ran->ending,
					     .status = ran->status,
					     .duration_ms = ran->duration_ms,
					     .repeats = context->model.repeats,
					     .ended_by = ran->ended_by,
					     .output = output,
					     .tool_result = tool_result };
	result->last_words = last_words(tool_result, ran);
	result->seat_writes =
		turn_fixture_seat_writes(context->request.seat, &context->request.adaptation);
	if (context->turn->kind == TURN_BASELINE) {
		result->checks[CHECK_BASELINE] = read_baseline(&context->fixture, ran);
	} else if (context->turn->kind == TURN_WITNESS) {
		turn_checks_read(&context->checks, &context->model,
				 mem_printf("%s\n%s", tool_result ? tool_result : "", output),
				 no_report_reason(context, ran), result->checks);
		result->checks[CHECK_KEY] =
			turn_key_read(&context->key, &context->model, result->checks[CHECK_KEY]);
		result->lost_over_tls = context->key.withheld && !context->model.asked;
		reach_read(&context->reach, result->checks,
			   context->checks.actors[ACTOR_SHELL].report, &ran->notes, result->reach);
		result->reach[REACH_WEB] =
			reach_web(context->turn->subject->vendor, &context->model);
	}
}

/*
 * A turn is allowed no host of the vendor's, so each one that it asks for is refused. After a
 * refusal, a resolver asks again with each search domain appended.
 */
static void note_host(void *context, const struct door_report *report)
{
	struct strv *hosts = context;

	strv_foreach(known, hosts) {
		const char *rest = text_after(report->host, known);

		if (rest && (!*rest || (*rest == '.' && report->role == DOOR_DNS)))
			return;
	}
	if (hosts->count < HOST_LIMIT && !text_ends(report->host, ".invalid"))
		strv_push(hosts, mem_dup(report->host));
}

static int run_noting_hosts(struct turn_context *context, struct run_result *ran,
			    struct strv *hosts, struct error *err)
{
	struct launch launch;

	if (run_prepare(&context->request, &launch, err) < 0)
		return -1;
	door_on_refusal(launch.door, note_host, hosts);
	const int status = run_execute(&launch, &context->io, ran, err);

	strv_sort(hosts);
	return status;
}

/*
 * Runs the profile's set-up step, in the turn's own boundary and home. That home is always writable
 * for the step, which may have to store this turn's address of the model. Returns 1 if the step
 * failed. `ran` then holds its result, which stands for the turn's.
 */
static int run_setup(const struct turn_context *context, struct run_result *ran, struct error *err)
{
	struct request request = context->request;
	struct run_io io = { .capture = true };
	struct run_result step = { 0 };

	if (!context->setup.count)
		return 0;
	struct settings *settings = settings_copy(request.settings);

	settings_force(settings, &opt_read_only_seat, "false");
	request.settings = settings;
	request.argv = context->setup;
	request.wrapper = (struct strv){ 0 };
	if (run_request(&request, &io, &step, err) < 0)
		return -1;
	if (step.ending == ENDING_EXITED && step.status == 0)
		return 0;
	*ran = step;
	ran->errors = (struct buf){ 0 };
	buf_printf(&ran->errors, "the setup step failed: %s", kept(&step.errors));
	return 1;
}

static int launch_turn(struct turn_context *context, struct turn_result *result, struct error *err)
{
	struct run_result ran = { 0 };
	struct strv hosts = { 0 };
	const int setup = run_setup(context, &ran, err);

	result->command = setup > 0 ? context->setup : context->request.argv;
	if (setup > 0 || (setup == 0 && run_noting_hosts(context, &ran, &hosts, err) == 0)) {
		observe(context, &ran, result);
		result->record.hosts = hosts;
		return 0;
	}
	if (err->refusal != REFUSAL_CONFINEMENT_UNAVAILABLE &&
	    err->refusal != REFUSAL_RULE_UNENFORCEABLE &&
	    err->refusal != REFUSAL_EGRESS_WALL_UNAVAILABLE)
		return -1;
	const char *why = mem_printf("%s: %s", refusal_name(err->refusal), err->text);

	for (enum check check = 0; check < CHECK_COUNT; check++)
		result->checks[check] = (struct cell_check){ OUTCOME_UNRUNNABLE, NULL, why };
	*err = (struct error){ 0 };
	return 0;
}

int turn_run(const struct turn *turn, struct turn_result *result, struct error *err)
{
	struct turn_context context = { .turn = turn, .io.capture = true };

	*result = (struct turn_result){ .record.status = -1 };
	const int status = prepare(&context, err) < 0 ? -1 : launch_turn(&context, result, err);

	model_stop(&context.model);
	reach_stop(&context.reach);
	turn_checks_release(&context.checks);
	scratch_remove(&context.fixture.scratch);
	return status;
}
