/* Finds the project settings above a turn's scratch directory. Runs in a measurement worker. */
#include "measure/parents.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"

/* Each of these can make any vendor run a program. A profile's `watch` has the vendor's own. */
static const char *const shared_names[] = { ".mcp.json", ".env", ".git", ".agents", NULL };

/* Lists each name that is obeyed in a workspace, after the directory that holds it. */
static struct strv obeyed_names(const struct vendor *vendor)
{
	struct strv names = { 0 };

	for (const char *const *name = shared_names; *name; name++)
		strv_push(&names, *name);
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

/*
 * A vendor can be installed in its own settings directory, as in ~/.opencode/bin. That directory
 * stays, and only the obeyed files in it are covered.
 */
struct strv parents_settings(const struct subject *subject, const char *root)
{
	const struct strv names = obeyed_names(subject->vendor);
	struct strv needed = strv_split(custody_search_path(NULL), ':'), found = { 0 };

	strv_extend(&needed, &subject->installation.files);
	strv_push(&needed, root);
	for (const char *parent = root; !text_equal(parent, "/");) {
		parent = path_parent(parent);
		strv_foreach(name, &names) {
			const char *real = path_resolve(path_join(parent, name), NULL);

			if (real && !holds_any(real, &needed))
				strv_push_once(&found, real);
		}
	}
	return found;
}
