/* Finds the configuration files, and keeps the records of trust. Runs in the supervisor. */
#include "sandbox/config/files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/document.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/cache.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"
#include "sandbox/config/sections.h"
#include "sandbox/config/worktree.h"
#include "sandbox/config/writable.h"

#define CONFIG_FILE "config.yaml"
/* The record of a worktree's file that was used on its checkout's trust. It approves nothing. */
#define INHERITED "inherited\n"

/* The same name with the other usual extension: config.yml for config.yaml. */
static const char *other_spelling(const char *file)
{
	return mem_printf("%.*s.%s", (int)(strrchr(file, '.') - file), file,
			  text_ends(file, ".yml") ? "yaml" : "yml");
}

/* `file`, or its other spelling if only that one is there. */
static const char *spelling_in_use(const char *file)
{
	return !path_may_exist(file) && path_may_exist(other_spelling(file)) ? other_spelling(file)
									     : file;
}

static int check_one_spelling(const char *file, struct error *err)
{
	if (path_may_exist(file) && path_may_exist(other_spelling(file)))
		return error_set(err, "both %s and %s exist, and cordon reads only one; merge them",
				 file, other_spelling(file));
	return 0;
}

static int add_file(struct settings *settings, enum origin_kind kind, const char *file,
		    struct error *err)
{
	struct buf text = { 0 };

	return file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0
		       ? -1
		       : sections_add(settings, &(struct config_source){ kind, file }, &text, err);
}

/* Adds config.yaml or config.yml, if `directory` has one. */
static int add_directory(struct settings *settings, enum origin_kind kind, const char *directory,
			 struct error *err)
{
	const char *file = spelling_in_use(path_join(directory, CONFIG_FILE));

	if (!path_may_exist(file))
		return 0;
	return check_one_spelling(file, err) < 0 ? -1 : add_file(settings, kind, file, err);
}

/* Whether the system's file may have a floor, once it has been read. */
static enum { FLOOR_NOT_READ, FLOOR_ABSENT, FLOOR_POSSIBLE } floor_state;

/* Nobody can tell that a file which cannot be read or parsed holds no floor. */
static int refuse_unread_floor(struct error *err)
{
	error_advise(err, "cordon cannot tell what this machine requires, so ask its administrator "
			  "to repair that");
	return error_as(err, REFUSAL_POLICY_FLOOR);
}

/* Reads the system's file and its floor. `*file` is set only if there is such a file. */
static int read_system_file(const char **file, struct buf *text, const struct floor **required,
			    struct error *err)
{
	const char *path = spelling_in_use(path_join(DIRS_SYSTEM_CONFIG, CONFIG_FILE));
	const struct node *root = NULL;

	floor_state = FLOOR_POSSIBLE;
	if (path_may_exist(path)) {
		*file = path;
		if (check_one_spelling(path, err) < 0 ||
		    file_read(path, DOCUMENT_SIZE_LIMIT, text, err) < 0 ||
		    !(root = document_parse(path, text, err)))
			return refuse_unread_floor(err);
	}
	const struct node *require = node_get(root, "require");

	if (!require)
		floor_state = FLOOR_ABSENT;
	else if (!(*required = floor_parse(require, err)))
		return refuse_unread_floor(err);
	return 0;
}

int config_read_floor(const struct floor **required, struct error *err)
{
	const char *file = NULL;
	struct buf text = { 0 };

	*required = NULL;
	return read_system_file(&file, &text, required, err);
}

bool config_may_have_floor(void)
{
	const struct floor *required;
	struct error unread;

	if (floor_state == FLOOR_NOT_READ)
		(void)config_read_floor(&required, &unread);
	return floor_state == FLOOR_POSSIBLE;
}

static int add_system_file(struct settings *settings, struct error *err)
{
	struct config_source source = { ORIGIN_SYSTEM_FILE };
	struct buf text = { 0 };

	if (read_system_file(&source.file, &text, &settings->floor, err) < 0)
		return -1;
	floor_raise_defaults(settings);
	/* An unknown key may be `require`, misspelt. */
	if (source.file && sections_add(settings, &source, &text, err) < 0)
		return strcasestr(buf_text(&text), "requir") ? refuse_unread_floor(err) : -1;
	return 0;
}

/* The user named the file, so it is obeyed. But a change to it may be an agent's, and is said once.
 */
