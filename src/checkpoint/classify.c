/* Reads the list of files that will later execute, and matches paths. Runs in `cordon`. */
#include "checkpoint/classify.h"

#include <fnmatch.h>
#include <string.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

enum { LIST_SIZE_LIMIT = 16384, PATTERN_LIMIT = 256, PATTERN_SIZE = 64 };

enum section { SECTION_REPORTED, SECTION_BUILT, SECTION_INSTALLED, SECTION_GIT, SECTION_COUNT };

static const char *const section_names[] = { "[reported]", "[built]", "[installed]", "[git]",
					     NULL };

/* The patterns are copied here, because the first caller may release its memory. */
static struct patterns {
	struct pattern {
		enum section section;
		char text[PATTERN_SIZE],
			first[PATTERN_SIZE]; /* All of it, and its first component. */
	} at[PATTERN_LIMIT];
	size_t count;
	bool tried;
} known;

static bool add_words(const char *line, int *section)
{
	const struct strv words = strv_split(line, ' ');

	strv_foreach(word, &words) {
		if (text_index(section_names, word) >= 0) {
			*section = text_index(section_names, word);
			continue;
		}
		if (*section < 0 || known.count == PATTERN_LIMIT || strlen(word) >= PATTERN_SIZE)
			return false;
		struct pattern *pattern = &known.at[known.count++];

		pattern->section = (enum section)(*section);
		memcpy(pattern->text, word, strlen(word) + 1);
		memcpy(pattern->first, word, strcspn(word, "/"));
	}
	return true;
}

const char *classify_list_path(void)
{
	return path_join(dirs()->data ? dirs()->data : "/", "obeyed.txt");
}

bool classify_is_ready(void)
{
	if (known.tried)
		return known.count;
	struct buf text = { 0 };
	struct error ignored;
	int section = -1;
	bool good = file_read(classify_list_path(), LIST_SIZE_LIMIT, &text, &ignored) == 0;
	const struct strv lines = strv_split(buf_text(&text), '\n');

	strv_foreach(line, &lines)
		good = good && (*line == '#' || add_words(line, &section));
	known.tried = true;
	known.count = good ? known.count : 0;
	return known.count;
}

/* Comparing the first letters spares nearly every call of fnmatch(). */
static bool fits(const char *pattern, const char *text)
{
	return ((*pattern | ' ') == (*text | ' ') || *pattern == '*' || *pattern == '?' ||
		*pattern == '[') &&
	       !fnmatch(pattern, text, FNM_PATHNAME | FNM_LEADING_DIR | FNM_CASEFOLD);
}

size_t classify_git_directory(const struct scope *scope, const char *path)
{
	if (!path_within(path, scope->workspace)) {
		strv_foreach(root, &scope->roots)
			if (path_within(path, root))
				return strlen(root);
		return 0;
	}
	for (const char *at = path + strlen(scope->workspace); (at = strstr(at, "/.git")); at++)
		if (at[5] == '/' || !at[5])
			return (size_t)(at + 5 - path);
	return 0;
}

/* `rest` is empty, or starts with a slash. Returns the slash before the outermost match, or NULL.
 */
static const char *match(enum section section, const char *rest)
{
	classify_is_ready();
	for (; rest && *rest; rest = strchr(rest + 1, '/'))
		for (size_t i = 0; i < known.count; i++)
			if (known.at[i].section == section && fits(known.at[i].text, rest + 1))
				return rest;
	return NULL;
}

bool classify_executes(const struct scope *scope, const char *path)
{
	const size_t git = classify_git_directory(scope, path);

	if (git && path[git])
		return !text_ends(path, ".sample") && !text_after(path + git, "/refs/") &&
		       !text_after(path + git, "/logs/") && match(SECTION_GIT, path + git);
	return path_within(path, scope->workspace) &&
	       (match(SECTION_REPORTED, path + strlen(scope->workspace)) ||
		match(SECTION_BUILT, path + strlen(scope->workspace)));
}

bool classify_leads_to_report(const char *name)
{
	classify_is_ready();
	for (size_t i = 0; i < known.count; i++)
		if (known.at[i].section == SECTION_REPORTED && fits(known.at[i].first, name))
			return true;
	return false;
}

size_t classify_reported(const struct scope *scope, const char *path, bool link)
{
	if (!path_within(path, scope->workspace) || classify_git_directory(scope, path))
		return 0;
	const char *rest = path + strlen(scope->workspace), *last = strrchr(rest, '/');
	const char *found = match(SECTION_REPORTED, rest);

	if (!found && link && last && classify_leads_to_report(last + 1))
		found = last;
	const char *installed = found ? match(SECTION_INSTALLED, rest) : NULL;

	return !found || (installed && installed < found) ? 0 : (size_t)(found - path);
}
