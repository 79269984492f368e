/*
 * The plan: all that a launch will do, as data. The policy layer fills it, a confinement, a rung
 * and the door amend it (see run_prepare), and from then on it is read-only. --dry-run prints it.
 */
#pragma once

#include <sys/types.h>

#include "base/path.h"
#include "sandbox/plan/request.h"

enum { RULE_LIMIT = 4096 };

/* Where an image has its vendor's program. */
#define PLAN_IMAGE_PROGRAM "/opt/cordon/vendor"

/* Of two rules for one path, the later in this list wins. A deeper path overrides its parent. */
enum access {
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_PIN,	/* Beneath a writable path: as writable, but it cannot be moved. */
	ACCESS_PROTECT, /* Beneath a writable path: read-only, and it cannot be moved. */
	ACCESS_HIDE,	/* Beneath any granted path: out of reach. */
};

extern const char *const access_names[];

struct rule {
	enum access access;
	const char *path; /* Real; a pinned link's last component is the link. */
	struct origin origin;
	const char *gap; /* If set, a default: where it cannot be enforced, this is reported. */
	bool as_owner;	 /* Started by root: the command stands in for this path's owner. */
	mode_t mode;	 /* These four are from lstat(), as the plan was made. */
	uid_t uid;
	gid_t gid;
	ino_t inode;
};

struct rules {
	struct rule *at;
	size_t count;
};

struct sourced {
	const char *text;
	struct origin origin;
};

struct sourced_list {
	struct sourced *at;
	size_t count;
};

struct ports {
	uint16_t *at;
	size_t count;
};

struct identity {
	uid_t uid; /* As the command sees them. */
	gid_t gid;
	const char *name;
	/* Started by root: the unused host uid (and gid) that the command runs as. Otherwise 0. */
	uid_t host_uid;
};

struct limits {
	int64_t processes; /* 0 for no limit. */
	int64_t memory;
	const char *means; /* "cgroup-v2" or "rlimit"; NULL with no limit. */
};

struct plan {
	const char *id;
	struct boundary boundary;
	const char *vendor; /* NULL for a plain command. */
	const char *image;

	const char *program; /* What is executed, with `argv` and `env`, in `workdir`. */
	struct strv argv;
	size_t wrapper_words; /* Of `argv`: those before the command that was asked for. */
	struct strv env;
	struct sourced_list env_origins; /* By name. */
	const char *workdir;
	const char *seat;
	const char *temporary; /* A host directory made for this run; NULL if /tmp is private. */
	struct identity identity;

	struct rules rules;	    /* Sorted: a parent comes before what lies beneath it. */
	struct strv agent_writable; /* The request's, and each path that this run can write. */
	struct path_links links;    /* Links on the way to granted paths, to exist inside too. */
	struct strv masks;	    /* See struct request. */
	struct text_files
		injected_files;	      /* Shown in place of the host's, given plan_has_rootfs(). */
	struct strv seat_directories; /* See struct adaptation. */
	struct text_files seat_files;

	struct sourced_list allow_net; /* The door's rules, as written. */
	struct ports host_ports;
	struct ports publish;
	struct ports
		door_ports; /* Sharing the host's network: where the door listens, on 127.0.0.1. */
	bool port_fence;

	int64_t timeout_ms; /* 0 for none. */
	struct limits limits;
	struct strv expect;
	struct strv watch;	     /* A change to any of these is reported. */
	struct strv must_not_appear; /* Missing paths that git would obey: one that appears is set
					aside. */
	bool watch_nested; /* A change to a repository beneath `workdir` is reported too. */

	struct strv
		prefix;	  /* A program that makes the boundary, and its arguments before `argv`. */
	struct strv gaps; /* What was wanted by default and will not hold. */
	struct strv notes;
	json_t *gate_record;
};

/*
 * Fills a plan that is zero but for `id` and `temporary`. It makes the seat, and changes nothing
 * else that a command could see, so --dry-run can call it.
 */
int plan_build(const struct request *request, struct plan *plan, struct error *err);
/* Whether the command gets a root directory of its own, which holds the grant alone. */
bool boundary_has_rootfs(const struct boundary *boundary);
/* Whether the run's network namespace is made by a launcher, and not with the keeper. */
bool boundary_runtime_has_network(const struct boundary *boundary);
bool plan_has_rootfs(const struct plan *plan);
/* The deepest rule at or above `path`, or NULL if the path is out of the grant. */
const struct rule *plan_rule_for(const struct plan *plan, const char *path);
/* The deepest rule strictly above `path`. */
const struct rule *plan_rule_above(const struct plan *plan, const char *path);
/* Whether `path` has no granted host directory above it, so that its mount point must be made. */
bool plan_needs_mount_point(const struct plan *plan, const char *path);
bool rule_is_writable(const struct rule *rule); /* False for NULL. */
/* Sets a variable, and says where it came from. */
void plan_set_env(struct plan *plan, const char *name, const char *value, struct origin origin);
/* Whether the user set a variable, by --env or in a file. */
bool plan_env_was_asked(const struct plan *plan, const char *name);
/* The plan for a journal or --dry-run. It holds no variable's value. */
json_t *plan_to_json(const struct plan *plan);
