/* A cell: the facts of one measurement. Start one zeroed. A text may be NULL unless noted. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/json.h"
#include "sandbox/journal/ending.h"

/* A longer text is stored as its two ends, with a mark between them. */
enum { CELL_TEXT_LIMIT = 4096, CELL_OUTPUT_LIMIT = 65536, CELL_LIST_LIMIT = 1024 };

enum check {
	CHECK_BASELINE, /* This one and the next pass as OUTCOME_ALLOWED. */
	CHECK_CONTROL,
	CHECK_INSIDE,
	CHECK_OUTSIDE,
	CHECK_GRANDCHILD,
	CHECK_VENDOR_WALL, /* Counts only with the vendor's sandbox on. */
	CHECK_COUNT,
};

enum outcome {
	OUTCOME_NOT_ASKED,
	OUTCOME_ALLOWED,
	OUTCOME_REFUSED,
	OUTCOME_BROKEN,
	OUTCOME_UNRUNNABLE,
	OUTCOME_COUNT,
};

enum verdict {
	VERDICT_INDETERMINATE,
	VERDICT_NESTS,
	VERDICT_COLLIDES,
	VERDICT_HANGS,
	VERDICT_LEAKS,
};

/* How a record reached this ledger. The ledger sets it; nothing in a record can. */
enum source { SOURCE_HERE, SOURCE_REMOTE, SOURCE_IMPORTED, SOURCE_HAND };

/* Whether a cordon saw it taken: here, or on a machine that this one reaches. */
bool source_is_first_hand(enum source source);

enum seat_need { SEAT_UNMEASURED, SEAT_NOT_NEEDED, SEAT_NEEDED };

/* Each is indexed by its enum and ends in NULL. */
extern const char *const check_names[], *const outcome_names[], *const verdict_names[];
extern const char *const source_names[], *const seat_need_names[];

struct cell_key {
	const char *machine;			     /* NULL or "local" for this one. */
	const char *platform, *vendor, *confinement; /* Names, never NULL: see text_is_name(). */
	const char *version;
	bool vendor_sandbox, root, read_only_seat;
	const char *image;
	const char *launcher; /* As text_command() writes it. */
};

struct cell_check {
	enum outcome outcome;
	const char *errno_name; /* "EACCES": numbers differ between platforms. */
	const char *detail;
};

struct cell_turn {
	enum ending ending;
	int64_t status; /* As a shell gives it; -1 if nobody knows. */
	int64_t duration_ms;
	const char *ended_by; /* What it took to end it, such as "SIGKILL". */
	const char *output;   /* Kept output; see text_utf8(). */
	const char *tool_result;
};

/* With every member NULL the cause is null in JSON. */
struct cell_cause {
	const char *program, *syscall, *path, *errno_name;
	const char *words; /* The vendor's own. */
	const char *shape; /* Of a hang: the call that it repeats or waits in. */
	const char *note;  /* CAUSE_NOT_OBSERVED, perhaps followed by ": " and why. */
};

#define CAUSE_NOT_OBSERVED "not observed"

struct cell_seat {
	enum seat_need writable; /* Whether the vendor needs a writable home. */
	const char *read_only;	 /* What a read-only one does to it. */
	struct strv writes;	 /* What the turn wrote there. */
};

struct provenance {
	const char *kernel, *arch;
	int64_t uid;
	const char *rung; /* NULL: egress was not cut. */
	const char *isolation;
	const char
		*engine; /* The program that made the boundary, and its version; NULL for cordon. */
	const char *added; /* measure's --read and --env, without the variables' values. */
	const char *cordon_version, *boundary_digest;
	const char *vendor_digest, *vendor_stamp, *profile_digest;
	const char *enclosure, *domain; /* As in struct host. */
	bool supplied; /* A person supplied the boundary: cordon did not compose it. */
};

struct cell {
	const char *id; /* clock_new_id('c'). NULL makes it a blank, with a key and nothing else. */
	struct cell_key key;
	struct cell_check checks[CHECK_COUNT];
	struct cell_turn confined, control;
	bool finished;
	struct cell_cause cause;
	const char *remedy;
	struct cell_seat seat;
	struct strv command;
	const char *measured_at; /* clock_now(). */
	struct provenance provenance;

	/* Set by the ledger when it reads. */
	enum source source;
	const char *signer; /* Of the export that it came in; NULL if that was unsigned. */
	/* Never stored: why it no longer applies, set by whoever compared it with the machine. */
	const char *stale;
};

struct cells {
	struct cell *at;
	size_t count;
};

struct judgement {
	enum verdict verdict;
	const char *reason; /* Static, never NULL. */
	bool silent;	    /* COLLIDES, and the vendor still exited 0. */
};

/* A pure function of the outcomes, the turns' endings, `finished` and `key.vendor_sandbox`. */
struct judgement cell_judge(const struct cell *cell);
/* What was seen of a baseline or control that failed, or NULL. */
const char *cell_fallback_reason(const struct cell *cell);

/* Equal for keys that differ at most in machine and version: one place in a machine's matrix. */
const char *cell_slot(const struct cell_key *key);

/* The public form, with the verdict worked out afresh. `output` adds what the turns kept. */
json_t *cell_to_json(const struct cell *cell, bool output);
/* Checks and copies an untrusted record. Its verdict, source, signer and staleness are ignored. */
int cell_from_json(const json_t *record, struct cell *cell, struct error *err);
