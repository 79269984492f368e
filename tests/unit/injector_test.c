/* cordon-injector's rules and its handling of HTTP, without sockets. */
#include "unit.h"

#include "../lib/exchange.h"
#include "sandbox/net/upstream.h"

#define HEADERS "Host: api.test\r\nAuthorization: Bearer " PLACEHOLDER "\r\n"
#define GET "GET /v1 HTTP/1.1\r\n" HEADERS "\r\n"
#define OK "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define UNAUTHORIZED "HTTP/1.1 401 No\r\nContent-Length: 2\r\n\r\nno"
#define STARS "*************************"

static struct exchange exchange;
static size_t reported[INJECTOR_EVENT_COUNT];
static size_t step = 1;

static void count_report(const struct injector_report *report)
{
	assert_null(strstr(report->path, REAL));
	reported[report->event]++;
}

static void reconnect(const char *host)
{
	exchange_close(&exchange);
	exchange = exchange_open(host);
}

static int begin(void **state)
{
	(void)state;
	memset(reported, 0, sizeof(reported));
	policy_reset(count_report);
	exchange = exchange_open("api.test");
	step = 1;
	return 0;
}

static int finish(void **state)
{
	(void)state;
	exchange_close(&exchange);
	return 0;
}

/* These two return what the other side gets. The bytes arrive one at a time. */
static const char *client_sends(const char *text)
{
	exchange_feed(&exchange, exchange.from_client, http_span_of(text), step);
	return take(exchange.to_server).at;
}

static const char *server_sends(const char *text)
{
	exchange_feed(&exchange, exchange.from_server, http_span_of(text), step);
	return take(exchange.to_client).at;
}

static const char *renewed_to(const char *value)
{
	tell(INJECTOR_VALUE, 0, value);
	exchange_advance(&exchange);
	return take(exchange.to_server).at;
}

static void value_goes_into_named_headers_alone(void **state)
{
	(void)state;
	assert_string_equal(client_sends("POST /?k=" PLACEHOLDER " HTTP/1.1\r\n" HEADERS
					 "X-Other: " PLACEHOLDER "\r\nAccept-Encoding: gzip\r\n"
					 "Content-Length: 25\r\n\r\n" PLACEHOLDER),
			    "POST /?k=" PLACEHOLDER " HTTP/1.1\r\nHost: api.test\r\n"
			    "Authorization: Bearer " REAL "\r\nX-Other: " PLACEHOLDER "\r\n"
			    "Accept-Encoding: identity\r\nContent-Length: 25\r\n\r\n" PLACEHOLDER);
	assert_int_equal(reported[INJECTOR_REPLACED], 1);
}

static void a_value_goes_with_no_header_that_names_another_host(void **state)
{
	(void)state;
	assert_null(strstr(client_sends("GET / HTTP/1.1\r\n" HEADERS
					"X-Forwarded-Host: other.test\r\nX_Host: other.test\r\n"
					"Forwarded: host=other.test\r\n\r\n"),
			   "other.test"));
	assert_int_equal(reported[INJECTOR_REPLACED], 1);
	server_sends(OK);
	assert_contains(client_sends("GET / HTTP/1.1\r\nHost: api.test\r\n"
				     "X-Forwarded-Host: other.test\r\n\r\n"),
			"other.test");
}

static void framing_headers_spelt_with_underscores_are_dropped(void **state)
{
	(void)state;
	assert_string_equal(client_sends("POST / HTTP/1.1\r\nHost: api.test\r\nX_Kept: 1\r\n"
					 "Transfer_Encoding: chunked\r\nContent_Length: 9\r\n\r\n"),
			    "POST / HTTP/1.1\r\nHost: api.test\r\nX_Kept: 1\r\n\r\n");
}

static void a_value_that_the_run_knew_is_not_reported(void **state)
{
	(void)state;
	assert_contains(client_sends("GET /" REAL " HTTP/1.1\r\n" HEADERS "\r\n"), "GET /" REAL);
	assert_int_equal(reported[INJECTOR_REPLACED], 1);
}