static void note_if_changed(struct settings *settings, const char *real)
{
	const char *entry = mem_printf("config-%s", digest_key(real));
	struct buf nothing = { 0 };
	struct error ignored; /* Reading the file reports the same failure. */
	const char *digest = digest_file(real, &ignored);

	if (!digest || cache_load(entry, digest, &nothing))
		return;
	cache_store(entry, digest, &nothing);
	strv_push(&settings->notes, mem_printf("%s is new or has changed, and a run could have "
					       "written it, so check what it allows",
					       real));
}

/* Adds the file that --config names. */
static int add_named_file(struct settings *settings, const char *file, struct error *err)
{
	struct path_links links = { 0 };

	if (strcmp(file, "/dev/null") == 0)
		return 0;
	const char *real = path_resolve(file, &links);

	list_foreach(link, &links)
		if (writable_may_have_made(link))
			return error_refuse(
				err, REFUSAL_POLICY_UNTRUSTED,
				"--config %s leads through the link %s, which an earlier run could "
				"have made; name the file that you mean",
				file, link->path);
	if (real && writable_root_of(real))
		note_if_changed(settings, real);
	return add_file(settings, ORIGIN_USER, file, err);
}

const char *config_setup_file(void)
{
	return path_join(dirs()->config, "setup.yaml");
}

static int add_user_files(struct settings *settings, struct error *err)
{
	if (path_may_exist(config_setup_file()) &&
	    add_file(settings, ORIGIN_USER, config_setup_file(), err) < 0)
		return -1;
	return add_directory(settings, ORIGIN_USER, dirs()->config, err);
}

struct strv config_user_files(void)
{
	const char *file = path_join(dirs()->config, CONFIG_FILE);
	struct strv files = { 0 };

	strv_add(&files, file, other_spelling(file), config_setup_file(), NULL);
	return files;
}

static const char *trust_record(const char *file)
{
	return mem_printf("%s/trust/%s", dirs()->state, digest_bytes(file, strlen(file)));
}

/* The nearest trusted file at or above `workdir`, even if it has since been removed. */
static const char *nearest_trusted(const char *workdir)
{
	if (!path_may_exist(path_join(dirs()->state, "trust")))
		return NULL;
	for (const char *at = workdir;; at = path_parent(at)) {
		const char *file = path_join(at, CONFIG_WORKSPACE_FILE);

		if (path_may_exist(trust_record(file)))
			return file;
		if (path_may_exist(trust_record(other_spelling(file))))
			return other_spelling(file);
		if (strcmp(at, "/") == 0)
			return NULL;
	}
}

/* From a subdirectory, the file at the top of the repository still applies. */
static const char *nearest_in_repository(const char *workdir)
{
	const char *nearest = NULL;

	for (const char *at = workdir;; at = path_parent(at)) {
		const char *file = spelling_in_use(path_join(at, CONFIG_WORKSPACE_FILE));
		const bool top = path_exists(path_join(at, ".git"));

		if (!nearest && path_may_exist(file))
			nearest = file;
		if (top || (nearest && at == workdir))
			return nearest;
		if (strcmp(at, "/") == 0)
			return NULL;
	}
}

/*
 * A trusted file can hold restrictions, so it keeps governing even if an agent removes it or makes
 * a .git directory beneath it.
 */
const char *config_workspace_file(const char *workdir)
{
	const char *found = nearest_in_repository(workdir), *trusted = nearest_trusted(workdir);

	return !found || (trusted && strlen(trusted) > strlen(found)) ? trusted : found;
}

static const char *trust_text(const char *file, const struct buf *text)
{
	return mem_printf("%s %s\n", digest_bytes(text->data, text->length), file);
}

static bool is_trusted(const char *file, const struct buf *text)
{
	struct buf record = { 0 };
	struct error ignored;

	return file_read(trust_record(file), DOCUMENT_SIZE_LIMIT, &record, &ignored) == 0 &&
	       strcmp(buf_text(&record), trust_text(file, text)) == 0;
}

/* Finds the worktree that holds `file`, if its checkout has that file trusted with this text. */
static const struct worktree *find_trusted_twin(const char *file, const struct buf *text)
{
	const struct worktrees found = worktree_find(path_parent(file));

	list_foreach(worktree, &found)
		if (!worktree->doubt && is_trusted(worktree_original(worktree, file), text))
			return worktree;
	return NULL;
}

