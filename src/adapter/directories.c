/*
 * A vendor's --add-dir widens only the vendor's own checks. cordon grants nothing for it, and says
 * so. Runs in the supervisor.
 */
#include "adapter/directories.h"

#include <string.h>

#include "adapter/carry.h"
#include "adapter/detect.h"
#include "adapter/profile.h"
#include "base/path.h"
#include "base/text.h"

/* Returns false if `word` names no directory. */
static bool check_one(struct request *request, const char *flag, const char *word)
{
	const char *absolute = carry_expand(word);
	const char *real =
		path_resolve(absolute ? absolute : path_join(request->workdir, word), NULL);

	if (!real || !path_is_directory(real))
		return false;
	if (!carry_is_granted(request, real))
		strv_push_once(&request->notes,
			       mem_printf("%s does not let the run into %s; give cordon --write %s",
					  flag, real, text_quote(real)));
	return true;
}

void directories_check(const struct vendor *vendor, struct request *request)
{
	const struct strv flags = profile_list(vendor->profile, "add_dir");
	const struct strv *argv = &request->argv;
	const size_t end = detect_options_end(argv);

	for (size_t i = 1; i < end && request->boundary.confinement != CONFINEMENT_NONE; i++) {
		const char *value, *flag = mem_ndup(argv->at[i], strcspn(argv->at[i], "="));
		const size_t words = detect_flag_at(argv, i, &flags, &value);

		if (!words)
			continue;
		/* Some vendors take a list with commas, and some take several words. */
		const struct strv parts =
			strv_split(check_one(request, flag, value) ? "" : value, ',');

		strv_foreach(part, &parts)
			(void)check_one(request, flag, part);
		for (size_t next = i + words;
		     next < end && check_one(request, flag, argv->at[next]);)
			next++;
	}
}
