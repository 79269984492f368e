/* Lists the verbs, and defines --format. Runs in the `cordon` process. */
#include "cli/verb.h"

static const char *const formats[] = { "text", "json", NULL };

const struct opt opt_format = {
	.name = "format",
	.kind = OPT_CHOICE,
	.choices = formats,
	.value = "FORMAT",
	.help = "the output format",
	.by_default = "text",
};

bool format_is_json(const struct settings *settings)
{
	return settings_number(settings, &opt_format, FORMAT_TEXT) == FORMAT_JSON;
}

extern const struct verb verb_run, verb_allow, verb_diff, verb_undo, verb_approve, verb_setup,
	verb_vendors, verb_probe, verb_measure, verb_matrix, verb_show, verb_runs, verb_decide,
	verb_trust, verb_writable_list, verb_writable_clear, verb_machine_add, verb_machine_list,
	verb_machine_remove, verb_machine_probe, verb_export, verb_import, verb_verify,
	verb_image_build, verb_ps, verb_stop, verb_seat_list, verb_seat_path, verb_seat_remove,
	verb_prune;

const struct verb *const verbs[] = {
	&verb_run,
	&verb_ps,
	&verb_allow,
	&verb_stop,
	&verb_diff,
	&verb_undo,
	&verb_approve,
	&verb_setup,
	&verb_vendors,
	&verb_probe,
	&verb_measure,
	&verb_matrix,
	&verb_show,
	&verb_runs,
	&verb_decide,
	&verb_trust,
	&verb_writable_list,
	&verb_writable_clear,
	&verb_seat_list,
	&verb_seat_path,
	&verb_seat_remove,
	&verb_prune,
	&verb_machine_add,
	&verb_machine_list,
	&verb_machine_remove,
	&verb_machine_probe,
	&verb_export,
	&verb_import,
	&verb_verify,
	&verb_image_build,
	NULL,
};
