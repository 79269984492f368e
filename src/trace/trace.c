#include "trace/trace.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/process.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"

enum { TRIAL_MS = 20000, TRIAL_OUTPUT_LIMIT = 65536 };

/*
 * No --seccomp-bpf: a filter that refuses a call outranks one that traces it, so our own refusals
 * would go unseen. -s 0 keeps what the command reads and writes out of the trace.
 */
static void add_options(struct strv *argv)
{
	strv_add(argv, "-f", "-q", "-y", "-s", "0", "-I", "3", "--pidns-translation", "-e",
		 "trace=!%memory,%signal,close,getpid,gettid,sched_yield,clock_gettime", NULL);
}

const char *trace_find(const struct boundary *boundary, const struct strv *writable,
		       struct strv *wrapper)
{
	const char *strace = custody_find("strace", writable);
	struct capture trial = { .limit = TRIAL_OUTPUT_LIMIT, .timeout_ms = TRIAL_MS };
	struct strv argv = { 0 };
	struct error err;

	if (boundary->confinement == CONFINEMENT_CONTAINER)
		return "strace cannot watch a container";
	if (!strace)
		return "strace is not installed";
	strv_push(wrapper, strace);
	add_options(wrapper);
	strv_extend(&argv, wrapper);
	strv_add(&argv, "-o", "/dev/null", "/bin/sh", "-c", ":", NULL);
	if (process_capture(&argv, &trial, &err) < 0)
		return mem_dup(err.text);
	const struct strv said = strv_split(buf_text(&trial.errors), '\n');

	if (trial.status == 0)
		return NULL;
	return mem_printf("strace does not work here (%.200s)", said.count ? *said.at : "no word");
}

int trace_open(struct trace *trace, const struct strv *wrapper, struct error *err)
{
	trace->fifo = -1;
	if (scratch_create(clock_new_id('t'), &trace->scratch, err) < 0)
		return -1;
	const char *path = path_join(trace->scratch.path, "trace");

	/* Open for writing too, so that it reads as empty, not ended, until strace comes. */
	if (mkfifo(path, 0600) == 0)
		trace->fifo = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (trace->fifo < 0) {
		error_sys(err, "mkfifo", path);
		scratch_remove(&trace->scratch);
		return -1;
	}
	/* -DD leaves the command our child: the run ends with it, not with its last descendant. */
	strv_extend(&trace->wrapper, wrapper);
	strv_add(&trace->wrapper, "-DD", "-o", path, "--", NULL);
	trace_read_start(trace);
	return 0;
}

void trace_attach(struct trace *trace, struct request *request, struct fd_reader *reader)
{
	struct settings *settings = settings_copy(request->settings);

	list_push(settings, (struct setting){ .opt = &opt_write,
					      .text = trace->scratch.path,
					      .origin = origin_cordon("--explain") });
	request->settings = settings;
	request->wrapper = trace->wrapper;
	trace->workdir = request->workdir;
	*reader = (struct fd_reader){ trace->fifo, trace_feed, trace };
}

void trace_close(struct trace *trace)
{
	trace_read_finish(trace);
	fd_close(&trace->fifo);
	scratch_remove(&trace->scratch);
}
