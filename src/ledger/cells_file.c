/*
 * Reads a file of hand-written cells, {"cells": [...]}, in the cordon process. It steps over the
 * outer object and its lists itself and gives jansson one item at a time, so that memory does not
 * grow with the number of cells.
 */
#include <string.h>

#include "base/json_bounded.h"
#include "base/text.h"
#include "ledger/import.h"

enum { MEMBER_LIMIT = 65536 };

struct reader {
	struct import *import;
	const char *start, *at, *end;
	bool store, has_cells;
	bool ran_out; /* The reader needed bytes beyond `end`. */
};

/* Skips white space, and then `wanted` if that comes next. Tells whether it did come. */
static bool take(struct reader *reader, char wanted)
{
	while (reader->at < reader->end && *reader->at && strchr(" \t\r\n", *reader->at))
		reader->at++;
	reader->ran_out |= reader->at == reader->end;
	if (reader->at == reader->end || *reader->at != wanted)
		return false;
	reader->at++;
	return true;
}

static int unexpected(const struct reader *reader, const char *wanted, struct error *err)
{
	return error_set(err, NOT_EVIDENCE ": not JSON at byte %td: expected %s",
			 reader->at - reader->start, wanted);
}

static json_t *read_value(struct reader *reader, struct error *err)
{
	const char *from = reader->at;

	reader->at = json_value_end(from, reader->end);
	reader->ran_out |= reader->at == reader->end;
	json_t *value = json_load_bounded(from, (size_t)(reader->at - from),
					  JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, err);

	if (!value)
		error_prefix(err, NOT_EVIDENCE ": the value at byte %td", from - reader->start);
	return value;
}

/* Reads a list from after its opening bracket, and imports its items if they are cells. */
static int read_list(struct reader *reader, bool cells, struct error *err)
{
	size_t number = 0;

	if (cells && reader->store)
		db_begin(&reader->import->db, true);
	reader->has_cells |= cells;
	if (take(reader, ']'))
		return 0;
	do {
		const void *mark = mem_mark();
		auto_json *item = read_value(reader, err);

		number++;
		if (!item)
			return -1;
		if (cells && import_by_hand(reader->import, item, err) < 0)
			return error_prefix(err, "cell %zu", number);
		mem_release(mark);
	} while (take(reader, ','));
	return take(reader, ']') ? 0 : unexpected(reader, "',' or ']'", err);
}

/* Reads one member of the outer object. `seen` holds the names of those before it. */
static int read_member(struct reader *reader, json_t *seen, struct error *err)
{
	auto_json *key = read_value(reader, err);
	const char *name = json_string_value(key);

	if (!key)
		return -1;
	if (!name || !take(reader, ':'))
		return unexpected(reader, "a quoted name and ':'", err);
	if (json_object_get(seen, name))
		return error_set(err, NOT_EVIDENCE ": duplicate object key '%.64s'", name);
	if (json_object_size(seen) == MEMBER_LIMIT)
		return error_set(err, NOT_EVIDENCE ": it has over %d members", MEMBER_LIMIT);
	json_object_set_new(seen, name, json_null());
	if (take(reader, '['))
		return read_list(reader, text_equal(name, "cells"), err);
	auto_json *value = read_value(reader, err);

	return value ? 0 : -1;
}

static int read_object(struct reader *reader, struct error *err)
{
	auto_json *seen = json_object();

	if (!take(reader, '{'))
		return error_set(err, NOT_EVIDENCE ", {\"cells\": [...]}");
	if (!take(reader, '}')) {
		do {
			if (read_member(reader, seen, err) < 0)
				return -1;
		} while (take(reader, ','));
		if (!take(reader, '}'))
			return unexpected(reader, "',' or '}'", err);
	}
	if (!reader->has_cells)
		return error_set(err, NOT_EVIDENCE ", {\"cells\": [...]}");
	return take(reader, '\0') || reader->at < reader->end
		       ? unexpected(reader, "the end of the file", err)
		       : 0;
}

int cells_file_read(struct import *import, const char *start, const char *end, bool store,
		    struct error *err)
{
	return read_object(&(struct reader){ import, start, start, end, .store = store }, err);
}

int cells_file_check_start(const char *start, const char *end, struct error *err)
{
	const struct export_origin origin = { 0 };
	struct export_counts counts = { 0 };
	struct import import = { .origin = &origin, .counts = &counts };
	struct reader reader = { &import, start, start, end };

	return read_object(&reader, err) < 0 && !reader.ran_out ? -1 : 0;
}
