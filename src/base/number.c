/* Parses and formats integers, durations and sizes, in any process. */
#include "base/number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/mem.h"
#include "base/typed.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct unit {
	const char *names; /* Its spellings, each followed by a space. Case does not matter. */
	double factor;
};

bool number_parse(const char *text, int64_t least, int64_t most, int64_t *value)
{
	const size_t length = strspn(text, DIGITS);

	if (!length || length > 18 || text[length])
		return false;
	*value = strtoll(text, NULL, 10);
	return *value >= least && *value <= most;
}

/* Returns the factor of the unit that `length` letters at `word` name, or 0 if there is none. */
static double factor_of(const char *word, size_t length, const struct unit *units)
{
	for (; units->names; units++)
		for (const char *name = units->names; *name; name = strchr(name, ' ') + 1)
			if (strcspn(name, " ") == length && strncasecmp(name, word, length) == 0)
				return units->factor;
	return 0;
}

/*
 * Consumes a decimal number, its unit and the blanks around them from `*text`, and returns their
 * product. A number with no unit counts in `bare`, unless that is 0. Returns -1 for anything else,
 * including forms such as "1e9" and "inf" that strtod() would accept.
 */
static double quantity(const char **text, const struct unit *units, double bare)
{
	const char *start = typed_skip_blanks(*text);
	const size_t digits = strspn(start, DIGITS ".");
	char *end;
	const double amount = strtod(start, &end);

	if (!digits || end != start + digits)
		return -1;
	const char *word = typed_skip_blanks(end);
	const size_t letters = strspn(word, LETTERS);

	*text = typed_skip_blanks(word + letters);
	if (!letters && **text)
		return -1;
	const double factor = letters ? factor_of(word, letters, units) : bare;

	return factor > 0 ? amount * factor : -1;
}

/* Skips the comma or the "and" between the parts of "1 day, 2 hours and 5 minutes". */
static const char *skip_joiner(const char *text)
{
	text = typed_skip_blanks(text + (*text == ','));
	return strncasecmp(text, "and ", 4) == 0 ? text + 4 : text;
}

/* Years come first, so that a duration can leave them out. */
static const struct unit time_units[] = {
	{ "y yr yrs year years ", 365 * 864e5 }, { "ms msec msecs millisecond milliseconds ", 1 },
	{ "s sec secs second seconds ", 1e3 },	 { "m min mins minute minutes ", 6e4 },
	{ "h hr hrs hour hours ", 36e5 },	 { "d day days ", 864e5 },
	{ "w wk wks week weeks ", 6048e5 },	 { 0 },
};

static bool parse_time(const char *text, const struct unit *units, int64_t limit,
		       int64_t *milliseconds)
{
	double total = quantity(&text, units, 1e3);

	while (total >= 0 && *text) {
		text = skip_joiner(text);
		/* A later part needs a unit, because "1m30" could be a typing error. */
		const double part = quantity(&text, units, 0);

		total = part < 0 ? -1 : total + part;
	}
	if (total < 1 || total > (double)limit)
		return false;
	*milliseconds = (int64_t)(total + 0.001);
	return true;
}

bool number_parse_duration(const char *text, int64_t *milliseconds)
{
	return parse_time(text, time_units + 1, DURATION_LIMIT_MS, milliseconds);
}

bool number_parse_period(const char *text, int64_t *milliseconds)
{
	return parse_time(text, time_units, PERIOD_LIMIT_MS, milliseconds);
}

bool number_parse_size(const char *text, int64_t *bytes)
{
	static const struct unit units[] = {
		{ "B byte bytes ", 1 },
		{ "K KB Ki KiB kilobyte kilobytes kibibyte kibibytes ", 0x1p10 },
		{ "M MB Mi MiB megabyte megabytes mebibyte mebibytes ", 0x1p20 },
		{ "G GB Gi GiB gigabyte gigabytes gibibyte gibibytes ", 0x1p30 },
		{ "T TB Ti TiB terabyte terabytes tebibyte tebibytes ", 0x1p40 },
		{ 0 },
	};
	const double size = quantity(&text, units, 1);

	if (size < 1 || size > 0x1p50 || *text)
		return false;
	*bytes = (int64_t)size;
	return true;
}

const char *number_duration(int64_t milliseconds)
{
	if (milliseconds < 1000)
		return mem_printf("%lldms", (long long)milliseconds);
	return mem_printf("%.12gs", (double)milliseconds / 1000);
}
