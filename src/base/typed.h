/*
 * The blanks around a value that a person typed or pasted, for any process. They are ASCII white
 * space and the no-break spaces that come with text from a web page.
 */
#pragma once

/* Returns what follows the blanks at the start of `text`. */
const char *typed_skip_blanks(const char *text);
/* Returns a copy of `text` without the blanks at either end. */
const char *typed_trim(const char *text);
