/*
 * Detectors: the entries under a profile's `sandbox.signs` and `bypass`. Each names a flag,
 * variable or file through which a user can switch the vendor's sandbox or permission checks. This
 * header is private to src/adapter, and its functions run in the supervisor or a measurement
 * worker.
 */
#pragma once

#include "adapter/vendor.h"

/* Returns the index of the "--" that ends the options, or the count if there is none. */
size_t detect_options_end(const struct strv *argv);
/*
 * If one of `flags` is at `index`, as "--flag VALUE", "--flag=VALUE" or "-fVALUE", sets `*value`
 * and returns the number of words that the flag occupies. Otherwise returns 0.
 */
size_t detect_flag_at(const struct strv *argv, size_t index, const struct strv *flags,
		      const char **value);
/* Returns `argv` without the flags that set the vendor's sandbox to the opposite of `sandbox`. */
struct strv detect_drop_contrary(const struct vendor *vendor, const struct strv *argv,
				 bool sandbox);
/* Returns the value that the variable `name` will have in the run, or NULL if it will be unset. */
const char *detect_variable(const struct vendor *vendor, const struct settings *settings,
			    const char *name);
/* Returns the path of the seat (the persistent home) that the run will have, or NULL on failure. */
const char *detect_seat(const struct vendor *vendor, const struct request *request,
			struct error *err);
/* Returns the request's `gate_record`, creating it if need be. The reference is borrowed. */
json_t *detect_gate_record(struct request *request);
/* Returns the vendor's home in the run, which is its seat unless HOME is set. NULL means failure.
 */
const char *detect_home(const struct vendor *vendor, const struct request *request,
			struct error *err);

struct bypass_findings {
	/* A bypass would be refused, so the places that the vendor only might read count too. */
	bool thorough;
	struct strv sources; /* Each argument, variable or setting that is a bypass. */
	const char *problem; /* Why some settings that could hold one were not read, or NULL. */
};

/* Adds to `findings` what the list `detectors`, which may be NULL, finds in a run of `vendor`. */
int detect_bypasses(const struct vendor *vendor, const struct node *detectors,
		    const struct request *request, struct bypass_findings *findings,
		    struct error *err);
