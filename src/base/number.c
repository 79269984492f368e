/* Parses and formats integers, durations and sizes, in any process. */
#include "base/number.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/mem.h"

#define DIGITS "0123456789"

struct unit {
	const char *name;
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

/*
 * Consumes a decimal number and its unit from `*text`, and returns their product. Returns -1 for
 * anything else, including forms such as "1e9" and "inf" that strtod() would accept.
 */
static double quantity(const char **text, const struct unit *units)
{
	const size_t digits = strspn(*text, DIGITS ".");
	char *end;
	const double amount = strtod(*text, &end);

	if (!digits || end != *text + digits)
		return -1;
	const size_t letters = strcspn(end, DIGITS ".");

	*text = end + letters;
	for (; units->name; units++)
		if (strlen(units->name) == letters && strncasecmp(end, units->name, letters) == 0)
			return amount * units->factor;
	return -1;
}

bool number_parse_duration(const char *text, int64_t *milliseconds)
{
	static const struct unit units[] = {
		{ "", 1e3 },   { "ms", 1 },    { "s", 1e3 }, { "m", 6e4 },
		{ "h", 36e5 }, { "d", 864e5 }, { 0 },
	};
	double total = 0;

	for (const char *at = text; *at;) {
		const bool first = at == text;
		const double part = quantity(&at, units);

		/* A later part needs a unit, because "1m30" could be a typing error. */
		if (part < 0 || (!first && strchr(DIGITS ".", at[-1])))
			return false;
		total += part;
	}
	if (total < 1 || total > (double)DURATION_LIMIT_MS)
		return false;
	*milliseconds = (int64_t)(total + 0.001);
	return true;
}

bool number_parse_size(const char *text, int64_t *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	  { "B", 1 },	     { "K", 0x1p10 },
		{ "KB", 0x1p10 }, { "KiB", 0x1p10 }, { "M", 0x1p20 },
		{ "MB", 0x1p20 }, { "MiB", 0x1p20 }, { "G", 0x1p30 },
		{ "GB", 0x1p30 }, { "GiB", 0x1p30 }, { "T", 0x1p40 },
		{ "TB", 0x1p40 }, { "TiB", 0x1p40 }, { 0 },
	};
	const double size = quantity(&text, units);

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
