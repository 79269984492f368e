/* Reads secrets from files, and from commands that run outside any boundary. Runs in the
 * supervisor. */
#include "secrets/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapter/carry.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/custody.h"
#include "sandbox/home/carry.h"
#include "sandbox/plan/git_keys.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A password manager may wait for a person to unlock it. */
enum { COMMAND_WAIT_MS = 120000, OUTPUT_LIMIT = 1 << 20 };

static const char *expanded(const char *word)
{
	return carry_expand(word) ? carry_expand(word) : word;
}

static const char *find_program(const char *word, const struct strv *agent_writable,
				struct error *err)
{
	const char *path = carry_expand(word), *interpreter = path ? file_interpreter(path) : NULL;

	if (!strchr(word, '/'))
		return custody_find(word, agent_writable, err);
	if (!path) {
		error_set(err, "%s is a relative path; write it from / or ~/", word);
		return NULL;
	}
	if (custody_check(path, "its program", agent_writable, err) < 0 ||
	    (interpreter && custody_check(interpreter, "its interpreter", agent_writable, err) < 0))
		return NULL;
	return path;
}

/* Checks each file that a command names, since any of them may be a script that it executes. */
static int check_named_files(const struct strv *words, const struct strv *agent_writable,
			     struct error *err)
{
	strv_foreach(word, words) {
		const char *path = carry_expand(word);

		if (!path || path_within(path, "/dev") || path_is_directory(path) ||
		    (!path_exists(path) && !custody_is_exposed(path, agent_writable)))
			continue;
		if (custody_check(path, "a file that its command names", agent_writable, err) < 0)
			return -1;
	}
	return 0;
}

static int check_command(const struct secret_entry *entry, const struct strv *agent_writable,
			 struct error *err)
{
	const struct strv words = git_command_words(strv_join(&entry->command, " "));
	struct error refused = { 0 };

	if (!entry->by_shell && !find_program(*entry->command.at, agent_writable, err))
		return -1;
	/* The shell's first word need not be a program. Its PATH has no directory of a run's. */
	if (entry->by_shell && words.count && !find_program(*words.at, agent_writable, &refused) &&
	    refused.refusal) {
		*err = refused;
		return -1;
	}
	if (check_named_files(&entry->command, agent_writable, err) < 0)
		return -1;
	return check_named_files(&words, agent_writable, err);
}

int source_check(const struct secret_entry *entry, const struct strv *agent_writable,
		 struct error *err)
{
	const char *file = entry->setting->details->file;

	if (custody_check(file, "the configuration that names its source", agent_writable, err) < 0)
		return -1;
	return entry->command.count ? check_command(entry, agent_writable, err) : 0;
}

/* The command starts in /, so that it finds no settings and no module of the workspace's. */
static int capture_in_root(const struct strv *argv, struct capture *capture, struct error *err)
{
	auto_close int here = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (here < 0 || chdir("/") < 0)
		return error_sys(err, "chdir", "/");
	const int result = process_capture(argv, capture, err);

	return fchdir(here) < 0 ? error_sys(err, "fchdir", NULL) : result;
}

static int run_command(const struct secret_entry *entry, const struct strv *agent_writable,
		       struct buf *out, struct error *err)
{
	struct strv env = custody_environment(agent_writable), argv = { 0 };
	struct buf input = { 0 };
	struct capture capture = { &env, &input, OUTPUT_LIMIT, COMMAND_WAIT_MS };
	const char *program =
		find_program(entry->by_shell ? "/bin/sh" : *entry->command.at, agent_writable, err);

	if (!program)
		return -1;
	strv_push(&argv, program);
	if (entry->by_shell)
		strv_add(&argv, "-c", *entry->command.at, NULL);
	for (size_t i = 1; i < entry->command.count; i++)
		strv_push(&argv, expanded(entry->command.at[i]));
	env_set(&env, "PWD", "/");
	if (entry->input)
		buf_printf(&input, "%s\n", entry->input);
	if (capture_in_root(&argv, &capture, err) < 0)
		return -1;
	*out = capture.out;
	return !capture.status
		       ? 0
		       : error_set(err,
				   "its command exited with %d; run it yourself to see why, "
				   "since its messages could quote the secret",
				   capture.status);
}

static int read_file(const char *path, const struct strv *agent_writable, struct buf *out,
		     struct error *err)
{
	const int found = carry_read(path, agent_writable, out, err);

	return found > 0 ? 0 : found < 0 ? -1 : error_set(err, "%s does not exist", path);
}

const char *source_find_key(const char *text, const char *key)
{
	const struct strv lines = strv_split(text, '\n');
	const char *value = NULL;

	strv_foreach(line, &lines) {
		const char *start = typed_skip_blanks(line),
			   *exported = text_after(start, "export ");
		const char *rest = text_after(exported ? exported : start, key);

		if (rest && *typed_skip_blanks(rest) == '=')
			value = text_unquote(typed_trim(typed_skip_blanks(rest) + 1));
	}
	return value;
}

const char *source_read(const struct secret_entry *entry, const struct strv *agent_writable,
			struct error *err)
{
	struct buf out = { 0 };

	if ((entry->file ? read_file(entry->file, agent_writable, &out, err)
			 : run_command(entry, agent_writable, &out, err)) < 0)
		return NULL;
	const char *text = buf_text(&out), *marked = text_after(text, BYTE_ORDER_MARK);

	if (strlen(text) != out.length) {
		error_set(err, "its source holds a NUL byte; save it as UTF-8 text");
		return NULL;
	}
	text = marked ? marked : text;
	const char *value = entry->key ? source_find_key(text, entry->key) : typed_trim(text);

	if (value && *value)
		return value;
	if (entry->key)
		error_set(err, "its source has no line %s=VALUE", entry->key);
	else
		error_set(err, "its source is empty");
	return NULL;
}
