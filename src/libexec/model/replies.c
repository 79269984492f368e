/* Holds the table of the four API formats, and builds a reply in each, in cordon-model. */
#include "libexec/model/replies.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"

/* The script's values, already encoded as JSON so that they can be pasted into a reply. */
struct encoded_script {
	const char *tool, *arguments, *quoted_arguments, *text;
	const char *model; /* The model that the request named. */
};

struct wire_format {
	const char *name;
	const char *path; /* The suffix of this API's request path. */
	const char *history;
	/* Returns the tool result in one entry of the history, or NULL. */
	json_t *(*result)(json_t *entry);
	void (*stream)(struct buf *out, const struct encoded_script *script, bool calls);
	/*
	 * Builds a reply that is not streamed. It is NULL if every agent asks this API for a
	 * stream.
	 */
	void (*whole)(struct buf *out, const struct encoded_script *script, bool calls);
};

static void event(struct buf *out, const char *type, const char *members)
{
	buf_printf(out, "event: %s\ndata: {\"type\":\"%s\"%s%s}\n\n", type, type,
		   *members ? "," : "", members);
}

static json_t *member_if(json_t *object, const char *key, const char *value, const char *member)
{
	return text_equal(json_text_at(object, key), value) ? json_object_get(object, member)
							    : NULL;
}

static json_t *responses_result(json_t *entry)
{
	return member_if(entry, "type", "function_call_output", "output");
}

static void responses_stream(struct buf *out, const struct encoded_script *script, bool calls)
{
	event(out, "response.output_item.done",
	      calls ? mem_printf("\"item\":{\"type\":\"function_call\",\"call_id\":\"c0\","
				 "\"name\":%s,\"arguments\":%s}",
				 script->tool, script->quoted_arguments)
		    : mem_printf("\"item\":{\"type\":\"message\",\"role\":\"assistant\","
				 "\"content\":[{\"type\":\"output_text\",\"text\":%s}]}",
				 script->text));
	event(out, "response.completed", "\"response\":{\"id\":\"r0\"}");
}

static json_t *messages_result(json_t *entry)
{
	const json_t *blocks = json_object_get(entry, "content");

	for (size_t i = 0; i < json_array_size(blocks); i++) {
		json_t *block = json_array_get(blocks, i);

		if (text_equal(json_text_at(block, "type"), "tool_result")) {
			json_t *content = json_object_get(block, "content");

			return content ? content : json_null();
		}
	}
	return NULL;
}

static void messages_stream(struct buf *out, const struct encoded_script *script, bool calls)
{
	event(out, "message_start",
	      mem_printf("\"message\":{\"id\":\"m%d\",\"type\":\"message\",\"role\":\"assistant\","
			 "\"model\":%s,\"content\":[],"
			 "\"usage\":{\"input_tokens\":1,\"output_tokens\":1}}",
			 !calls, script->model));
	event(out, "content_block_start",
	      calls ? mem_printf("\"index\":0,\"content_block\":{\"type\":\"tool_use\","
				 "\"id\":\"t0\",\"name\":%s,\"input\":{}}",
				 script->tool)
		    : "\"index\":0,\"content_block\":{\"type\":\"text\",\"text\":\"\"}");
	event(out, "content_block_delta",
	      mem_printf("\"index\":0,\"delta\":{\"type\":%s:%s}",
			 calls ? "\"input_json_delta\",\"partial_json\""
			       : "\"text_delta\",\"text\"",
			 calls ? script->quoted_arguments : script->text));
	event(out, "content_block_stop", "\"index\":0");
	event(out, "message_delta",
	      mem_printf("\"delta\":{\"stop_reason\":\"%s\"},\"usage\":{\"output_tokens\":1}",
			 calls ? "tool_use" : "end_turn"));
	event(out, "message_stop", "");
}

static json_t *chat_result(json_t *entry)
{
	return member_if(entry, "role", "tool", "content");
}

static const char *chat_message(const struct encoded_script *script, bool calls)
{
	if (!calls)
		return mem_printf("{\"role\":\"assistant\",\"content\":%s}", script->text);
	return mem_printf("{\"role\":\"assistant\",\"tool_calls\":[{\"index\":0,\"id\":\"t0\","
			  "\"type\":\"function\",\"function\":{\"name\":%s,\"arguments\":%s}}]}",
			  script->tool, script->quoted_arguments);
}

