/* A vendor's installation: which files it is made of. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "adapter/fingerprint.h"
#include "adapter/profile.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "sandbox/config/custody.h"

#define MODULES "node_modules"

enum { PACKAGE_LIMIT = 2000 };

struct install_search {
	const struct vendor *vendor;
	const char *workdir;
	struct installation *found;
	struct strv seen; /* Real packages and programs. */
};

static void add_outermost(struct strv *list, const char *path)
{
	if (!path_within_any(path, list))
		strv_push(list, path);
}

/* Adds `path` as it is spelled, so that its links are granted and checked too. NULL if not new. */
static const char *add_own(struct install_search *search, const char *path)
{
	const char *real = path_resolve(path, NULL);

	if (!real || search->seen.count >= PACKAGE_LIMIT)
		return NULL;
	add_outermost(&search->found->files, path);
	if (strv_has(&search->seen, real))
		return NULL;
	strv_push(&search->seen, real);
	add_outermost(&search->found->own, real);
	return real;
}

/* The npm package that a real path lies in, or NULL. */
static const char *package_of(const char *real)
{
	for (const char *at = path_parent(real); strcmp(at, "/") != 0; at = path_parent(at)) {
		const char *parent = path_parent(at);

		if (*path_name(parent) == '@')
			parent = path_parent(parent);
		if (text_equal(path_name(parent), MODULES) && *path_name(at) != '@')
			return path_exists(path_join(at, "package.json")) ? at : NULL;
	}
	return NULL;
}

/* Looks where Node would, since npm hoists a dependency or nests it as it sees fit. */
static const char *find_dependency(const char *package, const char *name)
{
	if (strstr(name, ".."))
		return NULL;
	for (const char *at = package;; at = path_parent(at)) {
		const char *path = path_join(at, mem_printf(MODULES "/%s", name));

		if (path_exists(path_join(path, "package.json")))
			return path;
		if (text_equal(at, "/"))
			return NULL;
	}
}

/* Adds a package with all that it depends on, and returns its version. */
static const char *add_package(struct install_search *search, const char *path)
{
	static const char *const kinds[] = { "dependencies", "optionalDependencies" };
	const char *real = add_own(search, path), *name;
	const char *text = real ? file_text(path_join(real, "package.json")) : NULL;
	auto_json *manifest = text ? json_loads(text, 0, NULL) : NULL;
	json_t *range;

	for (size_t i = 0; manifest && i < COUNT(kinds); i++)
		json_object_foreach(json_object_get(manifest, kinds[i]), name, range) {
			const char *dependency = find_dependency(real, name);

			if (dependency)
				add_package(search, dependency);
		}
	return fingerprint_version_in(json_text_at(manifest, "version"));
}

static struct strv split_words(const char *text, size_t length)
{
	char *copy = mem_ndup(text, length);

	for (char *at = copy; (at = strpbrk(at, "\t\r\n\"';"));)
		*at = ' ';
	return strv_split(copy, ' ');
}

static void add_interpreter(struct install_search *search, const char *script)
{
	const struct strv words = split_words(script, strcspn(script, "\n"));

	strv_foreach(word, &words) {
		if (*word == '-' || strchr(word, '='))
			continue;
		const char *program = path_search(word, getenv("PATH"), search->workdir);

		if (program)
			strv_push_once(&search->found->files, program);
		if (!text_equal(path_name(word), "env"))
			break;
	}
}

static void add_program(struct install_search *search, const char *path);

/* A Python program is all that is installed in the virtual environment whose bin holds `path`. */
static void add_environment(struct install_search *search, const char *path)
{
	const char *top = *path == '/' ? path_parent(path_parent(path)) : NULL;

	if (top && path_exists(path_join(top, "pyvenv.cfg")))
		add_own(search, path_join(top, "lib"));
}

/* The path in a shim's word, where a variable or a command that it starts with means "here". */
static const char *named_path(const char *shim, const char *word)
{
	const char *slash =
		strrchr(word, '}') ? strchr(strrchr(word, '}'), '/') : strchr(word, '/');

	if (!slash || !strchr("/$)", *word))
		return NULL;
	return *word == '/' && path_exists(word) ? word : path_join(path_parent(shim), slash + 1);
}

static bool is_interpreter(const char *word)
{
	static const char *const names[] = { "env",  "sh",   "bash", "node", "bun",
					     "deno", "ruby", "perl", NULL };

	return text_index(names, path_name(word)) >= 0 || text_after(path_name(word), "python");
}

