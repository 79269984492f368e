/*
 * A helper process that shares its parent's memory and descriptors, and so starts in a tenth of
 * fork()'s time. It shares errno and the allocator too: its function may make system calls, no
 * more.
 */
#pragma once

#include <sys/types.h>

/* `function` must not block, and may be NULL. `flags` are further CLONE_* flags. One at a time. */
pid_t sprint_start(void (*function)(void *), void *argument, int flags);
