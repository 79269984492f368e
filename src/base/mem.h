/*
 * Memory that is never freed piece by piece, for any process. cordon is short-lived, so what these
 * functions return (and so every string, list and buffer of src/base) lasts until exit, or until
 * mem_release() in a long loop. Running out of memory ends the process with status 125, so that a
 * half-built plan is never used. None of this is thread-safe.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#include "base/macro.h"

#define MEM_NEVER_NULL __attribute__((returns_nonnull))

void *mem_alloc(size_t size) MEM_NEVER_NULL; /* The memory is zeroed. */
/* These four return a new NUL-terminated string: a copy, or formatted text. */
char *mem_dup(const char *text) MEM_NEVER_NULL;
char *mem_ndup(const char *bytes, size_t length) MEM_NEVER_NULL;
char *mem_printf(const char *format, ...) PRINTF(1) MEM_NEVER_NULL;
char *mem_vprintf(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

/* mem_release() frees everything allocated since the mem_mark() call that returned `mark`. */
const void *mem_mark(void);
void mem_release(const void *mark);

/* Makes room for element `count` of an array that has only ever grown through this function. */
void *mem_grow(void *array, size_t count, size_t size) MEM_NEVER_NULL;

/* A list is any `struct { T *at; size_t count; }` that starts zeroed. A push may move it. */
/* NOLINTBEGIN(bugprone-sizeof-expression): an element may be a pointer. */
#define list_push(list, ...)                                                    \
	((list)->at = mem_grow((list)->at, (list)->count, sizeof(*(list)->at)), \
	 (list)->at[(list)->count] = (__VA_ARGS__), (list)->count++)
/* NOLINTEND(bugprone-sizeof-expression) */
#define list_foreach(item, list)                         \
	for (__auto_type item = (list)->at; /* NOLINT */ \
	     (item) && (item) < (list)->at + (list)->count; (item)++)
