/* Parses an untrusted export and passes its records to import.c. Runs in the cordon process. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/json_bounded.h"
#include "base/text.h"
#include "ledger/import.h"
#include "ledger/runs.h"

#define CUT_SHORT "it is cut short, or something follows its end; export it again"

static const struct {
	const char *name;
	int (*import)(struct import *import, json_t *record, struct error *err);
} kinds[] = { { "machine", import_machine },
	      { "probe", import_probe },
	      { "cell", import_cell },
	      { "run", import_run } };

/* Parses one line. Returns a new reference, or NULL. */
static json_t *parse_json(const char *start, const char *end, struct error *err)
{
	if (end - start <= EXPORT_RECORD_LIMIT)
		return json_load_bounded(start, (size_t)(end - start), JSON_REJECT_DUPLICATES, err);
	error_set(err, "over the limit of %d bytes", EXPORT_RECORD_LIMIT);
	return NULL;
}

/* Returns the start of the line after the one at `start`, or `end` if there is none. */
static const char *next_line(const char *start, const char *end)
{
	const char *newline = memchr(start, '\n', (size_t)(end - start));

	return newline ? newline + 1 : end;
}

/* Returns a new reference to the first line if it is an export's header, or else NULL. */
static json_t *read_header(const char *start, const char *end)
{
	const char *body = next_line(start, end);
	struct error ignored;
	auto_json *line =
		body - start <= EXPORT_PEEK_SIZE ? parse_json(start, body, &ignored) : NULL;

	return text_equal(json_text_at(line, "type"), EXPORT_NAME) ? json_incref(line) : NULL;
}

static const char *last_line(const char *start, const char *end)
{
	const char *last = end - 1;

	while (last > start && last[-1] != '\n')
		last--;
	return last;
}

/* Returns the start of the last line if it holds the digest of all before it, or else NULL. */
static const char *find_end(const char *start, const char *end, struct error *err)
{
	const char *last = last_line(start, end);
	auto_json *line = end[-1] == '\n' ? parse_json(last, end, err) : NULL;
	const char *digest = json_text_at(json_object_get(line, "end"), "digest");

	if (!digest)
		error_set(err, CUT_SHORT);
	else if (!text_equal(digest, digest_bytes(start, (size_t)(last - start))))
		error_set(err, "it was changed after it was written; export it again");
	else
		return last;
	return NULL;
}

static int import_line(struct import *import, json_t *line, struct error *err)
{
	for (size_t i = 0; i < COUNT(kinds) && json_object_size(line) == 1; i++) {
		if (!json_object_get(line, kinds[i].name))
			continue;
		const void *mark = mem_mark();
		const int result =
			kinds[i].import(import, json_object_get(line, kinds[i].name), err);

		mem_release(mark);
		if (result == 0 && import->visitor)
			return import->visitor->visit(kinds[i].name,
						      json_object_get(line, kinds[i].name),
						      import->visitor->context, err);
		return import->db.failed ? -1 : result; /* db_end() reports the cause. */
	}
	return error_set(err, "must hold one machine, probe, cell or run");
}

/* Imports the lines between the header, which is line 1, and the end line. */
static int import_lines(struct import *import, const char *start, const char *end,
			struct error *err)
{
	for (size_t number = 2; start < end; number++) {
		const char *next = next_line(start, end);
		auto_json *line = parse_json(start, next, err);

		if (!line || import_line(import, line, err) < 0)
			return error_prefix(err, "line %zu", number);
		start = next;
	}
	return 0;
}

static int check_format(const json_t *header, struct error *err)
{
	const json_int_t format = json_integer_at(header, "format");

	if (format > EXPORT_FORMAT)
		return error_set(err,
				 "it has a newer format (%lld) than %d; upgrade cordon to read it",
				 (long long)format, EXPORT_FORMAT);
	if (format < 1)
		return error_set(err, "line 1: format: must be a whole number from 1");
	return 0;
}

