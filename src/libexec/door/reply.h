/* Answers a client that cordon-door does not serve. Each function ends the connection in time. */
#pragma once

#include "libexec/door/client.h"

/*
 * Sends an HTTP error to a proxy client, and resets any other client. It also resets a plain
 * request for a server of the run that is not listening. The reason is repeated in the status line,
 * because that is all that many clients show of a failed CONNECT.
 */
void reply_error(struct connection *connection, const char *status, const char *why);
/* Reports and answers a malformed request, which no rule could allow. */
void reply_malformed(struct connection *connection, const char *status, const char *why);
/*
 * Reports and answers a request that the allow-list forbids. It suggests a rule for the target if
 * `why` is DOOR_NOT_LISTED, and one for `address` unless that is NULL.
 */
void reply_refused(struct connection *connection, const char *why, const struct address *address);
/* Reports and answers a request that was allowed but could not be carried out. */
void reply_failed(struct connection *connection, const char *status, const char *problem);
