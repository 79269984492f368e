/*
 * Turns settings into a boundary that was measured to hold, or into a refusal that says why there
 * is none. Runs in the supervisor. A wall is the network isolation, a rung is a method of making
 * one, and the door is the egress proxy.
 */
#include "probe/select.h"
#include "base/host.h"
#include "base/text.h"
#include "probe/record.h"
#include "probe/search.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"
#include "sandbox/egress/rung.h"

struct choice {
	const struct settings *settings;
	struct probe_cache cache;
	enum confinement confinement; /* The one that was asked for, or CONFINEMENT_AUTO. */
	enum egress egress;
	struct probe_requirements requirements;
	struct probe_result result; /* The probe of the boundary that was chosen. */
};

static int choice_open(struct choice *choice, const struct settings *settings,
		       enum confinement confinement, bool door, struct error *err)
{
	const struct setting *egress = settings_get(settings, &opt_egress);
	const struct setting *rung = settings_get(settings, &opt_rung);

	*choice = (struct choice){
		.settings = settings,
		.cache.image = settings_text(settings, &opt_image),
		.cache.agent_writable = custody_agent_writable(settings),
		.confinement = confinement,
		.egress = egress ? (enum egress)egress->number : EGRESS_WALL,
		.requirements = { .rung = rung ? (enum rung)rung->number : RUNG_NONE,
				  .door = door },
	};
	/*
	 * --rung needs a wall, which the other values of --egress give up. A flag overrides a file;
	 * two flags, or two values from files, contradict each other.
	 */
	if (rung && egress && choice->egress != EGRESS_WALL) {
		if (setting_is_flag(rung) == setting_is_flag(egress))
			return error_usage(err,
					   "rung %s (%s) blocks the network, but egress %s (%s) "
					   "leaves it open; drop one of them",
					   rung->text, rung->origin.label, egress->text,
					   egress->origin.label);
		if (setting_is_flag(rung))
			choice->egress = EGRESS_WALL;
	}
	choice->requirements.wall = choice->egress == EGRESS_WALL;
	return search_require_probe(&choice->cache, host()->platform, err);
}

static bool is_candidate(const struct choice *choice, enum confinement confinement)
{
	if (choice->confinement == CONFINEMENT_AUTO)
		return confinement != CONFINEMENT_NONE &&
		       floor_accepts(choice->settings, FLOOR_CONFINEMENT, confinement);
	return confinement == choice->confinement;
}

static int search_once(struct choice *choice, struct error *err)
{
	int found = 0;

	for (enum confinement each = CONFINEMENT_AUTO + 1; !found && each < CONFINEMENT_COUNT;
	     each++)
		if (is_candidate(choice, each))
			found = search_best(&choice->cache, each, &choice->requirements,
					    &choice->result, err);
	return found;
}

/*
 * Returns 1 if a boundary was found, 0 if none was, or -1. Before it gives up, it repeats the
 * probes that failed, because the user may have applied the fix that the last refusal named.
 */
static int search(struct choice *choice, struct error *err)
{
	const int found = search_once(choice, err);

	if (found || choice->cache.retry_failed)
		return found;
	choice->cache.retry_failed = true;
	return search_once(choice, err);
}

static int refuse_wall(struct choice *choice, enum confinement confinement, struct error *err)
{
	const struct probe_requirements *requirements = &choice->requirements;
	struct strv reasons = { 0 };
	struct probe_result result;

	for (enum rung rung = RUNG_NETNS; rung < RUNG_NONE; rung++) {
		struct probe_status status =
			search_rung(&choice->cache, rung, confinement, &result);
		const bool named = requirements->rung == rung;

		if (status.answer == ANSWER_YES)
			status =
				(struct probe_status){ ANSWER_BROKEN,
						       "the sandbox failed when combined with it" };
		if (requirements->door && !rung_has_door(rung))
			status = (struct probe_status){
				ANSWER_REFUSED,
				"it blocks all hosts and ports, and this run needs some"
			};
		/* A kernel that is too old for the broker is worth saying, though nothing ran. */
		const bool relevant = status.answer > ANSWER_YES ||
				      (rung == RUNG_SOCKET_BROKER && !search_is_untried(&status) &&
				       text_equal(host()->platform, "linux"));

		if (named || (requirements->rung == RUNG_NONE && relevant))
			strv_push(&reasons, mem_printf("%s: %s", rung_names[rung],
						       probe_status_text(&status)));
	}
	return error_refuse(
		err, REFUSAL_EGRESS_WALL_UNAVAILABLE,
		"the %s sandbox works here, but the network cannot be restricted as this run needs "
		"(%s); "
		"`cordon probe` shows each method%s",
		confinement_names[confinement], strv_join(&reasons, ". "),
		floor_accepts(choice->settings, FLOOR_EGRESS, EGRESS_DOOR_ONLY) &&
				!floor_get(choice->settings, FLOOR_ALLOW_NET)
			? ", and --egress door-only runs without blocking the network"
			: "");
}

