/* File and directory helpers, for any process. No read here blocks on a FIFO or lacks a limit. */
#pragma once

#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/*
 * Appends a regular file to `out`, and fails if it is longer than `limit` bytes. A missing file
 * sets `err->errnum` to ENOENT.
 */
int file_read(const char *path, size_t limit, struct buf *out, struct error *err);
/*
 * Returns the text of a file of at most 64 KiB without its final newlines, or NULL on any failure.
 */
const char *file_text(const char *path);
/* Returns up to 8 KiB of what follows "#!" in a script, or NULL for any other file. */
const char *file_script(const char *path);
/* The absolute path that a script's "#!" line starts with, or NULL. */
const char *file_interpreter(const char *path);
/* Writes to a file that exists, such as a kernel's control file. */
int file_put(const char *path, const char *text, struct error *err);
/* Creates or replaces `path` atomically, by renaming a temporary file over it. */
int file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
		 struct error *err);
/* As file_replace(), for `name` in the directory that is open as `directory`. -1 with errno. */
int file_replace_at(int directory, const char *name, const void *bytes, size_t length, mode_t mode);
/* Creates `path` and its missing parents with mode 0700, as `mkdir -p` does. */
int file_make_directories(const char *path, struct error *err);
/* Returns a directory's sorted names, without "." and "..". The list is empty on failure. */
struct strv file_list(const char *directory);
/* Does the same for the symbolic links, and for entries whose type readdir() does not give. */
struct strv file_list_links(const char *directory);
/* Fills `names` as file_list() does, but fails if the directory is there and cannot be read. */
int file_list_checked(const char *directory, struct strv *names, struct error *err);
/*
 * Removes a directory tree, even if its modes forbid that, and follows no symbolic link. A missing
 * `path` is not an error.
 */
int file_remove_tree(const char *path, struct error *err);
/*
 * Creates `path` and waits up to `timeout_ms` for an exclusive flock() on it. Returns a descriptor
 * that holds the lock until it is closed, or -1.
 */
int file_lock(const char *path, int timeout_ms, struct error *err);
/* Returns text that changes whenever the file does: its inode, size, mode, mtime and ctime. */
const char *file_stamp(const struct stat *status);

/*
 * These three read a file, replace a file and create a directory at the relative path `name`,
 * inside a `directory` that an agent can write. They follow no symbolic link in any component of
 * `name`. The two that write create missing parents, and replace a link or FIFO that is in the way.
 */
int file_read_beneath(const char *directory, const char *name, size_t limit, struct buf *out,
		      struct error *err);
int file_replace_beneath(const char *directory, const char *name, const void *bytes, size_t length,
			 struct error *err);
int file_make_beneath(const char *directory, const char *name, struct error *err);
