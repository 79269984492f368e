/* On Linux, every process takes a real path to have only one spelling. */
#include "base/path.h"

const char *path_spelling(const char *real)
{
	return real;
}
