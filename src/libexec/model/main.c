/*
 * The entry point of cordon-model, an HTTP server on loopback that plays a scripted model, so that
 * an agent can be measured without a real API.
 */
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/digest.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "libexec/model/replies.h"
#include "libexec/model/tls.h"

enum { HEADERS_LIMIT = 65536, IDLE_SECONDS = 120, MARKER_LIMIT = 256, POSITION_LIMIT = 1024 };
enum flag {
	FLAG_PORT,
	FLAG_SOCKET,
	FLAG_TOOL,
	FLAG_COMMAND,
	FLAG_ARGUMENTS,
	FLAG_TEXT,
	FLAG_MARKER,
	FLAG_FINISH,
	FLAG_TLS_SOCKET,
	FLAG_KEY_DIGEST,
	FLAG_COUNT
};

static const char *const flag_names[] = { "--port",	  "--socket",	  "--tool",   "--command",
					  "--arguments",  "--text",	  "--marker", "--finish",
					  "--tls-socket", "--key-digest", NULL };

static const char usage[] =
	"usage: cordon-model [--port PORT] [--tool NAME --command COMMAND]... [--text TEXT]\n\n"
	"A model for the Responses, Messages, Chat and Gemini APIs, on 127.0.0.1. It calls its\n"
	"tools, answers their results with text, and serves until it is signalled.\n\n"
	"  --port PORT        where to listen (default: any free port)\n"
	"  --socket FD        listen on this inherited socket\n"
	"  --tls-socket FD    serve TLS on this one too, and first print {\"certificate\": PEM}\n"
	"  --key-digest HEX   add \"key\" to each line: whether a header ends in a word whose\n"
	"                     BLAKE2b-256 digest is HEX\n"
	"  --tool NAME        a tool to call (default: none; at most 8)\n"
	"  --command COMMAND  short for --arguments '{\"command\": COMMAND}'\n"
	"  --arguments JSON   the tool's arguments\n"
	"  --finish NAME      like --tool, for a last call that is made only if NAME is offered\n"
	"  --list-tools       add \"tools\" to each line: the name and arguments of each one "
	"offered\n"
	"  --text TEXT        the answer (default: DONE)\n"
	"  --marker PREFIX    add \"markers\" to each line: the request's words that start so\n\n"
	"It prints one JSON object a line: {\"port\": PORT} once it listens, then for each answer\n"
	"{\"wire\": NAME, \"called\": BOOL, \"result\": the first tool's result or null,\n"
	"\"results\": each tool's result so far, \"repeat\": whether the conversation has\n"
	"asked this before}. Examples:\n\n"
	"  cordon-model --port 8080 --list-tools\n"
	"  cordon-model --port 8080 --tool Bash --command 'touch made'\n"
	"  cordon-model --port 8080 --tool exec_command --arguments '{\"cmd\": \"touch made\"}'\n";

static void print_line(json_t *value)
{
	(void)puts(json_line(value));
	(void)fflush(stdout);
	json_decref(value);
}

struct service {
	struct model_script script;
	const char *marker; /* NULL without --marker. */
	/* Only a digest is given, since a run may be able to read this command line. */
	const char *key_digest;
	json_t *positions; /* Its keys are the positions that have been answered. */
};

static bool is_repeat(const struct service *service, const char *position)
{
	if (!position)
		return false;
	if (json_object_get(service->positions, position))
		return true;
	if (json_object_size(service->positions) < POSITION_LIMIT)
		json_object_set_new(service->positions, position, json_null());
	return false;
}

/* Returns a new array of the words in `body` that start with `prefix`. Nothing else is kept. */
static json_t *find_markers(const char *body, const char *prefix)
{
	static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_";
	struct strv words = { 0 };

	for (const char *at = body; words.count < MARKER_LIMIT && (at = strstr(at, prefix));) {
		const size_t length = strlen(prefix) + strspn(at + strlen(prefix), letters);

		strv_push_once(&words, mem_ndup(at, length));
		at += length;
	}
	strv_sort(&words);
	return json_texts(&words);
}

