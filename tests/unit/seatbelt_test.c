/* The text that sandbox-exec is given. What Seatbelt makes of it can be seen only on a Mac. */
#include "unit.h"

#include "base/text.h"
#include "probe/search.h"
#include "sandbox/kernel/seatbelt_profile.h"

static struct plan walled_plan(const char *work)
{
	struct plan plan = {
		.id = "r1",
		.boundary = { CONFINEMENT_SEATBELT, ISOLATION_NONE, EGRESS_WALL, RUNG_SEATBELT },
	};

	list_push(&plan.rules, (struct rule){ ACCESS_READ, "/usr" });
	list_push(&plan.rules, (struct rule){ ACCESS_WRITE, work });
	list_push(&plan.rules, (struct rule){ ACCESS_PIN, path_join(work, ".git") });
	list_push(&plan.rules, (struct rule){ ACCESS_PROTECT, path_join(work, ".git/hooks") });
	list_push(&plan.rules, (struct rule){ ACCESS_HIDE, path_join(work, "state") });
	list_push(&plan.rules, (struct rule){ ACCESS_WRITE, path_join(work, "state/seat") });
	list_push(&plan.links, (struct path_link){ mem_printf("%s-link", work), work });
	list_push(&plan.door_ports, 50001);
	return plan;
}

static const char *profile_of(const struct plan *plan)
{
	const struct strv words = seatbelt_prefix(plan);

	assert_string_equal(words.at[0], "/usr/bin/sandbox-exec");
	assert_string_equal(words.at[words.count - 3], "-p");
	assert_string_equal(words.at[words.count - 1], "--");
	return words.at[words.count - 2];
}

/* 'a'llow or 'd'eny, by the last line with this operation whose filter matches, or by default. */
static char decision_for(const struct plan *plan, const char *operation, const char *path)
{
	const struct strv words = seatbelt_prefix(plan);
	const struct strv lines = strv_split(profile_of(plan), '\n');
	char action = 'd';

	strv_foreach(line, &lines) {
		const char *name = strstr(line, "(param \"");
		bool named = strstr(line, mem_printf(" %s ", operation));

		if (!name)
			continue;
		name += strlen("(param \"");
		const char *value = env_get(&words, mem_ndup(name, strcspn(name, "\"")));

		assert_non_null(value);
		named = named || (text_after(operation, "file-write") && strstr(line, "write* ")) ||
			(text_after(operation, "file-read") && strstr(line, "read* "));
		if (named && (strstr(line, "(subpath ")	  ? path_within(path, value)
			      : strstr(line, "(literal ") ? text_equal(path, value)
							  : path_within(path_parent(value), path)))
			action = line[1];
	}
	return action;
}

static void the_deepest_rule_has_the_last_word(void **state)
{
	static const char *const operations[] = {
		"file-read-metadata", "file-read-data", "file-write-data",
		"file-write-unlink",  "file-link",	"network-outbound",
	};
	static const char *const cases[][2] = {
		{ "/home/.ssh/key", "dddddd" },	      { "/home", "addddd" },
		{ "/usr/bin/git", "aadddd" },	      { "/home/w", "aaadaa" },
		{ "/home/w/file", "aaaaaa" },	      { "/home/w2/file", "dddddd" },
		{ "/home/w-link", "addddd" },	      { "/home/w/.git", "aaadaa" },
		{ "/home/w/.git/index", "aaaaaa" },   { "/home/w/.git/hooks/x", "aadddd" },
		{ "/home/w/state", "addddd" },	      { "/home/w/state/ledger", "dddddd" },
		{ "/home/w/state/seat/x", "aaaaaa" },
	};
	const struct plan plan = walled_plan("/home/w");

	(void)state;
	assert_non_null(text_after(profile_of(&plan), "(version 1)\n(deny default)\n"));
	for (size_t i = 0; i < COUNT(cases); i++)
		for (size_t j = 0; j < COUNT(operations); j++)
			if (decision_for(&plan, operations[j], cases[i][0]) != cases[i][1][j])
				fail_msg("%s on %s", operations[j], cases[i][0]);
}

static void a_path_is_never_profile_text(void **state)
{
	static const char odd[] = "/a\")) (allow default) ;\\\n=\xff";
	const struct plan plain = walled_plan("/work"), other = walled_plan(odd);
	const struct strv words = seatbelt_prefix(&other);

	(void)state;
	assert_string_equal(profile_of(&other), profile_of(&plain));
	assert_string_equal(env_get(&words, "PATH_1"), odd);
}

static void every_kind_of_profile_is_balanced(void **state)
{
	(void)state;
	for (int kind = 0; kind < 3; kind++) {
		struct plan plan = walled_plan("/");
		int depth = 0, quotes = 0;

		plan.boundary.rung = kind == 1 ? RUNG_NONE : RUNG_SEATBELT;
		plan.boundary.confinement = kind == 2 ? CONFINEMENT_NONE : CONFINEMENT_SEATBELT;
		for (const char *at = profile_of(&plan); *at; at++) {
			depth += (*at == '(') - (*at == ')');
			quotes += *at == '"';
			assert_true(depth >= 0);
			if (*at == '\n')
				assert_true(quotes % 2 == 0 && (at[1] == ' ') == (depth > 0));
		}
	}
}

