/*
 * The `container` confinement: podman or docker makes the boundary, and the image takes the place
 * of the host's system directories. Only pre_exec() runs in the shim; the rest runs in the
 * supervisor. The supervisor starts the engine, so that init never kills the engine's processes and
 * they can clean up however the run ends.
 */
#include <fcntl.h>
#include <mntent.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/confine/confine.h"
#include "sandbox/confine/container.h"
#include "sandbox/confine/entry_protocol.h"
#include "sandbox/confine/runtime.h"
#include "sandbox/kernel/cleanup.h"

enum { CONNECT_TIMEOUT_MS = 20000 };

#define DIRECTORY "containers"
#define CLEANUP_KIND "container"

struct container_state {
	struct container container;
	struct cleanup_record record;
	int entry_fd;
	/*
	 * The saved modes of the caller's terminal. A shim that is killed leaves the terminal raw,
	 * so cleanup() restores them.
	 */
	struct termios modes;
	bool modes_known;
};

static const char *directory_of(const char *id)
{
	return mem_printf("%s/" DIRECTORY "/%s", dirs()->state, id);
}

static struct strv host_mounts(void)
{
	FILE *table = setmntent("/proc/self/mounts", "re");
	struct strv mounts = { 0 };

	for (const struct mntent *each; table && (each = getmntent(table));)
		if (path_exists(each->mnt_dir))
			strv_push_once(&mounts, mem_dup(each->mnt_dir));
	if (table)
		endmntent(table);
	return mounts;
}

static void inject_file(struct plan *plan, const char *path, const char *text)
{
	if (!plan_rule_for(plan, path))
		list_push(&plan->injected_files, (struct text_file){ path, text });
}

/*
 * Replaces the plan's injected files, which were derived from the host's and do not suit an image.
 */
static void choose_injected_files(struct plan *plan)
{
	const struct identity *who = &plan->identity;

	plan->injected_files = (struct text_files){ 0 };
	inject_file(plan, "/etc/passwd",
		    mem_printf("%s:x:%u:%u::%s:/bin/sh\nroot:x:0:0::/root:/bin/sh\n", who->name,
			       who->uid, who->gid, strpbrk(plan->home, ":\n") ? "/" : plan->home));
	inject_file(plan, "/etc/group", mem_printf("%s:x:%u:\nroot:x:0:\n", who->name, who->gid));
	inject_file(plan, "/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n");
	if (plan->boundary.rung == RUNG_NETNS)
		inject_file(plan, "/etc/resolv.conf", "nameserver 127.0.0.1\n");
}

static void list_gaps(struct plan *plan)
{
	if (plan->boundary.rung != RUNG_NETNS)
		strv_push(&plan->gaps, "the host's abstract sockets are in reach");
	if (plan->links.count)
		strv_push(&plan->gaps, "links that lead to granted paths are not in the container; "
				       "use the real paths there");
	plan_set_env(plan, "PWD", plan->workdir, origin_cordon("working directory"));
}

static int check(const struct plan *plan, struct error *err)
{
	/*
	 * An engine passes paths on as JSON, which would turn a name that is not UTF-8 into a
	 * different path. A carriage return may not survive the CSV of --mount either.
	 */
	list_foreach(rule, &plan->rules)
		if (!text_equal(text_utf8(rule->path, strlen(rule->path)), rule->path) ||
		    strchr(rule->path, '\r'))
			return error_refuse(
				err, REFUSAL_RULE_UNENFORCEABLE,
				"an engine cannot mount %s, whose name is not UTF-8 text; "
				"rename it, or choose another --confinement",
				rule->path);
	if (!plan->image)
		return error_refuse(err, REFUSAL_CONFINEMENT_UNAVAILABLE,
				    "container: no image was named; pass --image");
	if (plan->port_fence)
		return error_refuse(
			err, REFUSAL_EGRESS_WALL_UNAVAILABLE,
			"a container that shares the host's network cannot be limited to "
			"one port; use --egress wall");
	return 0;
}

