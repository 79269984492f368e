/* Estimates the memory that a JSON text needs before jansson parses it, in any process. */
#include "base/json_bounded.h"

#include <limits.h>

/* The bytes that jansson 2.14 allocates for what each character starts, with malloc's overhead. */
static const unsigned char costs[UCHAR_MAX + 1] = {
	['{'] = 240, ['['] = 128, ['"'] = 80, [':'] = 16, [','] = 16,
};

enum { NUMBER_COST = 32 };

/* Returns the position after the string that starts at `at`, or else after that one character. */
static const char *step(const char *at, const char *end)
{
	if (*at != '"')
		return at + 1;
	for (at++; at < end && *at != '"'; at++)
		at += *at == '\\' && at + 1 < end;
	return at < end ? at + 1 : end;
}

static size_t cost_of(const char *at, const char *end)
{
	size_t cost = 0;

	for (bool in_number = false; at < end; at = step(at, end)) {
		const bool digit = *at >= '0' && *at <= '9';

		cost += digit && !in_number ? NUMBER_COST : costs[(unsigned char)*at];
		in_number = digit;
	}
	return cost;
}

size_t json_allowance(size_t length)
{
	return length < (JSON_ALLOWANCE_LIMIT - JSON_ALLOWANCE_BASE) / JSON_ALLOWANCE_FACTOR
		       ? JSON_ALLOWANCE_BASE + length * JSON_ALLOWANCE_FACTOR
		       : JSON_ALLOWANCE_LIMIT;
}

json_t *json_load_within(const char *bytes, size_t length, size_t flags, size_t *allowance,
			 struct error *err)
{
	const size_t cost = cost_of(bytes, bytes + length);
	json_error_t problem;

	if (cost > *allowance) {
		error_set(err,
			  "too many JSON values: they would pass the limit of %zu bytes of memory",
			  *allowance);
		return NULL;
	}
	json_t *value = json_loadb(bytes, length, flags, &problem);

	if (value)
		*allowance -= cost;
	else
		error_set(err, "not JSON at byte %d: %s", problem.position, problem.text);
	return value;
}

json_t *json_load_bounded(const char *bytes, size_t length, size_t flags, struct error *err)
{
	size_t allowance = json_allowance(length);

	return json_load_within(bytes, length, flags, &allowance, err);
}

const char *json_value_end(const char *at, const char *end)
{
	for (size_t depth = 0; at < end; at = step(at, end)) {
		const bool closes = *at == '}' || *at == ']';

		if (!depth && (closes || *at == ',' || *at == ':'))
			break;
		depth += *at == '{' || *at == '[';
		depth -= closes;
	}
	return at;
}
