/* Passes progress text to the callback that this process registered. */
#include "base/progress.h"

#include "base/mem.h"

static void (*listener)(const char *text);

void progress_listen(void (*sink)(const char *text))
{
	listener = sink;
}

void progress_step(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (listener)
		listener(mem_vprintf(format, args));
	va_end(args);
}

void progress_done(void)
{
	if (listener)
		listener(NULL);
}
