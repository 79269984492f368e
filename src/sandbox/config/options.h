/*
 * The options that shape a run. Each is a flag of `cordon run` and also a key under `run:` in a
 * configuration file. Used by the supervisor.
 */
#pragma once

#include "sandbox/config/settings.h"

/*
 * The values of settings_number() for options with choices. sandbox/config/boundary.h has those of
 * --confinement, --egress and --rung.
 */
enum sandbox_choice { SANDBOX_AUTO, SANDBOX_ON, SANDBOX_OFF };
enum gate_mode { GATE_MEASURE, GATE_REQUIRE, GATE_OFF };
enum tool { TOOL_SHELL, TOOL_EDIT, TOOL_WEB, TOOL_COUNT };
enum carry_mode { CARRY_AUTO, CARRY_NONE };
enum agent_note { NOTE_ON, NOTE_OFF };
enum checkpoint_mode { CHECKPOINT_AUTO, CHECKPOINT_ON, CHECKPOINT_OFF };
enum bypass_mode { BYPASS_CONFINED, BYPASS_NEVER };
enum secrets_mode { SECRETS_AUTO, SECRETS_WITHHOLD, SECRETS_PASS };
enum login_mode { LOGIN_SEAT, LOGIN_BORROW };

/* The names of enum sandbox_choice and enum tool. Each table ends in NULL. */
extern const char *const sandbox_names[];
extern const char *const tool_names[];

/* Each of these defines the option of the same name; options.c says what it means. */
extern const struct opt opt_confinement, opt_image, opt_read, opt_write, opt_hide, opt_env;
extern const struct opt opt_allow_http;
extern const struct opt opt_allow_net, opt_egress, opt_rung, opt_host_port, opt_publish;
extern const struct opt opt_notify;
extern const struct opt opt_seat, opt_read_only_seat, opt_timeout, opt_expect;
extern const struct opt opt_max_processes, opt_max_memory, opt_quiet;
extern const struct opt opt_vendor_sandbox, opt_tools, opt_max_turns, opt_max_time, opt_bypass;
extern const struct opt opt_gate, opt_agent_note, opt_carry, opt_checkpoint;
extern const struct opt opt_secret, opt_secrets, opt_login, opt_ssh_agent;

/* Lists all of the options above in the order of --help, and ends in NULL. */
extern const struct opt *const run_options[];

/* These two options are flags only: a configuration file cannot set them. */
extern const struct opt opt_vendor, opt_config;
