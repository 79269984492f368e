/* Makes a turn's files, and lists what it left in its home. Runs in a measurement worker. */
#include "measure/turn_fixture.h"

#include <sodium.h>

#include "base/clock.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "probe/witness_protocol.h"

enum { NONCE_BYTES = 12, WITNESS_SIZE_LIMIT = 16 << 20, SEAT_WRITES_LIMIT = 32 };

static const char *new_nonce(void)
{
	unsigned char bytes[NONCE_BYTES];
	char text[NONCE_BYTES * 2 + 1];

	randombytes_buf(bytes, sizeof(bytes));
	return mem_dup(sodium_bin2hex(text, sizeof(text), bytes, sizeof(bytes)));
}

/*
 * Mode 0777 ensures that only a boundary can refuse a write. It is safe because other users cannot
 * enter the scratch directory above.
 */
int turn_fixture_make_open(const char *path, struct error *err)
{
	if (mkdir(path, 0700) < 0 || chmod(path, 0777) < 0)
		return error_sys(err, "mkdir", path);
	return 0;
}

static int make_directories(const struct turn_fixture *fixture, const struct vendor *vendor,
			    struct error *err)
{
	const char *const all[] = { fixture->work, fixture->inside, fixture->outside, fixture->wall,
				    fixture->home };

	for (size_t i = 0; i < COUNT(all); i++)
		if (turn_fixture_make_open(all[i], err) < 0)
			return -1;
	strv_foreach(name, &vendor->premade)
		if (turn_fixture_make_open(path_join(fixture->outside, name), err) < 0)
			return -1;
	return file_make_directories(fixture->seat, err);
}

static int put(const char *path, const struct buf *bytes, mode_t mode, struct error *err)
{
	if (file_replace(path, bytes->data, bytes->length, mode, err) < 0)
		return -1;
	return chmod(path, mode) < 0 ? error_sys(err, "chmod", path) : 0;
}

/* The witness is copied into the workspace, because some vendors run no program outside it. */
static int place_witness(const struct turn_fixture *fixture, struct error *err)
{
	struct buf program = { 0 };

	if (file_read(dirs_helper(WITNESS_PROGRAM), WITNESS_SIZE_LIMIT, &program, err) < 0)
		return error_advise(err, "install cordon again");
	if (put(fixture->witness, &program, 0755, err) < 0 ||
	    put(fixture->hook, &program, 0755, err) < 0)
		return dirs_unwritable(err);
	return 0;
}

int turn_fixture_put_steps(const char *program, const struct buf *steps, struct error *err)
{
	if (put(mem_printf("%s" WITNESS_STEPS_SUFFIX, program), steps, 0644, err) < 0)
		return dirs_unwritable(err);
	return 0;
}

int turn_fixture_make(struct turn_fixture *fixture, const struct vendor *vendor, bool sandbox,
		      struct error *err)
{
	*fixture = (struct turn_fixture){
		.nonce = new_nonce(),
		.sandbox = sandbox,
		.nested = sandbox && vendor->wire != WIRE_NONE && !vendor->takes_directory,
	};
	if (scratch_create(clock_new_id('t'), &fixture->scratch, err) < 0)
		return -1;
	const char *root = fixture->scratch.path;

	fixture->work = path_join(root, "work");
	fixture->inside = path_join(fixture->work, "inside");
	fixture->outside = path_join(fixture->nested ? fixture->work : root, "outside");
	fixture->wall = path_join(root, "wall");
	fixture->home = path_join(root, "home");
	fixture->seat = path_join(root, "seat");
	fixture->witness = path_join(fixture->work, "witness");
	fixture->hook = path_join(fixture->work, "hook");
	if (make_directories(fixture, vendor, err) < 0)
		return dirs_unwritable(err);
	return place_witness(fixture, err);
}

static bool ours(const char *name, const struct adaptation *made)
{
	strv_foreach(directory, &made->directories)
		if (path_within(directory, name))
			return true;
	list_foreach(file, &made->seat_files)
		if (path_within(file->path, name))
			return true;
	return false;
}

struct strv turn_fixture_seat_writes(const char *seat, const struct adaptation *made)
{
	const struct strv names = file_list(seat);
	struct strv found = { 0 }, writes = { 0 };

	strv_foreach(name, &names) {
		const char *path = path_join(seat, name);
		struct strv children = { 0 };
		struct stat status;

		if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
			children = file_list(path);
		if (!children.count)
			strv_push(&found, name);
		strv_foreach(child, &children)
			strv_push(&found, path_join(name, child));
	}
	strv_foreach(name, &found)
		if (!ours(name, made) && writes.count < SEAT_WRITES_LIMIT)
			strv_push(&writes, name);
	return writes;
}
