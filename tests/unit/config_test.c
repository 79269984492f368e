/* Configuration files: their YAML, their order, and trust. */
#include "unit.h"

#include "base/document.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"

#define OWN_FILE ".config/cordon/config.yaml"

static struct error err;

static struct settings loaded(const char *text)
{
	struct settings settings = { 0 };

	unit_put(OWN_FILE, text);
	if (config_load(&settings, &err) < 0)
		fail_msg("%s", err.text);
	return settings;
}

static const char *refusal_of(const char *text)
{
	struct settings settings = { 0 };

	unit_put(OWN_FILE, text);
	assert_int_equal(config_load(&settings, &err), -1);
	return err.text;
}

/* The values that came from the user's file; the machine may have a file of its own. */
static const char *values(const char *text, const struct opt *opt)
{
	const struct settings settings = loaded(text);
	struct strv all = { 0 };

	settings_foreach(setting, &settings, opt)
		if (strstr(setting->origin.label, OWN_FILE))
			strv_push(&all, setting->text);
	return strv_join(&all, " ");
}

static void files_load_as_people_save_them(void **state)
{
	assert_string_equal(values("", &opt_read), "");
	assert_string_equal(values("# nothing\n---\nrun:\n  read:\n", &opt_read), "");
	assert_string_equal(values("\xef\xbb\xbfrun:\r\n  read: /a\r\n", &opt_read), "/a");
	assert_string_equal(values("run: {read: [~, ~/a]}", &opt_read),
			    mem_printf("%s %s/a", (char *)*state, (char *)*state));
	assert_string_equal(values("run: {read: a}", &opt_read),
			    path_join(*state, ".config/cordon/a"));
	assert_string_equal(values("run: {expect: a}", &opt_expect), path_join(*state, "a"));
	assert_string_equal(values("run: {env: {A: 1, B: x=y}}", &opt_env), "A=1 B=x=y");
	assert_string_equal(values("run:\n  host_port: 80, 81", &opt_host_port), "80 81");
	assert_string_equal(values("run: {host_port: ['80 ', 'localhost:81']}", &opt_host_port),
			    "80 localhost:81");
	assert_string_equal(values("run: {egress: ' Door_Only'}", &opt_egress), "door-only");
	assert_string_equal(values("run: {vendor_sandbox: false}", &opt_vendor_sandbox), "off");
	assert_string_equal(values("run: {env: ['A= b ']}", &opt_env), "A= b ");
	assert_string_equal(values("run: {read: '/a '}", &opt_read), "/a ");
}

static void an_error_gives_the_line_the_key_and_the_fix(void **state)
{
	static const char *const cases[][2] = {
		{ "run:\n  wirte: /a", ":2: unknown key run.wirte (did you mean write?)" },
		{ "write: /a", ":1: unknown key write (did you mean write, indented beneath" },
		{ "run:\n\n  timeout: soon", ":3: run.timeout: bad value 'soon': expected a dura" },
		{ "run:\n  gate: of", "(did you mean off?)" },
		{ "run:\n  seat: ../a", ":2: run.seat: bad value" },
		{ "run:\n  publish: 8080:0", "HOSTPORT:PORT" },
		{ "run:\n  publish: 65536", "a port from 1 to 65535" },
		{ "run:\n  seat: [a, b]", ":2: run.seat takes a single value" },
		{ "run:\n  read: [[a]]", ":2: run.read takes a value or a list" },
		{ "run:\n  read: a\n  read: b", ":3: read is set twice" },
		{ "run:\n  read: &a x\n  write: *a", ":3: aliases" },
		{ "run:\n  read: \"a\\0b\"", ":2: a value holds a NUL" },
		{ "run: {}\n---\nrun: {}", "a second document" },
		{ "run:\n\tread: a", ":2: not valid YAML" },
		{ "run:\n\tread: a", "this line has a tab, so replace that with spaces" },
		{ "run:\n  read: a\n\twrite: a", "this line has a tab" },
		{ "run:\n  allow_net: *.a.test", "in quotes, as in \"*.a.test\"" },
		{ "run:\n  allow_net:\n  - *.a.test:1\r\n", "in quotes, as in \"*.a.test:1\"" },
		{ "run:\n  allow_net: ['*.b', *.a, c]", "in quotes, as in \"*.a\"" },
		{ "run:\n  hide: *secret", "in quotes, as in \"*secret\"" },
		{ "run:\n  read: caf\xe9 ", "save it as UTF-8" },
		{ "run:\n  timeout: 1:30", "a colon could follow hours or minutes" },
		{ "run:\n  timeout: 1h 30", "the last number needs a unit" },
		{ "run:\n  max_memory: 1,5G", "a comma could mark decimals or thousands" },
		{ "run:\n  host_port: 8080:80", "the same number inside the run and outside" },
		{ "run:\n  quiet:\xc2\xa0on\n  gate: off", "replace the no-break spaces" },
		{ "vendors:\n  codex: {wirte: /a}", ":2: unknown key codex.wirte" },
		{ "vendors:\n  codex: {gate: of}", ":2: vendors.codex.gate: bad value" },
		{ "vendors: [codex]", ":1: vendors must hold" },
		{ "vendors:\n  read: /a", ":2: read is a key; put it beneath" },
		{ "projects:\n  /elsewhere: {timeout: soon}",
		  ":2: projects./elsewhere.timeout: bad" },
		{ "projects:\n  /a/*: {}", ":2: projects takes directories, not patterns" },
		{ "project: {}", "(did you mean projects?)" },
		{ "- run", "must hold `key: value` lines" },
	};

	(void)state;
	for (size_t i = 0; i < COUNT(cases); i++) {
		const char *text = refusal_of(cases[i][0]);

		assert_contains(text, OWN_FILE);
		assert_contains(text, cases[i][1]);
	}
}

