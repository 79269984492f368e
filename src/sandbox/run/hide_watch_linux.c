/* Watches the directories above each hidden path with inotify. Runs in the supervisor and in init.
 */
#include "sandbox/run/hide_watch.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

/* Replacing any directory on the way uncovers a path as surely as replacing the path itself. */
static int watch_parents(struct hide_watch *watch, const struct plan *plan, const char *path,
			 size_t hidden)
{
	for (; strcmp(path, "/") != 0 && plan_shows(plan, path_parent(path));
	     path = path_parent(path)) {
		if (watch->fd < 0 && (watch->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) < 0)
			return -1;
		const int directory = inotify_add_watch(watch->fd, path_parent(path),
							IN_CREATE | IN_MOVED_TO | IN_ONLYDIR);

		if (directory < 0)
			return -1;
		list_push(watch, (struct hide_watch_entry){ directory, path_name(path), hidden });
	}
	return 0;
}

void hide_watch_open(struct hide_watch *watch, struct plan *plan)
{
	*watch = (struct hide_watch){ .fd = -1 };
	for (size_t i = 0; plan_has_rootfs(plan) && i < plan->hidden.count; i++) {
		struct path_links links = { 0 };
		const char *real = path_resolve(plan->hidden.at[i].text, &links);
		int result = real ? watch_parents(watch, plan, real, i) : -1;

		/* `sed -i` replaces a link by a regular file. */
		list_foreach(link, &links)
			if (result == 0)
				result = watch_parents(watch, plan, link->path, i);
		if (result < 0)
			strv_push(&plan->gaps,
				  mem_printf("%s becomes visible if it is saved during the run, "
					     "since inotify cannot watch it (%s)",
					     plan->hidden.at[i].text, strerror(errno)));
	}
}

bool hide_watch_read(const struct hide_watch *watch, size_t *hidden)
{
	_Alignas(struct inotify_event) char
		events[64 * (sizeof(struct inotify_event) + NAME_MAX + 1)];
	const ssize_t length = read(watch->fd, events, sizeof(events));

	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (const void *)&events[at];

		/* An overflow of the kernel's queue may have lost the event that matters. */
		list_foreach(entry, watch) {
			if ((event->mask & IN_Q_OVERFLOW) ||
			    (event->wd == entry->directory && event->len &&
			     strcmp(event->name, entry->name) == 0)) {
				*hidden = entry->hidden;
				return true;
			}
		}
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	return false;
}