static void the_wall_opens_the_named_ports_alone(void **state)
{
	struct plan plan = walled_plan("/work");

	(void)state;
	list_push(&plan.host_ports, 5432);
	list_push(&plan.publish, 3000);
	const char *text = profile_of(&plan);

	assert_contains(text, "(allow network-outbound (remote tcp4 \"localhost:50001\"))");
	assert_contains(text, "(allow network-outbound (remote tcp \"localhost:5432\"))");
	assert_contains(text, "network-inbound (local tcp \"localhost:3000\"))");
	assert_false(strstr(text, " ip)") || strstr(text, "DNS") || strstr(text, "trustd"));
	list_push(&plan.allow_net,
		  (struct sourced){ "example.test", { ORIGIN_FLAG, "--allow-net" } });
	assert_contains(profile_of(&plan), "trustd");

	plan.boundary.rung = RUNG_NONE;
	assert_contains(profile_of(&plan), "(allow network-outbound (remote ip)");
	plan.port_fence = true;
	assert_null(strstr(profile_of(&plan), " ip)"));
}

static void the_agents_start_up_needs_are_met_behind_the_wall(void **state)
{
	static const char *const needed[] = {
		"apple.cfprefs.", "kern.sysv.semmns", "net.routetable.",
		"kern.proc.pid.", "kern.proc.pgrp.",  "SystemConfiguration.configd",
	};
	const struct plan plan = walled_plan("/work");
	const char *text = profile_of(&plan);

	(void)state;
	for (size_t i = 0; i < COUNT(needed); i++)
		assert_contains(text, needed[i]);
	assert_null(strstr(text, "cfprefsd"));
	assert_null(strstr(text, "kern.procargs"));
	assert_null(strstr(text, "\"kern.proc.\""));
}

static void the_control_has_the_wall_and_no_file_rule(void **state)
{
	struct plan plan = walled_plan("/work");

	(void)state;
	plan.boundary.confinement = CONFINEMENT_NONE;
	const char *text = profile_of(&plan), *wall = strstr(text, "(deny network-outbound");

	assert_contains(text, "(allow default)");
	assert_null(strstr(text, "file-"));
	assert_non_null(wall);
	assert_contains(wall, "localhost:50001");
}

static void a_blanket_grant_leaves_other_terminals_closed(void **state)
{
	static const char closed[] = "(deny file-read* file-write* (regex #\"^/dev/ttys";
	struct plan plan = walled_plan("/work");

	(void)state;
	assert_null(strstr(profile_of(&plan), closed));
	plan.rules.at[0].path = "/";
	assert_contains(profile_of(&plan), closed);
}

static void too_many_paths_are_refused(void **state)
{
	struct plan plan = walled_plan("/work");
	struct error err;

	(void)state;
	while (plan.rules.count + plan.links.count < SEATBELT_PATH_LIMIT)
		list_push(&plan.rules, (struct rule){ ACCESS_READ, "/x" });
	assert_int_equal(seatbelt_check(&plan, &err), 0);
	list_push(&plan.rules, (struct rule){ ACCESS_READ, "/x" });
	assert_int_equal(seatbelt_check(&plan, &err), -1);
	assert_int_equal(err.refusal, REFUSAL_RULE_UNENFORCEABLE);
}

static struct probe_cache probe_cache_where(enum outcome outside)
{
	struct probe_result result = { .launch.answer = ANSWER_YES };
	struct probe_cache cache = { .loaded = true };

	for (size_t i = 0; i < PROBE_CHECK_COUNT; i++)
		result.findings[i].outcome = i == PROBE_CHECK_INSIDE ? OUTCOME_ALLOWED : outside;
	auto_json *record = probe_result_to_json(&result);
	const char *name = mem_printf("seatbelt %s - -", isolation_names[ISOLATION_NONE]);

	list_push(&cache, (struct probe_cache_entry){ name, json_line(record) });
	return cache;
}

static void a_mac_launches_nothing_until_a_probe_has_passed(void **state)
{
	struct probe_cache empty = { .loaded = true };
	struct probe_cache leaks = probe_cache_where(OUTCOME_ALLOWED),
			   holds = probe_cache_where(OUTCOME_REFUSED);
	struct error err;

	(void)state;
	assert_int_equal(search_require_probe(&empty, "linux", &err), 0);
	assert_int_equal(search_require_probe(&empty, "macos", &err), -1);
	assert_int_equal(err.refusal, REFUSAL_CELL_UNMEASURED);
	assert_int_equal(search_require_probe(&leaks, "macos", &err), -1);
	assert_int_equal(err.refusal, REFUSAL_CONFINEMENT_UNAVAILABLE);
	assert_int_equal(search_require_probe(&holds, "macos", &err), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_deepest_rule_has_the_last_word),
		cmocka_unit_test(a_path_is_never_profile_text),
		cmocka_unit_test(every_kind_of_profile_is_balanced),
		cmocka_unit_test(the_wall_opens_the_named_ports_alone),
		cmocka_unit_test(the_agents_start_up_needs_are_met_behind_the_wall),
		cmocka_unit_test(the_control_has_the_wall_and_no_file_rule),
		cmocka_unit_test(a_blanket_grant_leaves_other_terminals_closed),
		cmocka_unit_test(too_many_paths_are_refused),
		cmocka_unit_test(a_mac_launches_nothing_until_a_probe_has_passed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
