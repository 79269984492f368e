/*
 * The order of preference among boundaries, and the search through it. Runs in the cordon process.
 */
#include "probe/search.h"

#include "base/host.h"
#include "base/text.h"
#include "sandbox/confine/confine.h"
#include "sandbox/egress/rung.h"

#define NOT_NEEDED "no launch has needed it"

/* The rungs that change the host's firewall come last, for runs that nothing else can isolate. */
static const enum rung preferred[] = {
	RUNG_NETNS,	RUNG_SEATBELT,	   RUNG_SOCKET_BROKER, RUNG_SECCOMP,
	RUNG_CGROUP_V2, RUNG_SEPARATE_UID, RUNG_NONE,
};

struct boundaries search_variants(enum confinement confinement)
{
	const bool any = text_equal(host()->platform, "linux") &&
			 (confinement == CONFINEMENT_LANDLOCK || confinement == CONFINEMENT_NONE);
	struct boundary variant = { confinement, ISOLATION_FULL, EGRESS_OPEN, RUNG_NONE };
	struct boundaries variants = { 0 };

	if (any || confinement == CONFINEMENT_NAMESPACES)
		list_push(&variants, variant);
	variant.isolation = ISOLATION_NETWORK;
	if (any)
		list_push(&variants, variant);
	variant.isolation = ISOLATION_NONE;
	if (confinement != CONFINEMENT_NAMESPACES)
		list_push(&variants, variant);
	return variants;
}

static struct boundary walled(const struct boundary *variant, enum rung rung)
{
	return (struct boundary){ variant->confinement, variant->isolation,
				  rung == RUNG_NONE ? EGRESS_OPEN : EGRESS_WALL, rung };
}

static int holds(struct probe_cache *cache, const struct boundary *boundary,
		 struct probe_result *result, struct error *err)
{
	if (probe_cache_get(cache, boundary, result, err) < 0)
		return -1;
	return probe_result_jails(result).answer == ANSWER_YES &&
	       probe_result_cuts(result).answer == ANSWER_YES;
}

static int best_wall(struct probe_cache *cache, const struct boundary *variant,
		     const struct probe_requirements *requirements, struct probe_result *result,
		     struct error *err)
{
	struct error ignored;

	for (const enum rung *rung = preferred; *rung != RUNG_NONE; rung++) {
		const struct boundary boundary = walled(variant, *rung);

		if ((requirements->rung != RUNG_NONE && requirements->rung != *rung) ||
		    (requirements->door && !rung_has_door(*rung)) ||
		    rung_check(&boundary, &ignored) < 0)
			continue;
		const int found = holds(cache, &boundary, result, err);

		if (found)
			return found;
		/* Try without the wall. If that fails too, no other rung can help. */
		const int bare = holds(cache, variant, result, err);

		if (bare <= 0)
			return bare;
	}
	return holds(cache, variant, result, err) < 0 ? -1 : 0;
}

int search_best(struct probe_cache *cache, enum confinement confinement,
		const struct probe_requirements *requirements, struct probe_result *result,
		struct error *err)
{
	const struct boundaries variants = search_variants(confinement);

	if (!confinements[confinement] || (confinement == CONFINEMENT_CONTAINER && !cache->image))
		return 0;
	list_foreach(variant, &variants) {
		const int found = requirements->wall
					  ? best_wall(cache, variant, requirements, result, err)
					  : holds(cache, variant, result, err);

		if (found)
			return found;
	}
	return 0;
}

static struct probe_status not_asked(const char *reason, const char *fix,
				     struct probe_result *result)
{
	*result = (struct probe_result){ 0 };
	return (struct probe_status){ ANSWER_NOT_ASKED, reason, .fix = fix };
}

static struct probe_status not_needed(struct probe_result *result)
{
	return not_asked(NOT_NEEDED, "run `cordon probe`", result);
}

bool search_is_untried(const struct probe_status *status)
{
	return status->answer == ANSWER_NOT_ASKED && text_equal(status->reason, NOT_NEEDED);
}

/* Strips the leading "NAME: " from a launch's error, since the caller prints the name itself. */
static struct probe_status without_name(struct probe_status status, const char *name)
{
	const char *rest =
		status.reason ? text_after(status.reason, mem_printf("%s: ", name)) : NULL;

