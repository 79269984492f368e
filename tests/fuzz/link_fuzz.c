/* What the other side sends: as protocol lines, as a request, and as a run's journal. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "fleet/protocol.h"
#include "fleet/records.h"
#include "fleet/request.h"

enum { KEEP_LIMIT = 64 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void as_link(const uint8_t *data, size_t size)
{
	struct pollfd fds[LINK_POLL_COUNT];
	struct error err;
	struct link link;

	link_open(&link, -1, -1, false);
	link.streams[STREAM_IN].role = ROLE_SEND;
	queue_add(&link.streams[STREAM_IN].held, data, size);
	link.streams[STREAM_OUT].role = ROLE_PASS;
	for (size_t i = STREAM_ERRORS; i < STREAM_COUNT; i++)
		link.streams[i] = (struct stream){ ROLE_KEEP, -1, .limit = KEEP_LIMIT };
	if (link_feed(&link, data, size / 2, &err) == 0 && link_poll(&link, fds))
		link_feed(&link, data + size / 2, size - size / 2, &err);
	if (link.status > UINT8_MAX || link.streams[STREAM_EXPORT].held.length > KEEP_LIMIT)
		abort();
	link_close(&link);
}

static void as_request(const uint8_t *data, size_t size)
{
	struct queue first = { 0 }, second = { 0 };

	queue_add(&first, data, size);
	const struct fleet_request request = fleet_request_read(&first);

	fleet_request_write(&request, &second);
	const struct fleet_request again = fleet_request_read(&second);

	if (!text_equal(text_command(&request.arguments), text_command(&again.arguments)))
		abort();
	queue_free(&first);
	queue_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const void *mark = mem_mark();
	const char *id = NULL;
	const char *journal = records_check_run("far", mem_ndup((const char *)data, size), &id);

	if (journal && (!text_is_name(id) || !strstr(journal, "\"machine\":\"far\"")))
		abort();
	as_link(data, size);
	as_request(data, size);
	mem_release(mark);
	return 0;
}
