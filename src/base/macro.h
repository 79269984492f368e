/* The few macros that every file of every program may use. */
#pragma once

/* Gives the number of elements of an array, which must not be a pointer. */
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* Has the compiler check a printf() format, at the parameter whose position is `format_index`. */
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
