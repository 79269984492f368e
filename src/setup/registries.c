/* Finds registries' hosts in what package managers print. Runs in the `cordon` process. */
#include "setup/registries.h"

#include <regex.h>
#include <string.h>

#include "base/dirs.h"
#include "base/path.h"
#include "base/process.h"
#include "base/progress.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/config/secret.h"
#include "sandbox/net/allowlist.h"

enum { ANSWER_WAIT_MS = 20000, ANSWER_SIZE_LIMIT = 1 << 20, REGISTRY_LIMIT = 64 };

#define PIP_FILES ".config/pip/pip.conf .pip/pip.conf"

static const struct question {
	const char *manager;
	const char *programs; /* The first of these that is installed is asked. */
	const char *arguments;
	const char
		*lines; /* A regular expression for the parts of the answer that hold registries. */
	const char *files; /* The manager's settings, relative to the home. */
} questions[] = {
	{ "npm", "npm", "config list --json", "^ *\"(@[^\"]*:)?registry\":.*", ".npmrc" },
	/* npm's JSON omits a URL that has a password, and its plain list omits the default. */
	{ "npm", "npm", "config list", "^(@[^ ]*:)?registry = .*", ".npmrc" },
	{ "pnpm", "pnpm", "config get registry", "^http.*", ".npmrc .config/pnpm/rc" },
	{ "yarn", "yarn", "config get registry", "^http.*", ".npmrc .yarnrc .yarnrc.yml" },
	/* Only pip's help gives the index that it uses when none is set. */
	{ "pip", "pip3 pip", "install --help", "Package Index \\(default[^)]*", PIP_FILES },
	{ "pip", "pip3 pip", "config list", "^[^=]*\\.(extra-)?index-url=.*", PIP_FILES },
	{ "cargo", "cargo", "-Zunstable-options config get",
	  "^(registries\\.[^=]*\\.index|source\\.[^=]*\\.registry) = .*",
	  ".cargo/config.toml .cargo/config" },
	{ "go", "go", "env GOPROXY", "^.*http.*", ".config/go/env" },
	{ "gem", "gem", "sources --list", "^http.*", ".gemrc" },
};

/* These keep a package manager from fetching or logging anything, and let cargo answer. */
static const char *const quiet_variables[] = {
	"npm_config_update_notifier=false",
	"npm_config_logs_max=0",
	"COREPACK_ENABLE_NETWORK=0",
	"PIP_DISABLE_PIP_VERSION_CHECK=1",
	"COLUMNS=1000",
	"RUSTC_BOOTSTRAP=1",
	"RUSTUP_AUTO_INSTALL=0",
	"GOTOOLCHAIN=local",
	"NO_COLOR=1",
};

/* Adds the registry at `url`, whose credentials have been removed. */
static void add_url(struct registries *found, const char *manager, const char *url)
{
	const char *authority = strstr(url, "://") + strlen("://");
	const char *host = mem_ndup(authority, strcspn(authority, "/?#"));
	const char *colon = strrchr(host, ':');
	const bool has_port = colon && !strchr(colon, ']');
	struct registry registry = { manager, &opt_allow_net, host };
	struct allow_list valid = { 0 };
	struct error ignored;

	/* An @ that is left belongs to a password with a slash in it, of which `host` is a part. */
	if (strchr(authority, '@') && has_port)
		return;
	if (strchr(host, '*') || allow_add(&valid, host, &ignored) < 0)
		return;
	const char *name = has_port ? mem_ndup(host, (size_t)(colon - host)) : host;

	if (text_index((const char *const[]){ "localhost", "127.0.0.1", "[::1]", NULL }, name) >=
	    0) {
		registry.opt = &opt_host_port;
		registry.value = has_port ? colon + 1 : text_after(url, "https") ? "443" : "80";
	}
	list_foreach(known, found)
		if (text_equal(known->value, registry.value))
			return;
	if (found->count < REGISTRY_LIMIT)
		list_push(found, registry);
}

static void add_urls(struct registries *found, const char *manager, const char *text)
{
	for (const char *at = secret_strip_urls(text); (at = strstr(at, "http"));) {
		const char *url = mem_ndup(at, strcspn(at, " \t\r\n\"',|\\"));

		if (text_after(url, "http://") || text_after(url, "https://"))
			add_url(found, manager, url);
		at += strlen(url);
	}
}

static void read_answer(struct registries *found, const struct question *question, const char *text)
{
	regex_t pattern;
	regmatch_t match;

	if (regcomp(&pattern, question->lines, REG_EXTENDED | REG_NEWLINE) != 0)
		return;
	while (regexec(&pattern, text, 1, &match, 0) == 0) {
		add_urls(found, question->manager,
			 mem_ndup(text + match.rm_so, (size_t)(match.rm_eo - match.rm_so)));
		text += match.rm_eo;
	}
	regfree(&pattern);
}

/* Returns why an installed package manager gave no answer, or NULL. */
static const char *ask(const struct question *question, const struct strv *agent_writable,
		       struct capture *answer)
{
	const struct strv programs = strv_split(question->programs, ' '),
			  arguments = strv_split(question->arguments, ' '),
			  files = strv_split(question->files, ' ');
	struct strv argv = { 0 };
	struct error err = { 0 };
	const char *program = NULL;

	strv_foreach(name, &programs)
		if (!program && !err.refusal)
			program = custody_find(name, agent_writable, &err);
	if (!program)
		return err.refusal ? mem_dup(err.text) : NULL;
	strv_foreach(file, &files) {
		const char *path = path_join(dirs()->home, file);

		if (path_exists(path) && custody_is_exposed(path, NULL))
			return mem_printf("an earlier run could write %s", path);
	}
	progress_step("asking %s for its registries", question->manager);
	strv_push(&argv, program);
	strv_extend(&argv, &arguments);
	if (process_capture(&argv, answer, &err) < 0)
		return mem_dup(err.text);
	/* Its error output is not shown, because that can quote a token. */
	return answer->status
		       ? mem_printf("`%s` exited with %d", text_command(&argv), answer->status)
		       : NULL;
}

void registries_ask(const struct strv *agent_writable, struct registries *found)
{
	struct strv env = custody_environment(agent_writable), failed = { 0 };
	struct error ignored;
	const char *workdir = path_current(&ignored);

	for (size_t i = 0; i < COUNT(quiet_variables); i++)
		env_put(&env, quiet_variables[i]);
	if (workdir) {
		env_set(&env, "PWD", workdir);
		env_set(&env, "npm_config_cache", path_join(workdir, "cache"));
	}
	for (size_t i = 0; i < COUNT(questions); i++) {
		const struct question *question = &questions[i];
		struct capture answer = { &env, NULL, ANSWER_SIZE_LIMIT, ANSWER_WAIT_MS };

		if (strv_has(&failed, question->manager))
			continue;
		const char *why = ask(question, agent_writable, &answer);

		if (!why) {
			read_answer(found, question, buf_text(&answer.out));
			continue;
		}
		strv_push(&failed, question->manager);
		list_push(&found->unasked, (struct omission){ question->manager, why });
	}
}
