/*
 * Runs podman or docker and reads its JSON answers. Runs in the supervisor, outside any boundary.
 */
#include "sandbox/confine/container_engine.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/host.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"
#include "sandbox/config/custody.h"

enum { OUTPUT_LIMIT = 4 << 20, MESSAGE_LIMIT = 400, NAME_LIMIT = 400, DIGEST_LENGTH = 64 };

#define HEX "0123456789abcdef"

/* The engines in order of preference, each with what can point it at another machine. */
static const struct program {
	const char *name, *variable;
	bool has_contexts;
} programs[] = { { "podman", "CONTAINER_HOST", false }, { "docker", "DOCKER_HOST", true } };

const char *engine_call(const struct engine *engine, const struct strv *arguments,
			int64_t timeout_ms, struct error *err)
{
	struct capture call = { &engine->env, .limit = OUTPUT_LIMIT, .timeout_ms = timeout_ms };
	struct strv argv = { 0 };

	strv_push(&argv, engine->program);
	strv_extend(&argv, arguments);
	if (process_capture(&argv, &call, err) < 0)
		return NULL;
	if (call.status == 0)
		return buf_text(&call.out);
	const struct strv lines = strv_split(buf_text(&call.errors), '\n');
	const char *message = mem_printf("status %d", call.status);

	/*
	 * Report the last line, since warnings come first. Skip Docker's closing hint about --help.
	 */
	strv_foreach(line, &lines)
		if (!strstr(line, "--help'"))
			message = line;
	/* Keep the end of a long line: in a chain of errors the cause comes last. */
	if (strlen(message) > MESSAGE_LIMIT)
		message = mem_printf("...%s", message + strlen(message) - MESSAGE_LIMIT);
	error_set(err, "%s %s: %s", path_name(engine->program), *arguments->at, message);
	return NULL;
}

static int read_podman(const json_t *info, struct engine *engine, struct error *err)
{
	const json_t *about = json_object_get(info, "host");
	const char *version = json_text_at(json_object_get(info, "version"), "Version");
	const struct strv controllers = json_to_strv(json_object_get(about, "cgroupControllers"));

	if (json_is_true(json_object_get(about, "serviceIsRemote")))
		return error_set(err, "podman is a remote client here; use a local podman");
	if (!json_is_true(json_object_get(json_object_get(about, "security"), "rootless")))
		return error_set(err, "podman runs as root here; use it rootless");
	engine->kind = ENGINE_PODMAN;
	engine->version = version ? mem_printf("podman %s", version) : "podman";
	engine->pids = strv_has(&controllers, "pids");
	engine->memory = strv_has(&controllers, "memory");
	return 0;
}

int engine_read_info(const json_t *info, struct engine *engine, struct error *err)
{
	const struct strv options = json_to_strv(json_object_get(info, "SecurityOptions"));
	const char *version = json_text_at(info, "ServerVersion");

	if (json_object_get(info, "host"))
		return read_podman(info, engine, err);
	if (!version || !*version)
		return error_set(err, "%s reaches no engine", path_name(engine->program));
	if (strv_has(&options, "name=rootless") || strv_has(&options, "name=userns"))
		return error_set(err, "this Docker remaps uids, so files would not stay yours; use "
				      "rootless podman");
	engine->kind = ENGINE_DOCKER;
	engine->version = mem_printf("docker %s", version);
	engine->pids = json_is_true(json_object_get(info, "PidsLimit"));
	engine->memory = json_is_true(json_object_get(info, "MemoryLimit"));
	return 0;
}

static json_t *call_for_json(const struct engine *engine, const struct strv *arguments,
			     struct error *err)
{
	const char *text = engine_call(engine, arguments, ENGINE_TIMEOUT_MS, err);
	json_t *answer = text ? json_loads(text, 0, NULL) : NULL;

	if (text && !answer)
		error_set(err, "%s %s printed no JSON", path_name(engine->program), *arguments->at);
	return answer;
}

