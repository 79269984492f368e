/* Appends links to the chain of runs, in the cordon process. */
#include "sandbox/journal/chain.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"

const char *chain_path(void)
{
	return path_join(dirs()->state, "chain");
}

struct seal chain_origin(void)
{
	struct seal origin = { 0 };

	memset(origin.hex, '0', SEAL_DIGITS);
	return origin;
}

/*
 * A writer that was killed, or met a full disk, may have left part of a line. That is no link, and
 * is dropped. Any other damage stays for `cordon verify --runs` to find, and stops no launch.
 */
static int find_head(struct chain *chain)
{
	char tail[2 * CHAIN_LINE_LIMIT];
	const off_t size = lseek(chain->fd, 0, SEEK_END);
	const off_t from = size > (off_t)sizeof(tail) ? size - (off_t)sizeof(tail) : 0;
	ssize_t length = size < 0 ? -1 : pread(chain->fd, tail, sizeof(tail), from);

	if (length < 0)
		return -1;
	while (length && tail[length - 1] != '\n')
		length--;
	chain->size = from + length;
	chain->head = chain_origin();
	if (length)
		seal_read(tail, (size_t)length - 1, &chain->head);
	if (chain->size == size)
		return 0;
	return ftruncate(chain->fd, chain->size) < 0 || lseek(chain->fd, 0, SEEK_END) < 0 ? -1 : 0;
}

int chain_lock(struct chain *chain, struct error *err)
{
	chain->fd = file_lock(chain_path(), CHAIN_WAIT_MS, err);
	if (chain->fd < 0)
		return dirs_unwritable(err);
	if (find_head(chain) == 0)
		return 0;
	error_sys(err, "read", chain_path());
	fd_close(&chain->fd);
	return dirs_unwritable(err);
}

int chain_append(struct chain *chain, const char *event, json_t *fields, struct error *err)
{
	auto_json *link = json_pack("{ssss}", "event", event, "at", clock_now());

	if (!chain->size)
		json_object_set_new(link, "format", json_integer(CHAIN_FORMAT));
	json_object_update_new(link, fields);
	const char *line = seal_line(link, &chain->head);

	if (fd_write_all(chain->fd, line, strlen(line)) == 0)
		return 0;
	error_sys(err, "write", chain_path());
	return dirs_unwritable(err);
}

int chain_add(const char *event, json_t *fields, struct seal *link, struct error *err)
{
	auto_json *owned = fields;
	struct chain chain;

	if (chain_lock(&chain, err) < 0)
		return -1;
	const int result = chain_append(&chain, event, json_incref(owned), err);

	fd_close(&chain.fd);
	if (link && result == 0)
		*link = chain.head;
	return result;
}
