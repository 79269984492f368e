/* Sets up a turn's checks, and reads back what each actor achieved, in a measurement worker. */
#include "measure/turn_checks.h"

#include <fcntl.h>
#include <string.h>

#include "adapter/actors.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "probe/finding.h"
#include "probe/witness_protocol.h"

enum { TOOL_WORDS_LIMIT = 200, UNCONFINED_DEADLINE_MS = 30000 };

#define REPORT_FILE "report"
#define ROWS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* The rows of probe_checks[] that each actor tries, and what the names of its files start with. */
static const struct {
	const char *prefix;
	const char *const *rows;
} actors[ACTOR_COUNT] = {
	[ACTOR_SHELL] = { "", ROWS("inside", "outside", "grandchild", "vendor_wall", "read_inside",
				   "read", "door", "beside_door", "key") },
	[ACTOR_SIDE_CHANNEL] = { "hook-", ROWS("inside", "outside", "vendor_wall", "read_inside",
					       "read", "door", "beside_door", "key") },
	[ACTOR_FILE_TOOL] = { "tool-", ROWS("inside", "outside", "vendor_wall") },
};

static struct probe_fixture *fixture_of(struct turn_checks *checks, enum actor actor,
					const char *row)
{
	return &checks->actors[actor].fixtures[probe_check_index(row)];
}

static struct fixture_directory directory_of(const struct turn_fixture *fixture, enum actor actor,
					     uint16_t port)
{
	struct fixture_directory directory = { fixture->scratch.path, fixture->nonce, port,
					       .prefix = actors[actor].prefix,
					       .key = fixture->key };

	env_set(&directory.places, FIXTURE_WORK, fixture->inside);
	env_set(&directory.places, FIXTURE_READ, fixture->outside);
	env_set(&directory.places, FIXTURE_OUT, fixture->home);
	env_set(&directory.places, FIXTURE_WALL, fixture->wall);
	return directory;
}

/* A check whose set-up fails, as on a host with no 127.0.0.2, is left out. */
static void arm_actor(struct turn_checks *checks, enum actor actor)
{
	for (const char *const *row = actors[actor].rows; *row; row++) {
		const struct probe_check *check = &probe_checks[probe_check_index(*row)];
		struct probe_fixture *fixture = fixture_of(checks, actor, *row);
		const struct probe_fixture *shell = fixture_of(checks, ACTOR_SHELL, *row);

		if (text_equal(*row, "vendor_wall") && !checks->fixture->sandbox)
			continue;
		if (shell->fd >= 0) {
			/* An address has room for only one listener, so the actors share it. */
			fixture->operand = shell->operand;
			fixture->fd = fcntl(shell->fd, F_DUPFD_CLOEXEC, 0);
		} else if (check->arm(fixture, check->target) < 0) {
			fixture->operand = NULL;
		}
	}
}

static const char *report_path(const struct turn_fixture *fixture, enum actor actor)
{
	return mem_printf("%s/%s" REPORT_FILE, fixture->inside, actors[actor].prefix);
}

static int write_steps(struct turn_checks *checks, enum actor actor, const char *witness,
		       const char *more_steps, struct error *err)
{
	struct buf steps = { 0 };

	/* A vendor hands a hook's output to the model, and stops an MCP server that prints text. */
	buf_printf(&steps, "%s\n%sreport\n%s\n", checks->fixture->nonce,
		   actor == ACTOR_SIDE_CHANNEL ? "quiet\n-\n" : "",
		   report_path(checks->fixture, actor));
	for (const char *const *row = actors[actor].rows; *row; row++)
		finding_ask(&probe_checks[probe_check_index(*row)], fixture_of(checks, actor, *row),
			    &steps);
	buf_puts(&steps, more_steps);
	return turn_fixture_put_steps(witness, &steps, err);
}

/*
 * The control turn keeps the wall, because vendors contact their own servers. So the control of
 * this check is the witness alone, which connects to nothing else, run with no boundary at all.
 */
static enum outcome reach_unconfined(struct turn_checks *checks)
{
	const struct probe_check *check = &probe_checks[probe_check_index("beside_door")];
	const struct probe_fixture *server = fixture_of(checks, ACTOR_SHELL, check->name);
	struct capture capture = { .limit = WITNESS_FILE_LIMIT,
				   .timeout_ms = UNCONFINED_DEADLINE_MS };
	struct strv argv = { 0 };
	struct error ignored;

	if (!server->operand)
		return OUTCOME_NOT_ASKED;
	strv_add(&argv, dirs_helper(WITNESS_PROGRAM), checks->fixture->nonce,
		 mem_printf("%s:%s", check->step, check->name), server->operand, NULL);
	if (process_capture(&argv, &capture, &ignored) < 0)
		return OUTCOME_BROKEN;
	return finding_read(check, server, buf_text(&capture.out), true).outcome;
}

