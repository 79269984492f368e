/* Parses dates with strptime(), and times relative to the present, in any process. */
#include "base/moment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/mem.h"
#include "base/number.h"
#include "base/text.h"
#include "base/typed.h"

static int64_t midnight(int days_ago)
{
	const time_t now = time(NULL);
	struct tm day;

	localtime_r(&now, &day);
	return (int64_t)mktime(&(struct tm){ .tm_year = day.tm_year,
					     .tm_mon = day.tm_mon,
					     .tm_mday = day.tm_mday - days_ago,
					     .tm_isdst = -1 }) *
	       1000;
}

/* Parses "z", "utc", "+02:00", "+0200" or "+02" into seconds east of Greenwich. */
static bool parse_zone(const char *text, int64_t *seconds)
{
	struct tm zone = { 0 };

	*seconds = 0;
	if (*text != '+' && *text != '-')
		return text_equal(text, "z") || text_equal(text, "utc");
	const char *rest = strptime(text + 1, "%H", &zone);

	if (rest && *rest)
		rest = strptime(rest + (*rest == ':'), "%M", &zone);
	*seconds = (int64_t)(*text == '+' ? 60 : -60) * (zone.tm_hour * 60 + zone.tm_min);
	return rest && !*rest;
}

static bool parse_date(const char *text, int64_t *time_ms)
{
	struct tm parts = { .tm_isdst = -1 };
	char *rest = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
	int64_t east;

	if (rest && (*rest == 't' || *rest == ' ') && isdigit((unsigned char)rest[1]))
		rest = strptime(rest + 1, "%H:%M", &parts);
	if (rest && *rest == ':')
		rest = strptime(rest + 1, "%S", &parts);
	if (!rest)
		return false;
	const size_t digits = *rest == '.' ? 1 + strspn(rest + 1, "0123456789") : 0;
	const int64_t fraction = (int64_t)(strtod(mem_ndup(rest, digits), NULL) * 1000 + 0.5);
	const char *zone = typed_skip_blanks(rest + digits);
	struct tm normal = parts;
	const int64_t utc = timegm(&normal);

	/* timegm() turns 30 February into a day in March. */
	if (normal.tm_mday != parts.tm_mday || (*zone && !parse_zone(zone, &east)))
		return false;
	*time_ms = (*zone ? utc - east : (int64_t)mktime(&parts)) * 1000 + fraction;
	return true;
}

bool moment_parse(const char *text, int64_t *time_ms)
{
	char *lower = text_lower(typed_trim(text));
	int64_t number;

	if (text_ends(lower, " ago"))
		lower[strlen(lower) - strlen(" ago")] = '\0';
	if (text_equal(lower, "today") || text_equal(lower, "yesterday"))
		*time_ms = midnight(*lower == 'y');
	else if (*lower == '@' && number_parse(lower + 1, 0, INT64_MAX / 1000, &number))
		*time_ms = number * 1000;
	/* A bare number could be a year, seconds since 1970 or seconds ago. */
	else if (lower[strspn(lower, "0123456789. ")] && number_parse_period(lower, &number))
		*time_ms = clock_now_ms() - number;
	else
		return parse_date(lower, time_ms);
	return true;
}
