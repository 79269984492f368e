/*
 * Looks at the files that decide what a plan restricts. A run can close a directory with chmod and
 * the next run can open it again, so a file that cannot be read must never count as absent. Each
 * function here answers as for an absent file but remembers the failure, and plan_build() then
 * refuses. Runs in the supervisor.
 */
#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/plan/builder.h"

void inspect_failed(struct plan_builder *builder, const char *path, int errnum)
{
	const char *closed = path;
	struct stat status;

	if (errno_means_absent(errnum) || builder->unreadable)
		return;
	while (stat(closed, &status) < 0 && strcmp(closed, "/") != 0)
		closed = path_parent(closed);
	/* What another user has closed stays closed to the run. */
	if (errnum == EACCES && status.st_uid != host()->uid)
		return;
	builder->unreadable = mem_printf("%s: %s", path, strerror(errnum));
	builder->closed = errnum == EACCES ? closed : NULL;
}

bool inspect_exists(struct plan_builder *builder, const char *path)
{
	if (path_exists(path))
		return true;
	inspect_failed(builder, path, errno);
	return false;
}

struct strv inspect_list(struct plan_builder *builder, const char *directory)
{
	struct strv names = { 0 };
	struct error err = { 0 };

	if (file_list_checked(directory, &names, &err) < 0)
		inspect_failed(builder, directory, err.errnum);
	return names;
}

const char *inspect_text(struct plan_builder *builder, const char *file)
{
	errno = 0;
	const char *text = file_text(file);

	/* A FIFO or an oversized file leaves errno alone. It is not a file that git wrote. */
	if (!text && errno)
		inspect_failed(builder, file, errno);
	return text;
}

int inspect_check(const struct plan_builder *builder)
{
	if (!builder->unreadable)
		return 0;
	error_refuse(builder->err, REFUSAL_RULE_UNENFORCEABLE,
		     "cannot read %s, so cordon cannot tell what to protect there",
		     builder->unreadable);
	return builder->closed ? error_advise(builder->err, "run `chmod u+rX %s`",
					      text_quote(builder->closed))
			       : error_advise(builder->err, "repair or remove it");
}
