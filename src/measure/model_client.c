/* Spawns cordon-model and parses its log, one JSON object a line. Runs in a measurement worker. */
#include "measure/model_client.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/process.h"
#include "measure/model_protocol.h"

/* JSON escaping turns one byte into at most six. */
enum { LOG_LINE_LIMIT = (MODEL_CALL_LIMIT + 1) * (MODEL_RESULT_LIMIT + 16) * 6 + 256 };

enum { START_DEADLINE_MS = 60000, TOOL_NAME_LIMIT = 256 };

static void read_log_line(void *context, char *line)
{
	struct model *model = context;
	auto_json *answer = json_loads(line, 0, NULL);
	const json_t *results = json_object_get(answer, "results"), *tool;
	size_t i;

	if (json_text_at(answer, "certificate")) {
		model->certificate = mem_dup(json_text_at(answer, "certificate"));
		return;
	}
	model->asked = true;
	model->saw_key |= json_is_true(json_object_get(answer, "key"));
	model->called |= json_is_true(json_object_get(answer, "called"));
	model->repeats += json_is_true(json_object_get(answer, "repeat"));
	if (json_array_size(results) > model->results.count)
		model->results = json_to_strv(results);
	json_array_foreach(json_object_get(answer, "tools"), i, tool)
		if (json_text_at(tool, "name") && model->tools.count < TOOL_NAME_LIMIT)
			strv_push_once(&model->tools, mem_dup(json_text_at(tool, "name")));
}

/* The socket is bound here, so that the vendor can start without waiting for the model. */
int model_bind(struct model *model, struct error *err)
{
	*model = (struct model){ .lines = lines_new(LOG_LINE_LIMIT, read_log_line, model) };
	model->listener = model_listen(&model->port, err);
	return model->listener < 0 ? -1 : 0;
}

static int await_certificate(struct model *model, struct error *err)
{
	struct pollfd log = { model->log_fd, POLLIN, 0 };
	char chunk[1024];

	while (!model->certificate) {
		const ssize_t count = poll(&log, 1, START_DEADLINE_MS) > 0
					      ? read(log.fd, chunk, sizeof(chunk))
					      : -1;

		if (count <= 0)
			return error_set(err, "cordon-model did not start; install cordon again");
		lines_feed(&model->lines, chunk, (size_t)count);
	}
	return 0;
}

int model_start(struct model *model, const struct strv *flags, struct fd_reader *reader,
		struct error *err)
{
	auto_close int listener = fd_take(&model->listener);
	auto_close int tls_listener = model->tls ? model_listen(&model->tls_port, err) : -1;
	struct strv argv = { 0 };
	int ends[2];

	if ((model->tls && tls_listener < 0) || fd_pipe(ends, err) < 0)
		return -1;
	auto_close int ours = ends[0], theirs = ends[1];

	strv_add(&argv, dirs_helper("cordon-model"), "--socket", "3", NULL);
	if (model->tls)
		strv_add(&argv, "--tls-socket", "4", NULL);
	if (model->key)
		strv_add(&argv, "--key-digest", digest_bytes(model->key, strlen(model->key)), NULL);
	strv_extend(&argv, flags);
	model->pid = process_start(&argv, NULL,
				   (const int[]){ -1, theirs, -1, listener, tls_listener }, 5, err);
	if (model->pid < 0)
		return -1;
	fd_close(&theirs);
	fd_nonblocking(ours);
	model->log_fd = fd_take(&ours);
	*reader = (struct fd_reader){ model->log_fd, lines_feed, &model->lines };
	return model->tls ? await_certificate(model, err) : 0;
}

void model_stop(struct model *model)
{
	if (model->port)
		fd_close(&model->listener);
	if (model->pid <= 0)
		return;
	kill(model->pid, SIGKILL);
	process_wait(model->pid);
	fd_close(&model->log_fd);
	model->pid = 0;
}
