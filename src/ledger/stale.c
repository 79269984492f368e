/* Compares what a cell recorded with this machine as it is now. Runs in the cordon process. */
#include <errno.h>
#include <stdlib.h>

#include "base/digest.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "ledger/ledger.h"
#include "ledger/stale.h"
#include "sandbox/config/custody.h"

bool launcher_is_file(const char *path, struct stat *status)
{
	return !path_within(path, "/proc") && !path_within(path, "/sys") &&
	       !path_within(path, "/dev") && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

void launcher_files(const struct strv *launcher, struct installation *installation)
{
	struct buf stamps = { 0 };
	struct stat status;

	installation->own = (struct strv){ 0 };
	for (size_t i = 0; i < launcher->count; i++) {
		const char *word = launcher->at[i];
		const char *path =
			i == 0 ? path_search(word, custody_search_path(NULL), "/") : word;

		if (!path || *path != '/' || !launcher_is_file(path, &status))
			continue;
		strv_push_once(&installation->own, path);
		buf_printf(&stamps, "%s %s\n", path, file_stamp(&status));
	}
	installation->stamp = digest_key(buf_text(&stamps));
}

bool cell_is_local(const struct cell *cell)
{
	const char *machine = cell->key.machine;

	return !machine || text_equal(machine, LEDGER_LOCAL) ||
	       text_equal(machine, host_machine_name());
}

static const char *files_changed(const struct cell *cell, const struct installation *installation)
{
	const struct provenance *then = &cell->provenance;
	struct error err;

	if (text_equal(then->vendor_stamp, installation->stamp))
		return NULL;
	/* A different stamp may only mean that the same files were installed again. */
	const char *digest = vendor_digest(installation, &err);

	if (!digest)
		return mem_printf("its files cannot be read: %s", err.text);
	if (text_equal(then->vendor_digest, digest))
		return NULL;
	if (cell->key.launcher)
		return "the launcher's files have changed";
	if (text_equal(installation->version, cell->key.version) ||
	    text_equal(installation->version, VENDOR_VERSION_UNKNOWN))
		return mem_printf("%s's files have changed", cell->key.vendor);
	return mem_printf("%s is now version %s", cell->key.vendor, installation->version);
}

const char *stale_against(const struct cell *cell, const struct vendor *vendor,
			  const struct installation *installation)
{
	const struct provenance *then = &cell->provenance;

	if (!text_equal(then->kernel, host()->kernel))
		return mem_printf("the kernel is now %s", host()->kernel);
	if (!text_equal(then->boundary_digest, cordon_boundary))
		return "cordon's boundary has changed";
	if (!text_equal(then->profile_digest, vendor->digest))
		return mem_printf("%s's profile has changed", vendor->name);
	return files_changed(cell, installation);
}

/* A vendor as it is installed now. If it cannot be found, `absence` says why. */
struct current_vendor {
	const char *name, *absence;
	const struct vendor *vendor;
	struct installation installation;
};

static struct current_vendor look_for(const char *name)
{
	struct current_vendor now = { .name = name };
	struct error err = { 0 };

	now.vendor = vendor_find(name, &err);
	if (!now.vendor)
		now.absence = mem_printf("%s no longer has a profile that can be read", name);
	else if (vendor_locate(now.vendor, NULL, "/", &now.installation, &err) < 0)
		now.absence = err.errnum == ENOENT ? mem_printf("%s is not on PATH now", name)
						   : mem_dup(err.text);
	return now;
}

/* Checks a cell that was not measured here, using only the kernel and version that it states. */
static const char *stated_differs(const struct cell *cell, const struct current_vendor *now)
{
	const char *kernel = cell->provenance.kernel, *version = now->installation.version;

	if (kernel && !text_equal(kernel, host()->kernel))
		return mem_printf("the kernel is now %s", host()->kernel);
	if (now->absence || !cell->key.version || text_equal(version, VENDOR_VERSION_UNKNOWN) ||
	    text_equal(version, cell->key.version))
		return NULL;
	return mem_printf("%s is now version %s", cell->key.vendor, version);
}

static const char *stale_now(const struct cell *cell, struct current_vendor now)
{
	struct strv launcher = { 0 };

	if (cell->source != SOURCE_HERE)
		return stated_differs(cell, &now);
	if (now.absence)
		return now.absence;
	if (cell->key.launcher) {
		/*
		 * The recorded command is the launcher followed by cordon-witness, its last word.
		 */
		for (size_t i = 0; i + 1 < cell->command.count; i++)
			strv_push(&launcher, cell->command.at[i]);
		if (!launcher.count)
			return NULL;
		launcher_files(&launcher, &now.installation);
	}
	return stale_against(cell, now.vendor, &now.installation);
}

void stale_mark(struct cells *cells)
{
	struct {
		struct current_vendor *at;
		size_t count;
	} seen = { 0 };

	list_foreach(cell, cells) {
		size_t i = 0;

		if (!cell->id || !cell_is_local(cell))
			continue;
		while (i < seen.count && !text_equal(seen.at[i].name, cell->key.vendor))
			i++;
		if (i == seen.count)
			list_push(&seen, look_for(cell->key.vendor));
		cell->stale = stale_now(cell, seen.at[i]);
	}
}
