#include "sandbox/config/seat.h"

#include "base/digest.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"

/* A plain command's named seats are its workspace's own too, so no project reaches another's. */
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
