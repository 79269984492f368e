/*
 * The plan describes, as data, everything that a launch will do; --dry-run prints it. The
 * supervisor builds it, and init and the command's process read their inherited copies.
 * plan_build() fills it in. run_prepare() then lets the later layers amend it, and from then on it
 * is read-only.
 */
#pragma once

#include <sys/types.h>

#include "base/path.h"
#include "sandbox/plan/request.h"

enum { RULE_LIMIT = 4096, GIT_CONFIG_SIZE_LIMIT = 1 << 20 };

/* Where a container image holds its vendor's program. */
#define PLAN_IMAGE_PROGRAM "/opt/cordon/vendor"

/*
 * What a rule allows. Of two rules for one path, the later in this list wins. A rule for a deeper
 * path overrides its parent's.
 */
enum access {
	ACCESS_READ,
	ACCESS_WRITE,
	/* Beneath a writable path: still writable, but it cannot be renamed or removed. */
	ACCESS_PIN,
	/* Beneath a writable path: read-only, and it cannot be renamed or removed. */
	ACCESS_PROTECT,
	ACCESS_HIDE, /* Beneath any granted path: out of reach. */
};

extern const char *const access_names[];

struct rule {
	enum access access;
	/* A real path. For a pinned link, the last component is the link itself. */
	const char *path;
	struct origin origin;
	/*
	 * If set, the rule is only a default: where it cannot be enforced, this text is reported as
	 * a gap. Otherwise the launch is refused.
	 */
	const char *gap;
	/* When started by root: an idmapped mount makes the command appear to own this path. */
	bool as_owner;
	mode_t mode; /* These four are from lstat(), when the plan was built. */
	uid_t uid;
	gid_t gid;
	ino_t inode;
	/*
	 * These two are for the ACCESS_HIDE rules that arrange the run's home, and that restrict
	 * nothing of their own. `source` is the seat's rule, which is mounted here in place of an
	 * empty directory. An ACCESS_PROTECT rule can have a `source` too: a writable private copy
	 * that covers the host's file (see sandbox/git/copies.h).
	 */
	bool arranges_home;
	const struct rule *source;
};

struct rules {
	struct rule *at;
	size_t count;
	size_t sorted; /* This many of the first rules are known to be in order of their paths. */
};

/* A text, and where it came from. */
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

struct port_pairs {
	struct port_pair *at;
	size_t count;
};

struct identity {
	uid_t uid; /* The ids that the command sees. */
	gid_t gid;
	const char *name;
	const char *shell; /* The login shell of the account on the host, or NULL. */
	/*
	 * When started by root: the unused uid and gid that the command has on the host. Otherwise
	 * 0.
	 */
	uid_t host_uid;
};

struct limits {
	int64_t processes; /* 0 for no limit. */
	int64_t memory;
	/*
	 * Set by limits_prepare() or the container: "cgroup-v2", "rlimit" or "engine". NULL with no
	 * limit.
	 */
	const char *means;
};

struct plan {
	const char *id;
	struct boundary boundary;
	const char *vendor; /* NULL for a plain command. */
	const char *image;

	const char *program; /* The file that is executed, with `argv` and `env`, in `workdir`. */
	struct strv argv;
	size_t wrapper_words; /* How many words of `argv` are the request's wrapper. */
	/* Set by briefing_prepare() if the agent gets a note: that, and `argv` without it. */
	const char *agent_note;
	struct strv recorded_argv;
	struct strv env;
	struct sourced_list env_origins; /* The name and origin of each variable in `env`. */
	const char *workdir;
	const char *seat;
	const char
		*home; /* The run's HOME: the caller's if the seat is mounted there, or the seat. */
	const char *real_home;	  /* The real path of the caller's home. */
	bool seat_at_home;	  /* The seat is mounted at `real_home`, and not at its own path. */
	const char *seat_records; /* cordon's records about the seat, or NULL for a scratch seat. */
	bool carries;		  /* False with --carry none. */
	struct carried_files carried;
	struct omissions left_out;
	/*
	 * A host directory that is made as this run's TMPDIR, or NULL if the run has a private
	 * /tmp.
	 */
	const char *temporary;
	const char *var_tmp; /* The host directory that is made as this run's /var/tmp, or NULL. */
	struct identity identity;

	struct rules rules;	    /* Sorted: a parent comes before what lies beneath it. */
	struct strv writable;	    /* The path of each rule that grants writing. */
	struct strv agent_writable; /* Those, and the request's `agent_writable`. */
	/* Links on the way to granted paths, which are made again in the run's root directory. */
	struct path_links links;
	struct sourced_list hidden; /* The paths that the user asked to hide, and that exist. */
	struct sourced_list
		hide_unmatched; /* Entries of `hide` that matched nothing, as written. */
	struct strv masks;	/* See struct request. */
	struct text_files
		injected_files;	      /* Files that replace the host's, where plan_has_rootfs(). */
	struct text_files run_files;  /* See plan_add_run_file(). */
	struct strv seat_directories; /* See struct adaptation. */
	struct text_files seat_files;

