/* An entry is a checksum of its stamp and answer, a newline, and the answer. Runs in the
 * supervisor. */
#include "sandbox/config/cache.h"

#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"

enum { ENTRY_LIMIT = 4 << 20 };

static struct buf entry_for(const char *stamp, const char *answer, size_t length)
{
	struct buf entry = { 0 };

	buf_printf(&entry, "%s\n",
		   digest_key(mem_printf("%s %s", stamp, digest_bytes(answer, length))));
	buf_add(&entry, answer, length);
	return entry;
}

bool cache_load(const char *name, const char *stamp, struct buf *answer)
{
	struct buf saved = { 0 };
	struct error ignored;

	if (file_read(mem_printf("%s/cache/%s", dirs()->state, name), ENTRY_LIMIT, &saved,
		      &ignored) < 0)
		return false;
	const char *newline = memchr(buf_text(&saved), '\n', saved.length);

	if (!newline)
		return false;
	const size_t length = saved.length - (size_t)(newline + 1 - saved.data);
	const struct buf expected = entry_for(stamp, newline + 1, length);

	if (!buf_equal(&expected, &saved))
		return false;
	buf_add(answer, newline + 1, length);
	return true;
}

void cache_store(const char *name, const char *stamp, const struct buf *answer)
{
	const struct buf entry = entry_for(stamp, buf_text(answer), answer->length);
	struct error ignored;
	const char *directory = dirs_state("cache", &ignored);

	if (directory)
		file_replace(path_join(directory, name), entry.data, entry.length, 0600, &ignored);
}
