/*
 * The container engine: finds podman or docker, and asks what it can enforce and which images it
 * has. Runs in the supervisor.
 */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "base/process.h"

enum engine_kind { ENGINE_PODMAN, ENGINE_DOCKER };

struct engine {
	enum engine_kind kind; /* Decided by the output of `info`, and not by the program's name. */
	const char *program;
	const char *version; /* With its name, as in "podman 4.3.1". */
	struct strv env;   /* The caller's environment, with no agent-writable directory on PATH. */
	bool pids, memory; /* Whether the engine has these cgroup controllers. */
};

/*
 * Returns the first of podman and docker that lies outside `agent_writable` and answers `info`. The
 * result is cached for the life of the process. Otherwise returns NULL, refusing with
 * `confinement-unavailable` or `container-over-ssh`.
 */
const struct engine *engine_find(const struct strv *agent_writable, struct error *err);
/*
 * Fills `engine` from the output of `ENGINE info`. Fails for an engine that cannot be used: a
 * remote or rootful podman, or a Docker that remaps uids.
 */
int engine_read_info(const json_t *info, struct engine *engine, struct error *err);
/*
 * Runs the engine and returns its standard output. On failure returns NULL, with the last line of
 * the engine's standard error in `err`.
 */
const char *engine_call(const struct engine *engine, const struct strv *arguments,
			int64_t timeout_ms, struct error *err);

enum { ENGINE_TIMEOUT_MS = 120000 };

#define IMAGE_LABEL_VENDOR "cordon.vendor"
#define IMAGE_LABEL_DIGEST "cordon.vendor_digest"

struct image {
	const char *digest; /* "sha256:...", which every engine accepts as an image name. */
	/* The value of IMAGE_LABEL_DIGEST, or NULL: see vendor_digest(). */
	const char *vendor_digest;
};

/* Fails unless `name` has the form of an image name, so that no engine can read it as an option. */
int engine_check_name(const char *name, struct error *err);
/*
 * Looks up a local image, and never pulls. Refuses with `confinement-unavailable` if it is absent.
 */
int engine_image(const struct engine *engine, const char *name, struct image *image,
		 struct error *err);
