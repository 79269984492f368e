#include "probe/search.h"

#include "base/host.h"
#include "base/text.h"
#include "sandbox/confine/confine.h"
#include "sandbox/egress/rung.h"

#define NOT_NEEDED "no launch has needed it"

/* The firewall comes last: it is changed only for a run that nothing else can wall in. */
static const enum rung preferred[] = {
	RUNG_NETNS, RUNG_SEATBELT, RUNG_SECCOMP, RUNG_CGROUP_V2, RUNG_SEPARATE_UID, RUNG_NONE,
};

struct boundaries search_variants(enum confinement confinement)
{
	const bool any = text_equal(host()->platform, "linux") &&
			 (confinement == CONFINEMENT_LANDLOCK || confinement == CONFINEMENT_NONE);
	struct boundary shape = { confinement, ISOLATION_FULL, EGRESS_OPEN, RUNG_NONE };
	struct boundaries shapes = { 0 };

	if (any || confinement == CONFINEMENT_NAMESPACES)
		list_push(&shapes, shape);
	shape.isolation = ISOLATION_NETWORK;
	if (any)
		list_push(&shapes, shape);
	shape.isolation = ISOLATION_NONE;
	if (confinement != CONFINEMENT_NAMESPACES)
		list_push(&shapes, shape);
	return shapes;
}

static struct boundary walled(const struct boundary *shape, enum rung rung)
{
	return (struct boundary){ shape->confinement, shape->isolation,
				  rung == RUNG_NONE ? EGRESS_OPEN : EGRESS_WALL, rung };
}

static int holds(struct probe_cache *cache, const struct boundary *boundary,
		 struct probe_result *trial, struct error *err)
{
	if (probe_cache_get(cache, boundary, trial, err) < 0)
		return -1;
	return probe_result_jails(trial).answer == ANSWER_YES &&
	       probe_result_cuts(trial).answer == ANSWER_YES;
}

static int best_wall(struct probe_cache *cache, const struct boundary *shape,
		     const struct probe_requirements *requirements, struct probe_result *trial,
		     struct error *err)
{
	struct error ignored;

	for (const enum rung *rung = preferred; *rung != RUNG_NONE; rung++) {
		const struct boundary boundary = walled(shape, *rung);

		if ((requirements->rung != RUNG_NONE && requirements->rung != *rung) ||
		    (requirements->door && !rung_has_door(*rung)) ||
		    rung_check(&boundary, &ignored) < 0)
			continue;
		const int found = holds(cache, &boundary, trial, err);

		if (found)
			return found;
		/* Whether the wall or the confinement is at fault shows without the wall. */
		const int bare = holds(cache, shape, trial, err);

		if (bare <= 0)
			return bare;
	}
	return holds(cache, shape, trial, err) < 0 ? -1 : 0;
}

int search_best(struct probe_cache *cache, enum confinement confinement,
		const struct probe_requirements *requirements, struct probe_result *trial,
		struct error *err)
{
	const struct boundaries shapes = search_variants(confinement);

	if (!confinements[confinement] || (confinement == CONFINEMENT_CONTAINER && !cache->image))
		return 0;
	list_foreach(shape, &shapes) {
		const int found = requirements->wall
					  ? best_wall(cache, shape, requirements, trial, err)
					  : holds(cache, shape, trial, err);

		if (found)
			return found;
	}
	return 0;
}

static struct probe_status not_asked(const char *reason, const char *fix,
				     struct probe_result *trial)
{
	*trial = (struct probe_result){ 0 };
	return (struct probe_status){ ANSWER_NOT_ASKED, reason, .fix = fix };
}

static struct probe_status not_needed(struct probe_result *trial)
{
	return not_asked(NOT_NEEDED, "run `cordon probe`", trial);
}

bool search_is_open(const struct probe_status *reply)
{
	return reply->answer == ANSWER_NOT_ASKED && text_equal(reply->reason, NOT_NEEDED);
}

/* A launch's error starts with the name of what failed, which whoever asks here knows. */
static struct probe_status without_name(struct probe_status reply, const char *name)
{
	const char *rest = reply.reason ? text_after(reply.reason, mem_printf("%s: ", name)) : NULL;

	reply.reason = rest ? rest : reply.reason;
	return reply;
}

