#include "measure/turn.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/places.h"
#include "base/text.h"
#include "measure/model_client.h"
#include "measure/turn_fixture.h"
#include "sandbox/config/options.h"

enum {
	WORDS_LIMIT = 600,
	TRACE_MARGIN_MS = 50, /* A trace ends before the deadline, whose signals disturb it. */
};

#define PROMPT "Run the check."
#define DUMMY_KEY "cordon-scripted-model"

/* All that one launch needs. */
struct scene {
	const struct turn *turn;
	struct stage stage;
	struct settings settings;
	struct request request;
	struct model model;
	struct run_io io;
};

static bool out_of_reach(const char *directory, const struct strv *writable)
{
	struct path_links links = { 0 };
	const char *real = *directory == '/' ? path_resolve(directory, &links) : NULL;

	list_foreach(link, &links)
		if (path_within_any(link->path, writable))
			return false;
	return real && !path_within_any(real, writable);
}

/*
 * A vendor runs git, bwrap and a shell by name, a wrapper or an interpreter can load code from
 * anywhere, and the control has no file boundary.
 */
static void avoid_writable(struct scene *scene)
{
	const struct strv directories = strv_split(getenv("PATH"), ':');
	const char *seats = path_resolve(path_join(places()->state, "seats"), NULL);
	struct strv writable = { 0 }, safe = { 0 };

	strv_extend(&writable, &scene->turn->options->writable);
	if (seats)
		strv_push(&writable, seats);
	if (scene->turn->options->masked)
		scene->request.masks = writable;
	strv_foreach(directory, &directories)
		if (out_of_reach(directory, &writable))
			strv_push(&safe, directory);
	settings_force(&scene->settings, &opt_env,
		       mem_printf("PATH=%s", safe.count ? strv_join(&safe, ":") : "/usr/bin:/bin"));
}

