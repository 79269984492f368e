/* A plan in the making. Private to the policy layer: plan_build() calls these in order. */
#pragma once

#include "sandbox/plan/plan.h"

struct draft {
	const struct request *request;
	const struct settings *settings;
	struct plan *plan;
	const char *home; /* The caller's, real. */
	/* Real paths that this run can write, as far as is known; and the working directory even if
	 * it is `read_only`, since an earlier run could. */
	struct strv writable;
	bool read_only;
	struct error *err;
};

/* rules.c */
/* Adds a rule for a real path. NULL, with errno, if it is not there. Valid until the next one. */
struct rule *rules_add(struct draft *draft, enum access access, const char *real,
		       const char *origin);
/* Grants reading a part of the workspace, which git refuses if it looks like another user's. */
void rules_add_owned(struct draft *draft, const char *real, const char *origin);
/* Whether an agent could have planted one of `links`, to lead out of what it can write. */
const struct path_link *rules_planted(const struct draft *draft, const struct path_links *links,
				      const char *real);
/* Grants reading, if `path` exists, is not the home or above it, and no planted link leads there.
 */
const char *rules_offer(struct draft *draft, const char *path, const char *origin);
/* Protects or hides `path`, and pins each link on the way. False if it does not exist. */
bool rules_restrict(struct draft *draft, enum access access, const char *path, const char *origin,
		    const char *gap);
void rules_keep_links(struct draft *draft, const struct path_links *links);
/* Grants reading each of the NULL-terminated `trees` that exists, as the world can. */
void rules_add_system(struct draft *draft, const char *const *trees);
/* Sorts the rules, drops those that change nothing, and pins the way to each restriction. */
int rules_settle(struct draft *draft);

/* grant.c */
int grant_asked(struct draft *draft);
int grant_guard_own_files(struct draft *draft);
/* Last, since nothing beneath a hidden path is offered afterwards. */
void grant_guard_home(struct draft *draft);

/* system_linux.c, system_macos.c */
void system_grant(struct draft *draft);
void system_hide_sockets(struct draft *draft);
int identity_choose(struct draft *draft);

/* toolchain.c, environment.c, git.c, watch.c */
void toolchain_grant_path(struct draft *draft);
void toolchain_grant_program(struct draft *draft, const char *program);
int environment_build(struct draft *draft);
int git_grant(struct draft *draft);
struct gitconfig;
void git_carry_identity(struct draft *draft, const struct gitconfig *config);
void watch_choose(struct draft *draft);
