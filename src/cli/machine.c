/*
 * `cordon machine add`, `list` and `remove` keep the list of machines. Runs in the `cordon`
 * process.
 */
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/say.h"
#include "cli/verb.h"
#include "fleet/records.h"
#include "fleet/route.h"

static const struct opt opt_ssh = {
	.name = "ssh",
	.kind = OPT_TEXT,
	.value = "DESTINATION",
	.help = "a host, USER@HOST, or a Host of your ssh configuration",
	.by_default = "none; it is required",
};
static const struct opt opt_cordon = {
	.name = "cordon",
	.kind = OPT_TEXT,
	.value = "PATH",
	.help = "the path of cordon on that machine",
	.by_default = "found on its PATH",
};

static int add_main(const struct settings *settings, struct error *err)
{
	struct route known,
		route = { settings_text(settings, &opt_ssh), settings_text(settings, &opt_cordon) };
	struct machine machine;

	if (settings->words.count != 1 || !route.ssh)
		return error_usage(err, "give a name and a destination, as in `cordon machine add "
					"box --ssh me@box`");
	if (route_check(&route, err) < 0 || ledger_machine(*settings->words.at, &machine, err) < 0)
		return -1;
	/* With a new destination, the old machine's records would pass for the new machine's. */
	if (route_load(&machine, &known) && known.ssh && !text_equal(known.ssh, route.ssh))
		return error_usage(err, "%s is already %s; remove it first, or choose another name",
				   machine.name, route_text(&known));
	machine.destination = route_store(&route);
	machine.error = NULL;
	if (ledger_put_machine(&machine, err) < 0)
		return -1;
	say("added %s; `cordon probe --machine %s` measures it", machine.name, machine.name);
	return 0;
}

static const char *last_contact(const struct machine *machine)
{
	auto_json *inventory = json_loads(machine->inventory, 0, NULL);
	const char *at = json_text_at(inventory, "at");

	return at && !machine->local ? mem_printf("%.24s", at) : NULL;
}

static json_t *machine_json(const struct machine *machine)
{
	struct route route;

	route_load(machine, &route);
	return json_pack("{ss sb ss? ss? ss? so so}", "name", machine->name, "local",
			 machine->local, "ssh", route.ssh, "cordon", route.cordon, "slurm",
			 route.partition, "heard_at", json_text(last_contact(machine)), "error",
			 json_text(machine->error));
}

static void print_machines(const struct machines *machines)
{
	size_t width = strlen("MACHINE");

	list_foreach(machine, machines)
		width = strlen(machine->name) > width ? strlen(machine->name) : width;
	printf("%-*s  %-16s  %s\n", (int)width, "MACHINE", "HEARD (UTC)", "REACHED BY");
	list_foreach(machine, machines) {
		const char *contact = last_contact(machine);
		struct route route;

		printf("%-*s  %-16s  %s\n", (int)width, machine->name,
		       contact ? text_escape(mem_printf("%.16s", contact)) : "-",
		       route_load(machine, &route) ? text_escape(route_text(&route)) : "import");
		if (machine->error)
			printf("  %s\n", text_escape(machine->error));
	}
}

static int list_main(const struct settings *settings, struct error *err)
{
	struct machines machines = { 0 };

	if (ledger_machines(&machines, err) < 0)
		return -1;
	if (!format_is_json(settings)) {
		print_machines(&machines);
		return 0;
	}
	json_t *list = json_array();

	list_foreach(machine, &machines)
		json_array_append_new(list, machine_json(machine));
	print_json(json_pack("{so}", "machines", list));
	return 0;
}

static int remove_main(const struct settings *settings, struct error *err)
{
	if (settings->words.count != 1)
		return error_usage(err, "name one machine; see `cordon machine list`");
	const char *name = *settings->words.at;
	const int found = ledger_remove_machine(name, err);

	if (found == 0)
		return error_usage(err, "unknown machine '%s'; see `cordon machine list`", name);
	if (found < 0)
		return -1;
	records_forget(name);
	say("removed %s, with its measurements and probes", name);
	return 0;
}

static const struct example add_examples[] = {
	{ "Add a machine under the name box", "cordon machine add box --ssh me@box.example.org" },
	{ 0 },
};

const struct verb verb_machine_add = {
	.name = "machine add",
	.usage = "NAME --ssh DESTINATION [OPTIONS]",
	.summary = "name a machine that ssh can reach",
	.about = "Give a name to a machine that ssh can reach and that has cordon installed. "
		 "Other verbs then accept `--machine NAME`.",
	.examples = add_examples,
	.operands = OPERANDS_WORDS,
	.options = { (const struct opt *const[]){ &opt_ssh, &opt_cordon, NULL } },
	.controls = true,
	.main = add_main,
};

static const struct example list_examples[] = {
	{ "List them", "cordon machine list" },
	{ 0 },
};

const struct verb verb_machine_list = {
	.name = "machine list",
	.usage = "[OPTIONS]",
	.summary = "list the known machines",
	.about = "List the known machines, when each last answered, and why any could not be "
		 "reached.",
	.examples = list_examples,
	.options = { (const struct opt *const[]){ &opt_format, NULL } },
	.main = list_main,
};

static const struct example remove_examples[] = {
	{ "Forget the machine named box", "cordon machine remove box" },
	{ 0 },
};

const struct verb verb_machine_remove = {
	.name = "machine remove",
	.usage = "NAME",
	.summary = "forget a machine and its measurements",
	.about = "Forget a machine, and delete the copies of its measurements that are kept "
		 "here. Nothing on that machine changes.",
	.examples = remove_examples,
	.operands = OPERANDS_WORDS,
	.controls = true,
	.main = remove_main,
};
