/* Seeded properties of the plan, over random grants in a small tree of directories. */
#include "unit.h"

#include <sys/stat.h>

#include "sandbox/plan/builder.h"

enum { ROUNDS = 3000, RULES_AT_MOST = 7 };

/* "a-b" sorts between "a" and "a/a", and "ab" starts like "a" without lying beneath it. */
static const char *const names[] = {
	"a", "a/a", "a/a/a", "a/a/a/a", "a/a/b", "a/b", "a/b/a", "a-b", "a-b/a", "ab", "ab/a",
};

static unsigned int seed = 1;

static size_t pick(size_t count)
{
	seed = seed * 1103515245 + 12345;
	return (seed >> 16) % count;
}

/* What the rules mean, worked out from the top down with no reduction: -1 for out of reach. */
static int meaning(const struct rules *asked, const char *path)
{
	if (strcmp(path, "/") == 0)
		return -1;
	const int above = meaning(asked, path_parent(path));
	bool has[ACCESS_HIDE + 1] = { false };

	list_foreach(rule, asked)
		if (strcmp(rule->path, path) == 0)
			has[rule->access] = true;
	if (has[ACCESS_HIDE])
		return -1;
	const bool writable = has[ACCESS_WRITE] || above == ACCESS_WRITE;

	if (writable)
		return has[ACCESS_PROTECT] ? ACCESS_READ : ACCESS_WRITE;
	return has[ACCESS_READ] ? ACCESS_READ : above;
}

static int planned(const struct plan *plan, const char *path)
{
	const struct rule *rule = plan_rule_for(plan, path);

	if (!rule || rule->access == ACCESS_HIDE)
		return -1;
	return rule_is_writable(rule) ? ACCESS_WRITE : ACCESS_READ;
}

static struct plan settle(const struct rules *asked, bool backwards)
{
	struct plan plan = { 0 };
	struct error err;
	struct plan_builder builder = { .plan = &plan, .err = &err };

	for (size_t i = 0; i < asked->count; i++) {
		const struct rule *rule = &asked->at[backwards ? asked->count - 1 - i : i];

		assert_non_null(
			rules_add(&builder, rule->access, rule->path, origin_cordon("test")));
	}
	assert_int_equal(rules_normalize(&builder), 0);
	return plan;
}

/* Nothing on the way to a restriction can be renamed: each is a mount, or is in a read-only one. */
static void assert_pinned(const struct plan *plan)
{
	list_foreach(rule, &plan->rules) {
		const struct rule *above = plan_rule_above(plan, rule->path);

		if (rule->access >= ACCESS_PROTECT && rule_is_writable(above))
			assert_string_equal(above->path, path_parent(rule->path));
	}
}

/* Rules of the same path, the root, and rules that were added after the sorting are all found. */
static void sorted_rules_give_the_same_answers(void **state)
{
	(void)state;
	for (int round = 0; round < ROUNDS; round++) {
		struct plan sorted = { 0 };

		for (size_t count = 1 + pick(RULES_AT_MOST), i = 0; i < count + pick(2); i++) {
			const char *path =
				pick(8) ? path_join("/", names[pick(COUNT(names))]) : "/";

			list_push(&sorted.rules,
				  (struct rule){ ACCESS_READ, path, origin_cordon("test") });
			if (i + 1 == count)
				rules_sort(&sorted.rules);
		}
		const struct plan plain = { .rules = { sorted.rules.at, sorted.rules.count } };

		for (size_t i = 0; i <= COUNT(names); i++) {
			const char *path = path_join("/", i < COUNT(names) ? names[i] : "");

			assert_ptr_equal(plan_rule_for(&sorted, path), plan_rule_for(&plain, path));
		}
	}
}

static void settling_keeps_the_meaning(void **state)
{
	static const enum access kinds[] = { ACCESS_READ, ACCESS_WRITE, ACCESS_PROTECT,
					     ACCESS_HIDE };

	for (size_t i = 0; i < COUNT(names); i++)
		assert_int_equal(mkdir(names[i], 0755), 0);
	for (int round = 0; round < ROUNDS; round++) {
		const void *mark = mem_mark();
		struct rules asked = { 0 };

		for (size_t count = 1 + pick(RULES_AT_MOST); count; count--)
			list_push(&asked,
				  (struct rule){ kinds[pick(COUNT(kinds))],
						 path_join(*state, names[pick(COUNT(names))]) });
		const struct plan plan = settle(&asked, false), other = settle(&asked, true);

		for (size_t i = 0; i < COUNT(names); i++) {
			const char *path = path_join(*state, names[i]);

			assert_int_equal(planned(&plan, path), meaning(&asked, path));
		}
		assert_pinned(&plan);
		assert_int_equal(plan.rules.count, other.rules.count);
		for (size_t i = 0; i < plan.rules.count; i++) {
			assert_string_equal(plan.rules.at[i].path, other.rules.at[i].path);
			assert_int_equal(plan.rules.at[i].access, other.rules.at[i].access);
			assert_true(!i ||
				    strcmp(plan.rules.at[i - 1].path, plan.rules.at[i].path) < 0);
		}
		mem_release(mark);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(sorted_rules_give_the_same_answers),
					    unit_scratch_test(settling_keeps_the_meaning) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
