/*
 * Traces a launch with strace, which runs inside the confinement and writes to a FIFO. The
 * supervisor or a measurement worker reads the FIFO and keeps only a bounded summary: the calls
 * that failed, and the latest call of each live thread.
 */
#pragma once

#include "base/lines.h"
#include "sandbox/run/run.h"
#include "sandbox/run/scratch.h"
#include "trace/syscall.h"

enum { TRACE_FAILURE_LIMIT = 4096, TRACE_TASK_LIMIT = 2048, TRACE_LINE_LIMIT = 8192 };
enum { TRACE_STEP_LIMIT = 16384 };

/* How likely it is that the confinement caused a failure, from least to most. */
enum blame {
	BLAME_NONE, /* An errno of ordinary work, such as EAGAIN. It is not recorded. */
	BLAME_ODD,  /* Any errno that is not classified here. */
	/* ENOENT for a path that exists on the host but not in the run's root directory. */
	BLAME_UNSEEN,
	BLAME_REFUSED, /* EACCES, EPERM or EROFS. */
};

/* All the failures that share a program, a call, an operand and an errno. */
struct failure {
	const char *program, *call, *errno_name;
	const char *operand; /* The operand as the program gave it, or "" for none. */
	const char *path;    /* The operand, made absolute where possible. */
	enum want want;
	enum blame blame;
	bool fatal; /* The process exited soon afterwards with a status other than 0. */
	int64_t count, first_ms, last_ms;
	int64_t first_line, last_line; /* Where in the trace it first and last happened. */
	long pid;		       /* The task in which it last happened. */
	const char *step;	       /* Its key in `steps` of another trace. */
};

/* A live thread or process of the traced command. */
struct trace_task {
	long pid; /* 0 for a free slot. */
	char program[SYSCALL_NAME_LIMIT * 2];
	char directory[SYSCALL_PATH_LIMIT];
	char last_address[SYSCALL_NAME_LIMIT * 2]; /* The address of its latest connect(). */
	char latest[SYSCALL_PATH_LIMIT * 2];	   /* The start of its latest call. */
	bool waiting;				   /* The latest call has not returned. */
	/* `program` comes from the task's own execve(), not from its parent. */
	bool executed;
	int64_t latest_line;
	/* The position in `failures`, from 1, of its likeliest recent cause; 0 for none. */
	size_t failure;
	int64_t since_failure; /* The number of calls since that failure. */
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
	bool overflowed; /* The failure or task limit was reached. */

	/* The caller sets the next three members before the launch. */
	struct strv own;  /* Directories that the command sees as the host does. */
	int64_t until_ms; /* Lines after this clock_ms() are dropped; 0 for no end. */
	/* The name of the program that the command is meant to start, or NULL. */
	const char *goal;

	bool reached; /* The command has started `goal`. */
	/* With a `goal`: the set of calls that were made on the way to it. It lasts until exit. */
	json_t *steps;

	const char *workdir;
	size_t spawner; /* The task that last began to fork, counted from 1. */
	struct lines lines;
	json_t *index; /* It maps a failure's key to its position in `failures`. */
	struct strv wrapper;
	struct scratch scratch;
	int fifo;
};

/*
 * Finds a strace outside the agent-writable real paths in `writable`, tests it, and appends its
 * command line to `wrapper`. Returns NULL if it can trace a launch in `boundary`, and otherwise a
 * phrase that says why not.
 */
const char *trace_find(const struct boundary *boundary, const struct strv *writable,
		       struct strv *wrapper);
/* Creates the FIFO for a zeroed `trace`. The struct must not be moved afterwards. */
int trace_open(struct trace *trace, const struct strv *wrapper, struct error *err);
/* Makes `request` run under strace with write access to the FIFO, and fills `reader` to read it. */
void trace_attach(struct trace *trace, struct request *request, struct fd_reader *reader);
/* Finishes parsing and removes the FIFO. The summary remains valid. */
void trace_close(struct trace *trace);

/* Starts the parser without a FIFO. trace_open() calls this. */
void trace_read_start(struct trace *trace);
/* Parses more of strace's output. It is an fd_reader callback whose `context` is a struct trace. */
void trace_feed(void *context, const char *bytes, size_t length);
/* Parses an unterminated last line and frees the index. trace_close() calls this. */
void trace_read_finish(struct trace *trace);
