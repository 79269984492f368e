/* The options that shape a run. Each is also a key under `run:` in a configuration file. */
#pragma once

#include "sandbox/config/settings.h"

/* The numbers of the options with choices; see sandbox/config/boundary.h for the others. */
enum sandbox_choice { SANDBOX_AUTO, SANDBOX_ON, SANDBOX_OFF };
enum gate_mode { GATE_MEASURE, GATE_REQUIRE, GATE_OFF };
enum tool { TOOL_SHELL, TOOL_EDIT, TOOL_WEB, TOOL_COUNT };
enum bypass_mode { BYPASS_CONFINED, BYPASS_NEVER };

extern const char *const sandbox_names[];
extern const char *const tool_names[];

extern const struct opt opt_confinement, opt_image, opt_read, opt_write, opt_hide, opt_env;
extern const struct opt opt_allow_net, opt_egress, opt_rung, opt_host_port, opt_publish;
extern const struct opt opt_seat, opt_read_only_seat, opt_timeout, opt_expect;
extern const struct opt opt_max_processes, opt_max_memory, opt_quiet;
extern const struct opt opt_vendor_sandbox, opt_tools, opt_max_turns, opt_max_time, opt_bypass;
extern const struct opt opt_gate;

/* All of the above, ending in NULL. */
extern const struct opt *const run_options[];

/* Flags alone. */
extern const struct opt opt_vendor, opt_config;
