/* Hashes an installation and caches the result. Runs in the supervisor or a measurement worker. */
#include "adapter/fingerprint.h"

#include <string.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* The cache in the state directory. It holds STAMP.digest and STAMP.version. */
#define CACHE_DIRECTORY "installations"
#define DIGITS "0123456789"

enum { DEPTH_LIMIT = 64, VERSION_LIMIT = 64 };

const char *fingerprint_version_in(const char *text)
{
	static const char *const platforms[] = { "-linux", "-darwin" };

	while (text && *(text += strcspn(text, DIGITS))) {
		const size_t digits = strspn(text, DIGITS);
		size_t length = strspn(text, DIGITS ".-+abcdefghijklmnopqrstuvwxyz");

		if (text[digits] != '.' || !strspn(text + digits + 1, DIGITS)) {
			text += digits;
			continue;
		}
		while (strchr(".-+", text[length - 1]))
			length--;
		char *version = mem_ndup(text, length < VERSION_LIMIT ? length : VERSION_LIMIT);

		for (size_t i = 0; i < COUNT(platforms); i++)
			if (strstr(version, platforms[i]))
				*strstr(version, platforms[i]) = '\0';
		return version;
	}
	return NULL;
}

struct walk {
	/* Returns the text that stands for one file in the listing, or NULL with `err` set. */
	const char *(*describe)(const char *path, const struct stat *status, struct error *err);
	struct buf listing;
	size_t count;
};

static int list_tree(struct walk *walk, const char *path, size_t root, int depth, struct error *err)
{
	struct stat status;

	if (++walk->count > VENDOR_FILE_LIMIT || depth > DEPTH_LIMIT)
		return error_set(err,
				 "%s: a vendor's installation may hold %d files, %d levels deep",
				 path, VENDOR_FILE_LIMIT, DEPTH_LIMIT);
	if (lstat(path, &status) < 0)
		return error_sys(err, "lstat", path);
	if (S_ISDIR(status.st_mode)) {
		const struct strv names = file_list(path);

		/* Python writes __pycache__ whenever it can, from files that are listed anyway. */
		strv_foreach(name, &names)
			if (!text_equal(name, "__pycache__") &&
			    list_tree(walk, path_join(path, name), root, depth + 1, err) < 0)
				return -1;
		return 0;
	}
	const char *description = walk->describe(path, &status, err);

	if (!description)
		return -1;
	buf_add(&walk->listing, path + root, strlen(path + root) + 1);
	buf_add(&walk->listing, description, strlen(description) + 1);
	return 0;
}

/*
 * Returns the digest of a listing of the installation's own files. Names in the listing are
 * relative to their tree, so that identical copies in two places have the same digest.
 */
static const char *walk_own(const struct installation *installation, struct walk walk,
			    struct error *err)
{
	strv_foreach(tree, &installation->own)
		if (list_tree(&walk, tree, strlen(tree), 0, err) < 0)
			return NULL;
	return digest_bytes(buf_text(&walk.listing), walk.listing.length);
}

static const char *describe_status(const char *path, const struct stat *status, struct error *err)
{
	(void)path;
	(void)err;
	return file_stamp(status);
}

static const char *describe_contents(const char *path, const struct stat *status, struct error *err)
{
	if (S_ISREG(status->st_mode))
		return digest_file(path, err);
	const size_t size = (size_t)status->st_size;
	char *target = mem_alloc(size + 1);

	return readlink(path, target, size) < 0 ? "special" : mem_printf("-> %s", target);
}

static const char *cache_read(const struct installation *installation, const char *what)
{
	const char *text = file_text(mem_printf("%s/" CACHE_DIRECTORY "/%s.%s", dirs()->state,
						installation->stamp, what));

	return text && *text ? text : NULL;
}

/* A failure to write is ignored, because the value can be computed again. */
static void cache_write(const struct installation *installation, const char *what, const char *text)
{
	struct error ignored;
	const char *directory = dirs_state(CACHE_DIRECTORY, &ignored);

	if (directory)
		(void)file_replace(mem_printf("%s/%s.%s", directory, installation->stamp, what),
				   text, strlen(text), 0600, &ignored);
}

const char *fingerprint_stamp(const struct installation *installation, struct error *err)
{
	return walk_own(installation, (struct walk){ describe_status }, err);
}

const char *fingerprint_recall_version(const struct installation *installation)
{
	return fingerprint_version_in(cache_read(installation, "version"));
}

const char *vendor_digest(const struct installation *installation, struct error *err)
{
	const char *digest = cache_read(installation, "digest");

	if (digest)
		return digest;
	/*
	 * If a file changes during this walk, its ctime changes too. The installation then has a
	 * new stamp, so a wrong digest that is cached under the old stamp is never read.
	 */
	digest = walk_own(installation, (struct walk){ describe_contents }, err);
	if (digest)
		cache_write(installation, "digest", digest);
	return digest;
}

void vendor_learn_version(struct installation *installation, const char *output)
{
	const char *version = fingerprint_version_in(output);

	if (!version)
		return;
	installation->version = version;
	cache_write(installation, "version", version);
}
