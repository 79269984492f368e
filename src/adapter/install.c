/*
 * Finds the files that make up a vendor's installation: its program, npm packages, Python
 * environment and interpreter. Runs in the supervisor or a measurement worker.
 */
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
#include "sandbox/config/shims.h"

#define MODULES "node_modules"

enum { PACKAGE_LIMIT = 2000 };

struct install_search {
	const struct vendor *vendor;
	const char *workdir;
	struct installation *found;
	struct strv seen; /* The real paths of the packages and programs added so far. */
};

static void add_outermost(struct strv *list, const char *path)
{
	if (!path_within_any(path, list))
		strv_push(list, path);
}

/*
 * Adds `path` to the installation both resolved and as it is spelled, so that the links in it are
 * granted and checked too. Returns the real path, or NULL if it is missing or was already added.
 */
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

/* Returns the directory of the npm package that contains the real path `real`, or NULL. */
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

/* Searches each parent's node_modules as Node does, because npm may hoist or nest a dependency. */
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

/* Adds the interpreter that a script's "#!" line names, and `env` if the line goes through it. */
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

/*
 * If `path` is in the bin directory of a Python virtual environment, adds that environment's lib.
 */
static void add_environment(struct install_search *search, const char *path)
{
	const char *top = *path == '/' ? path_parent(path_parent(path)) : NULL;

	if (top && path_exists(path_join(top, "pyvenv.cfg")))
		add_own(search, path_join(top, "lib"));
}

/*
 * Returns the path that a word of a wrapper script names, or NULL. A leading variable or command
 * substitution, as in "$basedir/cli.js", is taken to mean the script's own directory.
 */
static const char *named_path(const char *wrapper, const char *word)
{
	const char *slash =
		strrchr(word, '}') ? strchr(strrchr(word, '}'), '/') : strchr(word, '/');

	if (!slash || !strchr("/$)", *word))
		return NULL;
	return *word == '/' && path_exists(word) ? word
						 : path_join(path_parent(wrapper), slash + 1);
}

static bool is_interpreter(const char *word)
{
	static const char *const names[] = { "env",  "sh",   "bash", "node", "bun",
					     "deno", "ruby", "perl", NULL };

	return text_index(names, path_name(word)) >= 0 || text_after(path_name(word), "python");
}

/*
 * Tells whether a file is executable or a script. The installation becomes readable in the run, so
 * a file that is merely passed to the program, such as a settings file, must not be added.
 */
static bool is_program(const char *real)
{
	static const char *const scripts[] = { ".js", ".mjs", ".cjs", ".ts",
					       ".py", ".rb",  ".sh",  NULL };

	return access(real, X_OK) == 0 || text_index(scripts, strrchr(real, '.')) >= 0;
}

/*
 * Scans one line of a wrapper script. Adds the program that `exec` starts, with any interpreter
 * before it, and any other program on the line that belongs to the vendor.
 */
static void add_named(struct install_search *search, const char *wrapper, const struct strv *words)
{
	bool starting = false;

	strv_foreach(word, words) {
		if (*word == '#')
			return;
		const char *path = named_path(wrapper, word);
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

/* A wrapper script, such as pnpm's, starts the vendor's real program, which must be added too. */
static void add_wrapped(struct install_search *search, const char *wrapper, const char *script)
{
	const struct strv lines = strv_split(script, '\n');
	const struct strv first = split_words(script, strcspn(script, "\n"));

	add_environment(search, wrapper);
	if (first.count)
		add_environment(search, *first.at);
	strv_foreach(line, &lines) {
		const struct strv words = split_words(line, strlen(line));

		add_named(search, wrapper, &words);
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
		installation->program = shims_search_past(word, getenv("PATH"), workdir);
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
	/*
	 * The profile is checked too, because it sets the command line of the unconfined control
	 * turn.
	 */
	strv_foreach(file, &vendor->files)
		if (custody_check(file, mem_printf("%s's profile", vendor->name), NULL, err) < 0)
			return -1;
	return 0;
}
