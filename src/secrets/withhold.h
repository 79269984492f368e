/* The steps of secrets_prepare(), and what they share. This header is private to src/secrets. */
#pragma once

#include "adapter/vendor.h"

/* secrets.c */

/* Returns why no value can be withheld in this boundary, as a phrase, or NULL. */
const char *withhold_obstacle(const struct boundary *boundary);
/* Returns why `value` cannot go in a header, as a phrase that does not quote it, or NULL. */
const char *withhold_fault(const char *value);
/* Adds a credential, and puts its placeholder wherever the command line has its value. */
void withhold_add(struct request *request, struct credential credential);
/* Records that the run holds the real `name`, and says so on the launch line. */
void withhold_give_up(struct request *request, const char *name, const char *reason);
/* Returns the last --env that names `name` in full or, with `patterns`, matches it; or NULL. */
const struct setting *withhold_env_setting(const struct settings *settings, const char *name,
					   bool patterns);

/* named.c: --secret. */

int named_allow_hosts(struct request *request, struct error *err);
/* A placeholder keeps any of `prefixes` that its value starts with. */
int named_withhold(struct request *request, const struct strv *prefixes, bool dry_run,
		   struct error *err);

/* keys.c: the keys in a vendor's profile. */

/* Returns the prefixes by which the vendor recognises its keys. `vendor` may be NULL. */
struct strv keys_prefixes(const struct vendor *vendor);
int keys_withhold(const struct vendor *vendor, struct request *request, struct error *err);

/* login.c: --login. */

int login_prepare(const struct vendor *vendor, struct request *request, struct error *err);

/* ssh.c and ssh_remotes.c: --ssh-agent. */

int ssh_prepare(struct request *request, struct error *err);
void ssh_allow_remotes(struct request *request);