	status.reason = rest ? rest : status.reason;
	return status;
}

struct probe_status search_variant(struct probe_cache *cache, const struct boundary *variant,
				   struct probe_result *result)
{
	for (size_t i = 0; i < COUNT(preferred); i++) {
		const struct boundary boundary = walled(variant, preferred[i]);

		if (!probe_cache_find(cache, &boundary, result))
			continue;
		const struct probe_status status = probe_result_jails(result);

		if (status.answer == ANSWER_YES || boundary.rung == RUNG_NONE)
			return without_name(status, confinement_names[variant->confinement]);
	}
	return not_needed(result);
}

int search_require_probe(struct probe_cache *cache, const char *platform, struct error *err)
{
	struct probe_result result;

	if (!text_equal(platform, "macos"))
		return 0;
	const struct probe_status status =
		search_variant(cache, search_variants(CONFINEMENT_SEATBELT).at, &result);

	if (status.answer == ANSWER_NOT_ASKED)
		return error_refuse(err, REFUSAL_CELL_UNMEASURED,
				    "macOS is compiled but unmeasured, so nothing launches until a "
				    "probe has passed on this Mac; run `cordon probe`");
	if (status.answer != ANSWER_YES)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "seatbelt failed its probe (%s); nothing launches until "
				    "`cordon probe` passes",
				    probe_status_text(&status));
	return 0;
}

struct probe_status search_confinement(struct probe_cache *cache, enum confinement confinement,
				       struct probe_result *result)
{
	const struct boundaries variants = search_variants(confinement);
	struct probe_status status = not_needed(result);

	if (!confinements[confinement])
		return not_asked(mem_printf("it does not exist on %s", host()->platform), NULL,
				 result);
	if (confinement == CONFINEMENT_CONTAINER && !cache->image)
		return not_asked("no image was named", "pass --image", result);
	/* The last variant needs the least from the host, so its failure is the one to report. */
	list_foreach(variant, &variants)
		if (status.answer != ANSWER_YES)
			status = search_variant(cache, variant, result);
	return status;
}

/* Returns the best variant that works, of one confinement or, for CONFINEMENT_AUTO, of any. */
static struct boundary best_variant(struct probe_cache *cache, enum confinement confinement)
{
	struct probe_result result;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++)
		if ((confinement == CONFINEMENT_AUTO || confinement == each) &&
		    search_confinement(cache, each, &result).answer == ANSWER_YES)
			return result.boundary;
	return *search_variants(confinement == CONFINEMENT_AUTO ? CONFINEMENT_NONE : confinement)
			.at;
}

static struct probe_status rung_untried(struct probe_cache *cache, enum rung rung,
					enum confinement confinement, struct probe_result *result)
{
	const struct boundary variant = best_variant(cache, confinement);
	const struct boundary boundary = walled(&variant, rung);
	struct error why;

	if (rung_check(&boundary, &why) == 0)
		return not_needed(result);
	const struct probe_status status = probe_status_from_error(&why);

	return not_asked(status.reason, status.fix, result);
}

struct probe_status search_rung(struct probe_cache *cache, enum rung rung,
				enum confinement confinement, struct probe_result *result)
{
	const bool any = confinement == CONFINEMENT_AUTO;
	struct probe_status status = rung_untried(cache, rung, confinement, result);
	bool rung_at_fault = false;
	struct probe_result found, bare;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++) {
		const struct boundaries variants = search_variants(each);

		list_foreach(variant, &variants) {
			const struct boundary boundary = walled(variant, rung);

			if ((!any && each != confinement) ||
			    !probe_cache_find(cache, &boundary, &found))
				continue;
			const struct probe_status cuts = probe_result_cuts(&found);

			/*
			 * The best boundary that ran decides. A leak there stands even if a less
			 * preferred boundary holds.
			 */
			if (found.launch.answer == ANSWER_YES) {
				*result = found;
				return cuts;
			}
			/*
			 * Prefer a failure around a working confinement: that one is due to the
			 * rung.
			 */
			if (rung_at_fault)
				continue;
			*result = found;
			status = without_name(cuts, confinement_names[each]);
			rung_at_fault = search_variant(cache, variant, &bare).answer == ANSWER_YES;
		}
	}
	return without_name(status, mem_printf("the %s rung", rung_names[rung]));
}
