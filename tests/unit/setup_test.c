/* Which paths `cordon setup` offers to grant, and the file in which it saves grants. */
#include "unit.h"

#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "sandbox/config/writable.h"
#include "setup/needs.h"
#include "setup/saved.h"

static struct error err;

static const char *verdict(const char *path)
{
	struct plan plan = { .home = dirs()->home, .real_home = dirs()->home };
	struct strv needs = { 0 }, offered = { 0 };
	struct omissions withheld = { 0 };

	list_push(&plan.carried, (struct carried_file){ .path = "agent/settings.json" });
	strv_push(&needs, path_join(dirs()->home, path));
	needs_sort(&plan, &needs, &offered, &withheld);
	return offered.count ? "offered" : withheld.count ? withheld.at->reason : "not needed";
}

static void credentials_and_wide_paths_are_not_offered(void **state)
{
	static const char *const files[] = { "tools/server.js",	    "tools/block-secrets.sh",
					     "data/token.json",	    "app/.env",
					     ".ssh/helper.sh",	    ".netrc",
					     "agent/settings.json", ".local/share/other" };
	static const char *const cases[][2] = {
		{ "tools", "offered" },
		{ "tools/server.js", "offered" },
		{ "tools/block-secrets.sh", "offered" },
		{ "agent/settings.json", "not needed" },
		{ "agent", "credentials" },
		{ "data/token.json", "credentials" },
		{ "app", "its .env may hold" },
		{ "app/.env", "credentials" },
		{ ".ssh/helper.sh", "credentials" },
		{ "alias/helper.sh", "credentials" },
		{ ".netrc", "credentials" },
		{ ".local/share", "credentials" },
		{ ".", "whole home" },
		{ "..", "whole home" },
		{ "absent", "missing" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(files); i++)
		unit_put(files[i], "");
	assert_int_equal(symlink(".ssh", "alias"), 0);
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_contains(verdict(cases[i][0]), cases[i][1]);
}

static void a_link_that_a_run_could_have_made_is_not_followed(void **state)
{
	struct strv writable = { 0 };

	unit_put("tools/server.js", "");
	unit_put("work/file", "");
	assert_int_equal(symlink("../tools", "work/own"), 0);
	strv_push(&writable, path_join(*state, "work"));
	assert_int_equal(writable_add(&writable, "run", &err), 0);
	assert_int_equal(symlink("../tools", "work/planted"), 0);
	assert_string_equal(verdict("work/own/server.js"), "offered");
	assert_contains(verdict("work/planted/server.js"), "could have made the link");
}

static void a_saved_path_is_read_back_as_it_was(void **state)
{
	const char *path = "/a \"b\": [c], #d \\ \xc3\xa9";
	struct settings grants = { 0 }, loaded = { 0 };

	(void)state;
	settings_force(&grants, &opt_read, path);
	assert_int_equal(saved_add_grants("codex", &grants, &err), 0);
	assert_int_equal(config_load(&loaded, &err), 0);
	assert_string_equal(loaded.at[loaded.count - 1].text, path);
	assert_string_equal(loaded.at[loaded.count - 1].section, "codex");
	unit_put(".config/cordon/setup.yaml", "run: {timeout: 1m}");
	assert_int_equal(saved_remove("codex", &err), -1);
	assert_contains(err.text, "move it to config.yaml");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		unit_scratch_test(credentials_and_wide_paths_are_not_offered),
		unit_scratch_test(a_link_that_a_run_could_have_made_is_not_followed),
		unit_scratch_test(a_saved_path_is_read_back_as_it_was),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