	struct sourced_list allow_net; /* The hosts that the door allows, as the user wrote them. */
	bool vendor_limits_network;    /* See struct adaptation. */
	struct strv unneeded_hosts, own_hosts; /* See struct adaptation. */
	/* The methods and paths to which hosts are limited, as the user wrote them. */
	struct sourced_list allow_http;
	struct credentials credentials;
	struct tool_logins tool_logins; /* For these two, see struct request. */
	struct omissions held_keys;
	const char *server_roots;      /* See struct request. */
	struct strv certificate_files; /* The trusted certificates that carried settings name. */
	struct ports host_ports;
	struct ports publish;	     /* The published ports, as the run numbers them. */
	struct port_pairs published; /* Each with its port on the host. */
	/*
	 * Set by door_new() for a run that shares the host's network: the ports of
	 * 127.0.0.1 where the door listens.
	 */
	struct ports door_ports;
	bool port_fence;

	int64_t timeout_ms; /* 0 for none. */
	struct limits limits;
	struct strv expect;
	struct strv watch; /* A change to any of these is reported. */
	/*
	 * Missing paths that git would obey. If the run makes one, it is renamed when the run ends.
	 */
	struct strv must_not_appear;

	/* git's protected files that the run may change in a private copy, and their checkout. */
	struct strv git_copied;
	const char *git_checkout;

	/*
	 * Set by the confinement: the program that makes the boundary, such as bwrap, and
	 * its arguments.
	 */
	struct strv prefix;
	/* Default protections that will not hold in this run. Any layer may add one. */
	struct strv gaps;
	bool is_subcommand; /* Such as `claude --version`, whose launch line few people read. */
	bool quiet;	    /* The launch line, and so `notes`, is not shown. */
	struct strv notes;
	struct strv prominent; /* The notes and gaps that get a line of their own at launch. */
	json_t *gate_record;
	const struct settings *settings; /* For the record of the floor and of overrides. */
};

/*
 * Fills in a plan that is zeroed but for `id`, `temporary` and `var_tmp`. It creates the seat, and
 * changes nothing else that a command could see, so --dry-run can call it.
 */
int plan_build(const struct request *request, struct plan *plan, struct error *err);
/* Whether the command gets a root directory of its own, which holds the grant alone. */
bool boundary_has_rootfs(const struct boundary *boundary);
/*
 * Whether a runtime (bwrap or a container engine) makes the run's network namespace, and not init.
 */
bool boundary_runtime_has_network(const struct boundary *boundary);
bool plan_has_rootfs(const struct plan *plan);
/* The deepest rule at or above `path`, or NULL if the path is outside the grant. */
const struct rule *plan_rule_for(const struct plan *plan, const char *path);
/* Whether `path` is granted and not hidden. */
bool plan_shows(const struct plan *plan, const char *path);
/* The deepest rule strictly above `path`. */
const struct rule *plan_rule_above(const struct plan *plan, const char *path);
/* Whether `path` has no granted host directory above it, so that its mount point must be made. */
bool plan_needs_mount_point(const struct plan *plan, const char *path);
/* Whether `path` lies in the seat as the run sees it, with no other rule between. */
bool plan_is_in_seat(const struct plan *plan, const char *path);
bool omissions_has(const struct omissions *omissions, const char *name);
/* Records that the run does not get `name`: see struct omission. A repeat is ignored. */
void plan_leave_out(struct plan *plan, const char *name, const char *reason, bool announced);
/*
 * Gives the run a file of cordon's that ends with the run, and returns its path there. The file is
 * read-only if the run has a root directory of its own. Call it after plan_build().
 */
const char *plan_add_run_file(struct plan *plan, const char *name, const char *text);
/* The directory of those files, as the run sees it. */
const char *plan_run_directory(const struct plan *plan);
/* The rule whose host path and access are mounted at `rule->path`: its source, or else itself. */
const struct rule *rule_mounted(const struct rule *rule);
/* Whether the rule is applied by mounting an empty, read-only directory. */
bool rule_is_empty_directory(const struct rule *rule);
bool rule_is_writable(const struct rule *rule); /* False for NULL. */
/* Whether a file of this mode is a program, which a run may read because it could be the command.
 */
bool rule_is_program(mode_t mode);
bool ports_has(const struct ports *ports, uint16_t port);
/* These two add a --host-port and a --publish. A repeat is ignored. */
void plan_add_host_port(struct plan *plan, uint16_t port);
void plan_add_published(struct plan *plan, struct port_pair pair);
/* Sets a variable of the command's, and records where it came from. */
void plan_set_env(struct plan *plan, const char *name, const char *value, struct origin origin);
/* Whether the user set a variable, by --env or in a file. */
bool plan_env_was_asked(const struct plan *plan, const char *name);
/* Adds each variable of the caller's that the run does not get to `left_out`. */
void plan_name_missing_env(struct plan *plan);
/* A new reference to the plan as JSON, for a journal or --dry-run. It holds no variable's value. */
json_t *plan_to_json(const struct plan *plan);
/* A new reference to `pairs`, as the plan's JSON has them. */
json_t *plan_published_json(const struct port_pairs *pairs);
/* A new reference to the plan's `left_out` alone. */
json_t *plan_left_out_json(const struct plan *plan);