/* Returns whether the request carries the key, or NULL without --key-digest. */
static json_t *find_key(struct evhttp_request *request, const char *digest)
{
	const struct evkeyval *header = evhttp_request_get_input_headers(request)->tqh_first;

	for (; digest && header; header = header->next.tqe_next) {
		const char *space = strrchr(header->value, ' ');
		const char *word = space ? space + 1 : header->value;

		if (text_equal(digest_bytes(word, strlen(word)), digest))
			return json_true();
	}
	return digest ? json_false() : NULL;
}

static void serve(struct evhttp_request *request, void *context)
{
	const struct service *service = context;
	const void *mark = mem_mark();
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	struct evbuffer *in = evhttp_request_get_input_buffer(request);
	const char *body = (const char *)evbuffer_pullup(in, -1);
	struct model_reply reply = { 0 };
	int status = HTTP_NOTFOUND;

	if (path && body && evhttp_request_get_command(request) == EVHTTP_REQ_POST)
		status =
			model_answer(&service->script, path, body, evbuffer_get_length(in), &reply);
	if (status == HTTP_OK) {
		json_t *markers = service->marker && *service->marker
					  ? find_markers(mem_ndup(body, evbuffer_get_length(in)),
							 service->marker)
					  : NULL;

		/* Print before replying, so that the line is there by the time the agent exits. */
		print_line(json_pack("{ss sb so so sb so* so* so*}", "wire", reply.wire, "called",
				     reply.calls, "result",
				     json_text(reply.results.count ? *reply.results.at : NULL),
				     "results", json_texts(&reply.results), "repeat",
				     is_repeat(service, reply.position), "markers", markers,
				     "tools", reply.tools ? json_loads(reply.tools, 0, NULL) : NULL,
				     "key", find_key(request, service->key_digest)));
		evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
				  reply.content_type);
		evbuffer_add(evhttp_request_get_output_buffer(request), reply.body.data,
			     reply.body.length);
	}
	evhttp_send_reply(request, status, NULL, NULL);
	mem_release(mark);
}

/* Moves a tool and its arguments from `flags` to the script, once both have been given. */
static int take_call(const char *flags[FLAG_COUNT], struct model_script *script, struct error *err)
{
	const char *tool = flags[FLAG_FINISH] ? flags[FLAG_FINISH] : flags[FLAG_TOOL];

	if (!tool || (!flags[FLAG_ARGUMENTS] && !flags[FLAG_COMMAND]))
		return 0;
	auto_json *arguments = flags[FLAG_ARGUMENTS] ? json_loads(flags[FLAG_ARGUMENTS], 0, NULL)
						     : json_pack("{so}", "command",
								 json_text(flags[FLAG_COMMAND]));

	if (!json_is_object(arguments))
		return error_set(err, "--arguments takes a JSON object");
	if (!flags[FLAG_FINISH] && script->count == MODEL_CALL_LIMIT)
		return error_set(err, "--tool may be given at most %d times", MODEL_CALL_LIMIT);
	struct model_call *call =
		flags[FLAG_FINISH] ? &script->finish : &script->calls[script->count++];

	*call = (struct model_call){ tool, json_line(arguments) };
	flags[FLAG_TOOL] = flags[FLAG_FINISH] = flags[FLAG_ARGUMENTS] = flags[FLAG_COMMAND] = NULL;
	return 0;
}

