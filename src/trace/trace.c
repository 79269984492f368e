/* Finds strace and wraps a launch in it. Runs in the supervisor or a measurement worker. */
#include "trace/trace.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/process.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"

enum { TEST_RUN_MS = 20000, TEST_RUN_OUTPUT_LIMIT = 65536 };

/*
 * --seccomp-bpf is not used, because SECCOMP_RET_ERRNO takes precedence over SECCOMP_RET_TRACE, so
 * the calls that cordon's filter denies would not be traced. -s 0 keeps the data that the command
 * reads and writes out of the trace.
 */
static void add_options(struct strv *argv)
{
	strv_add(argv, "-f", "-q", "-y", "-s", "0", "-I", "3", "--pidns-translation", "-e",
		 "trace=!%memory,%signal,close,getpid,gettid,sched_yield,clock_gettime", NULL);
}

const char *trace_find(const struct boundary *boundary, const struct strv *writable,
		       struct strv *wrapper)
{
	struct error err;
	const char *strace = custody_find("strace", writable, &err);
	const struct strv env = custody_environment(writable);
	struct capture test_run = { &env, .limit = TEST_RUN_OUTPUT_LIMIT,
				    .timeout_ms = TEST_RUN_MS };
	struct strv argv = { 0 };

	if (boundary->confinement == CONFINEMENT_CONTAINER)
		return "strace cannot watch a container";
	if (!strace)
		return err.refusal ? mem_dup(err.text) : "strace is not installed";
	strv_push(wrapper, strace);
	add_options(wrapper);
	strv_extend(&argv, wrapper);
	strv_add(&argv, "-o", "/dev/null", "/bin/sh", "-c", ":", NULL);
	if (process_capture(&argv, &test_run, &err) < 0)
		return mem_dup(err.text);
	const struct strv errors = strv_split(buf_text(&test_run.errors), '\n');

	if (test_run.status == 0)
		return NULL;
	return mem_printf("strace does not work here (%.200s)",
			  errors.count ? *errors.at : "it printed no error");
}

int trace_open(struct trace *trace, const struct strv *wrapper, struct error *err)
{
	trace->fifo = -1;
	if (scratch_create(clock_new_id('t'), &trace->scratch, err) < 0)
		return -1;
	const char *path = path_join(trace->scratch.path, "trace");

	/*
	 * O_RDWR keeps a writer open, so read() gives EAGAIN and not end of file until strace
	 * starts.
	 */
	if (mkfifo(path, 0600) == 0)
		trace->fifo = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (trace->fifo < 0) {
		error_sys(err, "mkfifo", path);
		scratch_remove(&trace->scratch);
		return -1;
	}
	/*
	 * With -DD, strace detaches and the command keeps its place in the process tree. The run
	 * then ends when the command does, and not when its last descendant does.
	 */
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
