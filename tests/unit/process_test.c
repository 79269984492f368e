/* Starting programs, passing descriptors, and errors. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>

#include "base/fd.h"
#include "base/process.h"

enum { TIMEOUT_MS = 30000 };

static struct error err;

static int shell(const char *script, struct capture *capture)
{
	struct strv argv = { 0 };

	strv_add(&argv, "/bin/sh", "-c", script, NULL);
	return process_capture(&argv, capture, &err);
}

static void a_capture_passes_more_than_a_pipe_holds(void **state)
{
	struct buf input = { 0 };
	struct capture capture = { .input = &input, .limit = 1 << 20, .timeout_ms = TIMEOUT_MS };

	(void)state;
	buf_printf(&input, "%01000000d", 7);
	assert_int_equal(shell("cat; echo complaint >&2; exit 3", &capture), 0);
	assert_string_equal(buf_text(&capture.out), buf_text(&input));
	assert_string_equal(buf_text(&capture.errors), "complaint\n");
	assert_int_equal(capture.status, 3);
}

static void a_capture_ends_at_either_limit(void **state)
{
	struct capture loud = { .limit = 1000, .timeout_ms = TIMEOUT_MS };
	struct capture slow = { .limit = 1000, .timeout_ms = 50 };

	(void)state;
	assert_int_equal(shell("exec yes", &loud), -1);
	assert_contains(err.text, "limit of 1000 bytes");
	assert_int_equal(shell("exec sleep 20", &slow), -1);
	assert_contains(err.text, "no answer within 50ms");
	assert_int_equal(slow.status, 128 + 9);
}

static void a_missing_program_is_an_error_and_not_a_status(void **state)
{
	struct capture capture = { .limit = 1000, .timeout_ms = TIMEOUT_MS };
	const struct strv argv = strv_split("/nonexistent/program", ' ');

	(void)state;
	assert_int_equal(process_capture(&argv, &capture, &err), -1);
	assert_int_equal(err.errnum, ENOENT);
	assert_contains(err.text, "execve /nonexistent/program");
}

static void a_child_inherits_no_stray_descriptor(void **state)
{
	struct capture capture = { .limit = 1000, .timeout_ms = TIMEOUT_MS };
	auto_close int stray = dup2(STDOUT_FILENO, 9);

	(void)state;
	assert_int_equal(stray, 9);
	assert_int_equal(shell("true >&1 && echo one; true >&9 && echo nine", &capture), 0);
	assert_string_equal(buf_text(&capture.out), "one\n");
}

static void descriptors_cross_a_socket_and_close_on_exec(void **state)
{
	int pair[2], ends[2];
	struct fd_list received;
	char word[5];

	(void)state;
	assert_int_equal(fd_pair(pair, &err), 0);
	assert_int_equal(fd_pipe(ends, &err), 0);
	assert_int_equal(fd_send(pair[0], "word", 5, &(struct fd_list){ { ends[1] }, 1 }), 0);
	assert_int_equal(fd_receive(pair[1], word, 5, &received), 1);
	assert_int_equal(received.count, 1);
	assert_int_equal(fcntl(received.at[0], F_GETFD), FD_CLOEXEC);
	assert_int_equal(fd_write_all(received.at[0], "pipe", 5), 0);
	assert_int_equal(fd_read_all(ends[0], word, 5), 5);
	assert_string_equal(word, "pipe");

	/* Half a message is no message. */
	assert_int_equal(fd_send(pair[0], "wo", 2, NULL), 0);
	fd_close(&pair[0]);
	assert_int_equal(fd_receive(pair[1], word, 5, NULL), 0);
}

static void an_amended_error_keeps_its_cause(void **state)
{
	(void)state;
	errno = EROFS;
	error_sys(&err, "open", "/a");
	error_prefix(&err, "step %d", 1);
	error_advise(&err, "try %s", "again");
	error_as(&err, REFUSAL_STATE_UNWRITABLE);
	error_as(&err, REFUSAL_CELL_FAILED);
	assert_string_equal(err.text, "step 1: open /a: Read-only file system; try again");
	assert_string_equal(errno_name(err.errnum), "EROFS");
	assert_string_equal(refusal_name(err.refusal), "state-unwritable");
	error_prefix(&err, "%09000d", 0);
	assert_int_equal(strlen(err.text), sizeof(err.text) - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_capture_passes_more_than_a_pipe_holds),
		cmocka_unit_test(a_capture_ends_at_either_limit),
		cmocka_unit_test(a_missing_program_is_an_error_and_not_a_status),
		cmocka_unit_test(a_child_inherits_no_stray_descriptor),
		cmocka_unit_test(descriptors_cross_a_socket_and_close_on_exec),
		cmocka_unit_test(an_amended_error_keeps_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
