/* A plan in the making. Private to the policy layer: plan_build() calls these in order. */
#pragma once

#include "sandbox/plan/plan.h"

struct plan_builder {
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

/* plan.c */
/* The origin of what the request's adaptation adds: the vendor, or else cordon. */
struct origin plan_vendor_origin(const struct plan *plan);

/* rules.c */
/* Adds a rule for a real path. NULL, with errno, if it is not there. Valid until the next one. */
struct rule *rules_add(struct plan_builder *builder, enum access access, const char *real,
		       struct origin origin);
/* Grants reading a part of the workspace, which git refuses if it looks like another user's. */
void rules_add_owned(struct plan_builder *builder, const char *real, struct origin origin);
/* Whether an agent could have planted one of `links`, to lead out of what it can write. */
const struct path_link *rules_find_untrusted_link(const struct plan_builder *builder,
						  const struct path_links *links, const char *real);
/* Grants reading, if `path` exists, is not the home or above it, and no planted link leads there.
 */
const char *rules_add_read_if_safe(struct plan_builder *builder, const char *path,
				   struct origin origin);
/* Protects or hides `path`, and pins each link on the way. False if it does not exist. */
bool rules_restrict(struct plan_builder *builder, enum access access, const char *path,
		    struct origin origin, const char *gap);
void rules_keep_links(struct plan_builder *builder, const struct path_links *links);
/* Grants reading each of the NULL-terminated `trees` that exists, as the world can. */
void rules_add_system(struct plan_builder *builder, const char *const *trees);
/* Sorts the rules, drops those that change nothing, and pins the way to each restriction. */
int rules_normalize(struct plan_builder *builder);

/* grant.c */
int grant_asked(struct plan_builder *builder);
int grant_guard_own_files(struct plan_builder *builder);
/* Last, since nothing beneath a hidden path is offered afterwards. */
void grant_guard_home(struct plan_builder *builder);

/* system_linux.c, system_macos.c */
void system_grant(struct plan_builder *builder);
void system_hide_sockets(struct plan_builder *builder);
int identity_choose(struct plan_builder *builder);

/* toolchain.c, environment.c, git.c, watch.c */
void toolchain_grant_path(struct plan_builder *builder);
void toolchain_grant_program(struct plan_builder *builder, const char *program);
int environment_build(struct plan_builder *builder);
int git_grant(struct plan_builder *builder);
struct git_config;
void git_carry_identity(struct plan_builder *builder, const struct git_config *config);
void watch_choose(struct plan_builder *builder);