static int read_flags(char **args, const char *flags[FLAG_COUNT], struct model_script *script,
		      struct error *err)
{
	for (; *args; args++) {
		const int flag = text_index(flag_names, *args);

		if (text_equal(*args, "--list-tools")) {
			script->lists_tools = true;
			continue;
		}
		if (flag < 0 || !args[1])
			return error_set(err, "%.200s %s; see --help", *args,
					 flag < 0 ? "is not an option" : "needs a value");
		if ((flag == FLAG_TOOL || flag == FLAG_FINISH) &&
		    (flags[FLAG_TOOL] || flags[FLAG_FINISH]))
			break;
		flags[flag] = *++args;
		if (take_call(flags, script, err) < 0)
			return -1;
	}
	if (flags[FLAG_FINISH])
		return error_set(err, "--finish goes with --arguments");
	if (flags[FLAG_TOOL] || flags[FLAG_ARGUMENTS] || flags[FLAG_COMMAND])
		return error_set(err, "--tool goes with --command or --arguments");
	script->text = flags[FLAG_TEXT] ? flags[FLAG_TEXT] : "DONE";
	return 0;
}

static int open_listener(const char *const flags[FLAG_COUNT], struct error *err)
{
	const char *given = flags[FLAG_SOCKET] ? flags[FLAG_SOCKET] : flags[FLAG_PORT];
	int64_t number = 0;

	if (given && !number_parse(given, 0, UINT16_MAX, &number))
		return error_set(err, "'%.200s' is not a number from 0 to 65535", given);
	if (flags[FLAG_SOCKET])
		return (int)number;
	uint16_t port = (uint16_t)number;
	const int listener = model_listen(&port, err);

	if (listener >= 0)
		print_line(json_pack("{si}", "port", port));
	return listener;
}

static struct evhttp *add_server(struct event_base *base, int listener, struct service *service)
{
	struct evhttp *http = base ? evhttp_new(base) : NULL;

	if (!http || fd_nonblocking(listener) < 0 || evhttp_accept_socket(http, listener) < 0)
		return NULL;
	/* Otherwise each answer over TLS waits 40 ms for the client's delayed acknowledgement. */
	(void)setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	evhttp_set_max_body_size(http, MODEL_REQUEST_LIMIT);
	evhttp_set_max_headers_size(http, HEADERS_LIMIT);
	evhttp_set_timeout(http, IDLE_SECONDS);
	evhttp_set_gencb(http, serve, service);
	return http;
}

static int add_tls_server(struct event_base *base, const char *socket, struct service *service,
			  struct error *err)
{
	int64_t listener;

	if (!number_parse(socket, 0, UINT16_MAX, &listener))
		return error_set(err, "'%.200s' is not a number from 0 to 65535", socket);
	struct evhttp *http = add_server(base, (int)listener, service);

	if (!http)
		return error_sys(err, "listen", NULL);
	const char *certificate = tls_serve(http);

	if (!certificate)
		return error_set(err, "OpenSSL cannot make a certificate");
	print_line(json_pack("{ss}", "certificate", certificate));
	return 0;
}

static int run(int listener, const char *tls_socket, struct service *service, struct error *err)
{
	struct event_base *base = event_base_new();

	if (!add_server(base, listener, service))
		return error_sys(err, "listen", NULL);
	if (tls_socket && add_tls_server(base, tls_socket, service, err) < 0)
		return -1;
	event_base_dispatch(base);
	return error_sys(err, "poll", NULL);
}

int main(int argc, char **argv)
{
	const char *flags[FLAG_COUNT] = { 0 };
	struct service service = { .positions = json_keep(json_object()) };
	struct error err = { 0 };

	if (argc == 2 && strcmp(argv[1], "--help") == 0)
		return fputs(usage, stdout) < 0;
	(void)signal(SIGPIPE, SIG_IGN);
	if (read_flags(argv + 1, flags, &service.script, &err) == 0) {
		const int listener = open_listener(flags, &err);

		service.marker = flags[FLAG_MARKER];
		service.key_digest = flags[FLAG_KEY_DIGEST];
		if (listener >= 0)
			run(listener, flags[FLAG_TLS_SOCKET], &service, &err);
	}
	(void)fprintf(stderr, "cordon-model: %s\n", text_escape(err.text));
	return 2;
}