static void basic_is_decoded_and_its_echo_removed(void **state)
{
	const char *given = upstream_basic("me:" PLACEHOLDER, 28),
		   *real = upstream_basic("me:" REAL, 28);

	(void)state;
	assert_contains(
		client_sends(mem_printf(
			"GET / HTTP/1.1\r\nHost: api.test\r\nAuthorization: %s\r\n\r\n", given)),
		real);
	assert_contains(server_sends(mem_printf("HTTP/1.1 200 OK\r\nEcho: %s\r\n\r\n", real)),
			"Echo: Basic " STARS);
}

static void plain_http_other_hosts_and_other_paths_keep_the_placeholder(void **state)
{
	(void)state;
	exchange.request.tls = false;
	assert_contains(client_sends(GET), PLACEHOLDER);
	reconnect("limited.test");
	assert_contains(client_sends("GET /open/ HTTP/1.1\r\nHost: limited.test\r\n"
				     "Authorization: " PLACEHOLDER "\r\n\r\n"),
			PLACEHOLDER);
	assert_int_equal(reported[INJECTOR_MISSED], 2);
	tell(INJECTOR_PATH, 0, "/v1*");
	reconnect("api.test");
	assert_contains(client_sends(GET), REAL);
	server_sends(OK);
	assert_contains(client_sends("GET /keys HTTP/1.1\r\n" HEADERS "\r\n"), PLACEHOLDER);
	server_sends(OK);
	assert_contains(client_sends("GET /v1/../keys HTTP/1.1\r\n" HEADERS "\r\n"), PLACEHOLDER);
	assert_int_equal(reported[INJECTOR_WITHHELD], 2);
}

