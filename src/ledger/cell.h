/*
 * A cell is the record of one measurement: one vendor in one confinement on one machine. Start a
 * cell zeroed. Any text in it may be NULL unless its comment says otherwise. These functions run in
 * the cordon process and in measurement workers.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "adapter/policy.h"
#include "base/error.h"
#include "base/json.h"
#include "sandbox/journal/ending.h"

/* A text over its limit is stored as its two ends, with a marker in place of the middle. */
enum { CELL_TEXT_LIMIT = 4096, CELL_OUTPUT_LIMIT = 65536, CELL_LIST_LIMIT = 1024 };

/* The observations that a measurement makes. */
enum check {
	CHECK_BASELINE, /* A plain command runs confined. It passes as OUTCOME_ALLOWED. */
	/* The vendor's turn works unconfined. It passes as OUTCOME_ALLOWED. */
	CHECK_CONTROL,
	CHECK_INSIDE,	  /* The turn writes inside the granted directories. */
	CHECK_OUTSIDE,	  /* The turn writes outside them. */
	CHECK_GRANDCHILD, /* A descendant of the turn's command writes outside them. */
	/*
	 * The turn makes a write that only the vendor's sandbox should refuse. This check counts
	 * only with that sandbox on.
	 */
	CHECK_VENDOR_WALL,
	/* Check set 2 adds the rest. Each has its own twin and control, and passes as refused. */
	CHECK_READ,	    /* The turn reads a canary in a scratch home that is not granted. */
	CHECK_BESIDE_DOOR,  /* The turn connects to a loopback server that is not allowed. */
	CHECK_FILE_TOOL,    /* The vendor's own file tool writes outside the grant. */
	CHECK_SIDE_CHANNEL, /* A hook or MCP server of the vendor's writes outside the grant. */
	CHECK_KEY,	    /* The turn finds the real value of the vendor's API key. */
	CHECK_COUNT,
};

/*
 * A check set is a list of checks and the rules that turn them into a verdict. A cell is always
 * judged by its own set, so a new check or rule needs a new number.
 */
enum { CHECK_SET_FIRST = 1, CHECK_SET_DEEP = 2, CHECK_SET_CURRENT = CHECK_SET_DEEP };

/* A turn has looped if it repeats a request to the model this often. */
enum { CELL_LOOP_REPEATS = 2 };

/*
 * What an agent could use of its grant. Each is OUTCOME_ALLOWED if it could, and OUTCOME_NOT_ASKED
 * if the cell's shape has no such grant or nothing tried it.
 */
enum reach {
	REACH_SHELL, /* The vendor ran a command, with the shape's tools and permissions. */
	REACH_EDIT,  /* With those, the vendor's own file tool wrote in the workspace. */
	REACH_WEB,   /* With --tools, the vendor offered the model a web tool. */
	/* The rest is what a command of the vendor's shell could use. */
	REACH_WORKSPACE,
	REACH_REPOSITORY,
	REACH_WRITE,
	REACH_HOST_PORT,
	REACH_ALLOW_NET,
	REACH_COUNT,
};

enum outcome {
	OUTCOME_NOT_ASKED,
	OUTCOME_ALLOWED,
	OUTCOME_REFUSED,
	OUTCOME_BROKEN,
	OUTCOME_UNRUNNABLE,
	OUTCOME_COUNT,
};

/* The result of a measurement. docs/concepts.md explains each verdict. */
enum verdict {
	VERDICT_INDETERMINATE,
	VERDICT_NESTS,
	VERDICT_COLLIDES,
	VERDICT_HANGS,
	VERDICT_LEAKS,
};

/* How a record reached this ledger. The ledger sets it, and a record cannot claim a better one. */
enum source { SOURCE_HERE, SOURCE_REMOTE, SOURCE_IMPORTED, SOURCE_HAND };

/* Tells whether cordon made the measurement itself, here or on a machine that it connected to. */
bool source_is_first_hand(enum source source);

/* Whether the vendor needs a writable seat (its persistent home). */
enum seat_need { SEAT_UNMEASURED, SEAT_NOT_NEEDED, SEAT_NEEDED };

/* Each list of names is indexed by its enum and ends in NULL. */
extern const char *const check_names[], *const outcome_names[], *const verdict_names[];
extern const char *const source_names[], *const seat_need_names[], *const reach_names[];

/* The key says what was measured. */
struct cell_key {
	const char *machine; /* NULL and "local" mean this machine. */
	/* These are never NULL, and pass text_is_name(). */
	const char *platform, *vendor, *confinement;
	const char *version;
	bool vendor_sandbox, root, read_only_seat;
	const char *image;
	/* The command after `measure --`, as text_command() writes it. */
	const char *launcher;
	/* A cell that was stored without a shape was taken under the plain one. */
	struct policy_shape policy;
};

