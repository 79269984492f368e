/* Keeps the project settings above a turn out of it. Runs in a measurement worker. */
#include "measure/parents.h"

#include <string.h>

#include "adapter/profile.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"

/* Each of these can make any vendor run a program. A profile's `watch` has the vendor's own. */
static const char *const shared_names[] = { ".mcp.json", ".env", ".git", ".agents", NULL };

/* Lists each name that is obeyed in a workspace, after the directory that holds it. */
static struct strv obeyed_names(const struct vendor *vendor)
{
	struct strv names = profile_list(vendor->profile, "above");

	strv_add_array(&names, shared_names);
	strv_foreach(file, &vendor->watch)
		if (!text_after(file, "~/")) {
			strv_push_once(&names, mem_ndup(file, strcspn(file, "/")));
			strv_push_once(&names, file);
		}
	return names;
}

static bool holds_any(const char *directory, const struct strv *paths)
{
	strv_foreach(path, paths) {
		const char *real = path_resolve(path, NULL);

		if (path_within(path, directory) || (real && path_within(real, directory)))
			return true;
	}
	return false;
}

/* Returns the real path of each of `names` that exists in a directory above `root`. */
static struct strv find_above(const char *root, const struct strv *names)
{
	struct strv found = { 0 };

	for (const char *parent = root; !text_equal(parent, "/");) {
		parent = path_parent(parent);
		strv_foreach(name, names) {
			const char *real = path_resolve(path_join(parent, name), NULL);

			if (real)
				strv_push_once(&found, real);
		}
	}
	return found;
}

/*
 * A vendor can be installed in its own settings directory, as in ~/.opencode/bin. That directory
 * stays, and only the obeyed files in it are covered.
 */
static void cover(const struct subject *subject, const char *root, struct strv *masks)
{
	const struct strv names = obeyed_names(subject->vendor), found = find_above(root, &names);
	struct strv needed = strv_split(custody_search_path(NULL), ':');

	strv_extend(&needed, &subject->installation.files);
	strv_push(&needed, root);
	strv_foreach(path, &found)
		if (!holds_any(path, &needed))
			strv_push(masks, path);
}

/* Covering a file takes a mount namespace. A confined turn cannot read the file in any case. */
static int check_uncovered(const struct vendor *vendor, const char *root,
			   const struct boundary *boundary, struct error *err)
{
	if (boundary->confinement != CONFINEMENT_NONE || boundary->isolation == ISOLATION_FULL)
		return 0;
	const struct strv names = profile_list(vendor->profile, "above");
	const struct strv found = find_above(root, &names);

	if (!found.count)
		return 0;
	return error_refuse(err, REFUSAL_CELL_UNMEASURED,
			    "a check starts %s once with no sandbox, and it would obey %s, which "
			    "cordon cannot cover on this machine; move that file, or set "
			    "XDG_STATE_HOME to a directory that is not beneath it",
			    vendor->name, *found.at);
}

int parents_avoid(const struct subject *subject, const char *root, struct request *request,
		  struct settings *settings, struct error *err)
{
	if (subject->vendor->wire == WIRE_NONE)
		return 0;
	cover(subject, root, &request->masks);
	/* These two need no mount: the searches for a repository and for a .env end here. */
	settings_force(settings, &opt_env, mem_printf("GIT_CEILING_DIRECTORIES=%s", root));
	if (file_replace(path_join(request->workdir, ".env"), "", 0, 0644, err) < 0)
		return dirs_unwritable(err);
	return check_uncovered(subject->vendor, root, &request->boundary, err);
}
