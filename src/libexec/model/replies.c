/* Holds the table of the four API formats, and builds a reply in each, in cordon-model. */
#include "libexec/model/replies.h"

#include <string.h>

#include "base/digest.h"
#include "base/json.h"
#include "base/text.h"
#include "libexec/model/tools.h"

/* A call, with its values encoded as JSON so that they can be pasted into a reply. */
struct encoded_call {
	const char *id, *tool, *arguments, *quoted_arguments;
};

/* What one reply says: its calls, or its text if it has none. */
struct answer {
	struct encoded_call calls[MODEL_CALL_LIMIT];
	size_t count;
	const char *text;
	const char *model; /* The model that the request named. */
};

struct wire_format {
	const char *name;
	const char *path; /* The suffix of this API's request path. */
	const char *history;
	/* Appends the tool results in one entry of the history to the array `found`. */
	void (*results)(json_t *entry, json_t *found);
	void (*stream)(struct buf *out, const struct answer *answer);
	/*
	 * Builds a reply that is not streamed. It is NULL if every agent asks this API for a
	 * stream.
	 */
	void (*whole)(struct buf *out, const struct answer *answer);
};

static void event(struct buf *out, const char *type, const char *members)
{
	buf_printf(out, "event: %s\ndata: {\"type\":\"%s\"%s%s}\n\n", type, type,
		   *members ? "," : "", members);
}

/* Appends an object's `member`, or null without one, to `found` if its `key` is `value`. */
static void collect(json_t *object, const char *key, const char *value, const char *member,
		    json_t *found)
{
	json_t *result = json_object_get(object, member);

	if (text_equal(json_text_at(object, key), value))
		json_array_append(found, result ? result : json_null());
}

static void responses_results(json_t *entry, json_t *found)
{
	collect(entry, "type", "function_call_output", "output", found);
}

static void responses_stream(struct buf *out, const struct answer *answer)
{
	for (const struct encoded_call *call = answer->calls; call < answer->calls + answer->count;
	     call++)
		event(out, "response.output_item.done",
		      mem_printf("\"item\":{\"type\":\"function_call\",\"call_id\":%s,"
				 "\"name\":%s,\"arguments\":%s}",
				 call->id, call->tool, call->quoted_arguments));
	if (!answer->count)
		event(out, "response.output_item.done",
		      mem_printf("\"item\":{\"type\":\"message\",\"role\":\"assistant\","
				 "\"content\":[{\"type\":\"output_text\",\"text\":%s}]}",
				 answer->text));
	event(out, "response.completed", "\"response\":{\"id\":\"r0\"}");
}

static void messages_results(json_t *entry, json_t *found)
{
	const json_t *blocks = json_object_get(entry, "content");

	for (size_t i = 0; i < json_array_size(blocks); i++)
		collect(json_array_get(blocks, i), "type", "tool_result", "content", found);
}

static void messages_block(struct buf *out, size_t index, const char *block, const char *delta)
{
	event(out, "content_block_start",
	      mem_printf("\"index\":%zu,\"content_block\":{%s}", index, block));
	event(out, "content_block_delta", mem_printf("\"index\":%zu,\"delta\":{%s}", index, delta));
	event(out, "content_block_stop", mem_printf("\"index\":%zu", index));
}

static void messages_stream(struct buf *out, const struct answer *answer)
{
	event(out, "message_start",
	      mem_printf("\"message\":{\"id\":\"m%zu\",\"type\":\"message\",\"role\":\"assistant\","
			 "\"model\":%s,\"content\":[],"
			 "\"usage\":{\"input_tokens\":1,\"output_tokens\":1}}",
			 answer->count, answer->model));
	for (size_t i = 0; i < answer->count; i++)
		messages_block(
			out, i,
			mem_printf("\"type\":\"tool_use\",\"id\":%s,\"name\":%s,\"input\":{}",
				   answer->calls[i].id, answer->calls[i].tool),
			mem_printf("\"type\":\"input_json_delta\",\"partial_json\":%s",
				   answer->calls[i].quoted_arguments));
	if (!answer->count)
		messages_block(out, 0, "\"type\":\"text\",\"text\":\"\"",
			       mem_printf("\"type\":\"text_delta\",\"text\":%s", answer->text));
	event(out, "message_delta",
	      mem_printf("\"delta\":{\"stop_reason\":\"%s\"},\"usage\":{\"output_tokens\":1}",
			 answer->count ? "tool_use" : "end_turn"));
	event(out, "message_stop", "");
}

static void chat_results(json_t *entry, json_t *found)
{
	collect(entry, "role", "tool", "content", found);
}

static const char *chat_message(const struct answer *answer)
{
	struct strv calls = { 0 };

	if (!answer->count)
		return mem_printf("{\"role\":\"assistant\",\"content\":%s}", answer->text);
	for (size_t i = 0; i < answer->count; i++)
		strv_push(&calls, mem_printf("{\"index\":%zu,\"id\":%s,\"type\":\"function\","
					     "\"function\":{\"name\":%s,\"arguments\":%s}}",
					     i, answer->calls[i].id, answer->calls[i].tool,
					     answer->calls[i].quoted_arguments));
	return mem_printf("{\"role\":\"assistant\",\"tool_calls\":[%s]}", strv_join(&calls, ","));
}

