/*
 * Where a vendor finds its model: the provider or base URL that the user chose, and the login. This
 * header is private to src/adapter, and its functions run in the supervisor.
 */
#pragma once

#include "adapter/vendor.h"

/*
 * Adds to the request's `adaptation` the variables and hosts of the chosen provider and of each
 * base URL. `pairs` holds the user's carried settings. Returns whether the user chose any of them.
 */
bool provider_adapt(const struct vendor *vendor, struct request *request, const struct strv *pairs);
/* Adds a note if the run will have no login and no key. */
void provider_check_login(const struct vendor *vendor, struct request *request);
/* Tells whether the profile passes the variable `name` on, always or for some provider. */
bool provider_knows_variable(const struct vendor *vendor, const char *name);
/* Returns the flag that the run lacks to connect to `url`, or NULL. */
const char *provider_missing_flag(const struct vendor *vendor, const struct request *request,
				  const char *url);
