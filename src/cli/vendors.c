/* `cordon vendors` lists the agents' profiles and checks them. Runs in the `cordon` process. */
#include <stdio.h>
#include <string.h>

#include "adapter/catalog.h"
#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"

struct entries {
	struct catalog_entry *at;
	size_t count;
};

/* Returns the files that the entry's profile extends, nearest first. */
static struct strv extended_files(const struct catalog_entry *entry)
{
	struct strv files = { 0 };

	for (size_t i = 1; entry->vendor && i < entry->vendor->files.count; i++)
		strv_push(&files, entry->vendor->files.at[i]);
	return files;
}

static json_t *entry_json(const struct catalog_entry *entry)
{
	const struct strv extended = extended_files(entry);
	const struct installation *found = entry->installed ? &entry->installation : NULL;

	return json_pack("{so ss so so so so sb so so so so}", "name", json_text(entry->name),
			 "source", profile_source_names[entry->source], "file",
			 json_text(entry->file), "extends", json_texts(&extended), "hides",
			 json_texts(&entry->hidden), "command",
			 json_text(entry->vendor ? entry->vendor->command : NULL), "installed",
			 entry->installed, "program", json_text(found ? found->program : NULL),
			 "version", json_text(found ? found->version : NULL), "outranked_by",
			 json_text(entry->outranked_by), "error", json_text(entry->error));
}

static const char *describe_installation(const struct catalog_entry *entry)
{
	const struct installation *found = &entry->installation;

	if (!entry->vendor)
		return "-";
	if (!entry->installed)
		return mem_printf("no: `%s` is not on PATH", entry->vendor->command);
	if (!found->program || entry->vendor->helper)
		return "part of cordon";
	if (text_equal(found->version, VENDOR_VERSION_UNKNOWN))
		return mem_printf("%s (version not yet known)", found->program);
	return mem_printf("%s (%s)", found->program, found->version);
}

static void print_detail(const char *label, const char *text)
{
	if (text)
		printf("    %s %s\n", label, text_escape(text));
}

static void print_entry(const struct catalog_entry *entry, int width)
{
	const struct strv extended = extended_files(entry);

	printf("%-*s  %-8s  %s\n", width, entry->name, profile_source_names[entry->source],
	       text_escape(describe_installation(entry)));
	print_detail("read from", entry->source == PROFILE_BUILT_IN ? NULL : entry->file);
	strv_foreach(file, &extended)
		print_detail("extends", file);
	strv_foreach(file, &entry->hidden)
		print_detail("hides", strv_has(&extended, file) ? NULL : file);
	print_detail("without --vendor, its command uses the profile", entry->outranked_by);
	print_detail("error:", entry->error);
}

static void print_table(const struct entries *entries)
{
	size_t width = strlen("vendor");

	list_foreach(entry, entries)
		if (strlen(entry->name) > width)
			width = strlen(entry->name);
	printf("%-*s  %-8s  %s\n", (int)width, "vendor", "profile", "installed");
	list_foreach(entry, entries)
		print_entry(entry, (int)width);
}

static void print_list(const struct entries *entries)
{
	json_t *list = json_array();

	list_foreach(entry, entries)
		json_array_append_new(list, entry_json(entry));
	print_json(json_pack("{so}", "vendors", list));
}

static int vendors_main(const struct settings *settings, struct error *err)
{
	const struct strv names = settings->words.count ? settings->words : vendor_names();
	struct entries entries = { 0 };
	bool faulty = false;

	strv_foreach(name, &names) {
		struct catalog_entry entry;

		if (catalog_describe(name, &entry, err) < 0)
			return -1;
		faulty = faulty || entry.error;
		list_push(&entries, entry);
	}
	if (format_is_json(settings))
		print_list(&entries);
	else
		print_table(&entries);
	return catalog_check_directories(err) < 0 ? -1 : faulty;
}

const struct verb verb_vendors = {
	.name = "vendors",
	.usage = "[OPTIONS] [VENDOR...]",
	.summary = "list the known agents and check their profiles",
	.about =
		"List each agent's profile, or those that you name: whether it is built in, the "
		"system's or your own, which program is installed for it, and any error in it. No "
		"agent is started, so a program that states no version shows one only after it has "
		"been measured. The exit code is 1 if a profile has an error.",
	.examples =
		(const struct example[]){
			{ "See which agents are installed", "cordon vendors" },
			{ "Check one profile after editing it", "cordon vendors codex" },
			{ 0 } },
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_format, NULL } },
	.main = vendors_main,
};