/* Not a settings file, say, that is passed to one: what is found here becomes readable. */
static bool is_program(const char *real)
{
	static const char *const scripts[] = { ".js", ".mjs", ".cjs", ".ts",
					       ".py", ".rb",  ".sh",  NULL };

	return access(real, X_OK) == 0 || text_index(scripts, strrchr(real, '.')) >= 0;
}

/* What `exec` starts, past any interpreter, and whatever else has the vendor's name. */
static void add_named(struct install_search *search, const char *shim, const struct strv *words)
{
	bool starting = false;

	strv_foreach(word, words) {
		if (*word == '#')
			return;
		const char *path = named_path(shim, word);
		const char *real = path ? path_resolve(path, NULL) : NULL;
		const bool file = real && !path_is_directory(real);

		if (text_equal(word, "exec")) {
			starting = true;
		} else if (starting &&
			   (is_interpreter(word) || *word == '-' || strchr(word, '='))) {
			if (file && access(real, X_OK) == 0) {
				strv_push_once(&search->found->files, path);
				add_environment(search, path);
			}
		} else if (file && is_program(real) &&
			   (starting || vendor_owns(search->vendor, real) ||
			    vendor_owns(search->vendor, path))) {
			add_program(search, path);
			starting = false;
		} else if (*word != '$' || text_equal(word, "$@")) {
			starting = false;
		}
	}
}

/* A shell shim, such as pnpm's, names the vendor's real program: that is what must be covered. */
static void add_wrapped(struct install_search *search, const char *shim, const char *script)
{
	const struct strv lines = strv_split(script, '\n');
	const struct strv first = split_words(script, strcspn(script, "\n"));

	add_environment(search, shim);
	if (first.count)
		add_environment(search, *first.at);
	strv_foreach(line, &lines) {
		const struct strv words = split_words(line, strlen(line));

		add_named(search, shim, &words);
	}
}

static void add_program(struct install_search *search, const char *path)
{
	const char *real = path_resolve(path, NULL), *package = real ? package_of(real) : NULL;
	const char *version = package ? add_package(search, package) : NULL;
	const struct strv extras = profile_list(search->vendor->profile, "files");

	if (!real || !add_own(search, path))
		return;
	const char *script = file_script(real);

	if (version && !search->found->version)
		search->found->version = version;
	strv_foreach(extra, &extras) {
		const char *beside = path_resolve(path_join(path_parent(real), extra), NULL);

		if (beside)
			add_own(search, beside);
	}
	if (script)
		add_interpreter(search, script);
	if (script && !package)
		add_wrapped(search, real, script);
}

static int not_installed(const struct vendor *vendor, const char *word, struct error *err)
{
	const int errnum = errno;

	error_set(err, "%s: '%.200s' is %s; install it, or add its directory to PATH", vendor->name,
		  word, errnum == EACCES ? "not executable" : "not found");
	err->errnum = errnum;
	return -1;
}

int vendor_locate(const struct vendor *vendor, const char *word, const char *workdir,
		  struct installation *installation, struct error *err)
{
	struct install_search search = { vendor, workdir, installation };

	*installation = (struct installation){ 0 };
	if (vendor->helper || !word)
		word = vendor->helper ? dirs_helper(vendor->helper) : vendor->command;
	if (word) {
		installation->program = path_search(word, getenv("PATH"), workdir);
		if (!installation->program)
			return not_installed(vendor, word, err);
		add_program(&search, installation->program);
	}
	if (search.seen.count >= PACKAGE_LIMIT)
		return error_set(err, "%s is made of more than the limit of %d packages",
				 vendor->name, PACKAGE_LIMIT);
	installation->stamp = fingerprint_stamp(installation, err);
	if (!installation->stamp)
		return -1;
	if (vendor->helper || !word)
		installation->version = cordon_version;
	installation->version_stated = installation->version != NULL;
	if (!installation->version)
		installation->version = fingerprint_recall_version(installation);
	if (!installation->version)
		installation->version = VENDOR_VERSION_UNKNOWN;
	return 0;
}

int vendor_check_custody(const struct vendor *vendor, const struct installation *installation,
			 const struct strv *writable, struct error *err)
{
	const char *what = mem_printf("%s's installation", vendor->name);

	strv_foreach(file, &installation->files)
		if (custody_check(file, what, writable, err) < 0)
			return -1;
	/* The profile names the command line of a turn that has no file boundary. */
	return custody_check(vendor->profile->file, mem_printf("%s's profile", vendor->name), NULL,
			     err);
}