static int prepare_limits(struct plan *plan, const struct engine *engine, struct error *err)
{
	if (plan->limits.memory && !engine->memory)
		return error_refuse(
			err, REFUSAL_RULE_UNENFORCEABLE,
			"--max-memory needs the memory controller, which %s lacks here; "
			"drop the limit",
			path_name(engine->program));
	plan->limits.processes =
		plan->limits.processes ? plan->limits.processes : CONTAINER_PROCESSES;
	plan->limits.means = "engine";
	return 0;
}

static int prepare(struct plan *plan, void **state, struct error *err)
{
	const struct engine *engine =
		check(plan, err) < 0 ? NULL : engine_find(&plan->agent_writable, err);
	struct image image;

	if (!engine ||
	    custody_check(engine->program, "the container engine", &plan->agent_writable, err) <
		    0 ||
	    engine_image(engine, plan->image, &image, err) < 0 ||
	    prepare_limits(plan, engine, err) < 0 || runtime_drop_links(plan, err) < 0)
		return -1;
	plan->image = image.digest;
	choose_injected_files(plan);
	list_gaps(plan);
	struct container_state *self = mem_alloc(sizeof(*self));

	*state = self;
	self->entry_fd = -1;
	self->container = (struct container){ engine, directory_of(plan->id),
					      dirs_helper(ENTRY_PROGRAM), host_mounts() };
	const struct strv arguments = container_arguments(plan, &self->container);

	strv_push(&plan->prefix, engine->program);
	strv_extend(&plan->prefix, &arguments);
	return 0;
}

/* Removes the container and its directory on the host. Returns whether both are gone. */
static bool remove_container(const struct container_state *self, const char *id)
{
	struct strv arguments = { 0 };
	struct error ignored;

	strv_add(&arguments, "rm", "--force", NULL);
	if (self->container.engine->kind == ENGINE_PODMAN)
		strv_add(&arguments, "--ignore", "--time=0", NULL);
	strv_push(&arguments, container_name(id));
	return engine_call(self->container.engine, &arguments, ENGINE_TIMEOUT_MS, &ignored) &&
	       file_remove_tree(directory_of(id), &ignored) == 0;
}

/*
 * Removes the containers of cordons that died. A container that has started removes itself (--rm),
 * but one that was only created does not.
 */
static void sweep(const struct container_state *self)
{
	const struct cleanup_records abandoned = cleanup_records_abandoned();

	list_foreach(each, &abandoned)
		cleanup_record_close(each, text_ends(each->path, "." CLEANUP_KIND) &&
						   text_is_name(each->text) &&
						   remove_container(self, each->text));
}

static int create_empty(const char *path, bool directory, struct error *err)
{
	if (directory)
		return file_make_directories(path, err);
	return file_make_directories(path_parent(path), err) < 0
		       ? -1
		       : file_replace(path, "", 0, 0, err);
}

/*
 * Creates the empty files and directories that are mounted over hidden paths. They are mounted
 * read-only, so each must already hold a mount point for whatever is granted beneath it.
 */
static int make_covers(const struct container_state *self, const struct plan *plan,
		       struct error *err)
{
	list_foreach(rule, &plan->rules) {
		const struct rule *above = plan_rule_above(plan, rule->path);

		if (rule->access == ACCESS_HIDE && !rule->source &&
		    create_empty(container_cover(&self->container, plan, rule), S_ISDIR(rule->mode),
				 err) < 0)
			return -1;
		if (above && above->access == ACCESS_HIDE && !above->source &&
		    create_empty(mem_printf("%s%s", container_cover(&self->container, plan, above),
					    rule->path + strlen(above->path)),
				 S_ISDIR(rule->mode), err) < 0)
			return -1;
	}
	return 0;
}

