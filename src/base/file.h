/* Files and directories. Nothing here blocks on a FIFO or reads without a limit. */
#pragma once

#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

/* Appends a regular file of at most `limit` bytes to `out`. `err->errnum` tells ENOENT. */
int file_read(const char *path, size_t limit, struct buf *out, struct error *err);
/* A small file's text (64 KiB at most) without its final newline, or NULL. */
const char *file_text(const char *path);
/* What follows "#!" in the first 8 KiB of a script; NULL for any other file. */
const char *file_script(const char *path);
/* Writes to a file that exists, such as a kernel's control file. */
int file_put(const char *path, const char *text, struct error *err);
/* Replaces `path` whole or not at all. */
int file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
		 struct error *err);
/* As mkdir -p, with mode 0700. */
int file_make_directories(const char *path, struct error *err);
/* The sorted names in a directory, without "." and "..". Empty if it cannot be read. */
struct strv file_list(const char *directory);
/* Fills `names` likewise, but fails if the directory is there and cannot be read. */
int file_list_checked(const char *directory, struct strv *names, struct error *err);
/* Removes a tree, even one whose modes forbid it, following no link. A missing one is fine. */
int file_remove_tree(const char *path, struct error *err);
/* Waits for an exclusive lock on `path`, which it creates. Closing the result releases it. */
int file_lock(const char *path, int timeout_ms, struct error *err);
/* Text that changes whenever the file does: inode, size, mode and both times. */
const char *file_stamp(const struct stat *status);

/*
 * For a directory that an agent can write: no link is followed in any component of `name`.
 * Writing makes the directories on the way, and replaces a link or FIFO that is in it.
 */
int file_read_beneath(const char *directory, const char *name, size_t limit, struct buf *out,
		      struct error *err);
int file_replace_beneath(const char *directory, const char *name, const void *bytes, size_t length,
			 struct error *err);
int file_make_beneath(const char *directory, const char *name, struct error *err);
