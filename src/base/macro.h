/* The few macros that every file may use. */
#pragma once

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
