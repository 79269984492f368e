/* Reading strace's lines, and choosing a cause from them. */
#include "measure/diagnose.h"

#include "unit.h"

static struct trace *traced(struct trace *trace, const char *scratch, const char *text)
{
	*trace = (struct trace){ .workdir = scratch };
	strv_push(&trace->own, scratch);
	trace_read_start(trace);
	/* A byte at a time: a read can end anywhere. */
	for (; *text; text++)
		trace_feed(trace, text, 1);
	trace_read_finish(trace);
	return trace;
}

static void operands_are_found_in_each_form_of_call(void **state)
{
	static const struct {
		const char *text, *operand, *errno_name;
		enum want want;
	} cases[] = {
		{ "openat(3</p>, \"a\\33\\\"b\", O_RDWR) = -1 EACCES (Permission denied)",
		  "a\033\"b", "EACCES", WANT_WRITE },
		{ "openat(3</p>, \"O_CREAT\", O_RDONLY) = 4</p/ = -1 EPERM (x)>", "O_CREAT", "",
		  WANT_READ },
		{ "write(3</p/map>, \"\"..., 9) = -1 EPERM (No)", "/p/map", "EPERM", WANT_READ },
		{ "rename(\"/a\", \"/b\")   = -1 EROFS (No)", "/b", "EROFS", WANT_ENTRY },
		{ "mount(NULL, \"/\", NULL, MS_SLAVE, NULL) = -1 EPERM (No)", "/", "EPERM",
		  WANT_OTHER },
		{ "unshare(CLONE_NEWUSER) = -1 ENOSPC (No)", "", "ENOSPC", WANT_OTHER },
		{ "connect(3<socket:[1]>, {sa_family=AF_UNIX, sun_path=\"/s\"}, 110) = -1 ENOENT "
		  "(No)",
		  "/s", "ENOENT", WANT_SOCKET },
		{ "connect(3<socket:[1]>, {sa_family=AF_INET6, sin6_port=htons(80), "
		  "inet_pton(AF_INET6, \"::1\", &sin6_addr)}, 28",
		  "[::1]:80", "", WANT_ADDRESS },
	};
	struct traced_call call;

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_true(syscall_parse(cases[i].text, &call));
		assert_string_equal(call.operand, cases[i].operand);
		assert_string_equal(call.errno_name, cases[i].errno_name);
		assert_int_equal(call.want, cases[i].want);
	}
	assert_false(syscall_parse("--- SIGCHLD {si_signo=SIGCHLD} ---", &call));
}

static void a_split_call_keeps_its_program_and_directory(void **state)
{
	struct trace trace;

	(void)state;
	traced(&trace, "/work",
	       "2 execve(\"/bin/agent\", [...], 0x1) = 0\n"
	       "2 chdir(\"sub\") = 0\n"
	       "2 clone(flags=SIGCHLD <unfinished ...>\n"
	       "3 mkdir(\"lock\", 0777 <unfinished ...>\n"
	       "2 <... clone resumed>) = 3\n"
	       "3 <... mkdir resumed>) = -1 EROFS (Read-only file system)\n"
	       "3 +++ exited with 1 +++\n");
	assert_int_equal(trace.failures.count, 1);
	assert_string_equal(trace.failures.at->program, "agent");
	assert_string_equal(trace.failures.at->path, "/work/sub/lock");
	assert_true(trace.failures.at->fatal);
}

static void what_fails_in_the_control_too_is_set_aside(void **state)
{
	struct trace confined, control;
	struct cell_cause alone = { 0 }, compared = { 0 };

	(void)state;
	traced(&confined, "/s/one",
	       "2 unshare(CLONE_NEWNS) = -1 EPERM (No)\n"
	       "2 open(\"/proc/7/environ\", O_RDONLY) = -1 EACCES (No)\n"
	       "2 open(\"/s/one/x\", O_RDONLY) = -1 EACCES (No)\n");
	traced(&control, "/s/two",
	       "5 open(\"/proc/31/environ\", O_RDONLY) = -1 EACCES (No)\n"
	       "5 open(\"/s/two/x\", O_RDONLY) = -1 EACCES (No)\n");
	diagnose_traces(&confined, NULL, 0, 0, &alone);
	assert_string_equal(alone.syscall, "open");
	diagnose_traces(&confined, &control, 1, 0, &compared);
	assert_string_equal(compared.syscall, "unshare");
	compared = (struct cell_cause){ 0 };
	diagnose_traces(&control, &confined, 1, 0, &compared);
	assert_null(compared.syscall);
	assert_contains(compared.note, CAUSE_NOT_OBSERVED);
}

static void the_vendors_words_decide_between_equals(void **state)
{
	struct cell_cause cause = { .words = "cannot load first.conf" };
	struct trace trace;

	(void)state;
	traced(&trace, "/s",
	       "2 open(\"/first.conf\", O_RDONLY) = -1 EACCES (No)\n"
	       "2 open(\"/second.conf\", O_RDONLY) = -1 EACCES (No)\n");
	diagnose_traces(&trace, NULL, 0, 0, &cause);
	assert_string_equal(cause.path, "/first.conf");
}

static void a_hang_is_in_the_call_that_waits_for_no_child(void **state)
{
	struct cell_cause cause = { 0 };
	struct trace trace;

	(void)state;
	traced(&trace, "/s",
	       "3 execve(\"/bin/cat\", [...], 0x1) = 0\n"
	       "3 read(0</s/fifo>,  <unfinished ...>\n"
	       "2 wait4(-1, ");
	diagnose_traces(&trace, NULL, 0, 1000, &cause);
	assert_string_equal(cause.shape, "cat waits in read(/s/fifo)");
	assert_null(cause.errno_name);
}

static void a_flood_of_failures_is_bounded(void **state)
{
	struct buf text = { 0 };
	struct trace trace;

	(void)state;
	for (int i = 1; i <= TRACE_FAILURE_LIMIT + 1; i++)
		buf_printf(&text, "2 unlink(\"/%d\") = -1 EROFS (No)\n", i);
	traced(&trace, "/s", buf_text(&text));
	assert_int_equal(trace.failures.count, TRACE_FAILURE_LIMIT);
	assert_true(trace.overflowed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operands_are_found_in_each_form_of_call),
		cmocka_unit_test(a_split_call_keeps_its_program_and_directory),
		cmocka_unit_test(what_fails_in_the_control_too_is_set_aside),
		cmocka_unit_test(the_vendors_words_decide_between_equals),
		cmocka_unit_test(a_hang_is_in_the_call_that_waits_for_no_child),
		cmocka_unit_test(a_flood_of_failures_is_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
