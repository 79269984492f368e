/*
 * The user's own login to an agent, as the profile's `borrow` describes it. cordon reads that file
 * and never writes it. Runs in the supervisor, or in its child during a renewal.
 */
#pragma once

#include "adapter/vendor.h"

struct login {
	const struct vendor *vendor;
	const struct node *borrow;
	const char *path; /* The user's file. */
	struct strv agent_writable;
};

/* Whether the vendor's login can be borrowed, and the user has one. */
bool login_can_be_borrowed(const struct vendor *vendor, const struct request *request);
/* Reads the access token and its expiry. Returns a new reference to the whole file, or NULL. */
json_t *login_read(const struct login *login, struct credential_value *token, struct error *err);
/* The `renew` function of a borrowed login's credential, whose `context` is its struct login. */
int login_renew(const struct credential *credential, bool rejected,
		struct credential_value *renewed, struct error *err);
