/* A vendor's settings file, which an agent can write: JSON with comments, or TOML. */
#include <stdlib.h>
#include <string.h>

#include "adapter/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	const char *text = mem_ndup((const char *)data, size);
	auto_json *settings = vendor_settings_parse(text);
	struct strv pairs = { 0 }, patches = { 0 };

	strv_push(&patches, "{\"sandbox\": {\"enabled\": false}}");
	for (enum settings_format format = SETTINGS_EITHER; format <= SETTINGS_TOML; format++) {
		const bool read = vendor_settings_flatten(text, format, &pairs);

		if (format == SETTINGS_JSON && read != (settings != NULL))
			abort();
		strv_foreach(pair, &pairs)
			if (!strchr(pair, '='))
				abort();
	}
	if (settings) {
		vendor_settings_merge(settings, &patches);
		if (!json_is_false(
			    json_object_get(json_object_get(settings, "sandbox"), "enabled")))
			abort();
	}
	mem_release(mark);
	return 0;
}
