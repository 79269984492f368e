/*
 * Removes real values from responses, in cordon-injector. Some servers quote a key in an error, and
 * some echo a request's headers. Each byte of a value becomes "*", so no length changes.
 */
#pragma once

#include "libexec/injector/policy.h"

struct needle {
	struct needle *next;
	const struct secret *secret;
	size_t length;
	char text[];
};

/* The texts to remove from one response. Start it zeroed. */
struct redactor {
	struct needle *needles;
	bool is_error;	/* A very short value is removed only from an error, to spare other text. */
	uint64_t found; /* The credentials that were found, as a set of SECRET_BIT(). */
};

/* Adds the values of the credentials of `site`: as they are, and escaped for a URL and JSON. */
void redactor_add_site(struct redactor *redactor, const struct target *site);
/* Adds one more form of a credential's value. The text is copied. */
void redactor_add(struct redactor *redactor, const struct secret *secret, const char *text);
void redactor_clear(struct redactor *redactor);

/* Overwrites every whole value in `bytes`. */
void redact(struct redactor *redactor, char *bytes, size_t length);
/* Returns how many of the last bytes must wait for more, because they may be a value's start. */
size_t redact_undecided(const struct redactor *redactor, const char *bytes, size_t length);
