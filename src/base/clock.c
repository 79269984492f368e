/* Reads the clocks with clock_gettime() and encodes identifiers in base 36, in any process. */
#include "base/clock.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/mem.h"

enum { ID_TIME = 8, ID_RANDOM = 7, ID_BASE = 36 };

static const char id_digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static int64_t milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_ms(void)
{
	return milliseconds(CLOCK_MONOTONIC);
}

int clock_until(int64_t deadline)
{
	if (!deadline)
		return -1;
	const int64_t left = deadline - clock_ms();

	return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

int64_t clock_now_ms(void)
{
	return milliseconds(CLOCK_REALTIME);
}

const char *clock_now(void)
{
	return clock_format(clock_now_ms());
}

const char *clock_format(int64_t time_ms)
{
	const time_t seconds = (time_t)(time_ms / 1000);
	struct tm utc;

	gmtime_r(&seconds, &utc);
	return mem_printf("%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", utc.tm_year + 1900, utc.tm_mon + 1,
			  utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (int)(time_ms % 1000));
}

int64_t clock_parse(const char *text)
{
	struct tm parts = { 0 }, zone = { 0 };
	char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;

	if (!rest)
		return 0;
	const double fraction = *rest == '.' ? strtod(rest, &rest) : 0;
	int64_t seconds = timegm(&parts);

	if ((*rest == '+' || *rest == '-') && strptime(rest + 1, "%H:%M", &zone))
		seconds += (int64_t)(*rest == '+' ? -60 : 60) * (zone.tm_hour * 60 + zone.tm_min);
	return seconds * 1000 + (int64_t)(fraction * 1000 + 0.5);
}

static void put_digits(char *out, size_t count, uint64_t value)
{
	for (; count; value /= ID_BASE)
		out[--count] = id_digits[value % ID_BASE];
}

const char *clock_new_id(char kind)
{
	char *id = mem_alloc(1 + ID_TIME + ID_RANDOM + 1);
	uint64_t entropy;

	if (getentropy(&entropy, sizeof(entropy)) < 0)
		entropy = (uint64_t)getpid() * 1000003 + (uint64_t)clock();
	id[0] = kind;
	put_digits(id + 1, ID_TIME, (uint64_t)clock_now_ms());
	put_digits(id + 1 + ID_TIME, ID_RANDOM, entropy);
	return id;
}

int64_t clock_id_time(const char *id)
{
	if (strspn(id, id_digits) != 1 + ID_TIME + ID_RANDOM)
		return 0;
	return strtoll(mem_ndup(id + 1, ID_TIME), NULL, ID_BASE);
}
