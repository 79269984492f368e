/*
 * Watching a launch through strace. strace runs inside the boundary and writes to a FIFO, and only
 * a bounded summary is kept: the calls that failed, and what each live thread is in.
 */
#pragma once

#include "base/lines.h"
#include "sandbox/run/run.h"
#include "sandbox/run/scratch.h"
#include "trace/syscall.h"

enum { TRACE_FAILURE_LIMIT = 4096, TRACE_TASK_LIMIT = 2048, TRACE_LINE_LIMIT = 8192 };

/* How much a failure looks like a boundary's doing, least first. */
enum blame {
	BLAME_NONE,    /* Part of ordinary work, such as EAGAIN. Never kept. */
	BLAME_ODD,     /* Any other errno. */
	BLAME_UNSEEN,  /* ENOENT for what the host has: a view left it out. */
	BLAME_REFUSED, /* EACCES, EPERM or EROFS. */
};

/* One program's call on one operand with one errno, however often. */
struct failure {
	const char *program, *call, *errno_name;
	const char *operand; /* As given; "" for none. */
	const char *path;    /* The same, but a relative path is made absolute where possible. */
	enum want want;
	enum blame blame;
	bool fatal; /* Its process gave up soon after, with a status other than 0. */
	int64_t count, first_ms, last_ms;
};

struct trace_task {
	long pid; /* 0 for a free slot. */
	char program[SYSCALL_NAME_LIMIT * 2];
	char directory[SYSCALL_PATH_LIMIT];
	char dialled[SYSCALL_NAME_LIMIT * 2]; /* The address of its latest connect(). */
	char latest[SYSCALL_PATH_LIMIT * 2];  /* The start of its latest call. */
	bool waiting;			      /* That call has not returned. */
	bool executed;			      /* `program` is its own, not inherited. */
	int64_t latest_line;
	size_t failure;	       /* Its latest refusal, counted from 1; 0 for none. */
	int64_t since_failure; /* In calls. */
};

struct trace {
	struct {
		struct failure *at;
		size_t count;
	} failures;
	struct {
		struct trace_task *at;
		size_t count;
	} tasks;
	int64_t line_count;
	bool overflowed; /* A limit above was reached. */

	/* Set these before the launch. */
	struct strv own;  /* Directories that the command sees as the host does. */
	int64_t until_ms; /* Lines after this clock_ms() are dropped; 0 for no end. */

	const char *workdir;
	size_t spawner; /* The task that last began to fork, counted from 1. */
	struct lines lines;
	json_t *index; /* Of `failures`. */
	struct strv wrapper;
	struct scratch scratch;
	int fifo;
};

/*
 * Finds strace, away from the real paths in `writable`, and tries it. Returns NULL if it can
 * watch a launch in `boundary`, and otherwise why not, as a phrase.
 */
const char *trace_find(const struct boundary *boundary, const struct strv *writable,
		       struct strv *wrapper);
/* Makes the FIFO for a zeroed `trace`, which must then stay where it is. */
int trace_open(struct trace *trace, const struct strv *wrapper, struct error *err);
/* Wraps `request`, grants it the FIFO and fills `reader`. */
void trace_attach(struct trace *trace, struct request *request, struct fd_reader *reader);
/* Removes the FIFO. The summary stays. */
void trace_close(struct trace *trace);

/* The reader alone. trace_feed() is a tap's `take`, for a `context` that is a struct trace. */
void trace_read_start(struct trace *trace);
void trace_feed(void *context, const char *bytes, size_t length);
void trace_read_finish(struct trace *trace);
