/* The container engine: which one answers, what it can enforce, and its images. */
#pragma once

#include <stdint.h>

#include "base/json.h"
#include "base/process.h"

enum engine_kind { ENGINE_PODMAN, ENGINE_DOCKER };

struct engine {
	enum engine_kind kind; /* By its answer, whatever the program is called. */
	const char *program;
	const char *version; /* With its name, as in "podman 4.3.1". */
	struct strv env;     /* The caller's, with only directories in custody on PATH. */
	bool pids, memory;   /* It has these cgroup controllers. */
};

/*
 * The first of podman and docker that lies outside `agent_writable` and answers, asked once a
 * process. Otherwise `confinement-unavailable`, or `container-over-ssh`.
 */
const struct engine *engine_find(const struct strv *agent_writable, struct error *err);
/* Fills in what `ENGINE info` said. Fails for an engine that cannot keep the caller's uid. */
int engine_read_info(const json_t *info, struct engine *engine, struct error *err);
/* Runs the engine and returns its output. A failure's text is the engine's last line. */
const char *engine_call(const struct engine *engine, const struct strv *arguments,
			int64_t timeout_ms, struct error *err);

enum { ENGINE_TIMEOUT_MS = 120000 };

#define IMAGE_LABEL_VENDOR "cordon.vendor"
#define IMAGE_LABEL_DIGEST "cordon.vendor_digest"

struct image {
	const char *digest;	   /* "sha256:...", which every engine takes as a name. */
	const char *vendor_digest; /* Its label, or NULL: see vendor_digest(). */
};

/* Whether `name` could be an image's, and so cannot be taken for an option. */
int engine_check_name(const char *name, struct error *err);
/* Looks for an image on this machine, and pulls none. Otherwise `confinement-unavailable`. */
int engine_image(const struct engine *engine, const char *name, struct image *image,
		 struct error *err);
