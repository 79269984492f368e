/*
 * Chooses the copies of the tools' settings. The variables that move a file, XDG_CONFIG_HOME among
 * them, do not pass, so a copy goes to its usual place in the run's home. Runs in the supervisor.
 */
#include "sandbox/home/tool_files.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/pem.h"
#include "base/text.h"
#include "sandbox/home/carry.h"
#include "sandbox/home/filter.h"

static const char *shown(const char *path)
{
	return path_abbreviate(path, dirs()->home);
}

static bool is_carried(const struct plan *plan, const char *name)
{
	list_foreach(file, &plan->carried)
		if (text_equal(file->path, name))
			return true;
	return false;
}

static bool is_hidden(const struct plan *plan, const char *real)
{
	list_foreach(entry, &plan->hidden) {
		const char *hidden = path_resolve(entry->text, NULL);

		if (hidden && path_within(real, hidden))
			return true;
	}
	return false;
}

static bool is_granted(const struct plan *plan, const char *real)
{
	return real && plan_shows(plan, real);
}

/* Only the certificates are copied, whatever else the file holds. */
static const char *carry_certificates(void *context, const char *written)
{
	struct plan *plan = context;
	const char *path =
		text_after(written, "~/") ? path_join(dirs()->home, written + 2) : written;
	const char *real = *path == '/' ? path_resolve(path, NULL) : NULL;
	struct buf bytes = { 0 };
	struct error ignored;

	if (is_granted(plan, real) && (path_is_directory(real) || text_equal(real, path))) {
		strv_push_once(&plan->certificate_files, real);
		return real;
	}
	if (!real || is_hidden(plan, real) ||
	    carry_read(path, &plan->agent_writable, &bytes, &ignored) <= 0)
		return NULL;
	struct carried_file copy = { .path = mem_printf(".local/run-certificates/%s.pem",
							digest_key(path)) };

	pem_copy_certificates(buf_text(&bytes), &copy.bytes);
	if (!copy.bytes.length)
		return NULL;
	strv_push_once(&plan->certificate_files, real);
	if (!is_carried(plan, copy.path))
		list_push(&plan->carried, copy);
	return path_join(plan->home, copy.path);
}

/* How to give the run the original at `path`. */
static const char *advice(const struct plan *plan, const struct tool_file *file, const char *path)
{
	const char *variable = file->place.variable;
	const char *how = mem_printf("--read %s", text_quote(path));

	if (variable && env_get(tool_caller_environment(), variable) && !file->place.beneath)
		how = mem_printf("%s --env %s", how, variable);
	else if (!plan->seat_at_home ||
		 !text_equal(path, path_join(dirs()->home, file->place.path)))
		return mem_printf("add what the run needs to %s",
				  path_join(plan->seat, file->place.path));
	return mem_printf("%s gives the run all of it, with any secrets", how);
}

/* A login made inside a run adds lines. They stay while the user's own lines are all there. */
static const char *keep_additions(const char *base, const char *in_seat, const char *original)
{
	const struct strv own = strv_split(in_seat, '\n'), wanted = strv_split(original, '\n');

	if (!text_equal(base, original) || own.count > CARRY_MERGE_LINE_LIMIT)
		return NULL;
	strv_foreach(line, &wanted)
		if (*line && !strv_has(&own, line))
			return NULL;
	return in_seat;
}

/*
 * If `key` holds npm's token for a host that has a --secret, writes it as a reference to that
 * variable, which npm expands, and returns true.
 */
static bool refer_to_secret(const struct plan *plan, const char *key, struct buf *out)
{
	const struct tool_login *chosen = NULL;

	list_foreach(login, &plan->tool_logins) {
		const char *rest = text_after(key, mem_printf("//%s", login->host));

		if (rest && (*rest == '/' || text_after(rest, ":443/")) &&
		    tool_matches("*:_authToken *:_auth", rest) &&
		    (!chosen || text_equal(login->key, key)))
			chosen = login;
	}
	if (chosen)
		buf_printf(out, "%s=${%s}\n", key, chosen->variable);
	return chosen != NULL;
}

