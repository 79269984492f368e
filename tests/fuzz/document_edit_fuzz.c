/* Adding to any text either fails and leaves it alone, or gives a document that has the value. */
#include <stdint.h>
#include <stdlib.h>

#include "base/document_edit.h"
#include "base/mem.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const keys[] = { "projects", "~/app", "net", NULL };
	const void *mark = mem_mark();
	struct buf text = { 0 };
	struct error err;

	buf_add(&text, data, size);
	if (document_add_item("file", &text, keys, "*.b", &err) == 0) {
		const size_t length = text.length;

		if (document_add_item("file", &text, keys, "*.b", &err) < 0 ||
		    text.length != length)
			abort();
	} else if (text.length != size) {
		abort();
	}
	mem_release(mark);
	return 0;
}
