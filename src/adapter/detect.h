/* Signs: the places where a profile says that a user can switch something, and what is there. */
#pragma once

#include "adapter/vendor.h"

/* The index of the "--" that ends the options, or the count. */
size_t detect_options_end(const struct strv *argv);
/*
 * If one of `flags` is at `index`, as "--flag VALUE", "--flag=VALUE" or "-fVALUE", sets `*value`
 * and returns the number of words that it takes up. Otherwise 0.
 */
size_t detect_flag_at(const struct strv *argv, size_t index, const struct strv *flags,
		      const char **value);
/* `argv` without the flags and switches that would put the vendor's sandbox in the other state. */
struct strv detect_drop_contrary(const struct vendor *vendor, const struct strv *argv,
				 bool sandbox);
/* The value that a variable will have in the run, or NULL. */
const char *detect_variable(const struct vendor *vendor, const struct settings *settings,
			    const char *name);
/* The seat that a user's run will have. */
const char *detect_seat(const struct vendor *vendor, const struct request *request,
			struct error *err);
/* The request's `gate_record`, made if need be. */
json_t *detect_gate_record(struct request *request);