static void carry_filtered(struct plan *plan, const struct tool_file *file, const char *path,
			   const char *name)
{
	struct filter filter = { file, carry_certificates, .context = plan };
	const char *how = advice(plan, file, path);
	struct buf bytes = { 0 };
	struct error err = { 0 };
	const int found = carry_read(path, &plan->agent_writable, &bytes, &err);

	if (found < 0)
		plan_leave_out(plan, shown(path), mem_dup(err.text), true);
	if (found <= 0)
		return;
	if (!filter_run(&filter, &bytes)) {
		plan_leave_out(
			plan, shown(path),
			mem_printf("cordon cannot tell its secrets from its settings; %s", how),
			true);
		return;
	}
	strv_foreach(key, &filter.stripped)
		plan_leave_out(plan, mem_printf("the login in %s in %s", key, shown(path)), how,
			       true);
	strv_foreach(key, &filter.dropped)
		if (file->syntax != SYNTAX_PAIRS || !refer_to_secret(plan, key, &filter.out))
			plan_leave_out(
				plan, mem_printf("%s in %s", key, shown(path)),
				tool_matches("//*:_authToken //*:_auth", key)
					? "`cordon setup` or --secret lets npm use it, and the run "
					  "never holds it"
					: mem_printf("not known to be free of secrets; %s", how),
				true);
	if (filter.out.length)
		list_push(&plan->carried,
			  (struct carried_file){ .path = name,
						 .bytes = filter.out,
						 .merge = file->syntax == SYNTAX_PAIRS
								  ? carry_join_lines
								  : keep_additions });
}

static void carry_file(struct plan *plan, const struct tool_file *file, const char *path)
{
	struct error err = { 0 };
	const char *real = path_resolve(path, NULL);

	if (!real) {
		if (!errno_means_absent(errno) && error_sys(&err, "open", path) < 0)
			plan_leave_out(plan, shown(path), mem_dup(err.text), true);
		return;
	}
	/* If the user passed a variable that moves the file, the run looks there. */
	const char *wanted = tool_locate(&file->place, &plan->env, plan->home);
	const char *name = text_after(wanted, mem_printf("%s/", plan->home));

	if (is_hidden(plan, real) || (name && is_carried(plan, name)) ||
	    (is_granted(plan, real) && text_equal(path_resolve(wanted, NULL), real)))
		return;
	if (file->syntax == SYNTAX_PRIVATE)
		plan_leave_out(plan, shown(path),
			       mem_printf("it may hold credentials; %s", advice(plan, file, path)),
			       true);
	else if (!name || strstr(name, ".."))
		plan_leave_out(
			plan, shown(path),
			mem_printf("a variable moves it out of the run's home; --read %s gives "
				   "the run all of it, with any secrets",
				   text_quote(path)),
			true);
	else
		carry_filtered(plan, file, path, name);
}

/* A Python statement that adds `directory` to the module path. */
static const char *site_statement(const char *directory)
{
	struct buf out = { 0 };

	buf_puts(&out, "import os, site; site.addsitedir(os.fsdecode(b'");
	for (const unsigned char *at = (const unsigned char *)directory; *at; at++)
		buf_printf(&out, isalnum(*at) || strchr("/._-", *at) ? "%c" : "\\x%02x", *at);
	buf_puts(&out, "'))\n");
	return buf_text(&out);
}

/*
 * Python has one directory for the user's packages. A .pth file there adds those that were
 * installed outside and, if the base was moved, those that runs had installed before then.
 */
static void link_user_packages(struct plan *plan, const struct strv *caller)
{
	const char *outside = tool_locate(&tool_python_user_base, caller, dirs()->home);
	const char *usual = path_join(plan->home, tool_python_user_base.path);
	const char *base = tool_locate(&tool_python_user_base, &plan->env, plan->home);
	const struct strv earlier = tool_python_sites(path_join(plan->seat, ".local"));
	const bool moved = !text_equal(base, usual);
	struct strv sites = tool_python_sites(outside);

	if (plan_env_was_asked(plan, tool_python_user_base.variable))
		return;
	strv_foreach(site, &earlier)
		strv_push_once(&sites, site);
	strv_foreach(site, &sites) {
		const char *theirs = path_join(outside, site);
		struct carried_file file = { .path = mem_printf("%s/%s/cordon-user.pth",
								base + strlen(plan->home) + 1,
								site) };

		if (moved && strv_has(&earlier, site))
			buf_puts(&file.bytes, site_statement(path_join(usual, site)));
		if (is_granted(plan, path_resolve(theirs, NULL)) && !text_equal(outside, base))
			buf_puts(&file.bytes, site_statement(theirs));
		if (file.bytes.length)
			list_push(&plan->carried, file);
	}
}

/* Carries the files that one of the caller's variables moves, or else the others. */
static void carry_tool(struct plan *plan, const struct known_tool *tool, const struct strv *caller,
		       bool moved)
{
	for (const struct tool_file *file = tool->files; file->place.path; file++)
		if (moved == (file->place.variable && env_get(caller, file->place.variable)))
			carry_file(plan, file, tool_locate(&file->place, caller, dirs()->home));
}

void tool_files_carry(struct plan *plan)
{
	const struct strv *caller = tool_caller_environment();

	for (const struct known_tool *tool = known_tools; tool->name; tool++) {
		/* Of two files for one place, the first is carried. */
		carry_tool(plan, tool, caller, true);
		carry_tool(plan, tool, caller, false);
	}
	link_user_packages(plan, caller);
}