const char *config_trusted_twin(const char *file)
{
	struct buf text = { 0 };
	struct error ignored;
	const struct worktree *worktree = file_read(file, DOCUMENT_SIZE_LIMIT, &text, &ignored) == 0
						  ? find_trusted_twin(file, &text)
						  : NULL;

	return worktree ? worktree_original(worktree, file) : NULL;
}

/* Without a record, a run could shed the file's restrictions by removing it. */
static int remember_inherited(const char *file, struct error *err)
{
	if (file_replace(trust_record(file), INHERITED, strlen(INHERITED), 0600, err) < 0)
		return dirs_unwritable(err);
	return 0;
}

/*
 * The file is read once, so that the bytes checked against the trust record are the bytes that were
 * parsed.
 */
static int add_workspace_file(struct settings *settings, const char *file, struct error *err)
{
	const size_t before = settings->count;
	struct buf text = { 0 }, record = { 0 };
	const bool known = file_read(trust_record(file), DOCUMENT_SIZE_LIMIT, &record, err) == 0;

	if (known && !path_exists(file))
		return error_refuse(
			err, REFUSAL_POLICY_UNTRUSTED,
			"%s, which you trusted, is gone; put it back, or run `cordon trust "
			"--revoke` to do without it",
			file);
	if (check_one_spelling(file, err) < 0 ||
	    file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0)
		return -1;
	const bool trusted = known && strcmp(buf_text(&record), trust_text(file, &text)) == 0;
	const struct config_source source = { ORIGIN_WORKSPACE, file,
					      trusted ? NULL : find_trusted_twin(file, &text) };

	if (sections_add(settings, &source, &text, err) < 0)
		return -1;
	if (trusted || source.worktree)
		return known ? 0 : remember_inherited(file, err);
	/*
	 * A file that sets nothing needs no approval, unless it would take the place of a trusted
	 * file.
	 */
	if (settings->count == before && !nearest_trusted(path_parent(file)))
		return 0;
	return error_refuse(err, REFUSAL_POLICY_UNTRUSTED,
			    "%s %s, and it decides what a run may reach; read it, then run `cordon "
			    "trust`",
			    file,
			    known && !text_equal(buf_text(&record), INHERITED)
				    ? "has changed since you trusted it"
				    : "is not trusted");
}

int config_load(struct settings *settings, struct error *err)
{
	const char *named = settings_text(settings, &opt_config);
	const char *workdir = path_current(err);
	const char *shared = workdir ? config_workspace_file(workdir) : NULL;
	struct settings all = { .words = settings->words, .command = settings->command };

	if (!workdir || add_system_file(&all, err) < 0 ||
	    (named ? add_named_file(&all, named, err) : add_user_files(&all, err)) < 0 ||
	    (shared && add_workspace_file(&all, shared, err) < 0))
		return -1;
	list_foreach(flag, settings)
		list_push(&all, *flag);
	floor_add_hidden(&all, workdir);
	*settings = all;
	return 0;
}

int config_trust(const char *file, struct settings *asked, struct error *err)
{
	struct buf text = { 0 };

	if (file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0 ||
	    sections_add(asked, &(struct config_source){ ORIGIN_WORKSPACE, file }, &text, err) <
		    0 ||
	    !dirs_state("trust", err))
		return -1;
	const char *record = trust_text(file, &text);

	/* The file may have been renamed from its other spelling, which would then count as
	 * missing. */
	unlink(trust_record(other_spelling(file)));
	if (file_replace(trust_record(file), record, strlen(record), 0600, err) < 0)
		return dirs_unwritable(err);
	return 0;
}

int config_distrust(const char *file, struct error *err)
{
	if (unlink(trust_record(file)) < 0 && errno != ENOENT)
		return error_sys(err, "unlink", trust_record(file));
	return 0;
}

/*
 * This check only gives a clear message. What protects the outer cordon's state is that no run is
 * granted it.
 */
int config_check_outside_run(const char *verb, struct error *err)
{
	if (!host()->run)
		return 0;
	return error_refuse(err, REFUSAL_CONTROL_VERB_INSIDE_RUN,
			    "`cordon %s` changes what cordon trusts, and this is inside run %.32s; "
			    "run it outside",
			    verb, host()->run);
}
