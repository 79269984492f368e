/* Finds the installed vendors, and pairs them with boundaries. Runs in the cordon process. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "ledger/ledger.h"
#include "ledger/stale.h"
#include "measure/measure.h"
#include "measure/subjects.h"
#include "probe/select.h"
#include "sandbox/config/custody.h"

enum { LAUNCHER_WORD_LIMIT = 256, LAUNCHER_SIZE_LIMIT = CELL_TEXT_LIMIT };

/* The turn runs in another directory, so a word that names a file here must become absolute. */
static const char *anchor(const char *word, const char *workdir)
{
	const char *path = path_join(workdir, word);
	const char *directory = path_resolve(path_parent(path), NULL);
	struct stat status;

	return directory && launcher_is_file(path, &status) ? path_join(directory, path_name(path))
							    : word;
}

int subject_set_launcher(struct subject *subject, const struct strv *words, const char *workdir,
			 struct error *err)
{
	const char *first = *words->at,
		   *program = path_search(first, custody_search_path(NULL), workdir);

	if (!program)
		return error_usage(err, "the launcher '%.200s' %s", first,
				   errno == EACCES ? "is not executable; use chmod +x"
						   : "was not found; check its name or path");
	strv_push(&subject->launcher, strchr(first, '/') ? anchor(first, workdir) : first);
	for (size_t i = 1; i < words->count; i++)
		strv_push(&subject->launcher, anchor(words->at[i], workdir));
	if (words->count > LAUNCHER_WORD_LIMIT ||
	    strlen(text_command(&subject->launcher)) > LAUNCHER_SIZE_LIMIT)
		return error_usage(err,
				   "a launcher has at most %d words and %d bytes; use a script",
				   LAUNCHER_WORD_LIMIT, LAUNCHER_SIZE_LIMIT);
	launcher_files(&subject->launcher, &subject->installation);
	/* A launcher runs unconfined. One that the user keeps in a fresh working directory is fine.
	 */
	strv_foreach(file, &subject->installation.own)
		if (custody_is_exposed(file, NULL))
			return custody_check(file, "the launcher", NULL, err);
	return 0;
}

int subjects_found(struct subjects *found, struct strv *passed_over, struct error *err)
{
	const struct strv names = vendor_names();
	int status = 0;

	strv_foreach(name, &names) {
		struct subject subject = { .vendor = vendor_find(name, err) };
		struct error missing = { 0 };

		if (!subject.vendor)
			status = -1;
		else if (vendor_locate(subject.vendor, NULL, "/", &subject.installation,
				       &missing) == 0)
			list_push(found, subject);
		else if (missing.errnum != ENOENT)
			strv_push(passed_over, mem_printf("%s: %s", name, missing.text));
	}
	return status;
}

void subjects_spread(struct subject subject, const struct boundaries *boundaries,
		     enum sandbox_choice choice, struct subjects *subjects)
{
	/* An older version may lack the sandbox that the profile describes. */
	subject.vendor = vendor_for_version(subject.vendor, subject.installation.version);
	const bool on =
		choice == SANDBOX_ON || (choice == SANDBOX_AUTO && subject.vendor->has_sandbox);
	const char *image = subject.image;

	list_foreach(boundary, boundaries) {
		subject.boundary = *boundary;
		subject.image = boundary->confinement == CONFINEMENT_CONTAINER ? image : NULL;
		subject.vendor_sandbox = true;
		if (on)
			list_push(subjects, subject);
		subject.vendor_sandbox = false;
		if (choice != SANDBOX_ON)
			list_push(subjects, subject);
	}
}

void measure_blanks(struct cells *cells)
{
	struct subjects found = { 0 }, possible = { 0 };
	struct strv filled = { 0 }, ignored = { 0 };
	struct boundaries usable = { 0 };
	/* A broken profile, or no working confinement, only means fewer blanks. */
	struct error none = { 0 };

	(void)subjects_found(&found, &ignored, &none);
	if (probe_usable(&(const struct settings){ 0 }, &usable, &none) < 0)
		return;
	list_foreach(subject, &found)
		subjects_spread(*subject, &usable, SANDBOX_AUTO, &possible);
	list_foreach(cell, cells)
		if (cell_is_local(cell))
			strv_push(&filled, cell_plain_slot(cell->key));
	list_foreach(subject, &possible) {
		struct cell blank = { .key = subject_key(subject) };

		blank.key.machine = host_machine_name();
		if (!strv_has(&filled, cell_slot(&blank.key)))
			list_push(cells, blank);
	}
}
