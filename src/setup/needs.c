/* Keeps wide paths and credentials out of what `cordon setup` offers. Runs in its process. */
#include "setup/needs.h"

#include <string.h>
#include <sys/stat.h>

#include "base/dirs.h"
#include "base/text.h"
#include "sandbox/config/secret.h"
#include "sandbox/config/writable.h"

/* Where credentials are kept, relative to the home. Nothing in or above these is offered. */
static const char *const credentials[] = {
	".ssh",
	".gnupg",
	".aws",
	".azure",
	".kube",
	".docker",
	".password-store",
	".pki",
	".mozilla",
	".terraform.d",
	".config/gcloud",
	".config/gh",
	".config/glab-cli",
	".config/op",
	".config/rclone",
	".config/sops",
	".config/github-copilot",
	".config/google-chrome",
	".config/chromium",
	".config/git/credentials",
	".m2/settings.xml",
	".local/share/keyrings",
	".local/share/opencode/auth.json",
	"Library/Keychains",
};

/* Trees of devices, sockets and other programs' temporary files. */
static const char *const volatile_trees[] = { "/dev", "/proc", "/run", "/sys", NULL };

static bool overlaps(const char *real, const char *other)
{
	const char *resolved = path_resolve_missing(other, NULL);

	if (!resolved)
		resolved = other;
	return path_within(real, resolved) || path_within(resolved, real);
}

/* Scripts are often named for what they check, such as block-secrets.sh, and hold no secret. */
static bool is_script(const char *real, const struct stat *status)
{
	static const char *const endings[] = { ".sh",  ".py", ".js", ".mjs",
					       ".cjs", ".ts", ".rb", NULL };

	return S_ISREG(status->st_mode) &&
	       ((status->st_mode & S_IXUSR) || text_index(endings, strrchr(real, '.')) >= 0);
}

static bool may_hold_credentials(const struct plan *plan, const char *real,
				 const struct stat *status)
{
	const char *name = path_name(real);

	for (size_t i = 0; i < COUNT(credentials); i++)
		if (overlaps(real, path_join(plan->real_home, credentials[i])))
			return true;
	/* The original of a carried file still has the secrets that were left out of the copy. */
	list_foreach(file, &plan->carried)
		if (overlaps(real, path_join(plan->real_home, file->path)))
			return true;
	if (is_script(real, status))
		return false;
	return secret_name_suggests(name) || text_after(name, ".env") || text_ends(name, ".env") ||
	       text_ends(name, ".pem") ||
	       (*name == '.' && text_equal(path_parent(real), plan->real_home));
}

/* A server's project often keeps its keys in a file at its top. Returns that name, or NULL. */
static const char *key_file_in(const char *directory)
{
	static const char *const usual[] = { ".env",	  ".env.local",	      ".envrc",
					     ".netrc",	  "credentials.json", "secrets.json",
					     "token.json" };

	for (size_t i = 0; i < COUNT(usual); i++)
		if (path_exists(path_join(directory, usual[i])))
			return usual[i];
	return NULL;
}

/* Returns why `need` must not be offered, or NULL. */
static const char *objection(const struct plan *plan, const char *need, const char *real,
			     const struct path_links *links)
{
	struct stat status;

	if (!real || stat(real, &status) < 0)
		return "it is missing on this machine";
	if (!text_equal(need, text_escape(need)))
		return "its name holds control characters";
	list_foreach(link, links)
		if (writable_may_have_made(link))
			return mem_printf("an agent could have made the link %s", link->path);
	if (path_within(plan->real_home, real))
		return "it holds your whole home";
	if (overlaps(real, dirs()->state) || overlaps(real, dirs()->config))
		return "it overlaps cordon's own files";
	list_foreach(hidden, &plan->hidden)
		if (overlaps(real, hidden->text))
			return mem_printf("%s hides it, or a part of it", hidden->origin.label);
	for (const char *const *tree = volatile_trees; *tree; tree++)
		if (path_within(real, *tree))
			return mem_printf("it lies in %s", *tree);
	if (!S_ISREG(status.st_mode) && (!S_ISDIR(status.st_mode) || (status.st_mode & S_IWOTH)))
		return "it is neither a plain file nor a directory of your own";
	if (key_file_in(real))
		return mem_printf(
			"its %s may hold credentials; to allow the rest, pass --read %s --hide %s",
			key_file_in(real), text_quote(real),
			text_quote(path_join(real, key_file_in(real))));
	return may_hold_credentials(plan, real, &status) ? "it may hold credentials" : NULL;
}

static bool is_readable(const struct plan *plan, const char *real, const struct path_links *links)
{
	list_foreach(link, links) {
		bool kept = plan_shows(plan, link->path);

		list_foreach(known, &plan->links)
			kept = kept || text_equal(known->path, link->path);
		if (!kept)
			return false;
	}
	return real && plan_shows(plan, real);
}

static bool is_carried(const struct plan *plan, const char *need)
{
	list_foreach(file, &plan->carried)
		if (text_equal(need, path_join(plan->home, file->path)))
			return true;
	return false;
}

void needs_sort(const struct plan *plan, const struct strv *needs, struct strv *offered,
		struct omissions *withheld)
{
	strv_foreach(written, needs) {
		struct path_links links = { 0 };
		const char *need = settings_absolute(written, dirs()->home);
		const char *real = path_resolve(need, &links);

		if (is_carried(plan, need) || is_readable(plan, real, &links))
			continue;
		const char *why = objection(plan, need, real, &links);

		if (why)
			list_push(withheld, (struct omission){ need, why });
		else
			strv_push_once(offered, need);
	}
}
