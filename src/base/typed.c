/* Finds the blanks around a typed value, in any process. */
#include "base/typed.h"

#include "base/macro.h"
#include "base/mem.h"
#include "base/text.h"

const char *typed_skip_blanks(const char *text)
{
	static const char *const blanks[] = { " ", "\t", "\r", "\n", "\xc2\xa0", "\xe2\x80\xaf" };

	for (size_t i = 0; i < COUNT(blanks);) {
		const char *rest = text_after(text, blanks[i]);

		text = rest ? rest : text;
		i = rest ? 0 : i + 1;
	}
	return text;
}

const char *typed_trim(const char *text)
{
	const char *start = typed_skip_blanks(text), *end = start;

	for (const char *at = start; *at; at = typed_skip_blanks(end))
		end = at + 1;
	return mem_ndup(start, (size_t)(end - start));
}