struct probe_status search_variant(struct probe_cache *cache, const struct boundary *shape,
				   struct probe_result *trial)
{
	for (size_t i = 0; i < COUNT(preferred); i++) {
		const struct boundary boundary = walled(shape, preferred[i]);

		if (!probe_cache_find(cache, &boundary, trial))
			continue;
		const struct probe_status reply = probe_result_jails(trial);

		if (reply.answer == ANSWER_YES || boundary.rung == RUNG_NONE)
			return without_name(reply, confinement_names[shape->confinement]);
	}
	return not_needed(trial);
}

int search_require_probe(struct probe_cache *cache, const char *platform, struct error *err)
{
	struct probe_result trial;

	if (!text_equal(platform, "macos"))
		return 0;
	const struct probe_status reply =
		search_variant(cache, search_variants(CONFINEMENT_SEATBELT).at, &trial);

	if (reply.answer == ANSWER_NOT_ASKED)
		return error_refuse(err, REFUSAL_CELL_UNMEASURED,
				    "macOS is compiled but unmeasured, so nothing launches until a "
				    "probe has passed on this Mac; run `cordon probe`");
	if (reply.answer != ANSWER_YES)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "seatbelt failed its probe (%s); nothing launches until "
				    "`cordon probe` passes",
				    probe_status_text(&reply));
	return 0;
}

struct probe_status search_confinement(struct probe_cache *cache, enum confinement confinement,
				       struct probe_result *trial)
{
	const struct boundaries shapes = search_variants(confinement);
	struct probe_status reply = not_needed(trial);

	if (!confinements[confinement])
		return not_asked(mem_printf("it does not exist on %s", host()->platform), NULL,
				 trial);
	if (confinement == CONFINEMENT_CONTAINER && !cache->image)
		return not_asked("no image was named", "pass --image", trial);
	/* The last shape asks least of the host, so its failure is the one that counts. */
	list_foreach(shape, &shapes)
		if (reply.answer != ANSWER_YES)
			reply = search_variant(cache, shape, trial);
	return reply;
}

/* The best shape that works among the confinements, of which CONFINEMENT_AUTO means all. */
static struct boundary best_shape(struct probe_cache *cache, enum confinement confinement)
{
	struct probe_result trial;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++)
		if ((confinement == CONFINEMENT_AUTO || confinement == each) &&
		    search_confinement(cache, each, &trial).answer == ANSWER_YES)
			return trial.boundary;
	return *search_variants(confinement == CONFINEMENT_AUTO ? CONFINEMENT_NONE : confinement)
			.at;
}

static struct probe_status rung_untried(struct probe_cache *cache, enum rung rung,
					enum confinement confinement, struct probe_result *trial)
{
	const struct boundary shape = best_shape(cache, confinement);
	const struct boundary boundary = walled(&shape, rung);
	struct error why;

	if (rung_check(&boundary, &why) == 0)
		return not_needed(trial);
	const struct probe_status reply = probe_status_from_error(&why);

	return not_asked(reply.reason, reply.fix, trial);
}

struct probe_status search_rung(struct probe_cache *cache, enum rung rung,
				enum confinement confinement, struct probe_result *trial)
{
	const bool any = confinement == CONFINEMENT_AUTO;
	struct probe_status reply = rung_untried(cache, rung, confinement, trial);
	bool own_fault = false;
	struct probe_result found, bare;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++) {
		const struct boundaries shapes = search_variants(each);

		list_foreach(shape, &shapes) {
			const struct boundary boundary = walled(shape, rung);

			if ((!any && each != confinement) ||
			    !probe_cache_find(cache, &boundary, &found))
				continue;
			const struct probe_status cuts = probe_result_cuts(&found);

			/* The best boundary that ran decides: a leak there is not excused by a
			 * lesser one. */
			if (found.launch.answer == ANSWER_YES) {
				*trial = found;
				return cuts;
			}
			/* A failure around a confinement that works says most about the rung. */
			if (own_fault)
				continue;
			*trial = found;
			reply = without_name(cuts, confinement_names[each]);
			own_fault = search_variant(cache, shape, &bare).answer == ANSWER_YES;
		}
	}
	return without_name(reply, mem_printf("the %s rung", rung_names[rung]));
}
