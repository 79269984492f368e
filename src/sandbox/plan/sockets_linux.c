/*
 * Hides the host's sockets and FIFOs in the trees that --read names, because a read-only mount
 * stops neither connect(2) nor a write to a FIFO. Neither of the two searches below finds every
 * one, and both are too slow to use on the system's trees. Runs in the supervisor.
 */
#include <string.h>

#include "base/file.h"
#include "base/walk.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/builder.h"

enum { TABLE_LIMIT = 16 << 20, WALK_LIMIT = 2000 };

/*
 * Finds the sockets in /proc/net/unix: those bound by an absolute path in this network namespace.
 */
static void find_listed(struct strv *found)
{
	struct buf table = { 0 };
	struct error ignored;

	file_read("/proc/net/unix", TABLE_LIMIT, &table, &ignored);
	const struct strv lines = strv_split(buf_text(&table), '\n');
	struct strv paths = { 0 };

	strv_foreach(line, &lines) {
		const char *name = strpbrk(line, "/@");

		if (name && *name == '/' && name[-1] == ' ')
			strv_push_once(&paths, name);
	}
	strv_foreach(path, &paths) {
		const char *real = path_resolve(path, NULL);

		if (real)
			strv_push_once(found, real);
	}
}

/* Finds any socket or FIFO, but only among a tree's WALK_LIMIT shallowest entries. */
static bool find_walking(const char *directory, const char *name, unsigned char type, void *found)
{
	if (type == DT_SOCK || type == DT_FIFO)
		strv_push_once(found, path_join(directory, name));
	return true;
}

void system_hide_sockets(struct plan_builder *builder)
{
	struct strv readable = { 0 }, found = { 0 };

	settings_foreach(setting, builder->settings, &opt_read) {
		const char *real = path_resolve(setting->text, NULL);

		if (real)
			strv_push(&readable, real);
	}
	if (!readable.count || !plan_has_rootfs(builder->plan))
		return;
	find_listed(&found);
	strv_foreach(tree, &readable)
		if (strcmp(tree, "/") != 0)
			walk_tree(tree, WALK_LIMIT, find_walking, &found);
	strv_foreach(path, &found)
		if (path_within_any(path, &readable) && !strv_has(&readable, path) &&
		    !path_within_any(path, &builder->writable))
			rules_add(builder, ACCESS_HIDE, path,
				  origin_cordon("a host socket or FIFO"));
}
