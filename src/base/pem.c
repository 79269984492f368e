/* Copies PEM certificates without decoding them, for any process. */
#include "base/pem.h"

#include <string.h>

#include "base/text.h"

void pem_copy_certificates(const char *text, struct buf *out)
{
	static const char begin[] = "-----BEGIN CERTIFICATE-----",
			  end[] = "-----END CERTIFICATE-----";

	for (const char *at = text; (at = strstr(at, begin));) {
		const char *block = at;

		at += strlen(begin);
		at += strcspn(at, "-");
		if (text_after(at, end)) {
			buf_add(out, block, (size_t)(at - block) + strlen(end));
			buf_puts(out, "\n");
		}
	}
}
