/* Measures, escapes and pads the cells of a list. Runs in the cordon process. */
#include "report/columns.h"

#include <string.h>
#include <time.h>

#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"

enum { GAP = 2 };

static size_t characters_in(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += ((unsigned char)*text & 0xc0) != 0x80;
	return count;
}

/* Most cells are printable ASCII, and need no escaped copy. */
static const char *escaped_cell(const char *cell)
{
	for (const char *at = cell; *at; at++)
		if (*at < ' ' || *at > '~')
			return text_escape(cell);
	return cell;
}

static void print_row(FILE *out, const char *const *cells, const size_t *widths, size_t count)
{
	size_t padding = 0;

	for (size_t i = 0; i < count; i++) {
		const char *cell = *cells[i] ? cells[i] : "-";

		if (!widths[i])
			continue;
		for (; padding; padding--)
			(void)putc(' ', out);
		(void)fputs(cell, out);
		padding = widths[i] + GAP - characters_in(cell);
	}
	(void)fputc('\n', out);
}

void columns_print(FILE *out, const char *const *headings, const struct strv *cells)
{
	struct strv escaped = { 0 };
	size_t count = 1;

	while (headings[count])
		count++;
	size_t *widths = mem_alloc(count * sizeof(*widths));

	strv_foreach(cell, cells) {
		const size_t column = escaped.count % count, least = strlen(headings[column]);
		const char *text = escaped_cell(cell);
		const size_t width = characters_in(text);

		if (width > widths[column])
			widths[column] = width > least ? width : least;
		strv_push(&escaped, text);
	}
	print_row(out, headings, widths, count);
	for (size_t i = 0; i + count <= escaped.count; i += count)
		print_row(out, &escaped.at[i], widths, count);
}

const char *columns_local_time(long long milliseconds)
{
	const time_t seconds = (time_t)(milliseconds / 1000);
	char text[32];
	struct tm local;

	tzset();
	return milliseconds && localtime_r(&seconds, &local) &&
			       strftime(text, sizeof(text), "%Y-%m-%d %H:%M", &local)
		       ? mem_dup(text)
		       : "unknown";
}

const char *columns_path(const char *path)
{
	const char *rest = text_after(path, dirs()->home);

	return rest && *rest == '/' ? path_join("~", rest + 1) : path;
}
