/* Renames files that git would obey, in trees that a run could write. Runs in `cordon`. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "checkpoint/inquiry.h"

static const char *quoted(const struct inquiry *inquiry, const char *path)
{
	const char *name = scope_name(&inquiry->after->scope, path);

	return text_quote(*name == '-' ? mem_printf("./%s", name) : name);
}

/* The run knew its own id and may have taken that name, but it cannot know a new one. */
static const char *free_name(int parent, const char *path, const char *id)
{
	const char *aside = mem_printf("%s.set-aside-%s", path, id);
	struct entry taken;

	if (entry_stat(parent, path_name(aside), &taken) < 0 && errno == ENOENT)
		return aside;
	return mem_printf("%s/%.64s.set-aside-%s", path_parent(path), path_name(path),
			  clock_new_id('a'));
}

void set_aside(struct inquiry *inquiry, const char *path, const char *kept)
{
	/* Each cursor puts back the modes that it found, so only one may be inside at a time. */
	cursor_close(&inquiry->reader);
	const int parent = cursor_parent(&inquiry->writer, path);
	const char *aside = parent < 0 ? NULL : free_name(parent, path, inquiry->review->id);
	const char *outcome;

	if (aside && renameat(parent, path_name(path), parent, path_name(aside)) == 0) {
		const bool partly = kept && file_replace_at(parent, path_name(path), kept,
							    strlen(kept), 0600) == 0;

		inquiry->found.renamed = true;
		outcome = mem_printf("set aside%s; `mv %s %s` brings it back",
				     partly ? " but for its harmless settings" : "",
				     quoted(inquiry, aside), quoted(inquiry, path));
	} else {
		outcome = mem_printf("remove it yourself: %s", strerror(errno));
	}
	cursor_close(&inquiry->writer);
	inquiry_report(inquiry, path, mem_printf(", which git would obey (%s)", outcome));
}

/*
 * If a link that the run could have made lies on the way, the first such link is renamed instead,
 * so that the rename cannot be redirected out of the grant.
 */
void set_aside_forbidden(struct inquiry *inquiry, const char *path)
{
	const struct strv *reach = &inquiry->review->reach;
	struct path_links links = { 0 };
	struct stat status;
	struct entry entry;
	const bool seen = lstat(path, &status) == 0;

	if (!seen && errno != EACCES)
		return;
	const char *parent = path_resolve(path_parent(path), &links);
	const char *made = parent ? path_join(parent, path_name(path)) : path;

	for (size_t i = links.count; i-- > 0;)
		if (path_within_any(links.at[i].path, reach))
			made = links.at[i].path;
	if (path_within_any(made, reach) && (seen || inquiry_stat(inquiry, made, &entry)))
		set_aside(inquiry, made, NULL);
}
