/*
 * What a caller hands over to have a plan built. `run`, `probe` and `measure` all fill in a
 * request, in the supervisor.
 */
#pragma once

#include "base/buf.h"
#include "base/json.h"
#include "sandbox/config/boundary.h"
#include "sandbox/config/settings.h"
#include "sandbox/plan/credential.h"

struct text_file {
	const char *path;
	const char *text;
};

struct text_files {
	struct text_file *at;
	size_t count;
};

/* A copy of one of the user's own files, which the run gets in its home: see sandbox/home/carry.h.
 */
struct carried_file {
	const char *path; /* Relative to the home. */
	struct buf bytes; /* Without its secrets. */
	bool executable;
	/*
	 * Combines the seat's changed version with the original, or returns NULL if it cannot.
	 * `base` is what was last carried, or NULL. Without this function the seat's version is
	 * kept beside the new copy, under another name.
	 */
	const char *(*merge)(const char *base, const char *in_seat, const char *original);
	/*
	 * The file is no longer carried, and `bytes` is an empty document. `merge` takes what was
	 * carried out of the seat's version, which is removed if nothing else is in it.
	 */
	bool withdrawn;
	/* The seat's own file of this name is kept out of the run, until this is no longer carried.
	 */
	bool displaces;
};

struct carried_files {
	struct carried_file *at;
	size_t count;
};

/* Something of the user's that the run does not get. It is named, and its value is never shown. */
struct omission {
	const char *name;   /* Such as "PGHOST", or "env.API_TOKEN in ~/.claude/settings.json". */
	const char *reason; /* Why, and how to bring it in, as a phrase. */
	/* Say it on the launch line, once for each seat. Otherwise only --dry-run and the journal
	 * do. */
	bool announced;
	/* For a value in an agent's settings: the name by which --secret takes it, or NULL. */
	const char *variable;
	const char *url, *header; /* Where those settings send it, or NULL. */
};

struct omissions {
	struct omission *at;
	size_t count;
};

struct vendor;

/* What a vendor's profile adds. All of it is empty for a plain command. */
struct adaptation {
	const char *vendor;
	const struct vendor *profile; /* As it stands for the installed version. */
	bool is_subcommand; /* The command is one such as `login`, which starts no agent. */
	struct strv env;    /* NAME=VALUE sets a variable; NAME passes the caller's on. */
	struct strv hosts;  /* Hosts that the door (the egress proxy) allows. */
	struct strv temporary_variables; /* Variables that the vendor reads in place of TMPDIR. */
	/* Those of `hosts` that the system's or a built-in profile lists, which a floor accepts. */
	struct strv own_hosts;
	bool users_profile; /* The profile is in the user's own directory. */
	/* Each base URL that the user chose, after the variable or setting that holds it. */
	struct text_files endpoints;
	/* Hosts that the vendor tries and does not need. The closing note leaves them out. */
	struct strv unneeded_hosts;
	/* The vendor's own sandbox limits its commands' network, and `cordon allow` cannot widen
	 * that. */
	bool limits_network;
	/*
	 * The vendor's installation. It is granted for reading, and must pass the custody check
	 * with everything beneath it.
	 */
	struct strv files;
	/*
	 * Files whose change is reported. Each is relative to the workspace or, after "~/", to the
	 * seat.
	 */
	struct strv watch;
	struct strv directories;      /* Directories made in the seat before the launch. */
	struct text_files seat_files; /* Files written there. Both lists hold relative paths. */
	/*
	 * The user's own text that precedes the note to the agent, or "". It is NULL if the agent
	 * gets no note. The files' paths are relative. See sandbox/plan/briefing.h.
	 */
	const char *note_lead;
	struct text_files note_files;
	struct carried_files carried; /* The user's set-up of this vendor. */
	struct omissions left_out;
	struct strv readable; /* Further host paths to grant for reading, where that is safe. */
	/* Host paths that the carried hooks and MCP servers name. They are not granted unasked. */
	struct strv needs;
	/* Real paths that the set-up uses, each with its user. One that is out of reach is named.
	 */
	struct text_files uses;
};

struct request {
	const struct settings *settings;
	struct boundary boundary; /* Already chosen: see gate/gate.h. */
	const char *workdir;	  /* A real path. */
	/* A real path that the caller has made, or NULL for the seat that seat_path() names. */
	const char *seat;
	struct strv argv;
	struct strv commands; /* Agents' commands, whose shims the run must not find. */
	struct adaptation adaptation;
	struct credentials credentials;
	struct tool_logins tool_logins;
	struct omissions held_keys; /* The real keys that the run holds, each with the reason. */
	/*
	 * For a measurement, the scripted model's certificate as PEM, or NULL. Nothing else is then
	 * trusted, which also saves the time that the system's roots take to parse.
	 */
	const char *server_roots;
	/*
	 * A command that runs `argv` inside the boundary, such as strace. Its first word is a path.
	 */
	struct strv wrapper;
	/*
	 * Set for cordon's own measurements on scratch files. Such a request may be granted paths
	 * in the state directory, ignores git repositories, and passes on no variable of the
	 * caller's but PATH.
	 */
	bool scratch;
	/* What the user's own run could write, where this request is a probe or a measurement on
	 * the way to that run. No program that cordon starts outside the boundary may lie there. */
	struct strv agent_writable;
	/* Real directories and files to show as empty, even under `none` if it can mount. */
	struct strv masks;
	/* Without a wall, have Landlock allow TCP connections to each --host-port alone. */
	bool port_fence;
	struct strv notes; /* What was chosen for the user and why, a short sentence each. */
	/* What the agent cannot do that the user would expect, each with its cure. */
	struct strv warnings;
	struct strv gaps;     /* Restrictions that the user asked for and that the agent ignores. */
	struct strv undenied; /* The tools that were to be denied, and that the agent can use. */
	/* NULL, or an object for the journal's "facts", such as the gate's evidence. */
	json_t *gate_record;
};
