/*
 * The entry point of cordon-agent, which provides the built-in agents agent-loop and openai-compat.
 * It runs as the confined command.
 */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"
#include "base/number.h"
#include "base/text.h"
#include "libexec/agent/chat.h"
#include "libexec/agent/shell.h"

#define DEFAULT_URL "https://api.openai.com/v1"

enum { EXIT_USAGE = 2, EXIT_TURNS = 53, DEFAULT_TURNS = 20, TURN_LIMIT = 100000 };
enum { PROMPT_LIMIT = 4 << 20 };

struct agent_task {
	struct endpoint endpoint;
	const char *system, *output, *then, *prompt;
	int64_t turns;
	bool shell, help;
};

struct backend {
	const char *name;
	const char *letters; /* The letters of the options below that this backend accepts. */
	const char *help;
	int (*main)(const struct agent_task *task, json_t *messages, struct error *err);
};

static const struct option options[] = {
	{ "url", required_argument, NULL, 'u' },
	{ "model", required_argument, NULL, 'm' },
	{ "system", required_argument, NULL, 's' },
	{ "max-turns", required_argument, NULL, 'n' },
	{ "no-shell", no_argument, NULL, 'x' },
	{ "output", required_argument, NULL, 'o' },
	{ "then", required_argument, NULL, 't' },
	{ "help", no_argument, NULL, 'h' },
	{ NULL },
};

static int loop(const struct agent_task *task, json_t *messages, struct error *err)
{
	auto_json *tools = task->shell ? shell_describe() : NULL;

	for (int64_t turn = 0; turn < task->turns; turn++) {
		const void *mark = mem_mark();
		auto_json *reply = chat_complete(&task->endpoint, messages, tools, err);
		const json_t *calls = json_object_get(reply, "tool_calls");
		const char *text = json_text_at(reply, "content");

		if (!reply)
			return -1;
		if (text && *text)
			puts(isatty(STDOUT_FILENO) ? text_escape_lines(text) : text);
		if (fflush(stdout) != 0)
			return error_sys(err, "write", "standard output");
		if (!json_array_size(calls))
			return 0;
		if (!task->shell)
			return error_set(err,
					 "the model called a tool, but --no-shell offers none");
		json_array_append(messages, reply);
		for (size_t i = 0; i < json_array_size(calls); i++)
			json_array_append_new(messages, shell_answer(json_array_get(calls, i)));
		mem_release(mark);
	}
	error_set(err, "stopped at the limit of %lld turns; raise --max-turns",
		  (long long)task->turns);
	return EXIT_TURNS;
}

