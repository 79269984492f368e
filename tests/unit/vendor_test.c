/* Profiles, installations and vendors' settings. */
#include "unit.h"

#include "adapter/settings.h"
#include "adapter/vendor.h"
#include "base/text.h"

#define BASE "command: x\nwire: chat\nturn: {}\n"

static struct error err;
static const char *source_root;

static const struct vendor *parsed(const char *yaml)
{
	struct buf text = { 0 };

	buf_puts(&text, yaml);
	return vendor_parse("x", "x.yaml", &text, &err);
}

static void every_built_in_profile_takes_a_turn(void **state)
{
	const char *directory = path_join(source_root, "data/vendors");
	const struct strv files = file_list(directory);
	const struct vendor_turn turn = {
		"http://127.0.0.1:1", "KEY", "PROMPT", "COMMAND", true, "/d"
	};
	const struct installation installation = { .program = "/x" };

	(void)state;
	assert_true(files.count >= 10);
	strv_foreach(file, &files) {
		const struct vendor *vendor = parsed(file_text(path_join(directory, file)));
		struct request request = { 0 };

		if (!vendor)
			fail_msg("%s: %s", file, err.text);
		if (!vendor || !vendor->command)
			continue;
		vendor_adapt_turn(vendor, &installation, &turn, &request);
		assert_true(strv_has(&request.argv, "PROMPT"));
		assert_int_equal(request.adaptation.hosts.count, 0);
		strv_foreach(entry, &request.adaptation.env)
			assert_non_null(strchr(entry, '='));
	}
}

static void a_faulty_profile_says_where_and_why(void **state)
{
	static const char *const faults[][2] = {
		{ "command: x\n", "x.yaml:1: the profile lacks the key wire" },
		{ "wire: grpc\n", "x.yaml:1: wire must be none, chat," },
		{ "wire: none\ncommand: x\n", "x.yaml:1: a command needs a wire" },
		{ BASE "format: 2\n", "x.yaml:4: format must be 1" },
		{ BASE "hosts: [[a]]\n", "x.yaml:4: hosts must be text" },
		{ BASE "helper: ../sh\n", "x.yaml:4: helper must be a name" },
		{ BASE "variables: [A=b]\n", "x.yaml:4: variables must be a variable's name" },
		{ BASE "settings: {file: a/../../b}\n", "x.yaml:4: file must be a relative path" },
		{ BASE "shell: {tool: t, arguments: '[]'}\n", "arguments must be a JSON object" },
		{ BASE "always: {args: ['{url}']}\n", "x.yaml:4: {url} means nothing here" },
		{ BASE "always: {settings: '{}'}\n", "must name one flag, variable or file" },
		{ BASE "sandbox: {default: on, on: {}}\n", "x.yaml:4: sandbox lacks the key off" },
		{ BASE "bypass: [{value: v}]\n", "x.yaml:4: name one place to look" },
		{ BASE "bypass: [{file: f}]\n", "x.yaml:4: a file needs the key" },
		{ BASE "bypass: [{flag: -c, key: k, format: ini}]\n",
		  "format must be json or toml" },
		{ BASE "bypass: [{flag: -c, format: json}]\n", "no effect without a key" },
		{ BASE "bypass: --yolo\n", "x.yaml:4: bypass must hold" },
		{ BASE "budgets: {exits: {256: x}}\n", "256 is not an exit code" },
	};

	(void)state;
	assert_non_null(parsed(BASE));
	for (size_t i = 0; i < COUNT(faults); i++) {
		assert_null(parsed(faults[i][0]));
		assert_contains(err.text, faults[i][1]);
	}
}

static void a_filled_value_stays_one_string(void **state)
{
	const char *command = "echo \"}, {command} \\ \n";
	auto_json *arguments = vendor_shell_arguments(
		parsed(BASE "shell: {tool: t, arguments: '{\"a\": [\"{command}\"]}'}\n"), command);

	(void)state;
	assert_string_equal(json_string_value(json_array_get(json_object_get(arguments, "a"), 0)),
			    command);
}

