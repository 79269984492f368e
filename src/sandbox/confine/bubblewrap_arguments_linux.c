/*
 * Asks bwrap for the steps of sandbox/kernel/rootfs_linux.c, in the same order. Runs in the
 * supervisor and in the shim.
 */
#include "sandbox/confine/bubblewrap.h"

#include <string.h>
#include <sys/stat.h>

#include "base/host.h"
#include "sandbox/confine/entry_protocol.h"
#include "sandbox/confine/runtime.h"

static const char *const temporaries[] = { "/tmp", "/var/tmp", "/dev/shm" };

struct bwrap_arguments {
	const struct plan *plan;
	struct strv words, *files;
	struct strv parent_dirs; /* Directories that bwrap creates to hold a mount point. */
};

/*
 * --new-session is left out, because it would take the terminal from the command. The attack that
 * it prevents, TIOCSTI, is stopped by the seccomp filter.
 */
static void add_namespaces(struct bwrap_arguments *out)
{
	const struct boundary *boundary = &out->plan->boundary;

	strv_add(&out->words, "--unshare-user", "--unshare-pid", "--unshare-ipc", NULL);
	if (boundary_runtime_has_network(boundary))
		strv_push(&out->words, "--unshare-net");
	strv_add(&out->words, "--uid", mem_printf("%u", out->plan->identity.uid), "--gid",
		 mem_printf("%u", out->plan->identity.gid), "--cap-drop", "ALL", "--as-pid-1",
		 "--die-with-parent", NULL);
}

static void add_file(struct bwrap_arguments *out, const char *path, const char *text,
		     const char *mode)
{
	strv_push(out->files, text);
	strv_add(&out->words, "--perms", mode, "--ro-bind-data",
		 mem_printf("%zu", ENTRY_SOCKET_FD + out->files->count), path, NULL);
}

static void populate_dev_and_tmp(struct bwrap_arguments *out)
{
	strv_add(&out->words, "--proc", "/proc", "--dev", "/dev", NULL);
	strv_add(&out->words, "--perms", "1777", "--tmpfs", "/tmp", NULL);
	strv_add(&out->words, "--perms", "1777", "--tmpfs", "/dev/shm", NULL);
	/* When root starts it, bwrap runs inside cordon's own root directory, which has /var/tmp.
	 */
	if (!plan_rule_for(out->plan, "/var/tmp"))
		strv_add(&out->words, "--bind",
			 out->plan->identity.host_uid ? "/var/tmp" : out->plan->var_tmp, "/var/tmp",
			 NULL);
	add_file(out, HOST_RUN_FILE, out->plan->id, "0444");
	list_foreach(file, &out->plan->run_files)
		add_file(out, file->path, file->text, "0444");
}

/*
 * Notes the directories that bwrap will create above `path` in /tmp and its like. They are
 * made read-only later, because a file written there would be lost when the run ends.
 */
static void note_parent_dirs(struct bwrap_arguments *out, const char *path)
{
	for (size_t i = 0; i < COUNT(temporaries) && !plan_rule_above(out->plan, path); i++)
		for (const char *at = path_parent(path);
		     path_within(at, temporaries[i]) && strcmp(at, temporaries[i]) != 0;
		     at = path_parent(at))
			strv_push_once(&out->parent_dirs, at);
}

static void add_rule(struct bwrap_arguments *out, const struct rule *rule)
{
	const bool device = path_within(rule->path, "/dev") && !S_ISREG(rule->mode);

	note_parent_dirs(out, rule->path);
	/* When root starts it, bwrap runs inside cordon's own root directory, where the seat is in
	 * place. */
	if (rule->source)
		strv_add(&out->words, rule_is_writable(rule->source) ? "--bind" : "--ro-bind",
			 out->plan->identity.host_uid ? rule->path : rule->source->path, rule->path,
			 NULL);
	else if (rule_is_empty_directory(rule))
		strv_add(&out->words, "--tmpfs", rule->path, NULL);
	else if (rule->access == ACCESS_HIDE)
		add_file(out, rule->path, "", "0000");
	else if (rule_is_writable(rule))
		strv_add(&out->words, device ? "--dev-bind" : "--bind", rule->path, rule->path,
			 NULL);
	else
		strv_add(&out->words, "--ro-bind", rule->path, rule->path, NULL);
}

/* Whether init has made a link at `path`, in the /var/tmp that root's bwrap takes over. */
static bool is_made_by_init(const struct plan *plan, const char *path)
{
	return plan->identity.host_uid && path_within(path, "/var/tmp") &&
	       !plan_rule_above(plan, path);
}

static void add_grant(struct bwrap_arguments *out)
{
	const struct plan *plan = out->plan;
	struct strv linked = { 0 };

	list_foreach(rule, &plan->rules)
		add_rule(out, rule);
	list_foreach(link, &plan->links) {
		if (!plan_needs_mount_point(plan, link->path) ||
		    plan_is_in_seat(plan, link->path) || is_made_by_init(plan, link->path) ||
		    strv_has(&linked, link->path))
			continue;
		strv_push(&linked, link->path);
		note_parent_dirs(out, link->path);
		strv_add(&out->words, "--symlink", link->target, link->path, NULL);
	}
	list_foreach(injected, &plan->injected_files) {
		const char *real = path_resolve(injected->path, NULL);
		const struct rule *rule = real ? plan_rule_for(plan, real) : NULL;

		/*
		 * Inject a file only over a read-only path that exists. A path that the user hid or
		 * made writable is left alone.
		 */
		if (rule && rule->access == ACCESS_READ)
			add_file(out, real, injected->text, "0644");
	}
}

static void seal(struct bwrap_arguments *out)
{
	strv_foreach(directory, &out->parent_dirs)
		strv_add(&out->words, "--chmod", "0555", directory, NULL);
	list_foreach(rule, &out->plan->rules)
		if (rule_is_empty_directory(rule))
			strv_add(&out->words, "--remount-ro", rule->path, NULL);
	if (!plan_rule_for(out->plan, "/dev"))
		strv_add(&out->words, "--remount-ro", "/dev", NULL);
	strv_add(&out->words, "--remount-ro", "/", NULL);
}

struct strv bubblewrap_arguments(const struct plan *plan, const char *entry, struct strv *files)
{
	struct bwrap_arguments out = { plan, .files = files };

	add_namespaces(&out);
	populate_dev_and_tmp(&out);
	add_grant(&out);
	seal(&out);
	strv_add(&out.words, "--chdir", "/", "--", entry, NULL);
	return out.words;
}
