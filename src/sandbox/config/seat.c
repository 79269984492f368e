/* Names the seats' directories. Runs in the supervisor. */
#include "sandbox/config/seat.h"

#include "base/digest.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"

/*
 * For a plain command even a named seat belongs to one workspace, so that one project cannot plant
 * files in another's.
 */
const char *seat_path(const char *vendor, const char *name, const char *workdir, struct error *err)
{
	const char *label = text_is_name(path_name(workdir)) ? path_name(workdir) : "workspace";
	const char *owner = vendor ? path_join("vendors", vendor)
				   : mem_printf("workspaces/%s-%s", label, digest_key(workdir));
	const char *path =
		mem_printf("%s/seats/%s/%s", dirs()->state, owner, name ? name : "default");
	const char *real = path_resolve_missing(path, NULL);

	if (!real) {
		error_sys(err, "resolve", path);
		dirs_unwritable(err);
	}
	return real;
}

/* No seat's name starts with a dot. */
const char *seat_records_path(const char *seat)
{
	return mem_printf("%s/.%s.records", path_parent(seat), path_name(seat));
}