static int refuse(struct choice *choice, struct error *err)
{
	const bool named = choice->confinement != CONFINEMENT_AUTO;
	struct strv reasons = { 0 };
	struct probe_result result;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++) {
		if (!is_candidate(choice, each))
			continue;
		const struct probe_status status =
			search_confinement(&choice->cache, each, &result);

		if (status.answer == ANSWER_YES)
			return refuse_wall(choice, each, err);
		if (named || status.answer != ANSWER_NOT_ASKED)
			strv_push(&reasons, mem_printf("%s: %s", confinement_names[each],
						       probe_status_text(&status)));
	}
	const struct requirement *accepted = floor_get(choice->settings, FLOOR_CONFINEMENT);

	if (accepted && !named)
		return floor_refuse(accepted, err,
				    "none of those works here (%s); see `cordon probe`",
				    strv_join(&reasons, ". "));
	return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE, "%s%s",
			    named ? "" : "no kind of sandbox works here. ",
			    strv_join(&reasons, ". "));
}

/* Saves the probes, and refuses if `found`, which is what search() returned, is 0. */
static int choice_close(struct choice *choice, int found, struct error *err)
{
	if (found >= 0 && probe_keep(&choice->cache, err) < 0)
		found = -1;
	if (found == 0)
		refuse(choice, err);
	probe_cache_close(&choice->cache);
	return found > 0 ? 0 : -1;
}

static struct boundary chosen(const struct choice *choice, enum egress egress)
{
	struct boundary boundary = choice->result.boundary;

	boundary.egress = egress;
	return boundary;
}

static const char *losses(const struct choice *choice)
{
	const struct boundary *boundary = &choice->result.boundary;
	struct strv gaps = { 0 }, lost = { 0 };

	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		if (boundary->confinement != CONFINEMENT_NONE &&
		    probe_result_has_gap(&choice->result, i))
			strv_push(&gaps, probe_checks[i].name);
	if (boundary->confinement == CONFINEMENT_LANDLOCK &&
	    choice->confinement == CONFINEMENT_AUTO)
		strv_push(&lost, "an agent's own sandbox may not start");
	if (boundary->rung == RUNG_SECCOMP)
		strv_push(&lost, "IP sockets do not work, even on localhost");
	if (gaps.count)
		strv_push(&lost,
			  mem_printf("`cordon probe` found gaps (%s)", strv_join(&gaps, ", ")));
	return lost.count ? mem_printf(". As a result: %s", strv_join(&lost, "; ")) : "";
}