static int check_cells_size(int64_t size, struct error *err)
{
	if (size <= EXPORT_RECORD_LIMIT)
		return 0;
	return error_set(
		err, NOT_EVIDENCE ": it has no export's header, and is over the limit of %d bytes",
		EXPORT_RECORD_LIMIT);
}

/* Checks the two ends of a file that is larger than EXPORT_PEEK_SIZE. */
static int check_ends(int fd, off_t size, struct error *err)
{
	char *start = mem_alloc(EXPORT_PEEK_SIZE);
	const char *end = start + EXPORT_PEEK_SIZE;

	if (pread(fd, start, EXPORT_PEEK_SIZE, 0) < 0)
		return error_sys(err, "read", NULL);
	auto_json *header = read_header(start, end);

	if (!header)
		return check_cells_size(size, err) < 0 ? -1
						       : cells_file_check_start(start, end, err);
	if (check_format(header, err) < 0)
		return -1;
	if (pread(fd, start, EXPORT_PEEK_SIZE, size - EXPORT_PEEK_SIZE) < 0)
		return error_sys(err, "read", NULL);
	auto_json *last = end[-1] == '\n' ? parse_json(last_line(start, end), end, err) : NULL;

	return json_object_get(last, "end") ? 0 : error_set(err, CUT_SHORT);
}

int export_load(const char *path, struct buf *bytes, struct error *err)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return error_sys(err, "open", path);
	if (status.st_size > EXPORT_SIZE_LIMIT)
		return error_set(err, "%s is larger than the limit of %d bytes", path,
				 EXPORT_SIZE_LIMIT);
	if (S_ISREG(status.st_mode) && status.st_size > EXPORT_PEEK_SIZE) {
		auto_close int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

		if (fd < 0)
			return error_sys(err, "open", path);
		if (check_ends(fd, status.st_size, err) < 0)
			return error_prefix(err, "%s", path);
	}
	/*
	 * Allocate the full size at once, because a growing struct buf never frees its old copies.
	 */
	*bytes = (struct buf){ .capacity = (size_t)status.st_size + 1 };
	bytes->data = mem_alloc(bytes->capacity);
	return file_read(path, EXPORT_SIZE_LIMIT, bytes, err);
}

static int read_export(struct import *import, const struct buf *bytes, bool store,
		       struct error *err)
{
	const char *start = buf_text(bytes), *end = start + bytes->length;
	auto_json *header = read_header(start, end);

	if (!header && import->origin->remote)
		return error_set(err, "not an export");
	if (!header)
		return check_cells_size(end - start, err) < 0
			       ? -1
			       : cells_file_read(import, start, end, store, err);
	if (check_format(header, err) < 0)
		return -1;
	if (json_is_true(json_object_get(header, "signed")) && !import->origin->signer)
		return error_set(err, "it was signed, but its .sig file is not beside it");
	const char *last = find_end(start, end, err);

	if (!last)
		return -1;
	if (store)
		db_begin(&import->db, true);
	return import_lines(import, next_line(start, end), last, err);
}

int export_check(const struct buf *bytes, const struct export_origin *origin,
		 struct export_counts *counts, struct error *err)
{
	struct import import = { .origin = origin, .counts = counts };

	*counts = (struct export_counts){ 0 };
	return read_export(&import, bytes, false, err);
}

int export_visit(const struct buf *bytes, const struct export_origin *origin,
		 const struct export_visitor *visitor, struct error *err)
{
	struct export_counts counts = { 0 };
	struct import import = { .origin = origin, .counts = &counts, .visitor = visitor };

	return read_export(&import, bytes, false, err);
}

int export_import(const struct buf *bytes, const struct export_origin *origin,
		  struct export_counts *counts, struct error *err)
{
	auto_json *runs = json_array();
	struct import import = { .origin = origin, .counts = counts, .runs = runs };

	*counts = (struct export_counts){ 0 };
	if (db_end(&import.db, read_export(&import, bytes, true, err), err) < 0)
		return -1;
	return import_store_runs(&import, err);
}
