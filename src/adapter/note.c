/*
 * Passes cordon's note to an agent through the channel that its profile names, and keeps whatever
 * the user sends through the same channel. sandbox/plan/briefing.c words the note. Runs in the
 * supervisor, before the launch.
 */
#include <string.h>

#include "adapter/command.h"
#include "adapter/detect.h"
#include "adapter/detect_match.h"
#include "adapter/profile.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/briefing.h"

/* One argument may hold 128 KiB on Linux. */
enum { USER_TEXT_LIMIT = 64 << 10 };

struct user_text {
	struct match match; /* Its `value` is NULL if the user has no text. */
	bool from_file;
};

/* Returns the last text that `detectors` find, which is the one that the vendor would use. */
static struct user_text find_last(struct detect_context *context, const struct node *detectors)
{
	struct user_text found = { 0 };

	for (size_t i = 0; detectors && i < detectors->count; i++) {
		const struct match_list seen = detect_find_matches(context, &detectors->at[i]);

		if (seen.count)
			found = (struct user_text){ seen.at[seen.count - 1],
						    node_get(&detectors->at[i], "file") != NULL };
	}
	return found;
}

/* A flag that holds nothing but the user's text is removed, since some vendors reject a second. */
static void remove_flags(struct command_builder *builder, const struct node *detectors)
{
	for (size_t i = 0; detectors && i < detectors->count; i++) {
		const struct strv flags = profile_list(&detectors->at[i], "flag");

		strv_foreach(flag, &flags)
			if (!node_get(&detectors->at[i], "key"))
				command_remove_flag(builder, flag);
	}
}

/* Says why the note would displace instructions of the user's, or returns NULL. */
static const char *obstacle(const struct detect_context *context, const struct user_text *kept,
			    const struct user_text *rival)
{
	if (rival->match.value)
		return "you already use its channel for instructions";
	if (context->unreadable)
		return "cordon cannot read the instructions of yours that it would join";
	if (kept->match.value && strlen(kept->match.value) > USER_TEXT_LIMIT)
		return "the instructions of yours that it would join are over 64 KiB";
	return NULL;
}

/* The change's `files` go to the note's own directory, because runs share the seat. */
static void apply(struct command_builder *builder, const struct node *change)
{
	struct adaptation *adaptation = &builder->request->adaptation;
	const struct text_files seat_files = adaptation->seat_files;

	adaptation->seat_files = (struct text_files){ 0 };
	env_set(&builder->values, "directory", BRIEFING_DIRECTORY);
	command_apply(builder, change);
	adaptation->note_files = adaptation->seat_files;
	adaptation->seat_files = seat_files;
}

void command_add_note(struct command_builder *builder)
{
	const struct node *note = node_get(builder->vendor->profile, "note");
	struct request *request = builder->request;
	struct error ignored;

	if (!note || settings_number(request->settings, &opt_agent_note, NOTE_ON) == NOTE_OFF)
		return;
	const char *home = detect_home(builder->vendor, request, &ignored);
	struct detect_context context = { builder->vendor, request, home ? home : builder->seat };
	const struct user_text kept = find_last(&context, node_get(note, "joins"));
	const struct user_text rival = find_last(&context, node_get(note, "unless"));
	const char *reason = obstacle(&context, &kept, &rival);
	const char *lead = kept.match.value ? mem_printf("%s\n\n", kept.match.value) : "";

	if (reason) {
		strv_push(
			&request->notes,
			mem_printf("%s is not told about the sandbox, because %s (--agent-note off "
				   "hides this)",
				   builder->vendor->name, reason));
		return;
	}
	remove_flags(builder, node_get(note, "joins"));
	/* The journal records the command, which must not gain the contents of a file. */
	request->adaptation.note_lead = kept.from_file ? lead : "";
	env_set(&builder->values, "note",
		mem_printf("%s" BRIEFING_NOTE, kept.from_file ? "" : lead));
	apply(builder, note);
}
