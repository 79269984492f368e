/*
 * What a run sends to the ssh agent's relay. The agent must get only requests to list keys, to sign
 * or to bind a session, each whole.
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "secrets/ssh_relay.h"

/* Few enough that no write to a socket blocks. */
enum { INPUT_LIMIT = 256, ANSWER_SIZE = 5 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_passed(const uint8_t *bytes, size_t size)
{
	for (size_t at = 0, length; at < size; at += 4 + length) {
		if (size - at < 5 || bytes[at] || bytes[at + 1])
			abort();
		length = (size_t)bytes[at + 2] << 8 | bytes[at + 3];
		if (!length || length > size - at - 4 ||
		    (bytes[at + 4] != 11 && bytes[at + 4] != 13 && bytes[at + 4] != 27))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t answers[INPUT_LIMIT * ANSWER_SIZE] = { 0 }, passed[INPUT_LIMIT];
	int client[2], agent[2];
	struct error err;

	if (size > INPUT_LIMIT)
		return 0;
	for (size_t i = 0; i < sizeof(answers); i += ANSWER_SIZE)
		answers[i + 3] = 1;
	if (fd_pair(client, &err) < 0 || fd_pair(agent, &err) < 0 ||
	    fd_write_all(client[0], data, size) < 0 || shutdown(client[0], SHUT_WR) < 0 ||
	    fd_write_all(agent[0], answers, sizeof(answers)) < 0)
		abort();
	ssh_relay_serve(client[1], agent[1]);
	shutdown(agent[1], SHUT_WR);
	const ssize_t count = fd_read_all(agent[0], passed, sizeof(passed));

	if (count < 0)
		abort();
	check_passed(passed, (size_t)count);
	for (size_t i = 0; i < 2; i++) {
		fd_close(&client[i]);
		fd_close(&agent[i]);
	}
	return 0;
}
