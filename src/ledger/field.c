/* Reads and writes structs as JSON by their field tables. Runs in any cordon process. */
#include "ledger/field.h"

#include <string.h>
#include <time.h>

#include "base/digest.h"
#include "base/text.h"
#include "ledger/cell.h"

#define DIGITS "0123456789"

enum { MARK_ROOM = 96 };

static size_t limit_of(const struct ledger_field *field)
{
	return field->kind == FIELD_OUTPUT ? CELL_OUTPUT_LIMIT : CELL_TEXT_LIMIT;
}

static const char *character_start(const char *at)
{
	while ((*at & 0xc0) == 0x80)
		at--;
	return at;
}

/* The marker holds a digest, so that long texts that differ only in the middle stay distinct. */
const char *field_clip(const char *text, size_t limit)
{
	const char *valid = text_utf8(text, strlen(text));
	const size_t length = strlen(valid), half = (limit - MARK_ROOM) / 2;

	if (length <= limit)
		return valid;
	const char *from = character_start(valid + half);
	const char *to = character_start(valid + length - half);

	return mem_printf("%.*s[... %td bytes left out, digest %s ...]%s", (int)(from - valid),
			  valid, to - from, digest_key(valid), to);
}

static json_t *write_text(const char *text, size_t limit)
{
	if (!text)
		return json_null();
	json_t *value = strlen(text) <= limit ? json_string(text) : NULL;

	return value ? value : json_string(field_clip(text, limit));
}

static json_t *write_list(const struct strv *list)
{
	json_t *array = json_array();

	for (size_t i = 0; i < list->count && i < CELL_LIST_LIMIT; i++)
		json_array_append_new(array, write_text(list->at[i], CELL_TEXT_LIMIT));
	return array;
}

static json_t *write_value(const struct ledger_field *field, const void *base, bool output);

static json_t *write_group(const struct ledger_field *members, const void *base, bool output)
{
	auto_json *group = json_object();

	for (const struct ledger_field *member = members; member->name; member++) {
		json_t *value = write_value(member, base, output);

		if (!json_is_null(value))
			json_object_set_new_nocheck(group, member->name, value);
	}
	return json_object_size(group) ? json_incref(group) : json_null();
}

static json_t *write_value(const struct ledger_field *field, const void *base, bool output)
{
	const void *at = (const char *)base + field->offset;

	switch (field->kind) {
	case FIELD_LIST:
		return write_list(at);
	case FIELD_NUMBER:
		return *(const int64_t *)at < 0 ? json_null() : json_integer(*(const int64_t *)at);
	case FIELD_FLAG:
		return json_boolean(*(const bool *)at);
	case FIELD_SWITCH:
		return json_string(field->names[*(const bool *)at]);
	case FIELD_CHOICE:
		return json_string(field->names[*(const unsigned *)at]);
	case FIELD_GROUP:
		return write_group(field->members, at, output);
	default:
		if (field->kind == FIELD_OUTPUT && !output)
			return json_null();
		return write_text(*(const char *const *)at, limit_of(field));
	}
}

void field_write(const struct ledger_field *fields, const void *base, bool output, json_t *object)
{
	for (const struct ledger_field *field = fields; field->name; field++)
		json_object_set_new_nocheck(object, field->name, write_value(field, base, output));
}

static int read_text(const json_t *value, size_t limit, const char **text, struct error *err)
{
	if (!json_is_string(value) || json_string_length(value) > limit)
		return error_set(err, "must be text of at most %zu bytes", limit);
	*text = mem_dup(json_string_value(value));
	return 0;
}

static int read_name(const json_t *value, const char **name, struct error *err)
{
	if (!json_is_string(value) || !text_is_name(json_string_value(value)))
		return error_set(err, "must be a name of 1 to 64 letters, digits and \"._-\"");
	*name = mem_dup(json_string_value(value));
	return 0;
}

static int read_list(const json_t *value, struct strv *list, struct error *err)
{
	if (!json_is_array(value) || json_array_size(value) > CELL_LIST_LIMIT)
		return error_set(err, "must be a list of at most %d texts", CELL_LIST_LIMIT);
	for (size_t i = 0; i < json_array_size(value); i++) {
		const char *text = NULL;

		if (read_text(json_array_get(value, i), CELL_TEXT_LIMIT, &text, err) < 0)
			return error_prefix(err, "item %zu", i + 1);
		strv_push(list, text);
	}
	return 0;
}

static int read_choice(const struct ledger_field *field, const json_t *value, void *at,
		       struct error *err)
{
	const int index = text_index(field->names, json_string_value(value));

	if (index < 0)
		return error_set(err, "must be %s", text_choices(field->names));
	if (field->kind == FIELD_SWITCH)
		*(bool *)at = index;
	else
		*(unsigned *)at = (unsigned)index;
	return 0;
}

static int read_value(const struct ledger_field *field, const json_t *value, void *at,
		      struct error *err)
{
	if (field->kind == FIELD_NUMBER)
		*(int64_t *)at = value && !json_is_null(value) ? json_integer_value(value) : -1;
	if (field->kind == FIELD_NAME)
		return read_name(value, at, err);
	if (!value || json_is_null(value))
		return field->members ? field_read(field->members, NULL, at, err) : 0;
	switch (field->kind) {
	case FIELD_LIST:
		return read_list(value, at, err);
	case FIELD_NUMBER:
		return json_is_integer(value) && json_integer_value(value) >= 0
			       ? 0
			       : error_set(err, "must be a whole number from 0");
	case FIELD_FLAG:
		*(bool *)at = json_is_true(value);
		return json_is_boolean(value) ? 0 : error_set(err, "must be true or false");
	case FIELD_SWITCH:
	case FIELD_CHOICE:
		return read_choice(field, value, at, err);
	case FIELD_GROUP:
		return json_is_object(value) ? field_read(field->members, value, at, err)
					     : error_set(err, "must be an object");
	default:
		return read_text(value, limit_of(field), at, err);
	}
}

int field_read(const struct ledger_field *fields, const json_t *object, void *base,
	       struct error *err)
{
	for (const struct ledger_field *field = fields; field->name; field++)
		if (read_value(field, json_object_get(object, field->name),
			       (char *)base + field->offset, err) < 0)
			return error_prefix(err, "%s", field->name);
	return 0;
}

/*
 * Matches the start of `text` against `shape`, in which '9' is any digit. Returns the rest, or
 * NULL.
 */
static const char *after_shape(const char *text, const char *shape)
{
	for (; *shape; shape++, text++)
		if (*shape == '9' ? *text < '0' || *text > '9' : *text != *shape)
			return NULL;
	return text;
}

static bool is_time(const char *text)
{
	const char *rest = text ? after_shape(text, "9999-99-99T99:99:99") : NULL;
	struct tm parts = { 0 };

	if (!rest || !strptime(text, "%Y-%m-%dT%H:%M:%S", &parts))
		return false;
	if (after_shape(rest, ".9") && strspn(rest + 1, DIGITS) <= 9)
		rest += 1 + strspn(rest + 1, DIGITS);
	if (*rest == '+' || *rest == '-')
		return text_equal(after_shape(rest + 1, "99:99"), "");
	return text_equal(rest, "Z");
}

int field_check_record(const json_t *record, char kind, struct error *err)
{
	const char *id = json_text_at(record, "id");

	if (!id || *id != kind || !text_is_name(id))
		return error_set(err, "id: must be a name that starts with '%c'", kind);
	if (!is_time(json_text_at(record, "measured_at")))
		return error_set(err, "measured_at: must be a time such as 2030-01-31T12:00:00Z");
	return 0;
}
