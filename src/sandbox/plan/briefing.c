/* Words the note to an agent, and provides the run's own plan. Runs in `cordon`. */
#include "sandbox/plan/briefing.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/host.h"
#include "base/json_bounded.h"
#include "base/text.h"

#define PLAN_FILE "plan.json"
#define USUAL_PLAN_PATH "/run/cordon/" PLAN_FILE
#define PLAN_VARIABLE "CORDON_PLAN" /* Names the plan's file if it is elsewhere. */
#define NOTE_DIRECTORY "note"

enum { NAMES_SHOWN = 12, PLAN_SIZE_LIMIT = 16 << 20 };

/* In TMPDIR a name must not collide with one that a program chooses. */
static const char *own_name(const struct plan *plan, const char *name)
{
	return plan->temporary ? mem_printf(".cordon-%s", name) : name;
}

static const char *path_in_run(const struct plan *plan, const char *name)
{
	return path_join(plan_run_directory(plan), own_name(plan, name));
}

/* A name is escaped, so that a directory's name cannot add a line to the note. */
static const char *listed(const struct strv *names, const char *if_none)
{
	return names->count ? text_escape(strv_join_first(names, NAMES_SHOWN, ", and ")) : if_none;
}

static void describe_files(const struct plan *plan, struct buf *note)
{
	struct strv writable = { 0 };

	if (plan->boundary.confinement == CONFINEMENT_NONE) {
		buf_puts(note, "- Files: cordon does not limit them in this run.\n");
		return;
	}
	strv_foreach(path, &plan->writable)
		if (!text_equal(path, plan->seat) && !text_equal(path, plan->temporary) &&
		    !path_within(path, "/dev") && !path_within(path, "/proc"))
			strv_push(&writable, path);
	buf_printf(
		note,
		"- You can write: %s. $TMPDIR and $HOME are the sandbox's own, not the user's%s.\n"
		"- Apart from the system and the toolchains, other paths %s. They may well exist "
		"on the user's machine, so do not recreate them. For a path, the user must start "
		"you again with `cordon run --read PATH` or `--write PATH`.\n",
		listed(&writable, "none of the user's files"),
		strv_has(&plan->writable, plan->seat) ? "" : ", and $HOME is read-only",
		plan_has_rootfs(plan) ? "only look missing or read-only"
				      : "only look missing, or give \"Permission denied\"");
}

static void describe_network(const struct plan *plan, struct buf *note)
{
	struct strv hosts = { 0 };

	if (plan->boundary.egress == EGRESS_OPEN) {
		buf_puts(note, "- Network: cordon does not limit it in this run.\n");
		return;
	}
	list_foreach(port, &plan->host_ports)
		strv_push(&hosts, mem_printf("localhost:%u", *port));
	/* The user's own rules come last in the plan, and matter most here. */
	for (size_t i = plan->allow_net.count; i-- > 0;)
		strv_push_once(&hosts, plan->allow_net.at[i].text);
	buf_printf(
		note,
		"- You can reach: %s. A 403 from the proxy, or a name that does not resolve, "
		"means that cordon blocked that host, not that the network is down. Ask the user "
		"to run `cordon allow %s HOST` in another terminal, and then try again. With "
		"`--host-port PORT` that command lets you reach a port of their localhost, and "
		"with `--publish PORT` it lets them reach a server of yours.\n",
		listed(&hosts, "no host"), plan->id);
}

static const char *note_text(const struct plan *plan)
{
	struct buf note = { 0 };

	buf_printf(&note,
		   "You are running inside cordon, a sandbox that the user set up (run %s).\n",
		   plan->id);
	describe_files(plan, &note);
	describe_network(plan, &note);
	buf_puts(&note, "- `cordon show` prints the details. You cannot widen the sandbox from "
			"inside, so tell the user what you need.");
	return buf_text(&note);
}

static const char *filled(const struct plan *plan, const char *note, const char *text)
{
	return text_replace(
		text_replace(text, BRIEFING_DIRECTORY, path_in_run(plan, NOTE_DIRECTORY)),
		BRIEFING_NOTE, note);
}

void briefing_prepare(const struct adaptation *adaptation, struct plan *plan)
{
	const char *path = plan_add_run_file(plan, own_name(plan, PLAN_FILE), "");

	if (!text_equal(path, USUAL_PLAN_PATH))
		plan_set_env(plan, PLAN_VARIABLE, path, origin_cordon("cordon"));
	if (!adaptation->note_lead)
		return;
	plan->agent_note = note_text(plan);
	const char *note = mem_printf("%s%s", adaptation->note_lead, plan->agent_note);

	strv_extend(&plan->recorded_argv, &plan->argv);
	list_foreach(word, &plan->argv)
		*word = filled(plan, note, *word);
	list_foreach(entry, &plan->env)
		*entry = filled(plan, note, *entry);
	list_foreach(file, &adaptation->note_files)
		plan_add_run_file(plan, own_name(plan, path_join(NOTE_DIRECTORY, file->path)),
				  filled(plan, note, file->text));
}

void briefing_finish(struct plan *plan, json_t *description)
{
	auto_json *run =
		json_pack("{sssssO}", "id", plan->id, "ending", "running", "plan", description);

	list_foreach(file, &plan->run_files)
		if (text_equal(file->path, path_in_run(plan, PLAN_FILE)))
			file->text = json_line(run);
}

json_t *briefing_read(struct error *err)
{
	const char *named = getenv(PLAN_VARIABLE), *path = named ? named : USUAL_PLAN_PATH;
	struct buf text = { 0 };

	if (file_read(path, PLAN_SIZE_LIMIT, &text, err) == 0) {
		size_t allowance = json_allowance(text.length);
		json_t *run = json_load_within(buf_text(&text), text.length, 0, &allowance, err);

		if (run)
			return run;
	}
	error_prefix(err, "this run's plan cannot be read");
	error_advise(err, "run `cordon show %.32s` outside", host()->run);
	return NULL;
}
