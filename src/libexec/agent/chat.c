/* Posts requests with libcurl, and parses plain or streamed replies, in cordon-agent. */
#include "libexec/agent/chat.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum { HTTP_OK = 200, CALL_LIMIT = 128 };

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type. */
static size_t append_body(char *bytes, size_t size, size_t count, void *context)
{
	struct buf *body = context;

	if (body->length + size * count > CHAT_REPLY_LIMIT)
		return 0;
	buf_add(body, bytes, size * count);
	return size * count;
}

/*
 * Posts `request` and returns the HTTP status, or -1. Redirects are not followed, because one could
 * carry the API key to another host.
 */
static long post(const char *url, const char *key, const char *request, struct buf *body,
		 struct error *err)
{
	struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
	const char *roots = getenv("SSL_CERT_FILE");
	char why[CURL_ERROR_SIZE] = "";
	CURL *curl = curl_easy_init();
	long status = -1;

	headers = curl_slist_append(headers, "Expect:");
	if (key)
		headers = curl_slist_append(headers, mem_printf("Authorization: Bearer %s", key));
	/* Unlike the curl command, libcurl reads no variable to find the run's own authority. */
	if (roots && *roots)
		curl_easy_setopt(curl, CURLOPT_CAINFO, roots);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, why);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CHAT_CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)CHAT_REPLY_SECONDS);
	const CURLcode code = curl_easy_perform(curl);

	if (code == CURLE_OK)
		curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	else if (code == CURLE_WRITE_ERROR)
		error_set(err, "the reply is larger than the limit of %d bytes", CHAT_REPLY_LIMIT);
	else
		error_set(err, "%s; check --url, and that --allow-net or --host-port covers it",
			  *why ? why : curl_easy_strerror(code));
	curl_slist_free_all(headers);
	curl_easy_cleanup(curl);
	return status;
}

static json_t *first_choice(json_t *reply, const char *member)
{
	return json_object_get(json_array_get(json_object_get(reply, "choices"), 0), member);
}

struct streamed_call {
	struct buf id, name, arguments;
};

struct streamed {
	bool any;
	struct buf content;
	struct streamed_call calls[CALL_LIMIT];
};

static void add_piece(struct buf *whole, const json_t *object, const char *key)
{
	const char *piece = json_text_at(object, key);

	if (piece)
		buf_puts(whole, piece);
}

static void add_delta(struct streamed *so_far, json_t *delta)
{
	json_t *piece;
	size_t position;

	so_far->any |= delta != NULL;
	add_piece(&so_far->content, delta, "content");
	json_array_foreach(json_object_get(delta, "tool_calls"), position, piece) {
		const json_int_t index = json_integer_at(piece, "index");
		const json_t *function = json_object_get(piece, "function");

		if (index < 0 || index >= CALL_LIMIT)
			continue;
		add_piece(&so_far->calls[index].id, piece, "id");
		add_piece(&so_far->calls[index].name, function, "name");
		add_piece(&so_far->calls[index].arguments, function, "arguments");
	}
}

/* Assembles a message from server-sent events, which some servers send without being asked. */
static json_t *message_from_stream(const char *body)
{
	const struct strv lines = strv_split(body, '\n');
	struct streamed *whole = mem_alloc(sizeof(*whole));
	auto_json *calls = json_array();

	strv_foreach(line, &lines) {
		const char *data = text_after(line, "data:");
		auto_json *event = data ? json_loads(data, 0, NULL) : NULL;

		add_delta(whole, first_choice(event, "delta"));
	}
	for (const struct streamed_call *call = whole->calls; call < whole->calls + CALL_LIMIT;
	     call++)
		if (call->name.length)
			json_array_append_new(calls,
					      json_pack("{s:s,s:s,s:{s:s,s:s}}", "id",
							buf_text(&call->id), "type", "function",
							"function", "name", buf_text(&call->name),
							"arguments", buf_text(&call->arguments)));
	if (!whole->any)
		return NULL;
	return json_pack("{s:s,s:s,s:O*}", "role", "assistant", "content",
			 buf_text(&whole->content), "tool_calls",
			 json_array_size(calls) ? calls : NULL);
}

static json_t *message_from(long status, const char *body, struct error *err)
{
	auto_json *reply = json_loads(body, 0, NULL);
	const char *complaint = json_text_at(json_object_get(reply, "error"), "message");
	auto_json *message = NULL;

	if (status == HTTP_OK)
		message = reply ? json_incref(first_choice(reply, "message"))
				: message_from_stream(body);
	if (json_is_object(message))
		return json_incref(message);
	error_set(err, "HTTP %ld%s: %.500s", status, status == HTTP_OK ? " with no message" : "",
		  complaint ? complaint : body);
	return NULL;
}

json_t *chat_complete(const struct endpoint *endpoint, json_t *messages, json_t *tools,
		      struct error *err)
{
	const char *url = mem_printf("%s%schat/completions", endpoint->url,
				     text_ends(endpoint->url, "/") ? "" : "/");
	auto_json *request = json_pack("{s:o,s:O,s:O*}", "model", json_text(endpoint->model),
				       "messages", messages, "tools", tools);
	struct buf body = { 0 };
	const long status = post(url, endpoint->key, json_line(request), &body, err);
	json_t *message = status < 0 ? NULL : message_from(status, buf_text(&body), err);

	if (!message)
		error_prefix(err, "%s", url);
	return message;
}
