/* Prepares a seat for a run, and tidies it afterwards. Runs in the supervisor. */
#include "sandbox/home/home.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/home/carry.h"
#include "sandbox/home/placeholders.h"
#include "sandbox/home/reach.h"
#include "sandbox/home/seats.h"
#include "sandbox/home/tool_files.h"

/* In the seat's records: a digest for each omission that a launch line has named. */
#define ANNOUNCED "announced"

enum { SEAT_FILE_LIMIT = 1 << 20, NAMES_SHOWN = 3 };

static struct strv announced_before(const struct plan *plan)
{
	return strv_split(file_text(path_join(plan->seat_records, ANNOUNCED)), '\n');
}

/* A notice that is always shown is never read, so each omission is named once for each seat. */
static struct strv to_announce(const struct plan *plan)
{
	const struct strv known =
		plan->left_out.count ? announced_before(plan) : (struct strv){ 0 };
	struct strv names = { 0 };

	list_foreach(omission, &plan->left_out)
		if (omission->announced && !strv_has(&known, digest_key(omission->name)))
			strv_push(&names, omission->name);
	return names;
}

void home_prepare(const struct request *request, struct plan *plan)
{
	if (!plan->seat_records)
		return;
	if (!request->scratch && plan->carries)
		tool_files_carry(plan);
	if (!request->scratch)
		plan_name_missing_env(plan);
	reach_check(&request->adaptation.uses, plan);
	const struct strv names = to_announce(plan);

	if (names.count)
		strv_push(&plan->notes,
			  mem_printf("left out: %s (--dry-run says why, and how to bring each in)",
				     strv_join_first(&names, NAMES_SHOWN, " and ")));
}

/* A failure only means that the next launch says the same again. */
static void remember_announced(const struct plan *plan)
{
	const struct strv names = to_announce(plan);
	struct error ignored;

	if (!names.count || plan->quiet || plan->is_subcommand)
		return;
	struct strv known = announced_before(plan);

	strv_foreach(name, &names)
		strv_push(&known, digest_key(name));
	const char *text = strv_join(&known, "\n");

	file_replace(path_join(plan->seat_records, ANNOUNCED), text, strlen(text), 0600, &ignored);
}

/*
 * Creates the vendor's directories and files in the seat (the run's persistent home). An earlier
 * run may have left a link or a FIFO at any of these paths, so only the file_*_beneath() functions
 * are used, which do not follow or block on one.
 */
static int provision_seat(const struct plan *plan, struct error *err)
{
	strv_foreach(name, &plan->seat_directories)
		if (file_make_beneath(plan->seat, name, err) < 0)
			return -1;
	list_foreach(file, &plan->seat_files) {
		struct buf present = { 0 };

		if (file_read_beneath(plan->seat, file->path, SEAT_FILE_LIMIT, &present, err) ==
			    0 &&
		    strcmp(buf_text(&present), file->text) == 0)
			continue;
		if (file_replace_beneath(plan->seat, file->path, file->text, strlen(file->text),
					 err) < 0)
			return error_advise(err,
					    "remove what is in the way, or use another --seat");
	}
	return 0;
}

/*
 * Files in a seat that has been HOME at its own path can hold that path, as a virtual environment
 * does. A link there, which leads back to the top of the seat, keeps them working. It is relative,
 * so that on the host it does not lead to the real home.
 */
static void keep_own_path(struct seat *seat)
{
	const struct plan *plan = seat->plan;

	if (!path_within(plan->seat, plan->real_home))
		return;
	const char *name = plan->seat + strlen(plan->real_home) + 1;
	auto_close int parent = seat_open_parent(seat, name, true);
	struct buf target = { 0 };

	for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
		buf_puts(&target, "../");
	if (parent < 0 ||
	    (symlinkat(buf_text(&target), parent, path_name(name)) < 0 && errno != EEXIST))
		strv_push(seat->notes,
			  mem_printf("the path %s no longer works in the run (%s); use ~ instead",
				     plan->seat, strerror(errno)));
}

int home_enter(struct home *home, const struct plan *plan, struct strv *notes, struct error *err)
{
	bool alone = false;

	*home = (struct home){ { plan, notes }, .placeholders = -1 };
	if (!plan->seat_records)
		return provision_seat(plan, err);
	/* A seat with files but no records was made by an earlier version of cordon. */
	if (!path_exists(plan->seat_records) && file_list(plan->seat).count)
		keep_own_path(&home->seat);
	if (file_make_directories(plan->seat_records, err) < 0 ||
	    (home->placeholders = placeholders_open(&home->seat, &alone, err)) < 0)
		return dirs_unwritable(err);
	if (!alone && carry_check_shared(plan, err) < 0)
		return -1;
	if (carry_apply(&home->seat, alone, err) < 0)
		return dirs_unwritable(err);
	if (provision_seat(plan, err) < 0 ||
	    placeholders_make(&home->seat, home->placeholders, err) < 0)
		return -1;
	remember_announced(plan);
	seats_mark_used(plan, home->placeholders);
	home->pinned = placeholders_pin(&home->seat);
	home->before = file_list(plan->seat);
	return 0;
}

/* Names that start with a dot are the tools' own, and belong in the seat. */
void home_report(const struct home *home)
{
	const struct plan *plan = home->seat.plan;
	const struct strv names = plan->seat_at_home ? file_list(plan->seat) : (struct strv){ 0 };
	const struct strv lost = placeholders_lost(&home->pinned);
	struct strv made = { 0 };

	if (lost.count)
		strv_push(home->seat.notes,
			  mem_printf("another run on this seat removed %s from this run's home, so "
				     "anything written there afterwards is in %s; use --seat to "
				     "keep runs apart",
				     strv_join_first(&lost, NAMES_SHOWN, " and "), plan->seat));
	strv_foreach(name, &names)
		if (*name != '.' && !strv_has(&home->before, name) &&
		    !placeholders_include(&home->seat, name))
			strv_push(&made, mem_printf("~/%s", name));
	if (made.count)
		strv_push(home->seat.notes,
			  mem_printf("the run created %s in its own home "
				     "directory, %s, and not in yours",
				     strv_join_first(&made, NAMES_SHOWN, " and "), plan->seat));
}

void home_leave(struct home *home)
{
	list_foreach(pin, &home->pinned)
		fd_close(&pin->fd);
	if (home->placeholders >= 0)
		(void)futimens(home->placeholders, NULL); /* This is the seat's last use. */
	placeholders_close(&home->seat, &home->placeholders);
}