/* Refuses an engine's address unless it is absent or a unix socket. `source` is what gave it. */
static int check_address(const char *address, const char *source, const char *fix,
			 struct error *err)
{
	if (!address || !*address || text_after(address, "unix://"))
		return 0;
	return error_refuse(err,
			    text_after(address, "ssh://") ? REFUSAL_CONTAINER_OVER_SSH
							  : REFUSAL_CONFINEMENT_UNAVAILABLE,
			    "%s names an engine on another machine, which cannot mount this "
			    "machine's files; %s",
			    source, fix);
}

/*
 * Returns the address of Docker's current context, which the client knows without connecting to it.
 * Returns NULL if there are no contexts, as when `docker` is really podman.
 */
static const char *context_address(const struct engine *engine)
{
	struct strv arguments = { 0 };
	struct error no_contexts;

	strv_add(&arguments, "context", "inspect", NULL);
	auto_json *contexts = call_for_json(engine, &arguments, &no_contexts);
	const json_t *endpoints = json_object_get(json_array_get(contexts, 0), "Endpoints");
	const char *address = json_text_at(json_object_get(endpoints, "docker"), "Host");

	return address ? mem_dup(address) : NULL;
}

static int try_program(struct engine *engine, const struct program *program, struct error *err)
{
	struct strv arguments = { 0 };

	if (check_address(getenv(program->variable), program->variable, "unset it", err) < 0)
		return -1;
	if (program->has_contexts &&
	    check_address(context_address(engine), "Docker's current context",
			  "set DOCKER_CONTEXT=default", err) < 0)
		return -1;
	strv_add(&arguments, "info", "--format", "{{json .}}", NULL);
	auto_json *info = call_for_json(engine, &arguments, err);

	return info ? engine_read_info(info, engine, err) : -1;
}

const struct engine *engine_find(const struct strv *agent_writable, struct error *err)
{
	static struct engine found;
	struct strv reasons = { 0 };

	if (host()->uid == 0) {
		error_refuse(
			err, REFUSAL_CONFINEMENT_UNAVAILABLE,
			"container: root's files cannot be mapped to an unprivileged user in a "
			"container; run cordon as an ordinary user");
		return NULL;
	}
	for (size_t i = 0; !found.program && i < COUNT(programs); i++) {
		struct error missing;
		/* An engine runs helper programs from PATH, unconfined. */
		struct engine engine = { .program = custody_find(programs[i].name, agent_writable,
								 &missing),
					 .env = custody_environment(agent_writable) };

		if (!engine.program)
			strv_push(&reasons, mem_dup(missing.text));
		else if (try_program(&engine, &programs[i], err) == 0)
			found = engine;
		else if (err->refusal != REFUSAL_NONE)
			return NULL;
		else
			strv_push(&reasons, mem_dup(err->text));
	}
	if (found.program)
		return &found;
	error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
		     "container: no engine answers (%s); install podman, or choose another "
		     "--confinement",
		     strv_join(&reasons, ". "));
	return NULL;
}

int engine_check_name(const char *name, struct error *err)
{
	const size_t length = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
					   "0123456789._-/:@");

	if (!length || length > NAME_LIMIT || name[length] || strchr("._-/:@", *name))
		return error_usage(err, "'%.200s' is not an image's name; write NAME[:TAG]", name);
	return 0;
}

int engine_image(const struct engine *engine, const char *name, struct image *image,
		 struct error *err)
{
	static struct image last;
	struct strv arguments = { 0 };

	if (text_equal(name, last.digest)) {
		*image = last;
		return 0;
	}
	if (engine_check_name(name, err) < 0)
		return -1;
	strv_add(&arguments, "image", "inspect", name, NULL);
	auto_json *answer = call_for_json(engine, &arguments, err);
	const json_t *about = json_array_get(answer, 0);
	const char *id = json_text_at(about, "Id");
	const char *label = json_text_at(
		json_object_get(json_object_get(about, "Config"), "Labels"), IMAGE_LABEL_DIGEST);

	if (id && text_after(id, "sha256:"))
		id = text_after(id, "sha256:");
	if (!id || strspn(id, HEX) != DIGEST_LENGTH || id[DIGEST_LENGTH])
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "container: %s has no image %s; pull it, or make one with "
				    "`cordon image build`",
				    path_name(engine->program), name);
	*image = last =
		(struct image){ mem_printf("sha256:%s", id), label ? mem_dup(label) : NULL };
	return 0;
}
