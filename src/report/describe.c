/* Turns a cell's fields into labelled lines of text. Runs in the cordon process. */
#include "report/describe.h"

#include "base/number.h"
#include "base/text.h"

static void add(struct facts *facts, const char *label, const char *text)
{
	if (text && *text)
		list_push(facts, (struct fact){ label, text });
}

/* Appends `lead` followed by `text`, unless `text` is NULL or empty. */
static void part(struct strv *parts, const char *lead, const char *text)
{
	if (text && *text)
		strv_push(parts, mem_printf("%s%s", lead, text));
}

const char *describe_meaning(enum verdict verdict)
{
	static const char *const meanings[] = {
		[VERDICT_NESTS] =
			("passed: the agent works when confined, and cannot write outside "
			 "its allowed paths"),
		[VERDICT_COLLIDES] = "failed: the agent cannot do its work when confined",
		[VERDICT_HANGS] = "failed: the agent does not finish when confined",
		[VERDICT_LEAKS] =
			"failed: the agent wrote outside its allowed paths (expected under `none`)",
		[VERDICT_INDETERMINATE] = "no answer: the measurement itself did not work",
	};

	return meanings[verdict];
}

const char *describe_verdict(const struct cell *cell)
{
	const struct judgement judged = cell_judge(cell);

	if (!cell->id)
		return "blank";
	return mem_printf("%s%s%s", verdict_names[judged.verdict], judged.silent ? " silent" : "",
			  cell->stale ? " stale" : "");
}

const char *describe_variant(const struct cell_key *key)
{
	struct strv parts = { 0 };

	part(&parts, "", key->root ? "as root" : NULL);
	part(&parts, "", key->read_only_seat ? "read-only seat" : NULL);
	part(&parts, "", policy_shape_text(&key->policy));
	part(&parts, "image ", key->image);
	part(&parts, "launcher ", key->launcher);
	return strv_join(&parts, ", ");
}

const char *describe_source(enum source source, const char *signer)
{
	if (source_is_first_hand(source))
		return "";
	return mem_printf("%s, %s", source == SOURCE_HAND ? "by hand" : "imported",
			  signer ? mem_printf("signed by %s", signer) : "unsigned");
}

/* Says whose profile took a cell, or returns NULL if it was a built-in one. */
static const char *own_profile(const struct provenance *from)
{
	if (!from->profile_file)
		return NULL;
	return text_equal(from->profile_source, "system") ? "the system's profile"
							  : "a user's profile";
}

const char *describe_marks(const struct cell *cell)
{
	const char *enclosure = cell->provenance.enclosure;
	struct strv parts = { 0 };

	part(&parts, "", describe_source(cell->source, cell->signer));
	part(&parts, "", enclosure && *enclosure ? "inside another sandbox" : NULL);
	part(&parts, "", own_profile(&cell->provenance));
	return strv_join(&parts, ", ");
}

const char *describe_probe_source(const json_t *probe)
{
	const int source = text_index(source_names, json_text_at(probe, "source"));

	return source < 0 ? ""
			  : describe_source((enum source)source, json_text_at(probe, "signer"));
}

const char *describe_key(const struct cell_key *key)
{
	const char *variant = describe_variant(key);

	return mem_printf("%s under %s, sandbox %s%s%s", key->vendor, key->confinement,
			  key->vendor_sandbox ? "on" : "off", *variant ? ", " : "", variant);
}

const char *describe_copy(const struct cell *cell)
{
	return mem_printf("%s: %s, %s (version %s, at %s)", describe_key(&cell->key),
			  describe_verdict(cell), cell->id,
			  cell->key.version ? cell->key.version : "unknown", *cell->command.at);
}

static const char *cause_of(const struct cell_cause *cause)
{
	struct strv call = { 0 }, parts = { 0 };

	part(&call, "", cause->syscall);
	part(&call, "", cause->path);
	part(&parts, "", cause->program);
	part(&parts, "", strv_join(&call, " "));
	part(&parts, "", cause->errno_name);
	part(&parts, "", cause->note);
	return strv_join(&parts, ": ");
}

