/* A profile is refused with a reason, or every part of it can be used. */
#include <stdlib.h>

#include "adapter/vendor.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct installation installation = { .program = "/x" };
	const struct vendor_turn turn = { "http://127.0.0.1:1", "k", "p", "c", size % 2, "/d" };
	const void *mark = mem_mark();
	struct request request = { 0 };
	struct error err = { 0 };
	struct buf text = { 0 };

	buf_add(&text, data, size);
	const struct vendor *vendor = vendor_parse("x", "x.yaml", &text, &err);

	if (!vendor && !*err.text)
		abort();
	if (vendor)
		vendor = vendor_for_version(vendor, size % 3 ? "1.5.0" : "0.1");
	if (vendor && vendor->command) {
		json_decref(vendor_shell_arguments(vendor, "c"));
		vendor_adapt_version(vendor, &installation, &request);
		vendor_adapt_turn(vendor, &installation, &turn, &request);
	}
	mem_release(mark);
	return 0;
}
