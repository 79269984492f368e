#include "sandbox/config/options.h"

#include "sandbox/config/boundary.h"

const char *const sandbox_names[] = { "auto", "on", "off", NULL };
const char *const tool_names[] = { "shell", "edit", "web", NULL };
static const char *const gate_names[] = { "measure", "require", "off", NULL };
static const char *const bypass_names[] = { "confined", "never", NULL };

/* clang-format off */
const struct opt opt_confinement = {
	.name = "confinement", .kind = OPT_CHOICE, .choices = confinement_names, .value = "NAME",
	.help = "the boundary",
};
const struct opt opt_image = {
	.name = "image", .kind = OPT_TEXT, .value = "IMAGE",
	.help = "the image for --confinement container",
};
const struct opt opt_read = {
	.name = "read", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "also allow reading PATH",
};
const struct opt opt_write = {
	.name = "write", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "also allow writing PATH",
};
const struct opt opt_hide = {
	.name = "hide", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "take PATH out of the grant",
};
const struct opt opt_env = {
	.name = "env", .kind = OPT_TEXT, .many = true, .value = "NAME[=VALUE]",
	.help = "pass or set a variable",
};
const struct opt opt_allow_net = {
	.name = "allow-net", .kind = OPT_TEXT, .many = true, .commas = true, .value = "HOST[:PORT]",
	.help = "let the door reach HOST, or *.DOMAIN",
};
const struct opt opt_egress = {
	.name = "egress", .kind = OPT_CHOICE, .choices = egress_names, .value = "MODE",
	.help = "what stops connections",
};
const struct opt opt_rung = {
	.name = "rung", .kind = OPT_CHOICE, .choices = rung_names, .value = "NAME",
	.help = "the kind of wall",
};
const struct opt opt_host_port = {
	.name = "host-port", .kind = OPT_PORT, .many = true, .commas = true, .value = "PORT",
	.help = "reach this port of the host's loopback",
};
const struct opt opt_publish = {
	.name = "publish", .kind = OPT_PORT, .many = true, .commas = true, .value = "PORT",
	.help = "show this port on the host's loopback",
};
const struct opt opt_seat = {
	.name = "seat", .kind = OPT_NAME, .value = "NAME",
	.help = "use another persistent home",
};
const struct opt opt_read_only_seat = {
	.name = "read-only-seat", .kind = OPT_SWITCH,
	.help = "keep the run from changing its home",
};
const struct opt opt_timeout = {
	.name = "timeout", .kind = OPT_DURATION, .value = "DURATION",
	.help = "end the run after this long",
};
const struct opt opt_expect = {
	.name = "expect", .kind = OPT_PATH, .many = true, .value = "FILE",
	.help = "exit 123 unless the run writes FILE",
};
const struct opt opt_max_processes = {
	.name = "max-processes", .kind = OPT_COUNT, .value = "N",
	.help = "limit processes and threads",
};
const struct opt opt_max_memory = {
	.name = "max-memory", .kind = OPT_SIZE, .value = "SIZE",
	.help = "limit memory",
};
const struct opt opt_vendor_sandbox = {
	.name = "vendor-sandbox", .kind = OPT_CHOICE, .choices = sandbox_names, .value = "MODE",
	.help = "the vendor's own sandbox",
};
const struct opt opt_tools = {
	.name = "tools", .kind = OPT_CHOICE, .many = true, .commas = true, .choices = tool_names, .value = "LIST",
	.help = "the tools that the vendor may use",
};
const struct opt opt_max_turns = {
	.name = "max-turns", .kind = OPT_COUNT, .value = "N",
	.help = "the vendor's own budget of turns",
};
const struct opt opt_max_time = {
	.name = "max-time", .kind = OPT_DURATION, .value = "DURATION",
	.help = "the vendor's own budget of time",
};
const struct opt opt_bypass = {
	.name = "bypass", .kind = OPT_CHOICE, .choices = bypass_names, .value = "MODE",
	.help = "when a vendor's bypass flags pass",
};
const struct opt opt_gate = {
	.name = "gate", .kind = OPT_CHOICE, .choices = gate_names, .value = "MODE",
	.help = "what a missing measurement does",
};
const struct opt opt_quiet = {
	.name = "quiet", .letter = 'q', .kind = OPT_SWITCH,
	.help = "print nothing but errors",
};
const struct opt opt_vendor = {
	.name = "vendor", .kind = OPT_NAME, .value = "NAME",
	.help = "treat the command as this vendor",
};
const struct opt opt_config = {
	.name = "config", .kind = OPT_PATH, .value = "FILE",
	.help = "read FILE in place of your config.yaml",
};

const struct opt *const run_options[] = {
	&opt_confinement, &opt_image, &opt_read, &opt_write, &opt_hide, &opt_env, &opt_allow_net,
	&opt_egress, &opt_rung, &opt_host_port, &opt_publish, &opt_seat, &opt_read_only_seat,
	&opt_timeout, &opt_expect, &opt_max_processes, &opt_max_memory, &opt_vendor_sandbox,
	&opt_tools, &opt_max_turns, &opt_max_time, &opt_bypass, &opt_gate, &opt_quiet, NULL,
};
/* clang-format on */