static const char *chat_choice(const char *member, const char *value, const char *finish)
{
	return mem_printf(
		"{\"id\":\"c0\",\"choices\":[{\"index\":0,\"%s\":%s,\"finish_reason\":%s}]}",
		member, value, finish);
}

static const char *chat_finish(bool calls)
{
	return calls ? "\"tool_calls\"" : "\"stop\"";
}

static void chat_stream(struct buf *out, const struct encoded_script *script, bool calls)
{
	buf_printf(out, "data: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		   chat_choice("delta", chat_message(script, calls), "null"),
		   chat_choice("delta", "{}", chat_finish(calls)));
}

static void chat_whole(struct buf *out, const struct encoded_script *script, bool calls)
{
	buf_puts(out, chat_choice("message", chat_message(script, calls), chat_finish(calls)));
}

static json_t *gemini_result(json_t *entry)
{
	const json_t *parts = json_object_get(entry, "parts");

	for (size_t i = 0; i < json_array_size(parts); i++) {
		const json_t *answer =
			json_object_get(json_array_get(parts, i), "functionResponse");

		if (answer)
			return json_object_get(answer, "response");
	}
	return NULL;
}

static void gemini_stream(struct buf *out, const struct encoded_script *script, bool calls)
{
	buf_printf(out,
		   "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[{%s}]},"
		   "\"finishReason\":\"STOP\"}]}\n\n",
		   calls ? mem_printf("\"functionCall\":{\"name\":%s,\"args\":%s}", script->tool,
				      script->arguments)
			 : mem_printf("\"text\":%s", script->text));
}

static const struct wire_format formats[] = {
	{ "responses", "/responses", "input", responses_result, responses_stream, NULL },
	{ "messages", "/messages", "messages", messages_result, messages_stream, NULL },
	{ "chat", "/chat/completions", "messages", chat_result, chat_stream, chat_whole },
	{ "gemini", ":streamGenerateContent", "contents", gemini_result, gemini_stream, NULL },
};

/*
 * Appends the text of a tool result, which is a string, a list of blocks or an object. The
 * recursion is bounded, because jansson's parser limits the depth.
 */
static void flatten(json_t *value, struct buf *out)
{
	json_t *text = json_object_get(value, "text"), *member;
	const char *key;

	if (text)
		value = text;
	if (json_is_string(value))
		buf_printf(out, "%s%s", out->length ? "\n" : "",
			   text_utf8(json_string_value(value), json_string_length(value)));
	for (size_t i = 0; i < json_array_size(value); i++)
		flatten(json_array_get(value, i), out);
	json_object_foreach(value, key, member)
		flatten(member, out);
}

static const char *last_result(const struct wire_format *format, const json_t *request)
{
	const json_t *history = json_object_get(request, format->history);
	const int half = MODEL_RESULT_LIMIT / 2;
	json_t *result = NULL;
	struct buf text = { 0 };

	for (size_t i = json_array_size(history); i > 0 && !result; i--)
		result = format->result(json_array_get(history, i - 1));
	if (!result)
		return NULL;
	flatten(result, &text);
	if (text.length <= MODEL_RESULT_LIMIT)
		return buf_text(&text);
	return mem_printf("%.*s\n[...]\n%s", half, text.data, text.data + text.length - half);
}

static const char *quote(const char *text)
{
	auto_json *value = json_text(text ? text : "");

	return json_line(value);
}

int model_answer(const struct model_script *script, const char *path, const char *body,
		 size_t length, struct model_reply *reply)
{
	const struct wire_format *format = NULL;

	for (size_t i = 0; i < COUNT(formats); i++)
		if (text_ends(path, formats[i].path))
			format = &formats[i];
	if (!format)
		return 404;
	auto_json *request = json_loadb(body, length, JSON_ALLOW_NUL, NULL);

	if (!json_is_object(request))
		return 400;
	const struct encoded_script encoded = { quote(script->tool), script->arguments,
						quote(script->arguments), quote(script->text),
						quote(json_text_at(request, "model")) };
	const bool whole = format->whole && !json_is_true(json_object_get(request, "stream"));

	*reply = (struct model_reply){
		.wire = format->name,
		.content_type = whole ? "application/json" : "text/event-stream",
		.result = last_result(format, request),
	};
	reply->calls = script->tool && !reply->result &&
		       json_array_size(json_object_get(request, "tools")) > 0;
	(whole ? format->whole : format->stream)(&reply->body, &encoded, reply->calls);
	return 200;
}