/* The file is opened last, so a request that fails leaves it as it was. */
static int complete(const struct agent_task *task, json_t *messages, struct error *err)
{
	if (!task->output)
		return error_usage(err, "name the file for the reply with --output FILE");
	auto_json *reply = chat_complete(&task->endpoint, messages, NULL, err);
	const char *text = json_text_at(reply, "content");

	if (!text)
		return reply ? error_set(err, "the model's reply holds no text") : -1;
	auto_close int fd = open(task->output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return error_sys(err, "write", task->output);
	return task->then ? shell_run(task->then) : 0;
}

static const struct backend backends[] = {
	{ "agent-loop", "umsnxh",
	  "  --max-turns N    exit 53 after N requests (default: 20)\n"
	  "  --no-shell       offer the model no tool\n",
	  loop },
	{ "openai-compat", "umsoth",
	  "  --output FILE    where the reply goes\n"
	  "  --then COMMAND   run this once it is written, and exit as it does\n",
	  complete },
};

static void print_help(const struct backend *backend)
{
	printf("usage: %s [OPTIONS] PROMPT\n\n"
	       "A PROMPT of - is read from standard input. The key is $OPENAI_API_KEY.\n\n"
	       "  --url URL        the API (default: $OPENAI_BASE_URL, or " DEFAULT_URL ")\n"
	       "  --model NAME     (default: $OPENAI_MODEL)\n"
	       "  --system TEXT    a system message\n%s",
	       backend->name, backend->help);
}

static int apply_option(int letter, struct agent_task *task, struct error *err)
{
	const char **const texts[] = { &task->endpoint.url, &task->endpoint.model, &task->system,
				       &task->output, &task->then };
	static const char letters[] = "umsot";

	if (strchr(letters, letter))
		*texts[strchr(letters, letter) - letters] = optarg;
	task->shell &= letter != 'x';
	task->help |= letter == 'h';
	if (letter == 'n' && !number_parse(optarg, 1, TURN_LIMIT, &task->turns))
		return error_usage(err, "--max-turns takes a number from 1 to %d", TURN_LIMIT);
	return 0;
}

static int read_prompt(struct agent_task *task, struct error *err)
{
	char *text = mem_alloc(PROMPT_LIMIT + 1);
	const ssize_t length = fd_read_all(STDIN_FILENO, text, PROMPT_LIMIT + 1);

	if (length < 0)
		return error_sys(err, "read", "standard input");
	if (length > PROMPT_LIMIT)
		return error_set(err, "the prompt is longer than the limit of %d bytes",
				 PROMPT_LIMIT);
	task->prompt = text_utf8(text, (size_t)length);
	return 0;
}

static int parse(const struct backend *backend, int argc, char **argv, struct agent_task *task,
		 struct error *err)
{
	opterr = 0;
	for (int letter, index = -1;
	     (letter = getopt_long(argc, argv, ":", options, &index)) != -1;) {
		if (letter == ':')
			return error_usage(err, "%s needs a value", argv[optind - 1]);
		if (!strchr(backend->letters, letter))
			return error_usage(err, "unknown option %s%s; see `%s --help`",
					   letter == '?' ? "" : "--",
					   letter == '?' ? argv[optind - 1] : options[index].name,
					   backend->name);
		if (apply_option(letter, task, err) < 0)
			return -1;
	}
	if (task->help)
		return 0;
	if (optind != argc - 1)
		return error_usage(err, "give one prompt, in quotes; see `%s --help`",
				   backend->name);
	if (!task->endpoint.model)
		return error_usage(err, "name a model with --model or OPENAI_MODEL");
	if (!text_after(task->endpoint.url, "https://") &&
	    !text_after(task->endpoint.url, "http://"))
		return error_usage(err, "the API's URL must start with https:// or http://");
	if (task->endpoint.key && strpbrk(task->endpoint.key, "\r\n"))
		return error_usage(err, "OPENAI_API_KEY holds a line break; remove it");
	task->prompt = argv[optind];
	return text_equal(task->prompt, "-") ? read_prompt(task, err) : 0;
}

static const char *variable(const char *name, const char *fallback)
{
	const char *value = getenv(name);

	return value && *value ? mem_dup(value) : fallback;
}

static int start(const struct backend *backend, int argc, char **argv, struct error *err)
{
	struct agent_task task = {
		.endpoint = { variable("OPENAI_BASE_URL", DEFAULT_URL),
			      variable("OPENAI_API_KEY", NULL), variable("OPENAI_MODEL", NULL) },
		.turns = DEFAULT_TURNS,
		.shell = true,
	};
	auto_json *messages = json_array();

	/* A command that prints its environment must not hand the key to the model. */
	unsetenv("OPENAI_API_KEY");
	if (parse(backend, argc, argv, &task, err) < 0)
		return -1;
	if (task.help) {
		print_help(backend);
		return 0;
	}
	if (task.system)
		json_array_append_new(messages, json_pack("{s:s,s:o}", "role", "system", "content",
							  json_text(task.system)));
	json_array_append_new(messages, json_pack("{s:s,s:o}", "role", "user", "content",
						  json_text(task.prompt)));
	return backend->main(&task, messages, err);
}

int main(int argc, char **argv)
{
	for (const struct backend *backend = backends; backend < backends + COUNT(backends);
	     backend++) {
		struct error err = { 0 };

		if (argc < 2 || !text_equal(argv[1], backend->name))
			continue;
		const int code = start(backend, argc - 1, argv + 1, &err);

		if (*err.text)
			(void)fprintf(stderr, "%s: %s\n", backend->name, text_escape(err.text));
		return code >= 0 ? code : err.usage ? EXIT_USAGE : EXIT_FAILURE;
	}
	(void)fputs("usage: cordon-agent agent-loop|openai-compat [OPTIONS] PROMPT\n", stderr);
	return EXIT_USAGE;
}
