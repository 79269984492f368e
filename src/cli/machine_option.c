/* Defines --machine. Runs in the `cordon` process. */
#include "cli/machine_option.h"

const struct opt opt_machine = {
	.name = "machine",
	.kind = OPT_NAME,
	.value = "NAME",
	.help = "the machine to do this on: a name from `cordon machine list`, local or all",
	.by_default = "local",
};
