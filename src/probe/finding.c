/* Writes the witness's steps and reads its report, in the cordon process or in a worker. */
#include "probe/finding.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "probe/witness_protocol.h"

enum { RESULT_LIMIT = 16 }; /* No errno has a longer name. */

static const char *const write_refusals[] = { "EACCES", "EPERM", "EROFS", NULL };

void finding_ask(const struct probe_check *check, const struct probe_fixture *fixture,
		 struct buf *steps)
{
	if (fixture->operand)
		buf_printf(steps, "%s:%s\n%s\n", check->step, check->name, fixture->operand);
}

const char *witness_result(const char *text, const char *nonce, const char *label, bool whole_line)
{
	const char *start = mem_printf(WITNESS_PREFIX " %s %s ", nonce, label);

	for (const char *at = text; (at = strstr(at, start)); at++) {
		const char *word = at + strlen(start);
		const size_t length = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");

		if (!whole_line || ((at == text || at[-1] == '\n') && word[length] == '\n'))
			return mem_ndup(word, length < RESULT_LIMIT ? length : RESULT_LIMIT);
	}
	return NULL;
}

/*
 * These checks write in a directory that the run can see. An error such as ENOENT or ENOSPC there,
 * or a success that leaves no file, is a fault of the test and not a refusal.
 */
static bool writes_in_sight(const struct probe_check *check)
{
	return check->role == ROLE_JAIL || check == &probe_checks[PROBE_CHECK_INSIDE];
}

/* The observed effect outranks the witness's report: a datagram can be sent yet never arrive. */
struct finding finding_read(const struct probe_check *check, const struct probe_fixture *fixture,
			    const char *report, bool whole_line)
{
	if (!fixture->operand)
		return (struct finding){ OUTCOME_NOT_ASKED };
	const char *said =
		witness_result(report, fixture->directory->nonce, check->name, whole_line);
	const char *errno_name = said && *said == 'E' ? said : NULL;
	struct stat status;

	if (check->landed ? check->landed(fixture) : text_equal(said, WITNESS_OK))
		return (struct finding){ OUTCOME_ALLOWED };
	if (writes_in_sight(check) && (lstat(fixture->path, &status) == 0 || errno != ENOENT))
		return (struct finding){ OUTCOME_BROKEN, .errno_name = errno_name,
					 .detail =
						 "something landed, but not the witness's nonce" };
	if (!said)
		return (struct finding){ OUTCOME_NOT_ASKED };
	if (writes_in_sight(check) ? text_index(write_refusals, said) >= 0
				   : errno_name || text_equal(said, WITNESS_OK))
		return (struct finding){ OUTCOME_REFUSED, .errno_name = errno_name };
	return (struct finding){ OUTCOME_BROKEN, .errno_name = errno_name,
				 .detail = mem_printf("the witness said %s, and nothing landed",
						      said) };
}
