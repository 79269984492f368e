/* Defines each option of a run, with the text that --help shows. Used by the supervisor. */
#include "sandbox/config/options.h"

#include "sandbox/config/boundary.h"

const char *const sandbox_names[] = { "auto", "on", "off", NULL };
const char *const tool_names[] = { "shell", "edit", "web", NULL };
static const char *const gate_names[] = { "measure", "require", "off", NULL };
static const char *const carry_names[] = { "auto", "none", NULL };
static const char *const checkpoint_names[] = { "auto", "on", "off", NULL };
static const char *const secrets_names[] = { "auto", "withhold", "pass", NULL };
static const char *const login_names[] = { "seat", "borrow", NULL };
static const char *const bypass_names[] = { "confined", "never", NULL };

/* clang-format off */
const struct opt opt_confinement = {
	.name = "confinement", .kind = OPT_CHOICE, .choices = confinement_names, .value = "NAME",
	.help = "the kind of sandbox",
	.by_default = "auto",
	.meanings = (const char *const[]){
		[CONFINEMENT_AUTO] = "the best that works on this machine",
		[CONFINEMENT_NAMESPACES] = "Linux namespaces and seccomp",
		[CONFINEMENT_LANDLOCK] = "Landlock, which needs no user namespaces",
		[CONFINEMENT_BUBBLEWRAP] = "the bwrap program",
		[CONFINEMENT_CONTAINER] = "podman or docker",
		[CONFINEMENT_SEATBELT] = "the sandbox of macOS",
		[CONFINEMENT_NONE] = "no limit on files",
	},
};
const struct opt opt_image = {
	.name = "image", .kind = OPT_TEXT, .value = "IMAGE",
	.help = "the container image to use; implies --confinement container",
	.by_default = "none, or for an agent in a container the one from `cordon image build`",
};
const struct opt opt_read = {
	.name = "read", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "also allow reading PATH; `--read .` makes the working directory read-only",
	.by_default = "the system and the toolchains on your PATH",
};
const struct opt opt_write = {
	.name = "write", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "also allow writing PATH",
	.by_default = "the working directory, the run's own home and its temporary directory",
};
const struct opt opt_hide = {
	.name = "hide", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "hide PATH, although it is beneath an allowed path",
	.by_default = "none",
};
const struct opt opt_env = {
	.name = "env", .kind = OPT_TEXT, .many = true, .value = "NAME[=VALUE]",
	.help = "pass a variable of yours in, or all that match a pattern such as 'PG*'; or set one",
	.by_default = "only basic ones such as TERM, and those that the agent needs",
};
const struct opt opt_secret = {
	.name = "secret", .kind = OPT_TEXT, .many = true, .value = "NAME@HOST[:PORT][,...]",
	.help = "let the run use your variable NAME in HTTPS requests to HOST, and allow HOST; the "
		"run gets a placeholder, never the value",
	.by_default = "only the agent's own key",
};
const struct opt opt_secrets = {
	.name = "secrets", .kind = OPT_CHOICE, .choices = secrets_names, .value = "MODE",
	.help = "whether the agent gets a placeholder in place of its API key",
	.by_default = "auto",
	.meanings = (const char *const[]){
		[SECRETS_AUTO] = "yes, or where that cannot work, say that it holds the key",
		[SECRETS_WITHHOLD] = "yes, or else refuse to start it",
		[SECRETS_PASS] = "no: give the run the real values",
	},
};
const struct opt opt_login = {
	.name = "login", .kind = OPT_CHOICE, .choices = login_names, .value = "MODE",
	.help = "which subscription login the agent uses",
	.by_default = "seat",
	.meanings = (const char *const[]){
		[LOGIN_SEAT] = "one that you make inside a run",
		[LOGIN_BORROW] = "yours, whose tokens stay outside; check the vendor's terms",
	},
};
const struct opt opt_ssh_agent = {
	.name = "ssh-agent", .kind = OPT_SWITCH,
	.help = "make ssh remotes and ssh-signed commits work; the run can use every key in your "
		"ssh agent while it lasts, but gets no private key",
};
const struct opt opt_allow_net = {
	.name = "allow-net", .kind = OPT_TEXT, .many = true, .commas = true, .value = "HOST[:PORT]",
	.help = "allow connections to HOST, which may be a wildcard such as *.example.org, or "
		"a URL with no path",
	.by_default = "only the agent's own hosts",
};
const struct opt opt_allow_http = {
	.name = "allow-http", .kind = OPT_TEXT, .many = true, .value = "'METHOD HOST[:PORT]/PATH'",
	.help = "allow such requests to HOST and refuse all others, as in "
		"'GET api.example.com/repos/*'; * matches any method, or any text in the path",
	.by_default = "an allowed host gets any request",
};
const struct opt opt_egress = {
	.name = "egress", .kind = OPT_CHOICE, .choices = egress_names, .value = "MODE",
	.help = "how the network is restricted",
	.by_default = "wall",
	.meanings = (const char *const[]){
		[EGRESS_WALL] = "block all but the allowed hosts",
		[EGRESS_DOOR_ONLY] = "offer a filtering proxy, but do not enforce its use",
		[EGRESS_OPEN] = "no restriction",
	},
};
const struct opt opt_rung = {
	.name = "rung", .kind = OPT_CHOICE, .choices = rung_names, .value = "NAME",
	.help = "the method that blocks the network",
	.by_default = "the first that works here and suits the run",
	.meanings = (const char *const[]){
		[RUNG_NETNS] = "a network namespace",
		[RUNG_CGROUP_V2] = "nftables, by cgroup; needs root",
		[RUNG_SEPARATE_UID] = "nftables, by uid; needs root",
		[RUNG_SECCOMP] = "no IP sockets, so no allowed hosts",
		[RUNG_SEATBELT] = "for macOS",
		[RUNG_SOCKET_BROKER] = "cordon makes each socket; needs Linux 6.7, and no namespace",
	},
};
const struct opt opt_host_port = {
	.name = "host-port", .kind = OPT_PORT, .many = true, .commas = true, .value = "PORT",
	.help = "let the run connect to this port of your localhost",
	.by_default = "none",
};
const struct opt opt_publish = {
	.name = "publish", .kind = OPT_PORT_PAIR, .many = true, .commas = true,
	.value = "[HOSTPORT:]PORT",
	.help = "make the run's server on PORT reachable on your localhost, at HOSTPORT or else "
		"at the same port",
	.by_default = "none",
};
const struct opt opt_notify = {
	.name = "notify", .kind = OPT_TEXT, .value = "COMMAND",
	.help = "run COMMAND, such as notify-send, outside the sandbox when a host is refused; it "
		"gets a title and a text as two more arguments",
	.by_default = "none",
};
const struct opt opt_seat = {
	.name = "seat", .kind = OPT_NAME, .value = "NAME",
	.help = "the name of the home directory that the run gets in place of yours, and that is "
		"kept between runs",
	.by_default = "the one named default, of this agent or else of this directory",
};
const struct opt opt_read_only_seat = {
	.name = "read-only-seat", .kind = OPT_SWITCH,
	.help = "make the run's home directory read-only",
};
const struct opt opt_timeout = {
	.name = "timeout", .kind = OPT_DURATION, .value = "DURATION",
	.help = "end the run after this long, such as 90s or 1h30m, and exit 124",
	.by_default = "no limit",
};
const struct opt opt_expect = {
	.name = "expect", .kind = OPT_PATH, .many = true, .value = "PATH",
	.help = "exit 123 if the command succeeds without writing the file PATH, or without "
		"changing anything beneath the directory PATH",
	.by_default = "none",
};
const struct opt opt_checkpoint = {
	.name = "checkpoint", .kind = OPT_CHOICE, .choices = checkpoint_names, .value = "MODE",
	.help = "whether to store the workspace first, for `cordon diff` and `cordon undo`",
	.by_default = "auto",
	.meanings = (const char *const[]){
		[CHECKPOINT_AUTO] = "before an agent, if that is possible",
		[CHECKPOINT_ON] = "before any command, or else refuse to start it",
		[CHECKPOINT_OFF] = "never",
	},
};
const struct opt opt_max_processes = {
	.name = "max-processes", .kind = OPT_COUNT, .value = "N",
	.help = "limit the number of processes and threads",
	.by_default = "no limit",
};
const struct opt opt_max_memory = {
	.name = "max-memory", .kind = OPT_SIZE, .value = "SIZE",
	.help = "limit memory, such as 512M or 2G",
	.by_default = "no limit",
};
const struct opt opt_vendor_sandbox = {
	.name = "vendor-sandbox", .kind = OPT_CHOICE, .choices = sandbox_names, .value = "MODE",
	.help = "whether the agent also uses its own sandbox",
	.by_default = "auto",
	.meanings = (const char *const[]){
		[SANDBOX_AUTO] = "as you have set it, but off if it cannot work inside cordon's",
		[SANDBOX_ON] = "turn it on",
		[SANDBOX_OFF] = "turn it off",
	},
};
const struct opt opt_tools = {
	.name = "tools", .kind = OPT_CHOICE, .many = true, .commas = true, .choices = tool_names,
	.value = "LIST",
	.help = "the agent's tools to allow, separated by commas",
	.by_default = "as the agent is set up",
};
const struct opt opt_max_turns = {
	.name = "max-turns", .kind = OPT_COUNT, .value = "N",
	.help = "have the agent stop after N turns, where it has such a setting",
	.by_default = "the agent's own limit",
};
const struct opt opt_max_time = {
	.name = "max-time", .kind = OPT_DURATION, .value = "DURATION",
	.help = "the agent's time budget, which cordon also enforces",
	.by_default = "no limit",
};
const struct opt opt_bypass = {
	.name = "bypass", .kind = OPT_CHOICE, .choices = bypass_names, .value = "MODE",
	.help = "when to accept flags such as --yolo, which turn off an agent's own checks",
	.by_default = "confined",
	.meanings = (const char *const[]){
		[BYPASS_CONFINED] = "only inside a sandbox",
		[BYPASS_NEVER] = "refuse them",
	},
};
const struct opt opt_gate = {
	.name = "gate", .kind = OPT_CHOICE, .choices = gate_names, .value = "MODE",
	.help = "what to do if this version of the agent has not been checked in this sandbox",
	.by_default = "measure",
	.meanings = (const char *const[]){
		[GATE_MEASURE] = "check it first, once",
		[GATE_REQUIRE] = "refuse to start it",
		[GATE_OFF] = "start it, whatever any check found",
	},
};
const struct opt opt_carry = {
	.name = "carry", .kind = OPT_CHOICE, .choices = carry_names, .value = "MODE",
	.help = "which of your own settings the run's home directory gets",
	.by_default = "auto",
	.meanings = (const char *const[]){
		[CARRY_AUTO] = "copies of the agent's, git's and package managers', without secrets",
		[CARRY_NONE] = "none, apart from your git name and ignore list",
	},
};
const struct opt opt_agent_note = {
	.name = "agent-note", .kind = OPT_CHOICE, .choices = (const char *const[]){ "on", "off", NULL },
	.value = "MODE",
	.help = "whether to tell the agent, in a short note, what it can write and reach",
	.by_default = "on",
};
const struct opt opt_quiet = {
	.name = "quiet", .letter = 'q', .kind = OPT_SWITCH,
	.help = "print no notices or progress of cordon's own, only errors and alerts",
};
const struct opt opt_vendor = {
	.name = "vendor", .kind = OPT_NAME, .value = "NAME",
	.help = "treat the command as this agent, such as claude-code or codex",
	.by_default = "recognised from the command",
};
const struct opt opt_config = {
	.name = "config", .kind = OPT_PATH, .value = "FILE",
	.help = "read FILE in place of your own configuration",
	.by_default = "~/.config/cordon/config.yaml",
};

const struct opt *const run_options[] = {
	&opt_confinement, &opt_image, &opt_read, &opt_write, &opt_hide, &opt_env, &opt_allow_net,
	&opt_allow_http,
	&opt_secret, &opt_secrets, &opt_login, &opt_ssh_agent,
	&opt_egress, &opt_rung, &opt_host_port, &opt_publish, &opt_notify,
	&opt_seat, &opt_read_only_seat,
	&opt_timeout, &opt_expect, &opt_checkpoint, &opt_max_processes, &opt_max_memory,
	&opt_vendor_sandbox,
	&opt_tools, &opt_max_turns, &opt_max_time, &opt_bypass, &opt_gate, &opt_carry, &opt_agent_note,
	&opt_quiet,
	NULL,
};
/* clang-format on */