static const char *flattened(const char *declared, const char *file, const char *text)
{
	struct strv pairs;

	return vendor_settings_flatten(text, vendor_settings_format(declared, file), &pairs)
		       ? strv_join(&pairs, " ")
		       : "unreadable";
}

static void settings_flatten_to_dotted_keys(void **state)
{
	const char *json = "// c\n{\"a\": {\"b\": true /* c */}, \"u\": \"\\\"//x\"}";
	const char *toml = "m = 'x' # c\n# n = 1\n[p.\"q\"]\nm=\"y\"";

	(void)state;
	assert_string_equal(flattened(NULL, "s.json", json), "a.b=true u=\"//x");
	assert_string_equal(flattened(NULL, "s.toml", toml), "m=x p.q.m=y");
	assert_string_equal(flattened(NULL, "s.json", "{\"a\": "), "unreadable");
}

static void the_profile_or_the_extension_gives_the_format(void **state)
{
	(void)state;
	assert_string_equal(flattened(NULL, "s.jsonc", "m = 1"), "unreadable");
	assert_string_equal(flattened("toml", "s.json", "m = 1"), "m=1");
	assert_string_equal(flattened("json", "s.toml", "{\"m\": 1}"), "m=1");
	assert_string_equal(flattened("json", NULL, "m = 1"), "unreadable");
	assert_string_equal(flattened(NULL, "s.toml", "# nothing"), "");
}

static void settings_of_no_known_format_are_tried_as_both(void **state)
{
	(void)state;
	assert_string_equal(flattened(NULL, NULL, "{\"m\": 1}"), "m=1");
	assert_string_equal(flattened(NULL, "a.json/rc", "m = 1"), "m=1");
	assert_string_equal(flattened(NULL, NULL, "{\"a\": "), "unreadable");
	assert_string_equal(flattened(NULL, NULL, "{\n\"a\": \"b=c\""), "unreadable");
}

static struct installation install(const char *root)
{
	const char *program = mem_printf("%s/node_modules/x/cli", root);
	struct installation installation;

	unit_put(mem_printf("%s/node_modules/x/package.json", root),
		 "{\"version\": \"1.2.3-linux-x64\", \"dependencies\": {\"@s/y\": \"\", \"z\": "
		 "\"\"}}");
	unit_put(mem_printf("%s/node_modules/@s/y/package.json", root),
		 "{\"dependencies\": {\"x\": \"\"}}");
	unit_put(mem_printf("%s/node_modules/unrelated/package.json", root), root);
	unit_put(program, "#!/usr/bin/env -S sh -e\n");
	assert_int_equal(chmod(program, 0700), 0);
	assert_int_equal(
		vendor_locate(parsed(BASE), program, path_current(&err), &installation, &err), 0);
	return installation;
}

static void equal_copies_share_a_digest_and_not_a_stamp(void **state)
{
	const struct installation first = install("first"), second = install("second");
	struct installation changed;

	assert_string_equal(first.version, "1.2.3");
	assert_int_equal(first.own.count, 2);
	assert_true(text_ends(first.files.at[first.files.count - 1], "/sh"));
	assert_string_not_equal(first.stamp, second.stamp);
	assert_string_equal(vendor_digest(&first, &err), vendor_digest(&second, &err));
	unit_put("second/node_modules/@s/y/new", "");
	assert_int_equal(vendor_locate(parsed(BASE), second.program, *state, &changed, &err), 0);
	assert_string_not_equal(vendor_digest(&first, &err), vendor_digest(&changed, &err));
}

static void a_printed_version_is_only_a_version(void **state)
{
	struct installation installation = { .version = VENDOR_VERSION_UNKNOWN, .stamp = "s" };

	(void)state;
	vendor_learn_version(&installation, "error 2: no such flag");
	assert_string_equal(installation.version, VENDOR_VERSION_UNKNOWN);
	vendor_learn_version(&installation, "x64 CLI 1.0.102-rc.1.\033[2J");
	assert_string_equal(installation.version, "1.0.102-rc.1");
}

