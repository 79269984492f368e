/* Origins of settings and rules. Runs in the supervisor. */
#include "sandbox/config/origin.h"

struct origin origin_cordon(const char *label)
{
	return (struct origin){ ORIGIN_CORDON, label };
}

bool origin_is_asked(struct origin origin)
{
	return origin.kind == ORIGIN_FLAG || origin.kind == ORIGIN_WORKSPACE ||
	       origin.kind == ORIGIN_USER || origin.kind == ORIGIN_SYSTEM_FILE;
}
