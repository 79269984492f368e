/* Holds the values of json_keep() until their lifetime ends, in any process. */
#include "base/lifetime.h"

#include "base/json.h"
#include "base/mem.h"

static json_t *kept;

json_t *json_keep(json_t *value)
{
	if (!kept)
		kept = json_array();
	json_array_append_new(kept, value);
	return value;
}

struct lifetime lifetime_begin(void)
{
	return (struct lifetime){ mem_mark(), json_array_size(kept) };
}

void lifetime_end(struct lifetime lifetime)
{
	for (size_t count = json_array_size(kept); count > lifetime.kept; count--)
		json_array_remove(kept, count - 1);
	mem_release(lifetime.memory);
}
