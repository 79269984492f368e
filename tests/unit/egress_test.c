/* The door's pure parts. Nothing here opens a socket. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/text.h"
#include "libexec/door/http.h"
#include "sandbox/egress/door_stats.h"
#include "sandbox/net/allowlist.h"
#include "sandbox/net/dns.h"
#include "sandbox/net/upstream.h"

static struct error err;

static struct address address(const char *text)
{
	struct address parsed;

	assert_true(address_parse(text, &parsed));
	return parsed;
}

static const struct target *target(const char *text)
{
	struct target *parsed = mem_alloc(sizeof(*parsed));

	assert_null(target_parse(text, strlen(text), parsed));
	return parsed;
}

static const struct allow_list *rules(const char *words)
{
	struct allow_list *list = mem_alloc(sizeof(*list));
	const struct strv each = strv_split(words, ' ');

	strv_foreach(word, &each)
		assert_int_equal(allow_add(list, word, &err), 0);
	return list;
}

static void expect_restriction(const char *expected, const char *words)
{
	const struct strv each = strv_split(words, ' ');

	strv_foreach(word, &each) {
		const struct address parsed = address(word);

		if (!text_equal(address_restriction(&parsed), expected))
			fail_msg("%s is not %s", word, expected ? expected : "public");
	}
}

static void ranges_end_where_they_should(void **state)
{
	(void)state;
	expect_restriction("loopback", "127.0.0.0 127.255.255.255 ::1 ::ffff:127.0.0.1 "
				       "64:ff9b::7f00:1 2002:7f00:1::");
	expect_restriction("private",
			   "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 "
			   "192.168.0.0 192.168.255.255 100.64.0.0 100.127.255.255 fc00:: "
			   "fdff::1 fec0::1 ::ffff:10.0.0.1 2002:c0a8:101::1");
	expect_restriction("link-local", "169.254.0.0 169.254.255.255 fe80::1 febf::1 "
					 "::ffff:169.254.1.1 64:ff9b::169.254.1.1");
	expect_restriction("reserved",
			   "0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 198.19.0.1 :: "
			   "::127.0.0.1 ::ffff:0:127.0.0.1 64:ff9b:1::1 2001::1 ff02::1");
	expect_restriction(NULL,
			   "9.255.255.255 11.0.0.0 126.255.255.255 128.0.0.0 172.15.255.255 "
			   "172.32.0.0 100.63.255.255 100.128.0.0 169.253.255.255 169.255.0.0 "
			   "192.167.255.255 192.169.0.0 223.255.255.255 2600::1 2001:200::1 "
			   "::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::");
}

static void targets_have_one_spelling(void **state)
{
	static const char *const pairs[][2] = {
		{ "OK.Test.:0443", "ok.test:443" },
		{ "[::FFFF:7f00:1]:1", "127.0.0.1:1" },
		{ "[0:0::1]:65535", "[::1]:65535" },
		{ "_a.1b", "_a.1b" },
	};
	static const char *const bad[] = {
		"",	  ".",	     "a..b",	  "a.b..",     ".a",	     "-a",
		"a b",	  "a@b",     "a/b",	  "a%2eb",     "\xc3\xa9.b", "a:",
		"a:0",	  "a:65536", "a:+1",	  "a:1:2",     "::1",	     "[::1",
		"[::1]x", "[a.b]",   "[]",	  "[1.2.3.4]", "[::1%lo]",   "127.1",
		"0x7f1",  "1234",    "010.0.0.1", "a.0x10",    "[::1].",
	};
	struct target parsed;
	char long_name[300];

	(void)state;
	for (size_t i = 0; i < COUNT(pairs); i++) {
		const struct target_text text = target_format(target(pairs[i][0]));

		assert_string_equal(text.text, pairs[i][1]);
	}
	for (size_t i = 0; i < COUNT(bad); i++)
		if (!target_parse(bad[i], strlen(bad[i]), &parsed))
			fail_msg("accepted '%s'", bad[i]);
	assert_non_null(target_parse("a\0.b", 4, &parsed));
	memset(long_name, 'a', sizeof(long_name));
	assert_null(target_parse(long_name, 63, &parsed));
	assert_non_null(target_parse(long_name, 64, &parsed));
	for (size_t i = 50; i < sizeof(long_name); i += 50)
		long_name[i] = '.';
	assert_null(target_parse(long_name, 253, &parsed));
	assert_non_null(target_parse(long_name, 254, &parsed));
	assert_non_null(target_parse(long_name, sizeof(long_name), &parsed));
}

static void rules_match_hosts_and_ports(void **state)
{
	const struct allow_list *list = rules("ok.test *.Wild.test.:22 ::1 10.0.0.1:5");
	const struct strv yes = strv_split("ok.test:443 ok.test:80 ok.test a.wild.test:22 "
					   "a.b.wild.test:22 [::1]:80 10.0.0.1:5",
					   ' ');
	const struct strv no = strv_split("ok.test:22 a.ok.test:443 notok.test:443 ok.test.b:443 "
					  "wild.test:22 awild.test:22 a.wild.test:443 10.0.0.1:443",
					  ' ');
	const struct strv bad =
		strv_split("* *. *.*.a a.*.b *a.b *.10.0.0.1 http://a/b 0.0.0.0/0 ::/0 10.0.0.1/8 "
			   "10.0.0.0/33 10.0.0.0/8:0 10.0.0.0/8/ a/8",
			   ' ');
	struct allow_list none = { 0 };

	(void)state;
	strv_foreach(text, &yes) {
		assert_true(allow_target(list, target(text)));
		assert_false(allow_target(&none, target(text)));
	}
	strv_foreach(text, &no)
		assert_false(allow_target(list, target(text)));
	strv_foreach(text, &bad)
		assert_int_equal(allow_add(&none, text, &err), -1);
}

static bool may_dial(const char *words, const char *name, const char *at)
{
	const struct address parsed = address(at);

	return allow_address(rules(words), target(name), &parsed);
}

static void restricted_addresses_need_a_rule(void **state)
{
	(void)state;
	assert_true(may_dial("a:5", "a:5", "11.0.0.1"));
	assert_false(may_dial("a:5", "a:5", "10.0.0.1"));
	assert_true(may_dial("a:5 10.0.0.1", "a:5", "10.0.0.1"));
	assert_true(may_dial("a:5 10.0.0.1:5", "a:5", "::ffff:10.0.0.1"));
	assert_false(may_dial("a:5 10.0.0.1:6", "a:5", "10.0.0.1"));
	assert_false(may_dial("a:5 10.0.0.2", "a:5", "10.0.0.1"));
	assert_false(may_dial("a:5 localhost:5", "a:5", "127.0.0.1"));
	assert_true(may_dial("localhost:5", "localhost:5", "::1"));
}

static void a_range_allows_its_own_addresses_alone(void **state)
{
	const struct allow_list *list =
		rules("198.18.0.0/15 [fd00::]/8:22 [2600::/16]:5 10.0.0.1/32 128.0.0.0/1:7 ::/1:9");

	(void)state;
	assert_true(may_dial("a 198.18.0.0/15", "a:443", "198.19.255.255"));
	assert_false(may_dial("a 198.18.0.0/16", "a:443", "198.19.0.0"));
	assert_false(may_dial("a 198.18.0.0/15:80", "a:443", "198.18.0.1"));
	assert_false(may_dial("a 168.0.0.0/6", "a:443", "169.254.0.1"));
	assert_true(allow_target(list, target("198.18.0.0:443")));
	assert_false(allow_target(list, target("198.18.0.0:22")));
	assert_false(allow_target(list, target("198.20.0.0:443")));
	assert_false(allow_target(list, target("a.test:443")));
	assert_true(allow_target(list, target("[fdff::1]:22")));
	assert_false(allow_target(list, target("[fc00::1]:22")));
	assert_true(allow_target(list, target("129.0.0.1:7")));
	assert_false(allow_target(list, target("192.168.0.1:7")));
	assert_false(allow_target(list, target("11.0.0.1:9")));
	assert_string_equal(allow_rule_text(&list->at[1]), "[fd00::/8]:22");
	assert_string_equal(allow_rule_text(&list->at[2]), "[2600::/16]:5");
	assert_true(list->at[3].target.literal);
}

static void a_socks_all_proxy_gives_way_to_a_usable_one(void **state)
{
	const struct strv both = strv_split("all_proxy=socks5://s:1 https_proxy=p:2", ' ');
	const struct strv alone = strv_split("ALL_PROXY=socks5h://s:1", ' ');
	struct upstream upstream;

	(void)state;
	assert_int_equal(upstream_parse(&both, &upstream, &err), 0);
	assert_string_equal(upstream_for(&upstream, target("c:443"), false)->target.host, "p");
	assert_string_equal(upstream_for(&upstream, target("c:80"), true)->target.host, "p");
	assert_int_equal(upstream_parse(&alone, &upstream, &err), -1);
}

static const char *forwarded(const char *head, const char *proxy_fields)
{
	struct http_request request;
	struct buf out = { 0 };

	assert_int_equal(http_head_length(head, strlen(head)), strlen(head));
	assert_int_equal(http_head_length(head, strlen(head) - 1), 0);
	assert_null(http_parse_request(head, strlen(head), &request));
	http_forward(&request, proxy_fields, &out);
	return out.data;
}

static void requests_are_rewritten(void **state)
{
	(void)state;
	assert_string_equal(
		forwarded("GET HTTP://A.test?q HTTP/1.0\nhost: b\nProxy-Authorization: x\nX: y\n\n",
			  NULL),
		"GET /?q HTTP/1.0\r\nHost: a.test\r\nX: y\r\nConnection: close\r\n\r\n");
	assert_string_equal(
		forwarded("PUT http://[::1]:8/@b HTTP/1.1\r\nConnection: keep-alive\r\n\r\n",
			  "P: q\r\n"),
		"PUT http://[::1]:8/@b HTTP/1.1\r\nHost: [::1]:8\r\nP: q\r\nConnection: "
		"close\r\n\r\n");
	assert_string_equal(forwarded("GET http://a/ HTTP/1.1\r\nUpgrade: websocket\r\n\r\n", NULL),
			    "GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\n"
			    "Connection: upgrade\r\n\r\n");
	assert_int_equal(http_parse_status("HTTP/1.0 200\r\n\r\n", 16), 200);
	assert_int_equal(http_parse_status("SSH-2.0 200 x\r\n\r\n", 17), 0);
}

static const char *answered(const char *head, bool final)
{
	struct buf out = { 0 };

	assert_int_equal(http_forward_response(head, strlen(head), &out), final);
	return out.data;
}

static void forwarding_follows_the_rfcs(void **state)
{
	const char *secret = "GET http://me:s3cret@a/ HTTP/1.1\r\n\r\n";
	struct http_request request;

	(void)state;
	assert_string_equal(
		forwarded("PUT http://a/ HTTP/1.1\r\nX: 1\r\nConnection: z , x\r\nXX: 2\r\n"
			  "connection: Content-Length\r\nContent-Length: 3\r\n\r\n",
			  NULL),
		"PUT / HTTP/1.1\r\nHost: a\r\nXX: 2\r\nContent-Length: 3\r\nConnection: "
		"close\r\n\r\n");
	assert_string_equal(forwarded("\r\n\nOPTIONS http://a HTTP/1.1\r\n\r\n", NULL),
			    "OPTIONS * HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");
	assert_string_equal(forwarded("OPTIONS http://a HTTP/1.1\r\n\r\n", ""),
			    "OPTIONS http://a HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");
	assert_non_null(
		text_after(forwarded("OPTIONS http://a/ HTTP/1.1\r\n\r\n", NULL), "OPTIONS / "));
	assert_non_null(strstr(http_parse_request(secret, strlen(secret), &request), "user name"));
	assert_string_equal(answered("HTTP/1.1 200 OK\r\nConnection: keep-alive, x\r\nKeep-Alive: "
				     "5\r\nX: 1\r\nY: 2\r\n\r\n",
				     true),
			    "HTTP/1.1 200 OK\r\nConnection: close\r\nY: 2\r\n\r\n");
	assert_string_equal(answered("HTTP/1.1 100 Continue\r\n\r\n", false),
			    "HTTP/1.1 100 Continue\r\n\r\n");
	assert_string_equal(answered("hello\n\n", true), "hello\n\n");
}

static void ambiguous_requests_are_refused(void **state)
{
	static const char *const bad[] = {
		"CONNECT a HTTP/1.1",
		"CONNECT  a:1 HTTP/1.1",
		"CONNECT a:1 HTTP/2",
		"GET ftp://a/ HTTP/1.1",
		"GET http://a#@b/ HTTP/1.1",
		"GET http://a\\b/ HTTP/1.1",
		"GET http://a/\tb HTTP/1.1",
		"GET http://a/ HTTP/1.1\r\nX: a\rY: b",
		"GET http://a/ HTTP/1.1\r\nX: a\r\n folded: b",
		"GET http://a/ HTTP/1.1\r\nContent-Length : 1",
		"GET http://a/ HTTP/1.1\r\nContent-Length: -1",
		"GET http://a/ HTTP/1.1\r\nContent-Length: 9999999999999999999",
		"GET http://a/ HTTP/1.1\r\nContent-Length: 1\r\ncontent-length: 1",
		"GET http://a/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked",
	};
	const char *good = "GET http://a/ HTTP/1.1\r\nContent-Length:\t12 \r\n\r\n";
	struct http_request request;

	(void)state;
	assert_null(http_parse_request(good, strlen(good), &request));
	assert_int_equal(request.body, 12);
	for (size_t i = 0; i < COUNT(bad); i++) {
		const char *head = mem_printf("%s\r\n\r\n", bad[i]);

		if (!http_parse_request(head, strlen(head), &request))
			fail_msg("accepted '%s'", bad[i]);
	}
}

static void questions_are_answered(void **state)
{
	enum { LENGTH = 25 };
	uint8_t packet[DNS_PACKET_LIMIT] = "id\1\0\0\1\0\0\0\0\0\1\2OK\4test\0\0\1\0\1";
	struct dns_question question;

	(void)state;
	for (size_t length = 0; length < LENGTH; length++)
		assert_false(dns_parse(packet, length, &question));
	packet[14] = '.';
	assert_true(dns_parse(packet, LENGTH, &question));
	assert_string_equal(question.name.host, "");
	packet[14] = 'K';
	assert_true(dns_parse(packet, LENGTH + 11, &question));
	assert_string_equal(question.name.host, "ok.test");
	assert_int_equal(dns_answer(packet, &question, NULL), LENGTH);
	assert_memory_equal(packet, "id\x85\x83\0\1\0\0\0\0\0\0", 12);
	assert_int_equal(dns_answer(packet, &question, address_localhost), LENGTH + 16);
	assert_memory_equal(packet + LENGTH + 10, "\0\4\x7f\0\0\1", 6);
	assert_false(dns_parse(packet, LENGTH, &question));
}

static void the_callers_proxy_and_its_exemptions_apply(void **state)
{
	const struct strv env = strv_split("https_proxy=;HTTPS_PROXY=http://u:%41@s:1/;ALL_PROXY=p;"
					   "no_proxy=.a.test, b.test:8,10.0.0.0/9,fd00::/8",
					   ';');
	const struct strv direct = strv_split("a.test:1 x.a.test:1 b.test:8 10.127.0.1:1 "
					      "[fd12::1]:1 localhost:1 127.0.0.2:1",
					      ' ');
	const struct strv chained = strv_split("xa.test:1 b.test:9 10.128.0.1:1", ' ');
	struct upstream upstream;

	(void)state;
	assert_int_equal(upstream_parse(&env, &upstream, &err), 0);
	assert_string_equal(upstream.https.fields, "Proxy-Authorization: Basic dTpB\r\n");
	assert_string_equal(upstream_for(&upstream, target("c:80"), true)->target.host, "p");
	strv_foreach(text, &direct)
		assert_null(upstream_for(&upstream, target(text), false));
	strv_foreach(text, &chained)
		assert_ptr_equal(upstream_for(&upstream, target(text), false), &upstream.https);
}

static void the_summary_is_bounded_and_trusts_nothing(void **state)
{
	struct door_stats stats = { 0 };
	struct door_report report;
	struct strv notes = { 0 };

	(void)state;
	memset(&report, 0xff, sizeof(report));
	door_stats_add(&stats, &report);
	door_stats_finish(&stats, &notes);
	assert_int_equal(notes.count, 0);
	for (char i = 0; i < 40; i++) {
		report = (struct door_report){
			DOOR_REFUSED, DOOR_PROXY, 443, { (char)('a' + i / 2) }
		};
		door_stats_add(&stats, &report);
	}
	door_stats_finish(&stats, &notes);
	assert_non_null(
		strstr(*notes.at, "g:443, h:443 and more; to allow these: --allow-net a --"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_end_where_they_should),
		cmocka_unit_test(forwarding_follows_the_rfcs),
		cmocka_unit_test(a_range_allows_its_own_addresses_alone),
		cmocka_unit_test(a_socks_all_proxy_gives_way_to_a_usable_one),
		cmocka_unit_test(targets_have_one_spelling),
		cmocka_unit_test(rules_match_hosts_and_ports),
		cmocka_unit_test(restricted_addresses_need_a_rule),
		cmocka_unit_test(requests_are_rewritten),
		cmocka_unit_test(ambiguous_requests_are_refused),
		cmocka_unit_test(questions_are_answered),
		cmocka_unit_test(the_callers_proxy_and_its_exemptions_apply),
		cmocka_unit_test(the_summary_is_bounded_and_trusts_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