static void doubtful_requests_never_reach_the_server(void **state)
{
	static const char *const cases[][2] = {
		{ "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n", "403" },
		{ "GET / HTTP/1.1\r\nHost: api.test:444\r\n\r\n", "403" },
		{ "GET / HTTP/1.1\r\n" HEADERS "Host: api.test\r\n\r\n", "403" },
		{ "GET / HTTP/1.0\r\n\r\n", "403" },
		{ "TRACE / HTTP/1.1\r\n" HEADERS "\r\n", "403" },
		{ "GET https://other.test/ HTTP/1.1\r\n" HEADERS "\r\n", "400" },
		{ "GET / HTTP/1.1\r\n" HEADERS " folded\r\n\r\n", "400" },
		{ "PUT / HTTP/1.1\r\n" HEADERS "Content-Length: 1\r\nContent-Length: 1\r\n\r\n",
		  "400" },
		{ "PUT / HTTP/1.1\r\n" HEADERS "Transfer-Encoding: gzip, chunked\r\n\r\n", "400" },
		{ "PUT / HTTP/1.0\r\n" HEADERS "Transfer-Encoding: chunked\r\n\r\n", "400" },
		{ "PRI * HTTP/2.0\r\n\r\n", "400" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		reconnect("api.test");
		assert_contains(client_sends(GET), REAL);
		assert_string_equal(server_sends(OK), OK);
		assert_string_equal(client_sends(cases[i][0]), "");
		assert_memory_equal(take(exchange.to_client).at + strlen("HTTP/1.1 "), cases[i][1],
				    3);
	}
	assert_int_equal(reported[INJECTOR_REFUSED], COUNT(cases));
}

static void a_body_that_a_server_may_ignore_ends_the_connection(void **state)
{
	(void)state;
	assert_contains(client_sends("GET / HTTP/1.1\r\n" HEADERS "Content-Length: 1\r\n\r\nx" GET),
			"Connection: close");
	server_sends(OK);
	assert_int_equal(exchange.stage, EXCHANGE_OVER);
	assert_string_equal(take(exchange.to_server).at, "");
	reconnect("api.test");
	client_sends("POST / HTTP/1.1\r\n" HEADERS "Content-Length: 1\r\n\r\n");
	assert_contains(server_sends(OK), "Connection: close");
	assert_string_equal(client_sends("x" GET), "x");
}

static void value_is_removed_across_chunks_and_in_other_spellings(void **state)
{
	(void)state;
	client_sends(GET);
	step = 4096;
	assert_string_equal(server_sends("HTTP/1.1 200 " REAL "\r\nTransfer-Encoding: chunked\r\n"
					 "Location: /?sk-real%2Fvalue%2Babcdefghijk\r\n\r\n"
					 "9\r\ndata: 1\n\n\r\n"),
			    "HTTP/1.1 200 " STARS "\r\nLocation: /?" STARS "****\r\n"
			    "Transfer-Encoding: chunked\r\n\r\n9\r\ndata: 1\n\n\r\n");
	assert_string_equal(server_sends("8\r\n\"sk-real\r\n"), "1\r\n\"\r\n");
	assert_string_equal(server_sends("13\r\n/value+abcdefghijk\"\r\n0\r\nT: " REAL "\r\n\r\n"),
			    "1a\r\n" STARS "\"\r\n0\r\n\r\n");
	assert_int_equal(exchange.stage, EXCHANGE_IDLE);
}

static void a_delay_does_not_tell_a_right_guess_from_a_wrong_one(void **state)
{
	struct redactor redactor = { 0 };

	(void)state;
	redactor_add_site(&redactor, exchange.request.site);
	assert_int_equal(redact_undecided(&redactor, "x sk-re", 7), 5);
	assert_int_equal(redact_undecided(&redactor, "x sk-zz", 7), 5);
	assert_int_equal(redact_undecided(&redactor, "x sk-re\n", 8), 0);
	redactor_clear(&redactor);
}

static void a_compressed_body_is_dropped_unless_it_is_an_archive(void **state)
{
	static const struct {
		const char *status, *type, *seen;
		bool passed;
	} cases[] = {
		{ "403", "application/gzip", "HTTP/1.1 403", false },
		{ "200", "application/json", "HTTP/1.1 502", false },
		{ "302", "text/html", "HTTP/1.1 502", false },
		{ "200", "application/x-tar; name=a", "HTTP/1.1 200", true },
		{ "304", "application/json", "HTTP/1.1 304", false },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		reconnect("api.test");
		client_sends(GET);
		const char *answer = server_sends(
			mem_printf("HTTP/1.1 %s X\r\nContent-Encoding: gzip\r\nContent-Type: %s\r\n"
				   "Content-Length: 6\r\n\r\nzipped",
				   cases[i].status, cases[i].type));

		assert_contains(answer, cases[i].seen);
		assert_int_equal(strstr(answer, "zipped") != NULL, cases[i].passed);
	}
	assert_int_equal(reported[INJECTOR_FAILED], 3);
}

static void value_is_removed_from_a_frame_that_arrives_in_pieces(void **state)
{
	(void)state;
	client_sends("GET / HTTP/1.1\r\n" HEADERS "Upgrade: websocket\r\n\r\n");
	server_sends("HTTP/1.1 101 Go\r\nUpgrade: websocket\r\n\r\n");
	assert_string_equal(server_sends("\x81\x1b<" REAL ">"), "\x81\x1b<" STARS ">");
	assert_string_equal(server_sends(mem_printf("\x81\x7e\x01\x01%257s", REAL)),
			    mem_printf("\x81\x7e\x01\x01%257s", STARS));
	/* Neither the end of a frame, nor bytes that are no frame, wait for more. */
	assert_string_equal(server_sends("\x81\x02sk"), "\x81\x02sk");
	assert_string_equal(server_sends("plain sk"), "plain sk");
}

static void only_a_websocket_that_was_asked_for_is_copied(void **state)
{
	static const char switched[] = "HTTP/1.1 101 Go\r\nUpgrade: websocket\r\n\r\n";

	(void)state;
	assert_null(
		strstr(client_sends("GET / HTTP/1.1\r\n" HEADERS "Upgrade: h2c\r\n\r\n"), "h2c"));
	assert_contains(server_sends(switched), "502");
	reconnect("api.test");
	assert_contains(client_sends("GET / HTTP/1.1\r\n" HEADERS "Upgrade: websocket\r\n\r\n"),
			REAL);
	assert_string_equal(client_sends(GET), "");
	assert_contains(server_sends(switched), "101");
	assert_string_equal(take(exchange.to_server).at, GET);
}

static void a_request_waits_for_an_expired_value(void **state)
{
	(void)state;
	tell(INJECTOR_VALUE, 1, REAL);
	assert_string_equal(client_sends(GET), "");
	assert_int_equal(reported[INJECTOR_EXPIRED], 1);
	assert_contains(renewed_to("a-new-value"), "Bearer a-new-value\r\n");
}

static void a_rejected_request_is_repeated_once_with_the_new_value(void **state)
{
	(void)state;
	client_sends("PUT / HTTP/1.1\r\n" HEADERS
		     "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n");
	assert_string_equal(server_sends(UNAUTHORIZED), "");
	const char *again = renewed_to("a-new-value");

	assert_contains(again, "Bearer a-new-value\r\n");
	assert_contains(again, "\r\n\r\n2\r\nab\r\n0\r\n\r\n");
	assert_string_equal(server_sends(UNAUTHORIZED), UNAUTHORIZED);
	assert_int_equal(reported[INJECTOR_STALE], 1);
}

static void a_fruitless_renewal_lets_the_401_through(void **state)
{
	(void)state;
	client_sends(GET);
	assert_string_equal(server_sends(UNAUTHORIZED), "");
	assert_string_equal(renewed_to(REAL), "");
	assert_string_equal(take(exchange.to_client).at, UNAUTHORIZED);
}

static void rules_match_methods_and_unambiguous_paths(void **state)
{
	static const char *const allowed[] = { "/repos/", "/repos/a/b", "/repos/.github",
					       "/repos/a%20b", "/u/x/y/keys" };
	static const char *const refused[] = {
		"/repos",	"/Repos/a",	"/u/x/keys2",	    "/repos/../user",
		"/repos/..",	"/repos/./a",	"/repos/%2E%2e/u",  "/repos/%252e%252e/u",
		"/repos/..;/u", "/repos/a%2Fb", "/repos/..\\u",	    "/repos/a%5cb",
		"/repos//a",	"/u/x#/keys",	"/repos/%c0%ae./u", "/repos/%%32e./u",
		"/repos/a%00",
	};
	const struct target host = { "api.test", .port = 443 }, other = { "api.test", .port = 444 };
	struct http_rules rules = { 0 };
	struct error err;

	(void)state;
	assert_int_equal(http_rule_add(&rules, " get,HEAD\tAPI.test/repos/*\r\n", &err), 0);
	assert_int_equal(http_rule_add(&rules, "* https://api.test/u/*/keys", &err), 0);
	for (size_t i = 0; i < COUNT(allowed); i++)
		assert_true(http_rules_allow(&rules, &host, "GET", allowed[i]));
	for (size_t i = 0; i < COUNT(refused); i++)
		if (http_rules_allow(&rules, &host, "GET", refused[i]))
			fail_msg("allowed %s", refused[i]);
	assert_false(http_rules_allow(&rules, &host, "POST", "/repos/a"));
	assert_false(http_rules_allow(&rules, &other, "GET", "/repos/a"));
	assert_int_equal(http_rule_add(&rules, "GET api.test/*", &err), 0);
	assert_true(http_rules_allow(&rules, &host, "GET", "/@scope%2fname"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, finish)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(value_goes_into_named_headers_alone),
		TEST(a_value_goes_with_no_header_that_names_another_host),
		TEST(framing_headers_spelt_with_underscores_are_dropped),
		TEST(a_value_that_the_run_knew_is_not_reported),
		TEST(basic_is_decoded_and_its_echo_removed),
		TEST(plain_http_other_hosts_and_other_paths_keep_the_placeholder),
		TEST(doubtful_requests_never_reach_the_server),
		TEST(a_body_that_a_server_may_ignore_ends_the_connection),
		TEST(value_is_removed_across_chunks_and_in_other_spellings),
		TEST(a_delay_does_not_tell_a_right_guess_from_a_wrong_one),
		TEST(a_compressed_body_is_dropped_unless_it_is_an_archive),
		TEST(value_is_removed_from_a_frame_that_arrives_in_pieces),
		TEST(only_a_websocket_that_was_asked_for_is_copied),
		TEST(a_request_waits_for_an_expired_value),
		TEST(a_rejected_request_is_repeated_once_with_the_new_value),
		TEST(a_fruitless_renewal_lets_the_401_through),
		TEST(rules_match_methods_and_unambiguous_paths),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
