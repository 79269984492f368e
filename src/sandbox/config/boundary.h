/* The closed sets that say which boundary a launch gets. Each table of names ends in NULL. */
#pragma once

enum confinement {
	CONFINEMENT_AUTO, /* Only in settings: never in a plan. */
	CONFINEMENT_NAMESPACES,
	CONFINEMENT_LANDLOCK,
	CONFINEMENT_BUBBLEWRAP,
	CONFINEMENT_CONTAINER,
	CONFINEMENT_SEATBELT,
	CONFINEMENT_NONE,
	CONFINEMENT_COUNT,
};

/* The namespaces that cordon itself makes around the command. */
enum isolation {
	ISOLATION_NONE,
	ISOLATION_NETWORK, /* User and, for the netns rung, net: for a host that hides parts of
			      /proc. */
	ISOLATION_FULL,	   /* Also mount, pid and ipc, with a fresh /proc. */
};

enum egress { EGRESS_WALL, EGRESS_DOOR_ONLY, EGRESS_OPEN };

enum rung {
	RUNG_NETNS,
	RUNG_CGROUP_V2,
	RUNG_SEPARATE_UID,
	RUNG_SECCOMP,
	RUNG_SEATBELT,
	RUNG_NONE, /* Unless egress is EGRESS_WALL. Its name is NULL. */
};

extern const char *const confinement_names[];
extern const char *const isolation_names[];
extern const char *const egress_names[];
extern const char *const rung_names[];

struct boundary {
	enum confinement confinement;
	enum isolation isolation;
	enum egress egress;
	enum rung rung;
};
