/* Adds a Linux system's trees and accounts to a plan. Runs in the supervisor. */
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host.h"
#include "base/text.h"
#include "sandbox/plan/builder.h"

enum {
	FIRST_HOST_UID = 1900000000, /* In the range that systemd documents as unused. */
	ORDINARY_ID = 1000,
	TABLE_LIMIT = 16 << 20,
};

static const char *const trees[] = {
	"/usr",
	"/bin",
	"/sbin",
	"/lib",
	"/lib32",
	"/lib64",
	"/libx32",
	"/etc",
	"/opt",
	"/sys",
	"/nix/store",
	"/gnu/store",
	"/var/lib/dpkg",
	"/var/lib/apt",
	"/var/cache/apt",
	"/etc/resolv.conf",
	NULL,
};

static void inject_file(struct plan_builder *builder, const char *path, const char *text)
{
	list_push(&builder->plan->injected_files, (struct text_file){ path, text });
}

/* The text of a file that every user may read, or NULL. */
static const char *public_text(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (status.st_mode & S_IROTH) ? file_text(path) : NULL;
}

/*
 * ssh rejects an included configuration file unless root or the user owns it, and in a user
 * namespace root's files appear to be nobody's. So the run gets copies of its own.
 */
static void adopt_ssh_configuration(struct plan_builder *builder)
{
	const struct strv names = file_list("/etc/ssh/ssh_config.d");
	struct strv paths = { 0 };

	strv_foreach(name, &names)
		strv_push(&paths, path_join("/etc/ssh/ssh_config.d", name));
	strv_push(&paths, "/etc/crypto-policies/back-ends/openssh.config");
	strv_foreach(path, &paths) {
		const char *text = public_text(path);

		if (text)
			inject_file(builder, path, mem_printf("%s\n", text));
	}
}

/*
 * Injects a copy of /etc/passwd or /etc/group in which one entry replaces every line that has its
 * name or its number.
 */
static void inject_account(struct plan_builder *builder, const char *path, const char *name,
			   unsigned int number, const char *rest)
{
	const char *id = mem_printf(":%u:", number);
	struct buf table = { 0 }, out = { 0 };
	struct error ignored;

	if (file_read(path, TABLE_LIMIT, &table, &ignored) < 0)
		return;
	buf_printf(&out, "%s:x%s%s\n", name, id, rest);
	for (const char *line = buf_text(&table); *line;) {
		const size_t length = strcspn(line, "\n"), first = strcspn(line, ":\n");
		const char *third = line[first] == ':' ? strchr(line + first + 1, ':') : NULL;
		const bool same_name = first == strlen(name) && text_after(line, name);
		const size_t whole = length + (line[length] ? 1 : 0);

		if (!same_name && !(third && text_after(third, id)))
			buf_add(&out, line, whole);
		line += whole;
	}
	inject_file(builder, path, buf_text(&out));
}

/*
 * /etc/profile may reset PATH, and counts on the user's own profile to extend it again. A run does
 * not have that file, so its copy of /etc/profile puts the inherited PATH back in front. A shell
 * that was started with a cleared environment has inherited none.
 */
static void keep_path_at_login(struct plan_builder *builder)
{
	const char *text = public_text("/etc/profile");

	if (text)
		inject_file(builder, "/etc/profile",
			    mem_printf("cordon_path=${" HOST_RUN_VARIABLE ":+$PATH}\n%s\n"
				       "case $PATH in \"${cordon_path-}\"*) ;; *) "
				       "PATH=$cordon_path:$PATH ;; esac\n"
				       "unset cordon_path\n",
				       text));
}

/* The account's own shell, if it is a real one that the run can execute. */
static const char *login_shell(const struct plan_builder *builder)
{
	static const char *const refusing[] = { "nologin", "false", NULL };
	const char *shell = builder->plan->identity.shell;
	const char *real = shell && *shell == '/' ? path_resolve(shell, NULL) : NULL;
	const bool usable = real && !strpbrk(shell, ":\n") &&
			    text_index(refusing, path_name(shell)) < 0 &&
			    rules_grant_already(builder, ACCESS_READ, real);

	return usable ? shell : "/bin/sh";
}

/* Tells the programs that depend on a part of the host how to do without it. */
static void adapt_programs(struct plan *plan)
{
	/* fakeroot ignores EPERM from chown(), but not the EINVAL that a user namespace gives. */
	environment_set_default(plan, "FAKEROOTDONTTRYCHOWN", "1");
	environment_point_at_temporary(plan);
}

void system_grant(struct plan_builder *builder)
{
	rules_add_system(builder, trees);
}

void system_inject_files(struct plan_builder *builder)
{
	const struct plan *plan = builder->plan;
	const struct identity *who = &plan->identity;

	if (!builder->request->scratch && plan->boundary.confinement != CONFINEMENT_NONE)
		adapt_programs(builder->plan);
	if (!plan_has_rootfs(plan))
		return;
	adopt_ssh_configuration(builder);
	keep_path_at_login(builder);
	/*
	 * The command's account is written out because a directory service such as LDAP is out of
	 * reach in a run. ssh takes the home directory from this file.
	 */
	inject_account(builder, "/etc/passwd", who->name, who->uid,
		       mem_printf("%u:%s:%s:%s", who->gid, who->name,
				  strpbrk(plan->home, ":\n") ? "/" : plan->home,
				  login_shell(builder)));
	if (who->gid != host()->gid)
		inject_account(builder, "/etc/group", who->name, who->gid, "");
}

int identity_choose(struct plan_builder *builder)
{
	const struct boundary *boundary = &builder->plan->boundary;
	struct identity *who = &builder->plan->identity;
	const bool confined = boundary->confinement != CONFINEMENT_NONE;
	const bool remapped = confined && (host()->root || boundary->isolation != ISOLATION_NONE);
	struct stat workspace;

	*who = (struct identity){ .uid = host()->uid, .gid = host()->gid };
	if (confined && host()->root) {
		who->host_uid = FIRST_HOST_UID + (uid_t)getpid();
		if (stat(builder->plan->workdir, &workspace) < 0)
			return error_sys(builder->err, "stat", builder->plan->workdir);
		who->uid = workspace.st_uid;
		who->gid = workspace.st_gid;
	}
	const struct passwd *user = getpwuid(who->uid);

	who->name = user ? mem_dup(user->pw_name) : "agent";
	who->shell = user && user->pw_shell ? mem_dup(user->pw_shell) : NULL;
	/*
	 * The command never has uid 0 inside. With it, execve() would grant capabilities, and with
	 * those dropped a vendor's bwrap cannot start.
	 */
	if (remapped && who->uid == 0)
		who->uid = ORDINARY_ID;
	if (remapped && who->gid == 0)
		who->gid = ORDINARY_ID;
	return 0;
}