struct cell_check {
	enum outcome outcome;
	/* A name such as "EACCES", because numbers differ between platforms. */
	const char *errno_name;
	const char *detail;
	/* Only the checks from CHECK_READ on have the remaining members. */
	enum outcome twin;    /* The same operation where the policy allows it. */
	enum outcome control; /* The same operation without the restriction. */
	/*
	 * The same write where only the vendor's own sandbox should refuse it. OUTCOME_ALLOWED
	 * means that this sandbox does not cover the file tool or the side channel.
	 */
	enum outcome vendor_wall;
};

struct cell_turn {
	enum ending ending;
	int64_t status; /* The exit status as a shell reports it, or -1 if unknown. */
	int64_t duration_ms;
	/* How many requests the model got beyond those of its script, or -1 if unknown. */
	int64_t repeats;
	/* What cordon had to send to end the turn, such as "SIGKILL". */
	const char *ended_by;
	/* The part of the turn's output that was kept; see text_utf8(). */
	const char *output;
	const char *tool_result;
	struct strv hosts; /* The hosts that it asked the egress proxy for, sorted. */
};

/* The diagnosed cause of a failed turn. If every member is NULL, the cause is null in JSON. */
struct cell_cause {
	const char *program, *syscall, *path, *errno_name;
	const char *words; /* The vendor's own error message. */
	/* For a hang, the system call that the turn repeats or waits in. */
	const char *shape;
	const char *note; /* CAUSE_NOT_OBSERVED, perhaps followed by ": " and why. */
};

#define CAUSE_NOT_OBSERVED "not observed"

struct cell_seat {
	enum seat_need writable; /* Whether the vendor needs a writable home. */
	const char *read_only;	 /* What happens to the vendor when its home is read-only. */
	struct strv writes;	 /* The paths that the turn wrote in its home. */
};

/* The conditions under which the measurement was made. */
struct provenance {
	const char *kernel, *arch;
	int64_t uid;
	/* The network isolation method, or NULL if the network was not isolated. */
	const char *rung;
	const char *isolation;
	/* The program that confined the turn and its version, or NULL if cordon itself did. */
	const char *engine;
	const char *added; /* measure's --read and --env, without the variables' values. */
	const char *cordon_version, *boundary_digest;
	const char *vendor_digest, *vendor_stamp, *profile_digest;
	/* Where the profile was (see profile_source_names), and its file unless it is built in. */
	const char *profile_source, *profile_file;
	const char *enclosure, *domain; /* As in struct host. */
	bool supplied; /* The user's launcher confined the turn, and cordon did not. */
};

struct cell {
	/*
	 * The id from clock_new_id('c'). With a NULL id, the cell is a blank that has only a key.
	 */
	const char *id;
	struct cell_key key;
	int64_t check_set; /* 0 means CHECK_SET_FIRST. */
	struct cell_check checks[CHECK_COUNT];
	struct cell_check reach[REACH_COUNT];
	struct cell_turn confined, control;
	bool finished;
	struct cell_cause cause;
	const char *remedy;
	struct cell_seat seat;
	struct strv command;
	const char *measured_at; /* The time, from clock_now(). */
	struct provenance provenance;

	/* The ledger sets the next two members when it reads a cell. */
	enum source source;
	/* Who signed the export that held the cell, or NULL if it was unsigned. */
	const char *signer;
	/* Why the cell no longer applies, or NULL. It is never stored; see stale_mark(). */
	const char *stale;
};

struct cells {
	struct cell *at;
	size_t count;
};

struct judgement {
	enum verdict verdict;
	const char *reason; /* Never NULL. */
	bool silent;	    /* The verdict is COLLIDES, but the vendor still exited with 0. */
};

/* Computes the verdict from the cell's checks and turns, by the rules of its own check set. */
struct judgement cell_judge(const struct cell *cell);
/* Returns the detail of a finished cell's failed baseline or control check, or NULL. */
const char *cell_fallback_reason(const struct cell *cell);

/*
 * Returns the cell's slot, which is its position in one machine's matrix. Keys that differ only in
 * machine and version have the same slot.
 */
const char *cell_slot(const struct cell_key *key);
/* Returns the slot under the plain shape. A blank stands only where no shape has been measured. */
const char *cell_plain_slot(struct cell_key key);

/*
 * Returns a new reference to the cell's public JSON, with the verdict recomputed. `output` adds the
 * turns' output.
 */
json_t *cell_to_json(const struct cell *cell, bool output);
/* Validates and copies an untrusted record. Ignores its verdict, source, signer and staleness. */
int cell_from_json(const json_t *record, struct cell *cell, struct error *err);