#define PROFILE(name) ".config/cordon/vendors/" name ".yaml"

/* Returns the name of the vendor that `command` belongs to, "plain" or "stopped". */
static const char *owner_of(const char *command)
{
	const struct vendor *vendor;

	if (vendor_recognise(command, "/", &vendor, &err) < 0)
		return "stopped";
	return vendor ? vendor->name : "plain";
}

static void a_command_is_recognised_however_its_profile_is_written(void **state)
{
	(void)state;
	unit_put(PROFILE("one"), "wire: chat\nturn: {}\ncommand: >-\n  folded\n");
	unit_put(PROFILE("two"), "{\"command\":\"esc\\u0061ped\",\"wire\":\"chat\",\"turn\":{}}");
	assert_string_equal(owner_of("folded"), "one");
	assert_string_equal(owner_of("escaped"), "two");
	assert_string_equal(owner_of("chat"), "plain");
}

static void a_broken_profile_stops_only_its_own_commands(void **state)
{
	static const char *const broken[] = { BASE "typo: y\n", ("hosts: [y\n" BASE),
					      "{wire: y, command: 'x', turn: {" };

	(void)state;
	for (size_t i = 0; i < COUNT(broken); i++) {
		unit_put(PROFILE("mine"), broken[i]);
		assert_string_equal(owner_of("x"), "stopped");
		assert_contains(err.text, "mine.yaml:");
		assert_string_equal(owner_of("mine"), "stopped");
		assert_string_equal(owner_of("y"), "plain");
	}
}

static void a_stale_or_damaged_index_is_rebuilt(void **state)
{
	const char *cache = path_join(dirs_state("cache", &err), "profiles");
	struct stat before, after;

	(void)state;
	unit_put(PROFILE("mine"), BASE);
	assert_string_equal(owner_of("x"), "mine");
	assert_int_equal(stat(cache, &before), 0);
	assert_string_equal(owner_of("y"), "plain");
	assert_int_equal(stat(cache, &after), 0);
	assert_string_equal(file_stamp(&before), file_stamp(&after));

	struct buf good = { 0 };

	assert_int_equal(file_read(cache, 1 << 20, &good, &err), 0);
	char *garbled = mem_ndup(good.data, good.length);
	char *field = memmem(garbled, good.length, "cx", sizeof("cx"));

	assert_non_null(field);
	field[1] = 'y';
	assert_int_equal(file_replace(cache, garbled, good.length, 0600, &err), 0);
	assert_string_equal(owner_of("x"), "mine");
	for (size_t length = 0; length < good.length; length += 7) {
		struct buf rebuilt = { 0 };

		assert_int_equal(file_replace(cache, good.data, length, 0600, &err), 0);
		assert_string_equal(owner_of("x"), "mine");
		assert_int_equal(file_read(cache, 1 << 20, &rebuilt, &err), 0);
		assert_true(buf_equal(&rebuilt, &good));
	}
	unit_put(PROFILE("mine"), "command: y\nwire: chat\nturn: {}\n");
	assert_string_equal(owner_of("y"), "mine");
	assert_string_equal(owner_of("x"), "plain");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_built_in_profile_takes_a_turn),
		cmocka_unit_test(a_faulty_profile_says_where_and_why),
		cmocka_unit_test(a_filled_value_stays_one_string),
		cmocka_unit_test(settings_flatten_to_dotted_keys),
		cmocka_unit_test(the_profile_or_the_extension_gives_the_format),
		cmocka_unit_test(settings_of_no_known_format_are_tried_as_both),
		unit_scratch_test(equal_copies_share_a_digest_and_not_a_stamp),
		unit_scratch_test(a_printed_version_is_only_a_version),
		unit_scratch_test(a_command_is_recognised_however_its_profile_is_written),
		unit_scratch_test(a_broken_profile_stops_only_its_own_commands),
		unit_scratch_test(a_stale_or_damaged_index_is_rebuilt),
	};

	source_root = path_current(&err);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
