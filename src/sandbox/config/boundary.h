/*
 * The closed sets that describe a launch's boundary. Each table of names is indexed by its enum and
 * ends in NULL. Used in every process of a launch.
 */
#pragma once

enum confinement {
	CONFINEMENT_AUTO, /* Only in settings. A plan always names a real confinement. */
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
	/*
	 * A user namespace and, for the netns rung, a network namespace. This suits a host that
	 * covers parts of /proc, where no fresh /proc can be mounted.
	 */
	ISOLATION_NETWORK,
	ISOLATION_FULL, /* Also mount, pid and IPC namespaces, with a fresh /proc. */
};

/*
 * What limits outgoing connections: a wall (network isolation) with the door (the egress proxy) in
 * it, the door alone, which a program can go around, or nothing.
 */
enum egress { EGRESS_WALL, EGRESS_DOOR_ONLY, EGRESS_OPEN };

/* The isolation method that makes the wall. */
enum rung {
	RUNG_NETNS,
	RUNG_CGROUP_V2,
	RUNG_SEPARATE_UID,
	RUNG_SECCOMP,
	RUNG_SEATBELT,
	RUNG_SOCKET_BROKER,
	RUNG_NONE, /* For any egress but EGRESS_WALL. Its name is NULL. */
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
