/* Parses the lines that sandbox/journal/audit.c sends, in the cordon process. */
#include "ledger/audit_lines.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/host.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "sandbox/journal/chain.h"

enum { LINE_LIMIT = 4096 };

/*
 * The JSON must start at the line's first brace, so a record that is quoted within another is not
 * taken. Only its first members are read, since some daemons keep no more than 256 bytes.
 */
void audit_lines_add(json_t *log, const char *line)
{
	const char *json = strchr(line, '{');
	char event[16], id[65], digest[SEAL_DIGITS + 1], uid[11], machine[HOST_NAME_SIZE];
	int64_t number;

	if (!json ||
	    sscanf(json,
		   "{\"cordon_audit\":1,\"event\":\"%15[a-z]\",\"id\":\"%64[^\"]\",\"digest\":\"%"
		   "64["
		   "0-9a-f]\",\"uid\":%10[0-9],\"machine\":\"%64[^\"]",
		   event, id, digest, uid, machine) != 5 ||
	    !text_is_name(id) || text_equal(digest, chain_origin().hex))
		return;
	if (!json_object_get(log, id))
		json_object_set_new(log, id, json_pack("{s{}}", "digests"));
	json_t *entry = json_object_get(log, id);

	json_object_set_new(json_object_get(entry, "digests"), digest, json_text(event));
	if (!number_parse(uid, host()->uid, host()->uid, &number) ||
	    !text_equal(machine, host_machine_name()))
		return;
	json_object_set_new(entry, "ours", json_true());
	if (!text_equal(event, "pruned") && !text_equal(event, "refusal"))
		json_object_set_new(entry, "ran", json_true());
}

static void on_line(void *log, char *line)
{
	audit_lines_add(log, line);
}

int audit_lines_read(json_t *log, const char *path, struct error *err)
{
	auto_close int fd = text_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
						  : open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	struct lines lines = lines_new(LINE_LIMIT, on_line, log);
	char chunk[65536];
	ssize_t count;

	if (fd < 0)
		return error_sys(err, "open", path);
	while ((count = fd_read_all(fd, chunk, sizeof(chunk))) > 0)
		lines_feed(&lines, chunk, (size_t)count);
	if (count < 0)
		return error_sys(err, "read", path);
	lines_feed(&lines, "\n", 1);
	return 0;
}