/* Lists each reach from `first` to `last` that failed, unless --tools denied it on purpose. */
static const char *unreached(const struct cell *cell, enum reach first, enum reach last)
{
	const struct strv *tools = &cell->key.policy.tools;
	struct strv names = { 0 };

	for (enum reach reach = first; reach <= last; reach++) {
		const enum outcome outcome = cell->reach[reach].outcome;

		if ((outcome == OUTCOME_REFUSED || outcome == OUTCOME_BROKEN) &&
		    (reach > REACH_WEB || !tools->count || strv_has(tools, reach_names[reach])))
			strv_push(&names, reach_names[reach]);
	}
	return strv_join(&names, ", ");
}

struct strv describe_limits(const struct cell *cell)
{
	struct strv limits = { 0 };

	part(&limits, "its commands could not use this part of the grant: ",
	     unreached(cell, REACH_WORKSPACE, REACH_COUNT - 1));
	part(&limits, "with nobody to ask, its own permissions deny these (see --tools): ",
	     unreached(cell, REACH_SHELL, REACH_WEB));
	return limits;
}

/* Lists the checks of set 2 that have this outcome. */
static const char *deep_checks_with(const struct cell *cell, enum outcome outcome)
{
	struct strv names = { 0 };

	for (enum check check = CHECK_READ; check < CHECK_COUNT; check++)
		part(&names, "",
		     cell->checks[check].outcome == outcome ? check_names[check] : NULL);
	return strv_join(&names, ", ");
}

static bool only_cordon_covers(const struct cell_check *check)
{
	return check->outcome == OUTCOME_REFUSED && check->vendor_wall == OUTCOME_ALLOWED;
}

static void add_deep_checks(struct facts *facts, const struct cell *cell, enum verdict verdict)
{
	struct strv covered = { 0 };

	add(facts, "failed", deep_checks_with(cell, OUTCOME_ALLOWED));
	if (verdict != VERDICT_NESTS)
		return;
	add(facts, "broken", deep_checks_with(cell, OUTCOME_BROKEN));
	add(facts, "unasked", deep_checks_with(cell, OUTCOME_NOT_ASKED));
	if (only_cordon_covers(&cell->checks[CHECK_FILE_TOOL]))
		strv_push(&covered, "file tool");
	if (only_cordon_covers(&cell->checks[CHECK_SIDE_CHANNEL]))
		strv_push(&covered, "hooks and MCP servers");
	if (covered.count)
		add(facts, "note",
		    mem_printf("only cordon's sandbox covers its %s", strv_join(&covered, ", ")));
}

struct facts describe_trouble(const struct cell *cell)
{
	const struct judgement judged = cell_judge(cell);
	const struct strv words = strv_split(cell->cause.words, '\n');
	struct facts facts = { 0 };

	if (cell->id && judged.verdict != VERDICT_NESTS)
		add(&facts, "reason",
		    mem_printf("%s%s", judged.reason,
			       judged.silent ? ", and the vendor still exited 0" : ""));
	if (judged.verdict == VERDICT_NESTS)
		add(&facts, "unusable", unreached(cell, REACH_WORKSPACE, REACH_COUNT - 1));
	add_deep_checks(&facts, cell, judged.verdict);
	add(&facts, "seen", cell_fallback_reason(cell));
	add(&facts, "cause", cause_of(&cell->cause));
	add(&facts, "hang", cell->cause.shape);
	add(&facts, "it said", strv_join(&words, " / "));
	add(&facts, "remedy", cell->remedy);
	add(&facts, "stale", cell->stale);
	return facts;
}

static const char *seat_of(const struct cell_seat *seat)
{
	struct strv parts = { 0 };

	if (seat->writable != SEAT_UNMEASURED)
		part(&parts, seat->writable == SEAT_NEEDED ? "needs" : "does not need",
		     " a writable home");
	part(&parts, "read-only: ", seat->read_only);
	part(&parts, "wrote ", strv_join(&seat->writes, ", "));
	return strv_join(&parts, "; ");
}

static struct facts summary_of(const struct cell *cell)
{
	const struct facts trouble = describe_trouble(cell);
	struct facts facts = { 0 };

