/*
 * Carries the files that are copied as they are: instructions, what they import, and directories of
 * skills, commands and hooks. Runs in the supervisor.
 */
#include <fnmatch.h>
#include <string.h>

#include "adapter/carry.h"
#include "adapter/profile.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"

enum { ENTRY_LIMIT = 2000, BYTE_LIMIT = 32 << 20, DEPTH_LIMIT = 12, IMPORT_DEPTH_LIMIT = 5 };

/* The vendor or a tool makes these again. */
static const char *const skipped[] = { ".git", ".system", "__pycache__", ".DS_Store", NULL };
/* These are too large to copy, so they are offered as grants. */
static const char *const installed[] = { "node_modules", ".venv", "venv", NULL };

bool carry_is_private(const char *path)
{
	static const char *const patterns[] = {
		"*/.env",	  "*/.env.*",
		"*/.envrc",	  "*.env",
		"*.pem",	  "*.key",
		"*/id_rsa",	  "*/id_ed25519",
		"*/.ssh",	  "*/.aws",
		"*/.gnupg",	  "*/.netrc",
		"*/.npmrc",	  "*/.kube",
		"*/auth.json",	  "*/token*.json",
		"*/credentials",  "*credentials.json",
		"*/secrets.json", "*/.pgpass",
		"*/.pypirc",	  "*/.git-credentials",
	};
	static const char *const samples[] = { ".env.example", ".env.sample", ".env.template",
					       ".env.dist", NULL };

	if (text_index(samples, path_name(path)) >= 0)
		path = path_parent(path);
	for (size_t i = 0; i < COUNT(patterns); i++)
		if (fnmatch(patterns[i], path, FNM_LEADING_DIR) == 0)
			return true;
	return false;
}

static struct original original_at(const struct carrier *carrier, const char *name,
				   const char *path)
{
	return (struct original){ name, path, carry_shown(carrier, path) };
}

static bool is_full(const struct carrier *carrier)
{
	return carrier->taken.count >= ENTRY_LIMIT || carrier->bytes >= BYTE_LIMIT;
}

/* Returns where `path` leads if it is a link. Resolving every file's path would slow each launch.
 */
static const char *real_name(const char *path)
{
	struct stat status;
	const char *real = lstat(path, &status) == 0 && S_ISLNK(status.st_mode)
				   ? path_resolve(path, NULL)
				   : NULL;

	return real ? real : path;
}

/* Returns the text that was copied, or NULL. */
static const char *copy_file(struct carrier *carrier, const struct original *file)
{
	struct carried_file copy = { file->name };
	struct stat status;

	if (strv_has(&carrier->taken, file->name) || stat(file->path, &status) < 0)
		return NULL;
	strv_push(&carrier->taken, file->name);
	if (carry_is_private(real_name(file->path))) {
		carry_need(carrier, file->path, NULL, false);
		return NULL;
	}
	if (carry_read_original(carrier, file, &copy.bytes) <= 0)
		return NULL;
	if (carry_holds_secret(carrier, file, buf_text(&copy.bytes))) {
		carry_need(carrier, file->path, NULL, false);
		return NULL;
	}
	copy.executable = status.st_mode & S_IXUSR;
	carrier->bytes += copy.bytes.length;
	list_push(&carrier->out->carried, copy);
	return buf_text(&copy.bytes);
}

/* Names `file` if a run could have made a link on the way to it. What lies behind it is private. */
static bool refuse_link(struct carrier *carrier, const struct original *file)
{
	const char *link = carry_untrusted_link(carrier, file->path);

	if (link)
		carry_leave_out(
			carrier, file->shown,
			mem_printf("it leads through the link %s, which an agent could have made",
				   link));
	return link != NULL;
}

/*
 * Refuses the link `file` if it came with a cloned repository and leads out of that repository.
 * `file` is `depth` directories down in a carried tree. A repository that holds the whole tree, or
 * the home, is the user's own, and so are its links.
 */
static bool refuse_cloned_link(struct carrier *carrier, const struct original *file, int depth)
{
	const char *tree = path_parent(file->path), *repository = NULL;
	const char *at = path_resolve(tree, NULL);

	for (int i = 0; i < depth; i++)
		tree = path_parent(tree);
	tree = path_resolve(tree, NULL);
	for (; at && tree && !path_within(tree, at) && !path_within(carrier->home, at);
	     at = path_parent(at))
		if (path_exists(path_join(at, ".git")))
			repository = at;
	if (!repository || path_within(real_name(file->path), repository))
		return false;
	carry_leave_out(carrier, file->shown,
			mem_printf("it is a link out of the repository %s; put a copy in its place",
				   carry_shown(carrier, repository)));
	return true;
}

/* Returns false if a limit cut the copy short. The way to `tree` has been judged already. */
static bool copy_tree(struct carrier *carrier, const struct original *tree, int depth)
{
	struct strv names = { 0 };
	struct error err = { 0 };

	if (file_list_checked(tree->path, &names, &err) < 0)
		carry_leave_out(carrier, tree->shown, mem_dup(err.text));
	strv_foreach(name, &names) {
		const struct original entry = original_at(carrier, path_join(tree->name, name),
							  path_join(tree->path, name));

		if (is_full(carrier) || depth == DEPTH_LIMIT)
			return false;
		const char *real = real_name(entry.path);

		if (text_index(skipped, name) >= 0 ||
		    (!text_equal(real, entry.path) &&
		     (refuse_link(carrier, &entry) || refuse_cloned_link(carrier, &entry, depth))))
			continue;
		if (text_index(installed, name) >= 0) {
			carry_need(
				carrier, entry.path, NULL,
				!custody_is_exposed(entry.path, &carrier->request->agent_writable));
		} else if (path_is_directory(entry.path) && !carry_is_private(real)) {
			strv_push(&carrier->taken, entry.name);
			if (!copy_tree(carrier, &entry, depth + 1))
				return false;
		} else {
			(void)copy_file(carrier, &entry);
		}
	}
	return true;
}