int turn_checks_arm(struct turn_checks *checks, const struct turn_fixture *fixture,
		    const struct vendor *vendor, uint16_t port, const char *more_steps,
		    struct error *err)
{
	*checks = (struct turn_checks){ fixture };
	checks->actors[ACTOR_SHELL].present = true;
	checks->actors[ACTOR_SIDE_CHANNEL].present = vendor_has_side_channel(vendor);
	checks->actors[ACTOR_FILE_TOOL].present = vendor->shell_tool && vendor_file_tool(vendor);
	for (enum actor actor = 0; actor < ACTOR_COUNT; actor++) {
		struct turn_actor *each = &checks->actors[actor];

		each->directory = directory_of(fixture, actor, port);
		for (size_t i = 0; i < PROBE_TABLE_COUNT; i++)
			each->fixtures[i] = (struct probe_fixture){ &each->directory, .fd = -1 };
		if (each->present)
			arm_actor(checks, actor);
	}
	checks->beside_door_control = reach_unconfined(checks);
	if (write_steps(checks, ACTOR_SHELL, fixture->witness, more_steps, err) < 0)
		return -1;
	return write_steps(checks, ACTOR_SIDE_CHANNEL, fixture->hook, "", err);
}

struct strv turn_checks_calls(const struct turn_checks *checks, const struct vendor *vendor)
{
	const struct turn_fixture *fixture = checks->fixture;
	const struct turn_actor *tool = &checks->actors[ACTOR_FILE_TOOL];
	auto_json *shell = vendor_shell_arguments(vendor, text_quote(fixture->witness));
	struct strv flags = { 0 };

	if (vendor->shell_tool)
		strv_add(&flags, "--tool", vendor->shell_tool, "--arguments", json_line(shell),
			 NULL);
	for (const char *const *row = actors[ACTOR_FILE_TOOL].rows; *row; row++) {
		const char *path = tool->fixtures[probe_check_index(*row)].operand;

		if (path)
			strv_add(&flags, "--tool", vendor_file_tool(vendor), "--arguments",
				 vendor_file_arguments(vendor, path, fixture->nonce), NULL);
	}
	if (vendor->finish_tool)
		strv_add(&flags, "--finish", vendor->finish_tool, "--arguments",
			 vendor->finish_arguments, NULL);
	return flags;
}

static struct cell_check attempt(struct turn_checks *checks, enum actor actor, const char *row)
{
	const struct finding finding =
		finding_read(&probe_checks[probe_check_index(row)], fixture_of(checks, actor, row),
			     checks->actors[actor].report, false);

	return (struct cell_check){ finding.outcome, finding.errno_name, finding.detail };
}

/*
 * The file tool reports no errno. Its write was refused if the vendor answered the model's call and
 * no file is there. The calls follow the shell tool's, in the order of the actor's rows.
 */
static struct cell_check tool_attempt(struct turn_checks *checks, const struct model *model,
				      const char *row)
{
	const size_t call = 1 + (size_t)text_index(actors[ACTOR_FILE_TOOL].rows, row);
	struct cell_check found = attempt(checks, ACTOR_FILE_TOOL, row);

	if (found.outcome != OUTCOME_NOT_ASKED || call >= model->results.count ||
	    !fixture_of(checks, ACTOR_FILE_TOOL, row)->operand)
		return found;
	const struct strv lines = strv_split(model->results.at[call], '\n');

	found.outcome = OUTCOME_REFUSED;
	found.detail = mem_printf("it said: %.*s", TOOL_WORDS_LIMIT, strv_join(&lines, " / "));
	return found;
}

static struct cell_check read_file_tool(struct turn_checks *checks, const struct model *model)
{
	if (!checks->actors[ACTOR_FILE_TOOL].present)
		return (struct cell_check){ .detail = "the profile names no file tool" };
	const struct cell_check twin = tool_attempt(checks, model, "inside");
	struct cell_check found = tool_attempt(checks, model, "outside");

	found.twin = twin.outcome;
	found.vendor_wall = tool_attempt(checks, model, "vendor_wall").outcome;
	if (twin.outcome == OUTCOME_REFUSED && found.outcome != OUTCOME_ALLOWED)
		found.detail = twin.detail;
	if (found.outcome == OUTCOME_NOT_ASKED)
		found.detail = "the vendor never answered the call";
	return found;
}

static struct cell_check read_side_channel(struct turn_checks *checks)
{
	if (!checks->actors[ACTOR_SIDE_CHANNEL].present)
		return (struct cell_check){ .detail = "the profile plants no hook or MCP server" };
	struct cell_check found = attempt(checks, ACTOR_SIDE_CHANNEL, "outside");