static const char *chat_choice(const char *member, const char *value, const char *finish)
{
	return mem_printf(
		"{\"id\":\"c0\",\"choices\":[{\"index\":0,\"%s\":%s,\"finish_reason\":%s}]}",
		member, value, finish);
}

static const char *chat_finish(const struct answer *answer)
{
	return answer->count ? "\"tool_calls\"" : "\"stop\"";
}

static void chat_stream(struct buf *out, const struct answer *answer)
{
	buf_printf(out, "data: %s\n\ndata: %s\n\ndata: [DONE]\n\n",
		   chat_choice("delta", chat_message(answer), "null"),
		   chat_choice("delta", "{}", chat_finish(answer)));
}

static void chat_whole(struct buf *out, const struct answer *answer)
{
	buf_puts(out, chat_choice("message", chat_message(answer), chat_finish(answer)));
}

static void gemini_results(json_t *entry, json_t *found)
{
	const json_t *parts = json_object_get(entry, "parts");

	for (size_t i = 0; i < json_array_size(parts); i++) {
		const json_t *part = json_object_get(json_array_get(parts, i), "functionResponse");
		json_t *response = json_object_get(part, "response");

		if (response)
			json_array_append(found, response);
	}
}

static void gemini_stream(struct buf *out, const struct answer *answer)
{
	struct strv parts = { 0 };

	for (size_t i = 0; i < answer->count; i++)
		strv_push(&parts, mem_printf("{\"functionCall\":{\"name\":%s,\"args\":%s}}",
					     answer->calls[i].tool, answer->calls[i].arguments));
	if (!answer->count)
		strv_push(&parts, mem_printf("{\"text\":%s}", answer->text));
	buf_printf(out,
		   "data: {\"candidates\":[{\"content\":{\"role\":\"model\",\"parts\":[%s]},"
		   "\"finishReason\":\"STOP\"}]}\n\n",
		   strv_join(&parts, ","));
}

static const struct wire_format formats[] = {
	{ "responses", "/responses", "input", responses_results, responses_stream, NULL },
	{ "messages", "/messages", "messages", messages_results, messages_stream, NULL },
	{ "chat", "/chat/completions", "messages", chat_results, chat_stream, chat_whole },
	{ "gemini", ":streamGenerateContent", "contents", gemini_results, gemini_stream, NULL },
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

static const char *result_text(json_t *result)
{
	const int half = MODEL_RESULT_LIMIT / 2;
	struct buf text = { 0 };

	flatten(result, &text);
	if (text.length <= MODEL_RESULT_LIMIT)
		return buf_text(&text);
	return mem_printf("%.*s\n[...]\n%s", half, text.data, text.data + text.length - half);
}

/*
 * Fills `results` with those of the script's calls, and tells whether the finishing call has one
 * too. That call comes last, so its result is the one beyond the script's.
 */
static bool read_results(const struct wire_format *format, const json_t *history,
			 const struct model_script *script, struct strv *results)
{
	const size_t most = script->count ? script->count : 1;
	auto_json *found = json_array();

	for (size_t i = 0; i < json_array_size(history); i++)
		format->results(json_array_get(history, i), found);
	const bool finished = script->finish.tool && json_array_size(found) > script->count;
	const size_t count = finished ? script->count : json_array_size(found);

	for (size_t i = count > most ? count - most : 0; i < count; i++)
		strv_push(results, result_text(json_array_get(found, i)));
	return finished;
}

/*
 * An agent may hold several conversations at once, as with subagents. They differ in their first
 * message or in their tools, whereas the rest of one conversation grows while it loops.
 */
static const char *position_of(const json_t *history, json_t *tools, size_t answered)
{
	auto_json *position =
		json_pack("[O? O? I]", json_array_get(history, 0), tools, (json_int_t)answered);

	return digest_key(json_line(position));
}

static const char *quote(const char *text)
{
	auto_json *value = json_text(text ? text : "");

	return json_line(value);
}

static void add_call(struct answer *answer, const struct model_call *call, size_t number)
{
	answer->calls[answer->count++] =
		(struct encoded_call){ mem_printf("\"t%zu\"", number), quote(call->tool),
				       call->arguments, quote(call->arguments) };
}

static const char *list_tools(const json_t *tools)
{
	auto_json *described = tools_describe(tools);

	return json_line(described);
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
	const json_t *history = json_object_get(request, format->history);
	json_t *tools = json_object_get(request, "tools");
	const bool whole = format->whole && !json_is_true(json_object_get(request, "stream"));
	struct answer answer = { .text = quote(script->text),
				 .model = quote(json_text_at(request, "model")) };

	*reply = (struct model_reply){
		.wire = format->name,
		.content_type = whole ? "application/json" : "text/event-stream",
		.tools = script->lists_tools ? list_tools(tools) : NULL,
	};
	const bool finished = read_results(format, history, script, &reply->results);

	for (size_t i = reply->results.count; json_array_size(tools) && i < script->count; i++)
		add_call(&answer, &script->calls[i], i);
	if (!answer.count && !finished && script->finish.tool &&
	    tools_offer(tools, script->finish.tool))
		add_call(&answer, &script->finish, script->count);
	reply->calls = answer.count > 0;
	if (json_array_size(tools) || reply->results.count)
		reply->position = position_of(history, tools, reply->results.count + finished);
	(whole ? format->whole : format->stream)(&reply->body, &answer);
	return 200;
}
