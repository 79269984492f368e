/* Seatbelt hides a path by its name, whichever file is there, so a Mac has nothing to watch. Runs
 * in the supervisor. */
#include "sandbox/run/hide_watch.h"

void hide_watch_open(struct hide_watch *watch, struct plan *plan)
{
	(void)plan;
	*watch = (struct hide_watch){ .fd = -1 };
}

bool hide_watch_read(const struct hide_watch *watch, size_t *hidden)
{
	(void)watch, (void)hidden;
	return false;
}
