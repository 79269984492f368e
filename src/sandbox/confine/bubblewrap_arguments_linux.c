/* The same steps as rootfs_linux.c takes, in the same order, for bwrap to take. */
#include "sandbox/confine/bubblewrap.h"

#include <string.h>
#include <sys/stat.h>

#include "base/host.h"
#include "sandbox/confine/entry_protocol.h"
#include "sandbox/confine/runtime.h"

static const char *const temporaries[] = { "/tmp", "/var/tmp", "/dev/shm" };

struct rendering {
	const struct plan *plan;
	struct strv words, *files;
	struct strv passages; /* Directories that bwrap makes on the way to something. */
};

/* There is no --new-session: it would take the terminal away, and the filter stops TIOCSTI. */
static void add_namespaces(struct rendering *out)
{
	const struct boundary *boundary = &out->plan->boundary;

	strv_add(&out->words, "--unshare-user", "--unshare-pid", "--unshare-ipc", NULL);
	if (boundary_runtime_has_network(boundary))
		strv_push(&out->words, "--unshare-net");
	strv_add(&out->words, "--uid", mem_printf("%u", out->plan->identity.uid), "--gid",
		 mem_printf("%u", out->plan->identity.gid), "--cap-drop", "ALL", "--as-pid-1",
		 "--die-with-parent", NULL);
}

static void add_file(struct rendering *out, const char *path, const char *text, const char *mode)
{
	strv_push(out->files, text);
	strv_add(&out->words, "--perms", mode, "--ro-bind-data",
		 mem_printf("%zu", ENTRY_SOCKET_FD + out->files->count), path, NULL);
}

static void populate_dev_and_tmp(struct rendering *out)
{
	strv_add(&out->words, "--proc", "/proc", "--dev", "/dev", NULL);
	for (size_t i = 0; i < COUNT(temporaries); i++)
		strv_add(&out->words, "--perms", "1777", "--tmpfs", temporaries[i], NULL);
	add_file(out, HOST_RUN_FILE, out->plan->id, "0444");
}

/* Beneath a temporary directory these would take a write, and lose it. */
static void note_passages(struct rendering *out, const char *path)
{
	for (size_t i = 0; i < COUNT(temporaries) && !plan_rule_above(out->plan, path); i++)
		for (const char *at = path_parent(path);
		     path_within(at, temporaries[i]) && strcmp(at, temporaries[i]) != 0;
		     at = path_parent(at))
			strv_push_once(&out->passages, at);
}

static void add_rule(struct rendering *out, const struct rule *rule)
{
	const bool device = path_within(rule->path, "/dev") && !S_ISREG(rule->mode);

	note_passages(out, rule->path);
	if (rule->access == ACCESS_HIDE && S_ISDIR(rule->mode))
		strv_add(&out->words, "--tmpfs", rule->path, NULL);
	else if (rule->access == ACCESS_HIDE)
		add_file(out, rule->path, "", "0000");
	else if (rule_is_writable(rule))
		strv_add(&out->words, device ? "--dev-bind" : "--bind", rule->path, rule->path,
			 NULL);
	else
		strv_add(&out->words, "--ro-bind", rule->path, rule->path, NULL);
}

static void add_grant(struct rendering *out)
{
	const struct plan *plan = out->plan;
	struct strv linked = { 0 };

	list_foreach(rule, &plan->rules)
		add_rule(out, rule);
	list_foreach(link, &plan->links) {
		if (!plan_needs_mount_point(plan, link->path) || strv_has(&linked, link->path))
			continue;
		strv_push(&linked, link->path);
		note_passages(out, link->path);
		strv_add(&out->words, "--symlink", link->target, link->path, NULL);
	}
	list_foreach(inject_file, &plan->injected_files) {
		const char *real = path_resolve(inject_file->path, NULL);
		const struct rule *rule = real ? plan_rule_for(plan, real) : NULL;

		/* What the host lacks, or the user hid or may write, is left as it is. */
		if (rule && rule->access == ACCESS_READ)
			add_file(out, real, inject_file->text, "0644");
	}
}

static void seal(struct rendering *out)
{
	strv_foreach(passage, &out->passages)
		strv_add(&out->words, "--chmod", "0555", passage, NULL);
	list_foreach(rule, &out->plan->rules)
		if (rule->access == ACCESS_HIDE && S_ISDIR(rule->mode))
			strv_add(&out->words, "--remount-ro", rule->path, NULL);
	if (!plan_rule_for(out->plan, "/dev"))
		strv_add(&out->words, "--remount-ro", "/dev", NULL);
	strv_add(&out->words, "--remount-ro", "/", NULL);
}

struct strv bubblewrap_arguments(const struct plan *plan, const char *entry, struct strv *files)
{
	struct rendering out = { plan, .files = files };

	add_namespaces(&out);
	populate_dev_and_tmp(&out);
	add_grant(&out);
	seal(&out);
	strv_add(&out.words, "--chdir", "/", "--", entry, NULL);
	return out.words;
}
