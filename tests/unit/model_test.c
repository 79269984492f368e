/* The scripted model's answers. The real vendors test that they are understood. */
#include "base/json.h"
#include "base/text.h"
#include "libexec/model/replies.h"
#include "unit.h"

static const struct model_script one_call = { { { "shell", "{\"command\":\"a \\\"b\\\"\"}" } },
					      1,
					      "DONE" };
static const struct model_script two_calls = { { { "shell", "{}" }, { "write", "{}" } },
					       2,
					       "DONE" };
static const struct model_script *script = &one_call;

static const struct {
	const char *path, *history;
} wires[] = {
	{ "/v1/responses", "\"input\":[{\"type\":\"function_call_output\",\"output\":\"%\"}]" },
	{ "/v1/messages", "\"messages\":[{\"content\":[{\"type\":\"tool_result\",\"content\":[{"
			  "\"type\":\"text\",\"text\":\"%\"}]}]}]" },
	{ "/v1/chat/completions", "\"messages\":[{\"role\":\"tool\",\"content\":\"%\"}]" },
	{ "/v1beta/models/m:streamGenerateContent",
	  "\"contents\":[{\"parts\":[{\"functionResponse\":{\"response\":{\"output\":\"%\"}}}]}]" },
};

/* Also checks that each event is JSON. */
static struct model_reply answer(const char *path, const char *members)
{
	const char *body = mem_printf("{\"stream\":true,\"system\":\"a prompt\",%s}", members);
	struct model_reply reply;

	assert_int_equal(model_answer(script, path, body, strlen(body), &reply), 200);
	const struct strv lines = strv_split(buf_text(&reply.body), '\n');

	strv_foreach(line, &lines) {
		const char *data = text_after(line, "data: ");
		auto_json *event = data ? json_loads(data, 0, NULL) : NULL;

		assert_true(event || !data || text_equal(data, "[DONE]"));
	}
	return reply;
}

static const char *with_result(const char *history, const char *result)
{
	const struct strv halves = strv_split(history, '%');

	return mem_printf("\"tools\":[{}],%s", strv_join(&halves, result));
}

static void each_wire_calls_once_and_keeps_the_result_alone(void **state)
{
	(void)state;
	for (size_t i = 0; i < COUNT(wires); i++) {
		const struct model_reply first = answer(wires[i].path, "\"tools\":[{}]");
		const struct model_reply second =
			answer(wires[i].path, with_result(wires[i].history, "seen"));

		assert_true(first.calls);
		assert_int_equal(first.results.count, 0);
		assert_contains(first.body.data, "\"shell\"");
		assert_false(second.calls);
		assert_string_equal(*second.results.at, "seen");
		assert_contains(second.body.data, "\"DONE\"");
		assert_false(answer(wires[i].path, "\"tools\":[]").calls);
	}
}

static void only_the_unanswered_calls_are_made(void **state)
{
	(void)state;
	script = &two_calls;
	for (size_t i = 0; i < COUNT(wires); i++) {
		const struct model_reply first = answer(wires[i].path, "\"tools\":[{}]");
		const struct model_reply second =
			answer(wires[i].path, with_result(wires[i].history, "seen"));

		assert_contains(first.body.data, "\"shell\"");
		assert_contains(first.body.data, "\"write\"");
		assert_null(strstr(second.body.data, "\"shell\""));
		assert_contains(second.body.data, "\"write\"");
	}
	script = &one_call;
}

static const char *position_after(const char *first, const char *more)
{
	return answer("/chat/completions",
		      mem_printf("\"tools\":[{}],\"messages\":[{\"content\":\"%s\"}%s]", first,
				 more))
		.position;
}

static void a_position_changes_only_with_progress_or_another_conversation(void **state)
{
	(void)state;
	assert_string_equal(position_after("a", ""), position_after("a", ",{\"role\":\"user\"}"));
	assert_string_not_equal(position_after("a", ""),
				position_after("a", ",{\"role\":\"tool\"}"));
	assert_string_not_equal(position_after("a", ""), position_after("b", ""));
	assert_null(answer("/chat/completions", "\"messages\":[]").position);
}

static void a_long_result_keeps_its_ends(void **state)
{
	const char *result = mem_printf("start%*send", MODEL_RESULT_LIMIT * 4, "");
	const struct model_reply reply =
		answer(wires[0].path, with_result(wires[0].history, result));

	(void)state;
	assert_in_range(strlen(*reply.results.at), MODEL_RESULT_LIMIT, MODEL_RESULT_LIMIT + 16);
	assert_true(text_after(*reply.results.at, "start") && text_ends(*reply.results.at, "end"));
}

static void anything_else_is_an_error(void **state)
{
	struct model_reply reply;

	(void)state;
	assert_int_equal(model_answer(script, "/v1/models", "{}", 2, &reply), 404);
	assert_int_equal(model_answer(script, "/v1/messages", "[", 1, &reply), 400);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_wire_calls_once_and_keeps_the_result_alone),
		cmocka_unit_test(only_the_unanswered_calls_are_made),
		cmocka_unit_test(a_position_changes_only_with_progress_or_another_conversation),
		cmocka_unit_test(a_long_result_keeps_its_ends),
		cmocka_unit_test(anything_else_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
