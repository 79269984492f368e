/* Defines and reads --since. Runs in the `cordon` process. */
#include "cli/since_option.h"

#include "base/moment.h"

const struct opt opt_since = {
	.name = "since",
	.kind = OPT_TEXT,
	.value = "TIME",
	.help = "only the runs that started at or after TIME, such as 7d, 2026-03-01 or "
		"2026-03-01T14:30:00Z",
	.by_default = "any time",
};

int since_option_read(const struct settings *settings, int64_t *since_ms, struct error *err)
{
	const char *text = settings_text(settings, &opt_since);

	*since_ms = INT64_MIN;
	if (!text || moment_parse(text, since_ms))
		return 0;
	return error_usage(err,
			   "--since: bad value '%.200s': expected a time ago such as 7d or 12h, a "
			   "date such as 2026-03-01, 2026-03-01T14:30:00Z, or @SECONDS since 1970",
			   text);
}