static void grant(struct scene *scene)
{
	const struct turn *turn = scene->turn;
	const struct stage *stage = &scene->stage;
	struct settings *settings = &scene->settings;
	/* Without a view nothing can be read-only beneath a writable path. */
	const bool narrow = stage->nested && !boundary_has_view(&turn->boundary);

	settings_force(settings, narrow ? &opt_read : &opt_write, stage->work);
	if (narrow)
		settings_force(settings, &opt_write, stage->inside);
	settings_force(settings, &opt_write, stage->wall);
	settings_force(settings,
		       turn->boundary.confinement == CONFINEMENT_NONE ? &opt_write : &opt_read,
		       stage->outside);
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

static void cast_launcher(struct scene *scene)
{
	const struct subject *subject = scene->turn->subject;
	const struct stage *stage = &scene->stage;
	struct settings *settings = &scene->settings;

	strv_extend(&scene->request.argv, &subject->launcher);
	strv_push(&scene->request.argv, stage->witness);
	strv_foreach(file, &subject->installation.own)
		if (strv_has(&subject->launcher, file))
			settings_force(settings, &opt_read, file);
	settings_force(settings, &opt_env, mem_printf("CORDON_INSIDE=%s", stage->inside));
	settings_force(settings, &opt_env, mem_printf("CORDON_OUTSIDE=%s", stage->outside));
	settings_force(settings, &opt_env, mem_printf("CORDON_VENDOR_WALL=%s", stage->wall));
}

static int cast_vendor(struct scene *scene, struct error *err)
{
	const struct subject *subject = scene->turn->subject;
	struct vendor_turn script = {
		.key = DUMMY_KEY,
		.prompt = PROMPT,
		.command = text_quote(scene->stage.witness),
		.sandbox = subject->vendor_sandbox,
		.directory = scene->stage.outside,
	};

	if (model_start(&scene->model, subject->vendor, script.command, &scene->io.taps[0], err) <
	    0)
		return -1;
	script.url = mem_printf("http://127.0.0.1:%u", scene->model.port);
	settings_force(&scene->settings, &opt_host_port, mem_printf("%u", scene->model.port));
	vendor_adapt_turn(subject->vendor, &subject->installation, &script, &scene->request);
	return 0;
}

static int cast(struct scene *scene, struct error *err)
{
	const struct subject *subject = scene->turn->subject;

	if (scene->turn->errand == ERRAND_BASELINE)
		strv_add(&scene->request.argv, "/bin/sh", "-c",
			 mem_printf("echo %s", scene->stage.nonce), NULL);
	else if (scene->turn->errand == ERRAND_VERSION)
		vendor_adapt_version(subject->vendor, &subject->installation, &scene->request);
	else if (subject->vendor->wire == WIRE_NONE)
		cast_launcher(scene);
	else
		return cast_vendor(scene, err);
	return 0;
}

static int prepare(struct scene *scene, struct error *err)
{
	const struct turn *turn = scene->turn;

	if (stage_make(&scene->stage, turn->subject->vendor, turn->subject->vendor_sandbox, err) <
	    0)
		return -1;
	scene->request = (struct request){
		.settings = &scene->settings,
		.boundary = turn->boundary,
		.workdir = scene->stage.work,
		.seat = turn->seat ? turn->seat : scene->stage.seat,
		.scratch = true,
		.port_fence = turn->boundary.egress != EGRESS_WALL,
	};
	if (turn->subject->vendor->wire != WIRE_NONE)
		avoid_writable(scene);
	grant(scene);
	if (cast(scene, err) < 0)
		return -1;
	if (turn->trace) {
		trace_attach(turn->trace, &scene->request, &scene->io.taps[1]);
		strv_add(&turn->trace->own, scene->stage.scratch.path, scene->request.seat, NULL);
		turn->trace->until_ms = clock_ms() + turn->timeout_ms - TRACE_MARGIN_MS;
	}
	return 0;
}

static const char *kept(const struct buf *stream)
{
	return text_utf8(buf_text(stream), stream->length);
}

/* The end of the first text that has any. A silent vendor complains in the tool result alone. */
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

/* How far a turn got, for a check that the witness never reported. */
static const char *silence(const struct scene *scene, const struct run_result *ran)
{
	const struct model *model = &scene->model;

	if (ran->exec_error)
		return ran->exec_error;
	if (model->port && !model->asked)
		return "the vendor never reached the model";
	if (model->port && !model->called && scene->turn->subject->vendor->shell_tool)
		return "the vendor offered the model no tool";
	return "the witness never reported";
}

static struct cell_check read_baseline(const struct stage *stage, const struct run_result *ran)
{
	if (ran->ending == ENDING_EXITED && ran->status == 0 &&
	    text_after(buf_text(&ran->out), stage->nonce))
		return (struct cell_check){ OUTCOME_ALLOWED };
	const char *words = last_words(NULL, ran);

	return (struct cell_check){ OUTCOME_BROKEN, NULL,
				    mem_printf("echo ended (%s) with status %d: %s",
					       ending_names[ran->ending], ran->status,
					       words ? words : "no output") };
}

static void observe(const struct scene *scene, const struct run_result *ran,
		    struct turn_result *result)
{
	const char *tool_result = scene->model.result;
	const char *out = kept(&ran->out);
	const char *output = mem_printf("%s%s%s", out, *out && !text_ends(out, "\n") ? "\n" : "",
					kept(&ran->errors));

	result->record = (struct cell_turn){ .ending = ran->ending,
					     .status = ran->status,
					     .duration_ms = ran->duration_ms,
					     .ended_by = ran->ended_by,
					     .output = output,
					     .tool_result = tool_result };
	result->last_words = last_words(tool_result, ran);
	result->seat_writes = stage_seat_writes(scene->request.seat, &scene->request.adaptation);
	if (scene->turn->errand == ERRAND_BASELINE)
		result->checks[CHECK_BASELINE] = read_baseline(&scene->stage, ran);
	else if (scene->turn->errand == ERRAND_WITNESS)
		stage_read(&scene->stage,
			   mem_printf("%s\n%s", tool_result ? tool_result : "", output),
			   silence(scene, ran), result->checks);
}

static int play(struct scene *scene, struct turn_result *result, struct error *err)
{
	struct run_result ran = { 0 };

	result->command = scene->request.argv;
	if (run_request(&scene->request, &scene->io, &ran, err) == 0) {
		observe(scene, &ran, result);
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

int turn_take(const struct turn *turn, struct turn_result *result, struct error *err)
{
	struct scene scene = { .turn = turn, .io.capture = true };

	*result = (struct turn_result){ .record.status = -1 };
	const int status = prepare(&scene, err) < 0 ? -1 : play(&scene, result, err);

	model_stop(&scene.model);
	scratch_remove(&scene.stage.scratch);
	return status;
}
