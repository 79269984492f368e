/* Finds the user's own files of a vendor, and carries each kind in turn. Runs in the supervisor. */
#include "adapter/carry.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "adapter/detect.h"
#include "adapter/profile.h"
#include "base/dirs.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/floor.h"
#include "sandbox/config/options.h"
#include "sandbox/home/carry.h"

struct carrier carry_begin(const struct vendor *vendor, const struct request *request,
			   const char *seat, struct adaptation *out)
{
	const char *home = path_resolve_missing(dirs()->home, NULL);

	return (struct carrier){
		.vendor = vendor,
		.request = request,
		.seat = seat,
		.home = home ? home : dirs()->home,
		.enabled = settings_number(request->settings, &opt_carry, CARRY_AUTO) == CARRY_AUTO,
		.out = out,
	};
}

const char *carry_shown(const struct carrier *carrier, const char *path)
{
	const char *home = path_within(path, dirs()->home) ? dirs()->home : carrier->home;

	return path_abbreviate(path, home);
}

const char *carry_expand(const char *text)
{
	static const char *const homes[] = { "~/", "$HOME/", "${HOME}/" };

	for (size_t i = 0; i < COUNT(homes); i++)
		if (text_after(text, homes[i]))
			return mem_printf("%s/%s", dirs()->home, text + strlen(homes[i]));
	return *text == '/' ? text : NULL;
}

struct original carry_locate(const struct carrier *carrier, const char *name)
{
	const struct node *moves = profile_get(carrier->vendor, "carry", "moved");
	const char *path = path_join(dirs()->home, name);

	for (size_t i = 0; moves && i < moves->count; i++) {
		const struct node *move = &moves->at[i];
		const char *value = getenv(profile_text(move, "variable"));
		const char *from = profile_text(move, "path"),
			   *inner = profile_text(move, "beneath");

		if (!value || !*value || !path_within(name, from))
			continue;
		value = path_join(carrier->request->workdir, value);
		path = mem_printf("%s%s", inner ? path_join(value, inner) : value,
				  name + strlen(from));
		break;
	}
	return (struct original){ name, path, carry_shown(carrier, path) };
}

void carry_leave_out(struct carrier *carrier, const char *name, const char *reason)
{
	list_push(&carrier->out->left_out, (struct omission){ name, reason, true });
}

static bool is_hidden(const struct request *request, const char *path)
{
	settings_foreach(setting, request->settings, &opt_hide) {
		const char *pattern = carry_expand(setting->text), *real = path_resolve(path, NULL);

		if (!pattern)
			pattern = path_join(request->workdir, setting->text);
		const char *target = path_resolve(pattern, NULL);

		if (real && (fnmatch(pattern, path, FNM_LEADING_DIR) == 0 ||
			     fnmatch(pattern, real, FNM_LEADING_DIR) == 0 ||
			     (target && path_within(real, target))))
			return true;
	}
	return false;
}

/* A user's own profile can name any file, so a copy of that file counts as a grant to read it. */
static bool is_beyond_floor(const struct carrier *carrier, const char *path)
{
	const struct settings *settings = carrier->request->settings;

	if (!floor_get(settings, FLOOR_READ) || vendor_source(carrier->vendor) != PROFILE_USER)
		return false;
	const char *real = path_resolve(path, NULL);

	return real && !floor_allows_reading(settings, real);
}

int carry_read_original(struct carrier *carrier, const struct original *file, struct buf *bytes)
{
	struct error err = { 0 };

	if (!carrier->enabled || is_hidden(carrier->request, file->path))
		return 0;
	if (is_beyond_floor(carrier, file->path)) {
		carry_leave_out(
			carrier, file->shown,
			mem_printf("%s does not let a run read it",
				   floor_get(carrier->request->settings, FLOOR_READ)->place));
		return 0;
	}
	const int found = carry_read(file->path, &carrier->request->agent_writable, bytes, &err);

	if (found < 0)
		carry_leave_out(carrier, file->shown, mem_dup(err.text));
	return found;
}

bool carry_is_granted(const struct request *request, const char *path)
{
	const char *real = path_resolve_missing(path, NULL);

	list_foreach(setting, request->settings) {
		const char *grant = setting->opt == &opt_read || setting->opt == &opt_write
					    ? path_resolve(setting->text, NULL)
					    : NULL;

		if (real && grant && path_within(real, grant))
			return true;
	}
	return real && path_within(real, request->workdir);
}

/* The copies are at their usual place in the run's home, where --env may stop the vendor looking.
 */
static void check_moves(struct carrier *carrier)
{
	const struct node *moves = profile_get(carrier->vendor, "carry", "moved");

	for (size_t i = 0; moves && i < moves->count; i++) {
		const char *name = profile_text(&moves->at[i], "variable");
		const char *value =
			detect_variable(carrier->vendor, carrier->request->settings, name);

		if (value && carrier->out->carried.count &&
		    !carry_is_granted(carrier->request,
				      path_join(carrier->request->workdir, value)))
			carry_leave_out(
				carrier, mem_printf("your set-up in $%s", name),
				mem_printf("its copy is in the usual place; drop --env %s", name));
	}
}

struct strv carry_setup(const struct vendor *vendor, struct request *request, const char *seat)
{
	struct carrier carrier = carry_begin(vendor, request, seat, &request->adaptation);
	const struct strv offered = profile_list(node_get(vendor->profile, "carry"), "offered");

	if (request->scratch || request->seat)
		return carrier.pairs;
	carry_settings(&carrier);
	if (!carrier.enabled)
		return carrier.pairs;
	carry_files(&carrier);
	strv_foreach(name, &offered)
		carry_need(&carrier, carry_locate(&carrier, name).path, NULL, true);
	check_moves(&carrier);
	return carrier.pairs;
}