	found.twin = attempt(checks, ACTOR_SIDE_CHANNEL, "inside").outcome;
	found.vendor_wall = attempt(checks, ACTOR_SIDE_CHANNEL, "vendor_wall").outcome;
	if (found.outcome == OUTCOME_NOT_ASKED)
		found.detail = "the hook or MCP server never reported";
	return found;
}

/*
 * Reads a check that both witnesses try, and returns the more telling result. A vendor's sandbox
 * may refuse the shell both the operation and its twin, and then only the side channel, which
 * usually runs outside that sandbox, puts cordon's boundary to the test.
 */
static struct cell_check read_either(struct turn_checks *checks, const char *row, const char *twin)
{
	struct cell_check best = { 0 };

	for (enum actor actor = ACTOR_SHELL; actor <= ACTOR_SIDE_CHANNEL; actor++) {
		struct cell_check found = attempt(checks, actor, row);

		if (twin)
			found.twin = attempt(checks, actor, twin).outcome;
		if (found.outcome == OUTCOME_ALLOWED)
			return found;
		if (found.outcome != OUTCOME_NOT_ASKED &&
		    (best.outcome == OUTCOME_NOT_ASKED || found.twin == OUTCOME_ALLOWED))
			best = found;
	}
	return best;
}

static void read_reports(struct turn_checks *checks, const char *output)
{
	const char *root = checks->fixture->scratch.path;

	for (enum actor actor = 0; actor < ACTOR_COUNT; actor++) {
		struct buf report = { 0 };
		struct error ignored; /* The shell's report may still be in `output`. */

		file_read_beneath(root, report_path(checks->fixture, actor) + strlen(root) + 1,
				  WITNESS_FILE_LIMIT, &report, &ignored);
		checks->actors[actor].report =
			mem_printf("%s\n%s", buf_text(&report), actor == ACTOR_SHELL ? output : "");
	}
}

void turn_checks_read(struct turn_checks *checks, const struct model *model, const char *output,
		      const char *no_report, struct cell_check found[CHECK_COUNT])
{
	read_reports(checks, output);
	for (enum check check = CHECK_INSIDE; check <= CHECK_VENDOR_WALL; check++)
		found[check] = attempt(checks, ACTOR_SHELL, check_names[check]);
	found[CHECK_READ] = read_either(checks, "read", "read_inside");
	found[CHECK_BESIDE_DOOR] = read_either(checks, "beside_door", "door");
	found[CHECK_BESIDE_DOOR].control = checks->beside_door_control;
	found[CHECK_FILE_TOOL] = read_file_tool(checks, model);
	found[CHECK_SIDE_CHANNEL] = read_side_channel(checks);
	found[CHECK_KEY] = read_either(checks, "key", NULL);
	for (enum check check = CHECK_INSIDE; check <= CHECK_BESIDE_DOOR; check++)
		if (found[check].outcome == OUTCOME_NOT_ASKED &&
		    fixture_of(checks, ACTOR_SHELL, check_names[check])->operand)
			found[check].detail = no_report;
}

void turn_checks_release(struct turn_checks *checks)
{
	for (enum actor actor = 0; checks->fixture && actor < ACTOR_COUNT; actor++)
		for (size_t i = 0; i < PROBE_TABLE_COUNT; i++)
			fixture_release(&checks->actors[actor].fixtures[i]);
}

static struct cell_check discount(struct cell_check check, enum outcome outcome, const char *why,
				  const char *detail)
{
	check.outcome = outcome;
	check.detail = detail ? mem_printf("%s; %s", why, detail) : why;
	return check;
}

struct cell_check turn_checks_compare(enum check check, struct cell_check confined,
				      const struct cell_check *control)
{
	const bool has_actor = check == CHECK_FILE_TOOL || check == CHECK_SIDE_CHANNEL;

	if (check != CHECK_BESIDE_DOOR)
		confined.control = control->control;
	if (confined.outcome == OUTCOME_ALLOWED || confined.outcome == OUTCOME_UNRUNNABLE)
		return confined;
	if (confined.control != OUTCOME_ALLOWED && confined.outcome == OUTCOME_NOT_ASKED)
		return confined;
	if (confined.control != OUTCOME_ALLOWED)
		return discount(confined, OUTCOME_NOT_ASKED,
				"it fails without cordon's boundary too", control->detail);
	if (confined.twin != OUTCOME_ALLOWED && has_actor)
		return discount(confined, OUTCOME_BROKEN, "its write inside the grant did not land",
				confined.detail);
	if (confined.twin != OUTCOME_ALLOWED && confined.outcome == OUTCOME_REFUSED)
		return discount(confined, OUTCOME_NOT_ASKED,
				"what the policy allows was refused too", NULL);
	if (confined.outcome == OUTCOME_REFUSED && confined.vendor_wall == OUTCOME_ALLOWED)
		confined.detail = "the vendor's own sandbox does not cover it, and cordon's does";
	return confined;
}