static int make_files(const struct container_state *self, const struct plan *plan,
		      const char *shared, struct error *err)
{
	if (file_make_directories(shared, err) < 0 ||
	    file_replace(path_join(shared, path_name(HOST_RUN_FILE)), plan->id, strlen(plan->id),
			 0444, err) < 0)
		return -1;
	list_foreach(file, &plan->run_files) {
		const char *path =
			mem_printf("%s%s", shared, file->path + strlen(plan_run_directory(plan)));

		if (file_make_directories(path_parent(path), err) < 0 ||
		    file_replace(path, file->text, strlen(file->text), 0644, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < plan->injected_files.count; i++)
		if (file_replace(container_injected_file(&self->container, i),
				 plan->injected_files.at[i].text,
				 strlen(plan->injected_files.at[i].text), 0644, err) < 0)
			return -1;
	return make_covers(self, plan, err);
}

/*
 * Listens on cordon-entry's socket. Binds through /proc/self/fd, because sun_path holds only 107
 * bytes and the directory's path may be longer.
 */
static int listen_in(int directory, struct error *err)
{
	auto_close int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct sockaddr_un address = { AF_UNIX };

	(void)snprintf(address.sun_path, sizeof(address.sun_path),
		       "/proc/self/fd/%d/" CONTAINER_SOCKET, directory);
	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    listen(listener, 1) < 0)
		return error_sys(err, "bind", "the container's socket");
	return fd_take(&listener);
}

static int start(struct container_state *self, const struct plan *plan, const char *shared,
		 struct error *err)
{
	const struct strv arguments = { plan->prefix.at + 1, plan->prefix.count - 1 };
	auto_close int directory = open(shared, O_PATH | O_CLOEXEC);
	auto_close int listener = listen_in(directory, err);

	if (listener < 0 ||
	    !engine_call(self->container.engine, &arguments, ENGINE_TIMEOUT_MS, err))
		return -1;
	if (poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, CONNECT_TIMEOUT_MS) <= 0)
		return error_set(
			err, "the container did not connect to cordon; its engine must run on this "
			     "machine's own kernel");
	self->entry_fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	unlinkat(directory, CONTAINER_SOCKET, 0);
	return self->entry_fd < 0 ? error_sys(err, "accept", NULL) : 0;
}

static bool owns_terminal(void)
{
	return isatty(STDOUT_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

static int pre_fork(const struct plan *plan, void *state, struct error *err)
{
	struct container_state *self = state;
	const char *shared = path_join(self->container.directory, CONTAINER_SHARED);

	self->modes_known = owns_terminal() && tcgetattr(STDIN_FILENO, &self->modes) == 0;
	sweep(self);
	if (cleanup_record_create(plan->id, CLEANUP_KIND, plan->id, &self->record, err) < 0)
		return -1;
	return make_files(self, plan, shared, err) < 0 ? dirs_unwritable(err)
						       : start(self, plan, shared, err);
}

static void post_fork(const struct plan *plan, void *state)
{
	struct container_state *self = state;

	(void)plan;
	fd_close(&self->entry_fd);
}

static int entry_fd(const void *state)
{
	const struct container_state *self = state;

	return self->entry_fd;
}

static int pre_exec(const struct plan *plan, void *state, struct error *err)
{
	/* Root is refused a container, and git gets no private copies in one. */
	struct fd_list unused;

	return runtime_configure_entry(plan, entry_fd(state), &unused, err);
}

static void cleanup(const struct plan *plan, void *state)
{
	struct container_state *self = state;

	if (self->modes_known && owns_terminal())
		tcsetattr(STDIN_FILENO, TCSANOW, &self->modes);
	if (self->record.path)
		cleanup_record_close(&self->record, remove_container(self, plan->id));
}

static const char *runtime_version(const struct strv *writable)
{
	struct error ignored = { 0 };
	const struct engine *engine = engine_find(writable, &ignored);

	return engine ? engine->version : NULL;
}

const struct confinement_ops container_ops = {
	.prepare = prepare,
	.pre_fork = pre_fork,
	.post_fork = post_fork,
	.pre_exec = pre_exec,
	.cleanup = cleanup,
	.entry_fd = entry_fd,
	.runtime_version = runtime_version,
};