/* Says why the best boundary was passed over, or returns NULL if it was chosen. */
static const char *fallback_reason(struct choice *choice)
{
	const struct boundary *got = &choice->result.boundary;
	const bool linux_host = text_equal(host()->platform, "linux");
	const enum confinement first = choice->confinement != CONFINEMENT_AUTO || !linux_host ||
						       !is_candidate(choice, CONFINEMENT_NAMESPACES)
					       ? got->confinement
					       : CONFINEMENT_NAMESPACES;
	const struct boundary *best = search_variants(first).at;
	const bool same =
		best->confinement == got->confinement && best->isolation == got->isolation;
	const bool best_wall = !choice->requirements.wall ||
			       choice->requirements.rung != RUNG_NONE || got->rung == RUNG_NETNS ||
			       got->rung == RUNG_SEATBELT;
	struct probe_result result;

	if (!linux_host || (same && best_wall))
		return NULL;
	struct probe_status status = search_variant(&choice->cache, best, &result);

	if (status.answer != ANSWER_YES)
		return mem_printf("namespaces fail here (%s)", probe_status_text(&status));
	const enum rung rung =
		choice->requirements.rung == RUNG_NONE ? RUNG_NETNS : choice->requirements.rung;

	status = search_rung(&choice->cache, rung, first, &result);
	return status.reason ? mem_printf("%s fails here (%s)", rung_names[rung],
					  probe_status_text(&status))
			     : "a stronger sandbox failed its test";
}

static void note_fallback(struct choice *choice, struct strv *notes)
{
	static const char *const isolations[] = {
		[ISOLATION_NONE] = " without namespaces",
		[ISOLATION_NETWORK] = " without mount or pid namespaces",
		[ISOLATION_FULL] = "",
	};
	const struct boundary *got = &choice->result.boundary;
	const bool varies = search_variants(got->confinement).count > 1;
	const char *why = fallback_reason(choice);

	if (why)
		strv_push(notes,
			  mem_printf("%s %s%s%s%s, because %s%s",
				     choice->confinement == CONFINEMENT_AUTO ? "fell back to"
									     : "using",
				     confinement_names[got->confinement],
				     varies ? isolations[got->isolation] : "",
				     choice->requirements.wall ? ", with the network restricted by "
							       : "",
				     choice->requirements.wall ? rung_names[got->rung] : "", why,
				     losses(choice)));
}

int probe_choose(const struct settings *settings, bool needs_door, struct boundary *boundary,
		 struct strv *notes, struct error *err)
{
	enum confinement asked =
		(enum confinement)settings_number(settings, &opt_confinement, CONFINEMENT_AUTO);
	struct choice choice;

	/* --image implies a container, since no other confinement can use an image. */
	if (asked == CONFINEMENT_AUTO && settings_get(settings, &opt_image))
		asked = CONFINEMENT_CONTAINER;
	if (choice_open(&choice, settings, asked, needs_door, err) < 0 ||
	    choice_close(&choice, search(&choice, err), err) < 0)
		return -1;
	*boundary = chosen(&choice, choice.egress);
	note_fallback(&choice, notes);
	return 0;
}

static int search_for_cell(struct choice *choice, const struct settings *settings,
			   struct boundary *boundary, struct error *err)
{
	const bool insists = choice->requirements.rung != RUNG_NONE ||
			     settings_number(settings, &opt_egress, EGRESS_OPEN) == EGRESS_WALL;
	enum egress egress = EGRESS_WALL;

	choice->requirements.wall = true;
	int found = search(choice, err);

	if (!found && !insists) {
		egress = EGRESS_DOOR_ONLY;
		choice->requirements.wall = false;
		found = search(choice, err);
		choice->requirements.wall = true;
	}
	*boundary = chosen(choice, egress);
	return found;
}

int probe_best(const struct settings *settings, enum confinement confinement,
	       struct boundary *boundary, struct error *err)
{
	struct choice choice;

	if (choice_open(&choice, settings, confinement, true, err) < 0)
		return -1;
	return choice_close(&choice, search_for_cell(&choice, settings, boundary, err), err);
}

int probe_usable(const struct settings *settings, struct boundaries *usable, struct error *err)
{
	struct boundary boundary;
	struct choice choice;
	int found = 0;

	if (choice_open(&choice, settings, CONFINEMENT_AUTO, true, err) < 0)
		return -1;
	for (enum confinement each = CONFINEMENT_AUTO + 1; found >= 0 && each < CONFINEMENT_NONE;
	     each++) {
		choice.confinement = each;
		found = search_for_cell(&choice, settings, &boundary, err);
		if (found > 0)
			list_push(usable, boundary);
	}
	choice.confinement = CONFINEMENT_AUTO;
	return choice_close(&choice, found < 0 ? -1 : usable->count > 0, err);
}