/* Returns the Markdown files that `text` imports as @PATH. */
static struct strv imports_of(const char *text)
{
	struct strv imports = { 0 };

	for (const char *at = text; (at = strchr(at, '@')); at++) {
		if (at != text && !strchr(" \t\n", at[-1]))
			continue;
		const char *word = mem_ndup(at + 1, strcspn(at + 1, " \t\r\n,;)"));

		if (text_ends(word, ".md."))
			word = mem_ndup(word, strlen(word) - 1);
		if (text_ends(word, ".md"))
			strv_push_once(&imports, word);
	}
	return imports;
}

static void take_instructions(struct carrier *carrier, const struct original *file, bool trusted,
			      int depth);

/*
 * A file that a run could write may import only what that run could write too. One that came with
 * a repository may import only from its own directory. Both are judged by where their links lead.
 */
static bool may_import(const struct carrier *carrier, const char *importer, const char *path)
{
	const char *source = path_resolve(importer, NULL), *real = path_resolve(path, NULL);

	if (!source || !real)
		return false;
	const char *root = custody_exposed_root(source, &carrier->request->agent_writable);

	return path_within(real, root ? root : path_parent(source));
}

/* The user's own instructions, which are `trusted`, may import from anywhere. */
static void take_import(struct carrier *carrier, const struct original *importer, const char *word,
			bool trusted, int depth)
{
	const char *absolute = carry_expand(word), *directory = path_parent(importer->path);
	const char *path = path_normalise(absolute ? absolute : path_join(directory, word));
	/* A relative import starts from the copy, which may be elsewhere than the original. */
	const char *seen = absolute || !importer->name
				   ? path
				   : path_normalise(mem_printf("%s/%s/../%s", dirs()->home,
							       importer->name, word));
	const char *name = text_after(carry_shown(carrier, seen), "~/");
	const struct original file = original_at(carrier, importer->name ? name : NULL, path);

	if (depth < IMPORT_DEPTH_LIMIT && !is_full(carrier) &&
	    (trusted || may_import(carrier, importer->path, path)))
		take_instructions(carrier, &file, trusted, depth + 1);
	else
		carry_need(carrier, path, importer->shown, false);
}

/* Grants a file where it is, and returns its text. A link to anything but Markdown is not taken. */
static const char *grant_file(struct carrier *carrier, const struct original *file)
{
	const char *real = path_resolve(file->path, NULL);
	struct buf text = { 0 };

	if (!real || strv_has(&carrier->taken, file->path) || path_is_directory(real) ||
	    carry_is_granted(carrier->request, file->path))
		return NULL;
	strv_push(&carrier->taken, file->path);
	carry_need(carrier, file->path, NULL, false);
	if (!text_ends(real, ".md") || carry_read_original(carrier, file, &text) <= 0)
		return NULL;
	strv_push(&carrier->out->readable, file->path);
	return buf_text(&text);
}

/* A file with no `name` has no place in the run's home, and is granted. */
static void take_instructions(struct carrier *carrier, const struct original *file, bool trusted,
			      int depth)
{
	const char *text = file->name ? copy_file(carrier, file) : grant_file(carrier, file);
	const struct strv imports = imports_of(text ? text : "");

	trusted = trusted && imports.count &&
		  !custody_is_exposed(file->path, &carrier->request->agent_writable);
	strv_foreach(word, &imports)
		take_import(carrier, file, word, trusted, depth);
}

static void take_parents(struct carrier *carrier, const struct strv *names)
{
	for (const char *directory = carrier->request->workdir; directory[1];) {
		directory = path_parent(directory);
		const bool is_home = text_equal(directory, carrier->home);

		strv_foreach(name, names) {
			const struct original file = original_at(carrier, is_home ? name : NULL,
								 path_join(directory, name));

			take_instructions(carrier, &file, is_home, 0);
		}
	}
}

void carry_files(struct carrier *carrier)
{
	const struct node *carry = node_get(carrier->vendor->profile, "carry");
	const struct strv files = profile_list(carry, "files");
	const struct strv trees = profile_list(carry, "directories");
	const struct strv parents = profile_list(carry, "parents");

	strv_foreach(name, &files) {
		const struct original file = carry_locate(carrier, name);

		take_instructions(carrier, &file, true, 0);
	}
	take_parents(carrier, &parents);
	strv_foreach(name, &trees) {
		const struct original tree = carry_locate(carrier, name);

		if (refuse_link(carrier, &tree))
			continue;
		/* A granted directory is mounted over the copy. */
		if (!copy_tree(carrier, &tree, 0) && !carry_is_granted(carrier->request, tree.path))
			carry_leave_out(
				carrier, mem_printf("part of %s", tree.shown),
				mem_printf("cordon copies at most %d files and %d MiB, %d levels "
					   "deep; add --read %s",
					   ENTRY_LIMIT, BYTE_LIMIT >> 20, DEPTH_LIMIT,
					   text_quote(tree.path)));
	}
}
