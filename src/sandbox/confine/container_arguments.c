/* Builds the command line of `podman run` or `docker run`. Runs in the supervisor. */
#include "sandbox/confine/container.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "base/host.h"

#define INSIDE "/run/cordon"
#define ENTRY_INSIDE "/run/cordon-entry"

static const char *const common[] = {
	"run",
	"--detach",
	"--rm",
	"--pull=never",
	"--log-driver=none",
	"--no-healthcheck",
	"--read-only",
	"--cap-drop=ALL",
	"--security-opt=no-new-privileges",
	"--ipc=private",
	"--init=false",
	"--workdir=/",
	/* With labelling on, SELinux would need the workspace to be relabelled permanently. */
	"--security-opt=label=disable",
	NULL,
};

static const char *const podman[] = {
	"--userns=keep-id",
	"--pid=private",
	"--read-only-tmpfs=false",
	"--http-proxy=false",
	"--image-volume=ignore",
	"--systemd=false",
	"--no-hosts",
	/* An agent's own sandbox can mount a new /proc only if no part of this one is masked. */
	"--security-opt=unmask=/proc/*",
	NULL,
};

/* From podman 4.7, --read-only-tmpfs=false makes the engine's own /dev/shm read-only. */
static const char *const temporaries[] = { "/tmp", "/var/tmp", "/dev/shm" };

const char *container_name(const char *id)
{
	return mem_printf("cordon-%s", id);
}

const char *container_cover(const struct container *container, const struct plan *plan,
			    const struct rule *rule)
{
	return mem_printf("%s/cover-%td", container->directory, rule - plan->rules.at);
}

const char *container_injected_file(const struct container *container, size_t index)
{
	return mem_printf("%s/overlay-%zu", container->directory, index);
}

/* Appends KEY=PATH to a --mount option, quoted as CSV, which is how both engines parse it. */
static void add_field(struct buf *mount, const char *key, const char *path)
{
	const char *quote = strpbrk(path, ",\"\n") ? "\"" : "";

	buf_printf(mount, ",%s%s=", quote, key);
	for (; *path; path++)
		buf_add(mount, *path == '"' ? "\"\"" : path, *path == '"' ? 2 : 1);
	buf_puts(mount, quote);
}

static void add_mount(struct strv *words, const char *source, const char *target, bool writable)
{
	struct buf mount = { 0 };

	buf_puts(&mount, "--mount=type=bind");
	add_field(&mount, "source", source);
	add_field(&mount, "target", target);
	buf_puts(&mount, writable ? "" : ",readonly");
	strv_push(words, mount.data);
}

/* A rootless engine cannot raise the caller's hard limit, and fails if it is asked to. */
static int64_t within_hard_limit(int64_t processes)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_max < (rlim_t)processes
		       ? (int64_t)limit.rlim_max
		       : processes;
}

static void add_limits(struct strv *words, const struct plan *plan, const struct engine *engine)
{
	/* Add one for cordon-entry, which counts against the limit. */
	const int64_t processes =
		(plan->limits.processes ? plan->limits.processes : CONTAINER_PROCESSES) + 1;
	const int64_t possible = within_hard_limit(processes);

	if (engine->pids)
		strv_push(words, mem_printf("--pids-limit=%" PRId64, processes));
	else
		strv_push(words,
			  mem_printf("--ulimit=nproc=%" PRId64 ":%" PRId64, possible, possible));
	if (plan->limits.memory)
		strv_add(words, mem_printf("--memory=%" PRId64, plan->limits.memory),
			 mem_printf("--memory-swap=%" PRId64, plan->limits.memory), NULL);
}

static void add_grant(struct strv *words, const struct plan *plan,
		      const struct container *container)
{
	list_foreach(rule, &plan->rules) {
		const struct rule *mounted = rule_mounted(rule);

		add_mount(words,
			  mounted->access == ACCESS_HIDE ? container_cover(container, plan, rule)
							 : mounted->path,
			  rule->path, rule_is_writable(mounted));
	}
	/* An engine's "readonly" is not recursive, so mount each submount read-only as well. */
	strv_foreach(path, &container->mounts) {
		const struct rule *rule = plan_rule_for(plan, path);

		if (rule && !rule_is_writable(rule) && rule->access != ACCESS_HIDE &&
		    strcmp(rule->path, path) != 0)
			add_mount(words, path, path, false);
	}
}

static void add_tmp_and_cordon_files(struct strv *words, const struct plan *plan,
				     const struct container *container)
{
	for (size_t i = 0; i < COUNT(temporaries); i++)
		if (!plan_rule_for(plan, temporaries[i]))
			strv_push(words, mem_printf("--tmpfs=%s:rw,exec,nosuid,nodev,mode=1777",
						    temporaries[i]));
	add_mount(words, path_join(container->directory, CONTAINER_SHARED), INSIDE, false);
	add_mount(words, container->entry, ENTRY_INSIDE, false);
	for (size_t i = 0; i < plan->injected_files.count; i++)
		add_mount(words, container_injected_file(container, i),
			  plan->injected_files.at[i].path, false);
}

struct strv container_arguments(const struct plan *plan, const struct container *container)
{
	const bool isolated = plan->boundary.rung == RUNG_NETNS;
	struct strv words = { 0 };

	strv_add_array(&words, common);
	if (container->engine->kind == ENGINE_PODMAN)
		strv_add_array(&words, podman);
	strv_add(&words, mem_printf("--name=%s", container_name(plan->id)),
		 mem_printf("--label=" CONTAINER_LABEL "=%s", plan->id),
		 mem_printf("--user=%u:%u", plan->identity.uid, plan->identity.gid),
		 isolated ? "--network=none" : "--network=host", NULL);
	/*
	 * The door (the egress proxy) listens on low ports, and has no capability in a network
	 * namespace that the engine made, so the sysctl opens those ports. The host name is
	 * "localhost" because programs such as git look up their own, and that query must not reach
	 * the door.
	 */
	if (isolated)
		strv_add(&words, "--sysctl=net.ipv4.ip_unprivileged_port_start=0",
			 "--hostname=localhost", NULL);
	add_limits(&words, plan, container->engine);
	add_tmp_and_cordon_files(&words, plan, container);
	add_grant(&words, plan, container);
	strv_add(&words, "--entrypoint=" ENTRY_INSIDE, plan->image, INSIDE "/" CONTAINER_SOCKET,
		 NULL);
	return words;
}
