/* `cordon diff` prints what a run changed in its workspace. Runs in the `cordon` process. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "checkpoint/patch.h"
#include "cli/pager.h"
#include "cli/run_operand.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "report/table.h"

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define CYAN "\033[36m"
#define PLAIN "\033[m"

static const struct opt opt_stat = {
	.name = "stat",
	.kind = OPT_SWITCH,
	.help = "list the changed files and count their lines, without the patch",
};

struct printer {
	FILE *out;
	bool terminal, colour, stat;
	json_t *changes;
	size_t files, insertions, deletions;
};

/* Prints a line with nothing in it that could act on a terminal. */
static void print_escaped(const struct printer *printer, const char *colour, const char *prefix,
			  const char *line, size_t length)
{
	const bool coloured = printer->colour && *colour;

	(void)fprintf(printer->out, "%s%s%s%s\n", coloured ? colour : "", prefix,
		      text_escape_lines(text_utf8(line, length)), coloured ? PLAIN : "");
}

static void print_comment(const struct printer *printer, const struct patch *patch,
			  const char *text)
{
	const char *line = mem_printf("%s (%s): %s", text_escape(patch->name),
				      change_kind_names[patch->change->kind], text);

	print_escaped(printer, YELLOW, "# ", line, strlen(line));
}

static void print_lines(const struct printer *printer, const struct patch *patch)
{
	const char *end = buf_text(&patch->text) + patch->text.length;
	bool header = true;

	for (const char *line = buf_text(&patch->text), *newline; line < end; line = newline + 1) {
		const void *mark = mem_mark();

		newline = memchr(line, '\n', (size_t)(end - line)) ?: end;
		if (text_after(line, "GIT binary patch")) {
			print_comment(printer, patch, "a binary file");
			return;
		}
		header = text_after(line, "diff --git ") || (header && *line != '@');
		print_escaped(printer,
			      header	     ? BOLD
			      : *line == '+' ? GREEN
			      : *line == '-' ? RED
			      : *line == '@' ? CYAN
					     : "",
			      patch->in_git ? "# " : "", line, (size_t)(newline - line));
		mem_release(mark);
	}
}

/* `git apply` passes over the lines that start with "#", and needs the others byte for byte. */
static void print_patch(void *context, const struct patch *patch)
{
	struct printer *printer = context;

	printer->files++;
	if (patch->executes)
		print_comment(printer, patch, "this may later execute outside the sandbox");
	if (patch->note)
		print_comment(printer, patch, patch->note);
	if (printer->terminal || patch->in_git)
		print_lines(printer, patch);
	else
		(void)fwrite(buf_text(&patch->text), 1, patch->text.length, printer->out);
}

static void print_stat(void *context, const struct patch *patch)
{
	struct printer *printer = context;
	const char *size = patch->binary ? "binary"
			   : patch->text.length
				   ? mem_printf("+%zu -%zu", patch->insertions, patch->deletions)
				   : "";
	const char *line =
		mem_printf("%-8s  %-11s  %s%s%s", change_kind_names[patch->change->kind], size,
			   text_escape(patch->name), patch->executes ? "  (may later execute)" : "",
			   patch->note ? mem_printf("  (%s)", patch->note) : "");

	print_escaped(printer, patch->executes ? YELLOW : "", "", line, strlen(line));
	printer->files++;
	printer->insertions += patch->insertions;
	printer->deletions += patch->deletions;
}

static json_t *mode_json(const struct entry *entry)
{
	return json_text(entry ? mem_printf("%06o", entry->mode) : NULL);
}

static void add_json(void *context, const struct patch *patch)
{
	const struct printer *printer = context;
	const struct change *change = patch->change;
	json_t *object =
		json_pack("{sosssbsososbsIsIso}", "path", json_text(patch->name), "change",
			  change_kind_names[change->kind], "executes", patch->executes, "old_mode",
			  mode_json(change->before), "new_mode", mode_json(change->after), "binary",
			  patch->binary, "insertions", (json_int_t)patch->insertions, "deletions",
			  (json_int_t)patch->deletions, "note", json_text(patch->note));

	if (!printer->stat)
		json_object_set_new(
			object, "patch",
			json_text(text_utf8(buf_text(&patch->text), patch->text.length)));
	json_array_append_new(printer->changes, object);
}

static int show_json(const struct checkpoint *checkpoint, const struct strv *paths, bool stat,
		     bool complete, struct error *err)
{
	auto_json *changes = json_array();
	struct printer printer = { .stat = stat, .changes = changes };

	if (patch_each(checkpoint, paths, add_json, &printer, err) < 0)
		return -1;
	print_json(json_pack("{sssosbsO}", "run", checkpoint->id, "workspace",
			     json_text(checkpoint->before.scope.workspace), "complete", complete,
			     "changes", changes));
	return 0;
}

static int show_text(struct checkpoint *checkpoint, const struct strv *paths, bool stat,
		     struct error *err)
{
	const bool terminal = isatty(STDOUT_FILENO),
		   capable = terminal && !text_equal(getenv("TERM"), "dumb");
	struct pager pager = capable ? pager_open() : (struct pager){ stdout, 0 };
	struct printer printer = { .out = pager.out,
				   .terminal = terminal,
				   .colour = table_colour() };
	const int result =
		patch_each(checkpoint, paths, stat ? print_stat : print_patch, &printer, err);

	if (result == 0 && stat && printer.files)
		(void)fprintf(pager.out, "%s changed, +%zu -%zu\n",
			      text_count(printer.files, "file"), printer.insertions,
			      printer.deletions);
	store_close(&checkpoint->store);
	pager_close(&pager);
	if (result == 0 && !printer.files)
		say("%s changed no working file%s", checkpoint->id, paths->count ? " there" : "");
	return result;
}

static int diff_main(const struct settings *settings, struct error *err)
{
	const bool stat = settings_on(settings, &opt_stat);
	struct strv words = { 0 }, paths = { 0 };
	struct checkpoint checkpoint;
	const char *id = run_operand_split(settings, &words, err);

	if (!id || run_operand_load(id, &words, &checkpoint, &paths, err) < 0)
		return -1;
	const bool complete = compare_listings(&checkpoint.before, &checkpoint.after).complete;

	if (checkpoint.open_ended)
		say("%s %s, so this shows every change since it started", id,
		    store_run_is(id, "running") ? "is still going" : "has no recorded end");
	if (!complete)
		say("some directories could not be listed in full, so changes there are missing");
	if (format_is_json(settings))
		return show_json(&checkpoint, &paths, stat, complete, err);
	return show_text(&checkpoint, &paths, stat, err);
}

static const struct example examples[] = {
	{ "Review the newest run in this workspace", "cordon diff" },
	{ "List what it changed in one directory", "cordon diff --stat src" },
	{ "Save its work as a patch for `git apply`", "cordon diff >work.patch" },
	{ 0 },
};

const struct verb verb_diff = {
	.name = "diff",
	.usage = "[OPTIONS] [RUN] [--] [PATH...]",
	.summary = "show what a run changed in its workspace",
	.about =
		"Show what a run changed, as a patch that `git apply` takes. Untracked and ignored "
		"files are included, and files that may later execute come first. RUN is an id, a "
		"unique start of one, or `last`: the newest run in this workspace, which is the "
		"default. The run may still be going. It needs a checkpoint, which every agent's "
		"run has: see --checkpoint of `cordon run`.",
	.examples = examples,
	.operands = OPERANDS_BOTH,
	.options = { (const struct opt *const[]){ &opt_stat, &opt_format, NULL } },
	.main = diff_main,
};
