/*
 * The confinements, behind one table. A launch has three processes: the supervisor, outside; the
 * keeper, which it forks, and which owns the tree; and the command, which the keeper forks.
 */
#pragma once

#include "sandbox/plan/plan.h"

/* Any of these may be NULL. */
struct confinement_ops {
	/* Supervisor, before the plan is frozen: refuse what cannot be enforced, and list the gaps.
	 */
	int (*prepare)(struct plan *plan, struct error *err);
	/* Supervisor, just before the keeper is forked, and just after. */
	int (*open)(const struct plan *plan, struct error *err);
	void (*close)(void);
	/* Keeper, in the plan's namespaces and with every capability there. */
	int (*enclose)(const struct plan *plan, struct error *err);
	/* Command, last before exec. */
	int (*enter)(const struct plan *plan, struct error *err);
	/* Command, after that: a descriptor on which the kernel asks about some calls, or -1. */
	int (*questions)(void);
	/* Supervisor, when that descriptor is readable. */
	void (*answer)(int questions);
	/* Supervisor, once the tree is gone. */
	void (*release)(const struct plan *plan);
	/* Where a launcher makes the boundary: the line to its cordon-entry, or -1 until open() or
	 * enter() has made it. The command's process then executes nothing: see sandbox/run/shim.h. */
	int (*line)(void);
	/* That launcher's name and version, from a program outside `writable`; NULL if unknown. */
	const char *(*engine)(const struct strv *writable);
};

/* This platform's, by enum confinement; NULL for one that it lacks. */
extern const struct confinement_ops *const confinements[CONFINEMENT_COUNT];

/* Finds the plan's confinement, or refuses, and has it prepare. */
int confine_prepare(struct plan *plan, struct error *err);
/* For a rule that cannot be enforced: a default becomes a gap, and anything else a refusal. */
int confine_cannot(struct plan *plan, const struct rule *rule, const char *why, struct error *err);
/* For `none`: takes the file rules out of the plan, and says so. It refuses --hide. */
int confine_drop_rules(struct plan *plan, struct error *err);
