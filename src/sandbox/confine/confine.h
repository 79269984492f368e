/*
 * The interface that every confinement implements. A launch has three processes: the supervisor,
 * which stays outside the boundary; init, which the supervisor forks and which is the ancestor of
 * every process of the run; and the command's process, which init forks.
 *
 * A "gap" is a default protection that will not hold in this run. It is reported to the user.
 */
#pragma once

#include "base/fd.h"
#include "sandbox/plan/plan.h"

struct listener_ops {
	/* Runs in the supervisor: see notify_obstacle(). */
	const char *(*obstacle)(void);
	/* Runs in the command's process, after pre_exec(). The list is empty with no listener. */
	const struct fd_list *(*fds)(const void *state);
	/* The rest run in the supervisor: see notify_handle() and remount_copies(). */
	void (*handle)(const struct plan *plan, void *state, int listener);
	bool (*remount)(const struct plan *plan, int mounts, bool certain);
	/* For calls that are answered later: see broker_poll_fd() and broker_resume(). */
	int (*resume_fd)(const void *state);
	void (*resume)(void *state, int listener);
	/* Releases what the handlers hold, once the run has ended. */
	void (*close)(void *state);
};

/*
 * What a confinement does at each point of a launch, in order. Any member may be NULL. `state` is
 * what prepare() stored: each process works on its own copy of it, inherited through fork().
 */
struct confinement_ops {
	/*
	 * Runs in the supervisor, while the plan can still change: refuses what cannot be enforced,
	 * and lists the gaps.
	 */
	int (*prepare)(struct plan *plan, void **state, struct error *err);
	/* Runs in the supervisor, just before it forks init. */
	int (*pre_fork)(const struct plan *plan, void *state, struct error *err);
	/* Runs in the supervisor, just after it forks init, even if pre_fork() or the fork failed.
	 */
	void (*post_fork)(const struct plan *plan, void *state);
	/* Runs in init, in the plan's namespaces and with every capability there. */
	int (*setup_mounts)(const struct plan *plan, void *state, struct error *err);
	/* Runs in the command's process, as its last step before execve(). */
	int (*pre_exec)(const struct plan *plan, void *state, struct error *err);
	/*
	 * NULL if the supervisor cannot serve a seccomp listener under this confinement. See
	 * sandbox/kernel/listener.h.
	 */
	const struct listener_ops *listener;
	/* Runs in the supervisor, once every process of the run has ended. */
	void (*cleanup)(const struct plan *plan, void *state);
	/*
	 * Set only where a runtime (bwrap, podman or docker) makes the boundary: the socket to its
	 * cordon-entry, or -1 until pre_fork() or pre_exec() has made it. The command's process
	 * then executes nothing and becomes the shim: see sandbox/run/shim.h.
	 */
	int (*entry_fd)(const void *state);
	/* That runtime's name and version, or NULL. It runs no program from `agent_writable`. */
	const char *(*runtime_version)(const struct strv *agent_writable);
};

/* The confinement of one launch. */
struct confinement_instance {
	const struct confinement_ops *ops;
	void *state;
};

/* This platform's confinements, indexed by enum confinement. An unavailable one is NULL. */
extern const struct confinement_ops *const confinements[CONFINEMENT_COUNT];

/*
 * Fills `instance` with the plan's confinement and calls its prepare(). Refuses with
 * `confinement-unavailable` if this platform lacks it.
 */
int confine_prepare(struct plan *plan, struct confinement_instance *instance, struct error *err);
/*
 * Handles a rule that cannot be enforced. A default rule adds its gap to the plan and returns 0.
 * Any other rule is refused with `rule-unenforceable`, giving `why` as the reason.
 */
int confine_cannot(struct plan *plan, const struct rule *rule, const char *why, struct error *err);
/* For `none`: removes the plan's file rules and adds a gap that says so. Refuses --hide. */
int confine_drop_rules(struct plan *plan, struct error *err);