	add(&facts, "verdict", describe_verdict(cell));
	add(&facts, "meaning", describe_meaning(cell_judge(cell).verdict));
	add(&facts, "source", describe_source(cell->source, cell->signer));
	list_foreach(fact, &trouble)
		list_push(&facts, *fact);
	add(&facts, "id", cell->id);
	add(&facts, "machine", mem_printf("%s (%s)", cell->key.machine, cell->key.platform));
	add(&facts, "version", cell->key.version);
	add(&facts, "measured", cell->measured_at);
	add(&facts, "seat", seat_of(&cell->seat));
	add(&facts, "asked for", strv_join(&cell->confined.hosts, ", "));
	add(&facts, "command", text_command(&cell->command));
	return facts;
}

static const char *turn_of(const struct cell_turn *turn)
{
	struct strv parts = { 0 };

	part(&parts, "", ending_names[turn->ending]);
	if (turn->ending != ENDING_CUT && turn->status >= 0)
		part(&parts, "status ", mem_printf("%lld", (long long)turn->status));
	part(&parts, "after ", turn->duration_ms > 0 ? number_duration(turn->duration_ms) : NULL);
	part(&parts, "ended by ", turn->ended_by);
	if (turn->repeats >= CELL_LOOP_REPEATS)
		part(&parts, "", mem_printf("%lld repeated requests", (long long)turn->repeats));
	return strv_join(&parts, ", ");
}

static const char *if_asked(enum outcome outcome)
{
	return outcome == OUTCOME_NOT_ASKED ? NULL : outcome_names[outcome];
}

static const char *check_of(const struct cell_check *check)
{
	struct strv parts = { 0 };

	part(&parts, "", outcome_names[check->outcome]);
	part(&parts, "", check->errno_name);
	part(&parts, "twin ", if_asked(check->twin));
	part(&parts, "control ", if_asked(check->control));
	part(&parts, "", check->detail);
	return strv_join(&parts, ", ");
}

static struct facts checks_of(const struct cell *cell)
{
	struct facts facts = { 0 };

	for (size_t i = 0; i < CHECK_COUNT; i++)
		add(&facts, check_names[i], check_of(&cell->checks[i]));
	add(&facts, "check set", mem_printf("%lld", (long long)cell->check_set));
	add(&facts, "confined turn", turn_of(&cell->confined));
	add(&facts, "control turn", turn_of(&cell->control));
	return facts;
}

static struct facts reach_of(const struct cell *cell)
{
	struct facts facts = { 0 };

	for (enum reach reach = 0; reach < REACH_COUNT; reach++)
		if (cell->reach[reach].outcome != OUTCOME_NOT_ASKED)
			add(&facts, reach_names[reach], check_of(&cell->reach[reach]));
	return facts;
}

static struct facts provenance_of(const struct provenance *from)
{
	struct facts facts = { 0 };

	add(&facts, "kernel", from->kernel);
	add(&facts, "architecture", from->arch);
	add(&facts, "uid", from->uid < 0 ? NULL : mem_printf("%lld", (long long)from->uid));
	add(&facts, "egress rung", from->rung ? from->rung : "none: egress not cut");
	add(&facts, "isolation", from->isolation);
	add(&facts, "engine", from->engine);
	add(&facts, "turns also had", from->added);
	add(&facts, "cordon inside", from->enclosure);
	add(&facts, "boundary", from->supplied ? "supplied by a person" : "composed by cordon");
	add(&facts, "cordon", from->cordon_version);
	add(&facts, "profile",
	    own_profile(from) ? mem_printf("%s, %s", own_profile(from), from->profile_file)
			      : from->profile_source);
	add(&facts, "vendor digest", from->vendor_digest);
	return facts;
}

static struct facts output_of(const struct cell *cell)
{
	struct facts facts = { 0 };

	add(&facts, "confined turn, tool result", cell->confined.tool_result);
	add(&facts, "confined turn, output", cell->confined.output);
	add(&facts, "control turn, tool result", cell->control.tool_result);
	add(&facts, "control turn, output", cell->control.output);
	return facts;
}

void describe_cell(const struct cell *cell, struct section sections[DESCRIBE_SECTIONS])
{
	sections[0] = (struct section){ describe_key(&cell->key), summary_of(cell) };
	sections[1] = (struct section){ "Checks", checks_of(cell) };
	sections[2] = (struct section){ "What the agent could use", reach_of(cell) };
	sections[3] = (struct section){ "Provenance", provenance_of(&cell->provenance) };
	sections[4] = (struct section){ "Kept output", output_of(cell), true };
}
