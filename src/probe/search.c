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

struct boundaries search_shapes(enum confinement confinement)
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

static int holds(struct book *book, const struct boundary *boundary, struct trial *trial,
		 struct error *err)
{
	if (book_get(book, boundary, trial, err) < 0)
		return -1;
	return trial_jails(trial).answer == ANSWER_YES && trial_cuts(trial).answer == ANSWER_YES;
}

static int best_wall(struct book *book, const struct boundary *shape, const struct wish *wish,
		     struct trial *trial, struct error *err)
{
	struct error ignored;

	for (const enum rung *rung = preferred; *rung != RUNG_NONE; rung++) {
		const struct boundary boundary = walled(shape, *rung);

		if ((wish->rung != RUNG_NONE && wish->rung != *rung) ||
		    (wish->door && !rung_has_door(*rung)) || rung_check(&boundary, &ignored) < 0)
			continue;
		const int found = holds(book, &boundary, trial, err);

		if (found)
			return found;
		/* Whether the wall or the confinement is at fault shows without the wall. */
		const int bare = holds(book, shape, trial, err);

		if (bare <= 0)
			return bare;
	}
	return holds(book, shape, trial, err) < 0 ? -1 : 0;
}

int search_best(struct book *book, enum confinement confinement, const struct wish *wish,
		struct trial *trial, struct error *err)
{
	const struct boundaries shapes = search_shapes(confinement);

	if (!confinements[confinement] || (confinement == CONFINEMENT_CONTAINER && !book->image))
		return 0;
	list_foreach(shape, &shapes) {
		const int found = wish->wall ? best_wall(book, shape, wish, trial, err)
					     : holds(book, shape, trial, err);

		if (found)
			return found;
	}
	return 0;
}

static struct reply not_asked(const char *reason, const char *fix, struct trial *trial)
{
	*trial = (struct trial){ 0 };
	return (struct reply){ ANSWER_NOT_ASKED, reason, .fix = fix };
}

static struct reply not_needed(struct trial *trial)
{
	return not_asked(NOT_NEEDED, "run `cordon probe`", trial);
}

bool search_is_open(const struct reply *reply)
{
	return reply->answer == ANSWER_NOT_ASKED && text_equal(reply->reason, NOT_NEEDED);
}

/* A launch's error starts with the name of what failed, which whoever asks here knows. */
static struct reply without_name(struct reply reply, const char *name)
{
	const char *rest = reply.reason ? text_after(reply.reason, mem_printf("%s: ", name)) : NULL;

	reply.reason = rest ? rest : reply.reason;
	return reply;
}

struct reply search_shape(struct book *book, const struct boundary *shape, struct trial *trial)
{
	for (size_t i = 0; i < COUNT(preferred); i++) {
		const struct boundary boundary = walled(shape, preferred[i]);

		if (!book_find(book, &boundary, trial))
			continue;
		const struct reply reply = trial_jails(trial);

		if (reply.answer == ANSWER_YES || boundary.rung == RUNG_NONE)
			return without_name(reply, confinement_names[shape->confinement]);
	}
	return not_needed(trial);
}

int search_require_probe(struct book *book, const char *platform, struct error *err)
{
	struct trial trial;

	if (!text_equal(platform, "macos"))
		return 0;
	const struct reply reply =
		search_shape(book, search_shapes(CONFINEMENT_SEATBELT).at, &trial);

	if (reply.answer == ANSWER_NOT_ASKED)
		return error_refuse(err, REFUSAL_CELL_UNMEASURED,
				    "macOS is compiled but unmeasured, so nothing launches until a "
				    "probe has passed on this Mac; run `cordon probe`");
	if (reply.answer != ANSWER_YES)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "seatbelt failed its probe (%s); nothing launches until "
				    "`cordon probe` passes",
				    reply_text(&reply));
	return 0;
}

struct reply search_confinement(struct book *book, enum confinement confinement,
				struct trial *trial)
{
	const struct boundaries shapes = search_shapes(confinement);
	struct reply reply = not_needed(trial);

	if (!confinements[confinement])
		return not_asked(mem_printf("it does not exist on %s", host()->platform), NULL,
				 trial);
	if (confinement == CONFINEMENT_CONTAINER && !book->image)
		return not_asked("no image was named", "pass --image", trial);
	/* The last shape asks least of the host, so its failure is the one that counts. */
	list_foreach(shape, &shapes)
		if (reply.answer != ANSWER_YES)
			reply = search_shape(book, shape, trial);
	return reply;
}

/* The best shape that works among the confinements, of which CONFINEMENT_AUTO means all. */
static struct boundary best_shape(struct book *book, enum confinement confinement)
{
	struct trial trial;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++)
		if ((confinement == CONFINEMENT_AUTO || confinement == each) &&
		    search_confinement(book, each, &trial).answer == ANSWER_YES)
			return trial.boundary;
	return *search_shapes(confinement == CONFINEMENT_AUTO ? CONFINEMENT_NONE : confinement).at;
}

static struct reply rung_untried(struct book *book, enum rung rung, enum confinement confinement,
				 struct trial *trial)
{
	const struct boundary shape = best_shape(book, confinement);
	const struct boundary boundary = walled(&shape, rung);
	struct error why;

	if (rung_check(&boundary, &why) == 0)
		return not_needed(trial);
	const struct reply reply = reply_from_error(&why);

	return not_asked(reply.reason, reply.fix, trial);
}

struct reply search_rung(struct book *book, enum rung rung, enum confinement confinement,
			 struct trial *trial)
{
	const bool any = confinement == CONFINEMENT_AUTO;
	struct reply reply = rung_untried(book, rung, confinement, trial);
	bool own_fault = false;
	struct trial found, bare;

	for (enum confinement each = CONFINEMENT_AUTO + 1; each < CONFINEMENT_COUNT; each++) {
		const struct boundaries shapes = search_shapes(each);

		list_foreach(shape, &shapes) {
			const struct boundary boundary = walled(shape, rung);

			if ((!any && each != confinement) || !book_find(book, &boundary, &found))
				continue;
			const struct reply cuts = trial_cuts(&found);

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
			own_fault = search_shape(book, shape, &bare).answer == ANSWER_YES;
		}
	}
	return without_name(reply, mem_printf("the %s rung", rung_names[rung]));
}
