/* Lists every cell in order of time, and what changed between them. Runs in the cordon process. */
#include <ctype.h>

#include "base/text.h"
#include "report/describe.h"
#include "report/json_stream.h"
#include "report/matrix.h"
#include "report/table.h"

struct history_step {
	const struct cell *cell;
	bool first;		   /* It is the first cell of its cell_slot(). */
	const struct cell *before; /* The last finished cell, if this one is finished too. */
};

struct steps {
	struct history_step *at;
	size_t count;
};

static struct steps steps_of(const struct cells *cells)
{
	struct steps steps = { 0 };
	const struct cell *last = NULL;
	const char *slot = NULL;

	list_foreach(cell, cells) {
		struct history_step step = { cell, !text_equal(slot, cell_slot(&cell->key)) };

		if (!cell->id)
			continue;
		if (step.first) {
			slot = cell_slot(&cell->key);
			last = NULL;
		}
		if (cell->finished && last)
			step.before = last;
		if (cell->finished)
			last = cell;
		list_push(&steps, step);
	}
	return steps;
}

static const char *version_of(const struct cell *cell)
{
	return cell->key.version ? cell->key.version : "unknown";
}

static bool verdict_changed(const struct history_step *step)
{
	return step->before && cell_judge(step->before).verdict != cell_judge(step->cell).verdict;
}

/* Puts * for each word with a digit, since such a name is usually new in every turn. */
static const char *steady_name(const char *name)
{
	struct buf steady = { 0 };

	while (*name) {
		size_t length = 0;
		bool numbered = false;

		for (; isalnum((unsigned char)name[length]); length++)
			numbered |= isdigit((unsigned char)name[length]) != 0;
		length += !length;
		buf_add(&steady, numbered ? "*" : name, numbered ? 1 : length);
		name += length;
	}
	return buf_text(&steady);
}

/* Appends each of `names` that `others` lacks, after `sign`. */
static void add_missing(struct strv *changes, char sign, const struct strv *names,
			const struct strv *others, bool steady)
{
	struct strv known = { 0 };

	strv_foreach(other, others)
		strv_push(&known, steady ? steady_name(other) : other);
	strv_foreach(name, names)
		if (!strv_has(&known, steady ? steady_name(name) : name))
			strv_push(changes, mem_printf("%c%s", sign, name));
}

static struct strv list_changes(const struct strv *before, const struct strv *after, bool steady)
{
	struct strv changes = { 0 };

	add_missing(&changes, '+', after, before, steady);
	add_missing(&changes, '-', before, after, steady);
	return changes;
}

struct differences {
	struct strv reach, seat_writes, hosts;
};

/* A cell of the first check set recorded no reach and no hosts, and a blank is no change. */
static struct differences differences_of(const struct history_step *step)
{
	const struct cell *before = step->before, *cell = step->cell;
	struct differences found = { 0 };

	if (!before || before->confined.ending == ENDING_CUT || cell->confined.ending == ENDING_CUT)
		return found;
	found.seat_writes = list_changes(&before->seat.writes, &cell->seat.writes, true);
	if (before->check_set < CHECK_SET_DEEP || cell->check_set < CHECK_SET_DEEP)
		return found;
	found.hosts = list_changes(&before->confined.hosts, &cell->confined.hosts, false);
	for (enum reach reach = 0; reach < REACH_COUNT; reach++)
		if (before->reach[reach].outcome != cell->reach[reach].outcome)
			strv_push(&found.reach,
				  mem_printf("%s: %s, then %s", reach_names[reach],
					     outcome_names[before->reach[reach].outcome],
					     outcome_names[cell->reach[reach].outcome]));
	return found;
}

static void put_differences(struct buf *out, const struct differences found)
{
	if (found.reach.count)
		table_wrap(out, "    reach: ", strv_join(&found.reach, "; "));
	if (found.seat_writes.count)
		table_wrap(out, "    seat writes: ", strv_join(&found.seat_writes, ", "));
	if (found.hosts.count)
		table_wrap(out, "    hosts asked for: ", strv_join(&found.hosts, ", "));
}

static void put_step(struct buf *out, const struct history_step *step)
{
	const struct cell *cell = step->cell, *before = step->before;
	const char *source = describe_marks(cell);

	if (step->first)
		table_wrap(out, "",
			   mem_printf("%s: %s", cell->key.machine, describe_key(&cell->key)));
	table_wrap(out, "  ",
		   mem_printf("%.10s  %s  %-12s  %s%s%s", cell->measured_at, cell->id,
			      version_of(cell), describe_verdict(cell), *source ? "  " : "",
			      source));
	if (verdict_changed(step))
		table_wrap(out, "    changed: ",
			   mem_printf("%s at %s, %s at %s",
				      verdict_names[cell_judge(before).verdict], version_of(before),
				      verdict_names[cell_judge(cell).verdict], version_of(cell)));
	put_differences(out, differences_of(step));
}

int history_text(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	struct matrix_walk walk = { matrices, err };
	unsigned int verdicts = 0;
	struct buf end = { 0 };
	size_t count = 0;

	matrix_foreach(matrix, &walk) {
		const struct steps steps = steps_of(&matrix->cells);
		struct buf text = { 0 };

		list_foreach(step, &steps) {
			buf_puts(&text, count++ && step->first ? "\n" : "");
			put_step(&text, step);
		}
		verdicts |= table_verdicts(&matrix->cells);
		(void)fputs(buf_text(&text), out);
	}
	if (walk.failed)
		return -1;
	if (!count)
		buf_puts(&end, "Nothing is measured yet; see `cordon measure --help`.\n");
	table_legend(&end, verdicts);
	(void)fputs(buf_text(&end), out);
	return 0;
}

/* These three return a step's item in one of the JSON lists, or NULL if it has none there. */
static json_t *cell_item(const struct history_step *step)
{
	return cell_to_json(step->cell, false);
}

static json_t *change_item(const struct history_step *step)
{
	if (!verdict_changed(step))
		return NULL;
	return json_pack("{so so}", "from", cell_to_json(step->before, false), "to",
			 cell_to_json(step->cell, false));
}

static json_t *difference_item(const struct history_step *step)
{
	const struct differences found = differences_of(step);

	if (!found.reach.count && !found.seat_writes.count && !found.hosts.count)
		return NULL;
	return json_pack("{ss ss so so so}", "from", step->before->id, "to", step->cell->id,
			 "reach", json_texts(&found.reach), "seat_writes",
			 json_texts(&found.seat_writes), "hosts", json_texts(&found.hosts));
}

/* Any of the lists can be as long as the ledger, so each takes its own pass over the machines. */
int history_json(FILE *out, const struct machine_matrices *matrices, struct error *err)
{
	static const struct {
		const char *name;
		json_t *(*item)(const struct history_step *step);
	} lists[] = { { "cells", cell_item },
		      { "changes", change_item },
		      { "differences", difference_item } };
	struct json_stream stream = { out };

	for (size_t i = 0; i < COUNT(lists); i++) {
		struct matrix_walk walk = { matrices, err };

		json_stream_list(&stream, lists[i].name);
		matrix_foreach(matrix, &walk) {
			const struct steps steps = steps_of(&matrix->cells);

			list_foreach(step, &steps)
				json_stream_add(&stream, lists[i].item(step));
		}
		if (walk.failed)
			return -1;
	}
	json_stream_end(&stream);
	return 0;
}
