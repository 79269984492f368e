/* Finds, creates and locks the stores that store.h describes. Runs in the `cordon` process. */
#include "sandbox/git/store.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/path.h"
#include "base/text.h"

#define STORES "git/1"

enum { LOCK_WAIT_MS = 30000, RECORD_LIMIT = 16 << 20, KEY_LENGTH = 32 };
enum { ABOUT_CHECKOUT, ABOUT_PATH, ABOUT_KIND, ABOUT_FIELDS };
enum { STATE_STAMP, STATE_DIGEST, STATE_TOLD, STATE_FIELDS };

static const char *key_of(const char *path)
{
	return mem_ndup(digest_bytes(path, strlen(path)), KEY_LENGTH);
}

const char *git_store_file(const struct git_store *store, const char *suffix)
{
	return mem_printf("%.*s%s", (int)(strlen(store->copy) - strlen("copy")), store->copy,
			  suffix);
}

const char *git_store_name(const struct git_store *store)
{
	return path_within(path_parent(store->path), store->checkout)
		       ? store->path + strlen(store->checkout) + 1
		       : store->path;
}

static int save_fields(const char *file, const struct strv *fields, struct error *err)
{
	struct buf bytes = { 0 };

	strv_foreach(field, fields)
		buf_add(&bytes, field, strlen(field) + 1);
	return file_replace(file, buf_text(&bytes), bytes.length, 0600, err);
}

static struct strv load_fields(const char *file)
{
	struct buf bytes = { 0 };
	struct error ignored;

	return file_read(file, RECORD_LIMIT, &bytes, &ignored) < 0 ? (struct strv){ 0 }
								   : strv_split_nul(&bytes);
}

static int create(const struct git_store *store, struct error *err)
{
	struct strv about = { 0 };

	strv_add(&about, store->checkout, store->path, store->hooks ? "hooks" : "config", NULL);
	if (file_make_directories(store->directory, err) < 0 ||
	    save_fields(git_store_file(store, "about"), &about, err) < 0)
		return -1;
	if (store->hooks)
		return file_make_directories(store->copy, err);
	auto_close int fd = open(store->copy, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);

	return fd < 0 ? error_sys(err, "open", store->copy) : 0;
}

int git_store_open(struct git_store *store, const char *path, bool hooks, const char *checkout,
		   const struct strv *agent_writable, struct error *err)
{
	const char *directory = mem_printf("%s/" STORES "/%s", dirs()->state, key_of(path));

	*store = (struct git_store){
		.path = path,
		.checkout = checkout,
		.hooks = hooks,
		.format = hooks ? &git_hooks_format : &git_settings_format,
		.directory = directory,
		.copy = mem_printf("%s/%s.copy", directory, key_of(checkout)),
		.tool = { agent_writable, path_join(directory, "draft") },
	};
	return path_exists(store->copy) || create(store, err) == 0 ? 0 : dirs_unwritable(err);
}

int git_store_find(const char *directory, const struct strv *agent_writable,
		   struct git_stores *stores, struct error *err)
{
	const char *top = path_join(dirs()->state, STORES);
	struct strv keys;

	if (file_list_checked(top, &keys, err) < 0)
		return -1;
	for (const char *at = directory; !stores->count && strcmp(at, "/") != 0;
	     at = path_parent(at)) {
		const char *checkout = key_of(at);

		strv_foreach(key, &keys) {
			const struct strv about =
				load_fields(mem_printf("%s/%s/%s.about", top, key, checkout));
			struct git_store store;

			if (about.count != ABOUT_FIELDS)
				continue;
			if (git_store_open(&store, about.at[ABOUT_PATH],
					   text_equal(about.at[ABOUT_KIND], "hooks"), at,
					   agent_writable, err) < 0)
				return -1;
			list_push(stores, store);
		}
	}
	return 0;
}

int git_store_lock(const struct git_store *store, struct error *err)
{
	auto_close int fd = open(store->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_sys(err, "open", store->directory);
	if (lock_wait(fd, LOCK_EX, LOCK_WAIT_MS) < 0)
		return error_sys(err, "lock", store->directory);
	return fd_take(&fd);
}

void git_store_load_state(struct git_store *store)
{
	const struct strv fields = load_fields(git_store_file(store, "state"));
	const bool whole = fields.count >= STATE_FIELDS;

	store->stamp = whole ? fields.at[STATE_STAMP] : "";
	store->digest = whole ? fields.at[STATE_DIGEST] : "";
	store->told = whole ? fields.at[STATE_TOLD] : "";
	store->held = (struct strv){ 0 };
	for (size_t i = STATE_FIELDS; i < fields.count; i++)
		strv_push(&store->held, fields.at[i]);
}

int git_store_save_state(const struct git_store *store, struct error *err)
{
	struct strv fields = { 0 };

	strv_add(&fields, store->stamp, store->digest, store->told, NULL);
	strv_extend(&fields, &store->held);
	return save_fields(git_store_file(store, "state"), &fields, err);
}

int git_store_open_users(const struct git_store *store, struct error *err)
{
	const char *file = path_join(store->directory, "users");
	const int fd = open(file, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	return fd < 0 ? error_sys(err, "open", file) : fd;
}

bool git_store_is_exposed(int users)
{
	char mark = '0';

	return pread(users, &mark, 1, 0) < 0 || mark != '0';
}

int git_store_expose(int users, struct error *err)
{
	return flock(users, LOCK_SH) < 0 || pwrite(users, "1", 1, 0) != 1
		       ? error_sys(err, "write", "the record of runs in this repository")
		       : 0;
}

void git_store_release(int users)
{
	/* If the mark stays, the next cordon only screens once more. */
	if (flock(users, LOCK_EX | LOCK_NB) == 0 && git_store_is_exposed(users))
		(void)!pwrite(users, "0", 1, 0);
	flock(users, LOCK_UN);
}