static const struct node *nested(int depth)
{
	struct buf text = { 0 };

	for (int i = 0; i < 2 * depth; i++)
		buf_puts(&text, i < depth ? "[" : "]");
	return document_parse("file", &text, &err);
}

static void each_limit_is_exact(void **state)
{
	struct settings settings = { 0 };

	(void)state;
	loaded(mem_printf("#%0*d", DOCUMENT_SIZE_LIMIT - 1, 0));
	assert_contains(refusal_of(mem_printf("#%0*d", DOCUMENT_SIZE_LIMIT, 0)), "65536 bytes");
	assert_non_null(nested(DOCUMENT_DEPTH_LIMIT));
	assert_null(nested(DOCUMENT_DEPTH_LIMIT + 1));
	assert_contains(err.text, "limit of 16 levels");
	for (int i = 0; i <= SETTINGS_LIMIT; i++)
		assert_int_equal(
			settings_add(&settings, &opt_read, "a", "/", origin_cordon("test"), &err),
			i < SETTINGS_LIMIT ? 0 : -1);
}

static void flags_beat_the_workspace_which_beats_the_user(void **state)
{
	struct settings asked = { 0 }, settings = { 0 };

	unit_put(OWN_FILE, "run: {seat: user, timeout: 1s, max_turns: 1}");
	unit_put(CONFIG_WORKSPACE_FILE, "run: {seat: workspace, timeout: 2s}");
	assert_int_equal(config_trust(path_join(*state, CONFIG_WORKSPACE_FILE), &asked, &err), 0);
	settings_force(&settings, &opt_seat, "flag");
	assert_int_equal(config_load(&settings, &err), 0);
	assert_string_equal(settings_text(&settings, &opt_seat), "flag");
	assert_int_equal(settings_number(&settings, &opt_timeout, 0), 2000);
	assert_int_equal(settings_number(&settings, &opt_max_turns, 0), 1);
}

static void trust_is_for_one_text_at_one_path(void **state)
{
	const char *file = path_join(*state, CONFIG_WORKSPACE_FILE);
	struct settings asked = { 0 };

	unit_put(CONFIG_WORKSPACE_FILE, "run: {write: /a}");
	assert_contains(refusal_of(""), "is not trusted");
	assert_int_equal(err.refusal, REFUSAL_POLICY_UNTRUSTED);
	assert_int_equal(config_trust(file, &asked, &err), 0);
	loaded("");
	unit_put(CONFIG_WORKSPACE_FILE, "run: {write: /b}");
	assert_contains(refusal_of(""), "has changed");
	unit_put(CONFIG_WORKSPACE_FILE, "run: {write: /a}");
	loaded("");
	assert_int_equal(config_distrust(file, &err), 0);
	assert_contains(refusal_of(""), "is not trusted");

	assert_int_equal(config_trust(file, &asked, &err), 0);
	unit_put("copy/" CONFIG_WORKSPACE_FILE, "run: {write: /a}");
	assert_int_equal(chdir("copy"), 0);
	assert_int_equal(config_load(&asked, &err), -1);
	assert_int_equal(err.refusal, REFUSAL_POLICY_UNTRUSTED);
}

static void a_workspace_file_governs_its_own_repository_alone(void **state)
{
	unit_put("top/.git/HEAD", "");
	unit_put("top/" CONFIG_WORKSPACE_FILE, "");
	unit_put("top/module/.git", "");
	assert_string_equal(config_workspace_file(path_join(*state, "top/deep/below")),
			    path_join(*state, "top/" CONFIG_WORKSPACE_FILE));
	assert_null(config_workspace_file(path_join(*state, "top/module")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		unit_scratch_test(files_load_as_people_save_them),
		unit_scratch_test(an_error_gives_the_line_the_key_and_the_fix),
		unit_scratch_test(each_limit_is_exact),
		unit_scratch_test(flags_beat_the_workspace_which_beats_the_user),
		unit_scratch_test(trust_is_for_one_text_at_one_path),
		unit_scratch_test(a_workspace_file_governs_its_own_repository_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
