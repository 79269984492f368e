/*
 * A plan while it is being built, private to this folder. plan_build() calls the functions below,
 * in the supervisor. Each adds to the grant, which is the run's file allow-list.
 */
#pragma once

#include "sandbox/plan/plan.h"

struct plan_builder {
	const struct request *request;
	const struct settings *settings;
	struct plan *plan;
	const char *home; /* The real path of the caller's home. */
	/*
	 * The real paths that this run can write, as far as is known yet. The working directory is
	 * listed even if it is `read_only`, because an earlier run could write it.
	 */
	struct strv writable;
	/* The user asked for a read-only working directory. */
	bool read_only;
	/* The first file that could not be read, with the reason, and what must be opened to read
	 * it. */
	const char *unreadable, *closed;
	struct strv
		named_writable; /* The real paths that --write names, through no untrusted link. */
	struct rule seat_rule;
	const struct git_config *git; /* Set by git_grant(). */
	bool told_of_link;	      /* The plan has a note about a link that was not followed. */
	struct error *err;
};

/* plan.c */
/* The origin of what the request's adaptation adds: the vendor, or else cordon. */
struct origin plan_vendor_origin(const struct plan *plan);

/* inspect.c */
/* As path_exists(), file_list() and file_text(), but an unreadable file makes the plan fail. */
bool inspect_exists(struct plan_builder *builder, const char *path);
struct strv inspect_list(struct plan_builder *builder, const char *directory);
const char *inspect_text(struct plan_builder *builder, const char *file);
/* Reports that some other look-up of `path` failed with `errnum`. */
void inspect_failed(struct plan_builder *builder, const char *path, int errnum);
/* Refuses with `rule-unenforceable` if any of those files was unreadable. */
int inspect_check(const struct plan_builder *builder);

/* rules.c */
/*
 * Adds a rule for a real path, and returns it; the pointer is valid until the next rule is added.
 * Returns NULL, with errno, if lstat() fails.
 */
struct rule *rules_add(struct plan_builder *builder, enum access access, const char *real,
		       struct origin origin);
/*
 * Grants reading a part of the workspace. Root's command appears to own it, because git refuses a
 * repository that belongs to another user.
 */
void rules_add_owned(struct plan_builder *builder, const char *real, struct origin origin);
/*
 * Returns the first of `links` that an agent could have made, or NULL. That is any link in what
 * this run can write, and any that has appeared where an earlier run could write.
 */
const struct path_link *rules_find_untrusted_link(const struct plan_builder *builder,
						  const struct path_links *links);
/* Whether the rules so far give at least `access`, which is to read or to write, to `real`. */
bool rules_grant_already(const struct plan_builder *builder, enum access access, const char *real);
/* Whether an agent could have written the file at `path`, in this run or an earlier one. */
bool rules_agent_could_write(const struct plan_builder *builder, const char *path);
/*
 * Grants reading `path` and returns its real path. Returns NULL and grants nothing if the path is
 * missing or hidden, holds the home, or leads through an untrusted link.
 */
const char *rules_add_read_if_safe(struct plan_builder *builder, const char *path,
				   struct origin origin);
/*
 * Protects or hides `path`, and pins each link on the way to it. Returns false if the path does not
 * exist. `gap` is as in struct rule.
 */
bool rules_restrict(struct plan_builder *builder, enum access access, const char *path,
		    struct origin origin, const char *gap);
/* Has `links` made again in the run's root directory, so that paths through them work there. */
void rules_keep_links(struct plan_builder *builder, const struct path_links *links);
/*
 * Grants reading each of the NULL-terminated `trees` that exists, with the rights of any other
 * user: root's command does not appear to own them.
 */
void rules_add_system(struct plan_builder *builder, const char *const *trees);
/*
 * Sorts the rules, drops those that change nothing, and pins the directories above each
 * restriction.
 */
int rules_normalize(struct plan_builder *builder);

/* Sorts rules so that a parent comes before what lies beneath it. */
void rules_sort(struct rules *rules);

/* home.c */
/* Decides where the run's home is, and sets HOME. Call it once the system's trees are granted. */
void home_choose(struct plan_builder *builder);
/* Moves the seat's rule to the real home's path, if that was chosen. Call it on normalized rules.
 */
void home_arrange(struct plan_builder *builder);

/* grant.c */
/* Adds the working directory, the seat, and each --write, --read and --hide. */
int grant_asked(struct plan_builder *builder);
/*
 * Whether a --read flag names the working directory, which can only be meant to make it read-only.
 * The same path in a file does not count, because a file's list serves every directory.
 */
bool grant_flags_read_only(const struct plan_builder *builder, const char *workdir);
/* Hides cordon's state and configuration, in case a grant covers them. */
int grant_guard_own_files(struct plan_builder *builder);
/*
 * Hides the home if a system tree covers it. Call it last, because nothing beneath a hidden path is
 * granted afterwards.
 */
void grant_guard_home(struct plan_builder *builder);

/* search_path.c */
/* Keeps the run from finding a script that would start cordon again, and sets its depth. */
int search_path_prepare(struct plan_builder *builder);

/* hide.c */
/* Adds each --hide. It fails for a flag whose path is missing, and notes a file's. */
int hide_asked(struct plan_builder *builder);

/* system_linux.c, system_macos.c */
/* Grants the system's trees. */
void system_grant(struct plan_builder *builder);
/* Injects the account files and the ssh configuration that the command needs. */
void system_inject_files(struct plan_builder *builder);
/* Hides the host's sockets and FIFOs in each tree that --read names. */
void system_hide_sockets(struct plan_builder *builder);
/* Chooses the user that the command runs as. */
int identity_choose(struct plan_builder *builder);

/* toolchain.c, environment.c, git.c, watch.c */
/* Grants the directories on PATH, and the parts of the toolchains that they belong to. */
void toolchain_grant_path(struct plan_builder *builder);
/* Grants the installation of one program, and of its interpreter. */
void toolchain_grant_program(struct plan_builder *builder, const char *program);
/* Grants the known parts of the installation at `prefix`. */
void toolchain_grant_prefix(struct plan_builder *builder, const char *prefix, struct origin origin);
/* Hides the credentials of each installation that lies `levels` directories beneath `directory`. */
void toolchain_hide_credentials(struct plan_builder *builder, const char *directory, int levels);
/* Grants what the table in tools.h names. Call it once the directories on PATH are granted. */
void tools_grant(struct plan_builder *builder);
/* Builds the command's environment. */
int environment_build(struct plan_builder *builder);
/* Sets a variable, unless the user asked for it. */
void environment_set_default(struct plan *plan, const char *name, const char *value);
/* Tells the common programs that ignore TMPDIR where the run's temporary directory is. */
void environment_point_at_temporary(struct plan *plan);
/* Grants the workspace's repository, and protects what git would execute from it. */
int git_grant(struct plan_builder *builder);
/* Returns the git directories that git_grant() would find: the shared one, then a worktree's. */
struct strv git_locate(struct plan_builder *builder);
/* Gives the run the user's git settings. Call it once the programs are granted. */
void git_carry(struct plan_builder *builder);
/* Lists the files whose change is reported when the run ends. */
void watch_choose(struct plan_builder *builder);
