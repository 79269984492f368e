/* The table of wrappers. docs/agents.md lists them. Runs in the supervisor. */
#include "adapter/wrapper_table.h"

#include "base/strv.h"
#include "base/text.h"

#define RUNNER_LETTERS "yqsp:c:w:"
#define RUNNER_WORDS                                                                         \
	"yes no no-install quiet silent offline prefer-offline prefer-online bun package=p " \
	"call=c workspace= registry= cache= prefix="

static const struct wrapper wrappers[] = {
	{ "env genv", WRAPPER_ENV, "ivu:C:S:a:",
	  "ignore-environment:i debug unset=u chdir=C split-string=S argv0= default-signal "
	  "ignore-signal block-signal" },
	{ "timeout gtimeout", WRAPPER_COMMAND,
	  "fpvk:s:", "foreground preserve-status verbose kill-after= signal=", .operands = 1 },
	{ "nice", WRAPPER_COMMAND, "n:0123456789", "adjustment=" },
	{ "nohup busybox", WRAPPER_COMMAND, "", "" },
	{ "setsid", WRAPPER_COMMAND, "cfw", "ctty fork wait" },
	{ "stdbuf", WRAPPER_COMMAND, "i:o:e:", "input= output= error=" },
	{ "ionice", WRAPPER_COMMAND, "tc:n:", "ignore class= classdata=" },
	{ "time", WRAPPER_COMMAND, "apqvf:o:", "append portability quiet verbose format= output=" },
	{ "taskset", WRAPPER_COMMAND, "ac", "all-tasks cpu-list", .operands = 1 },
	{ "chrt", WRAPPER_COMMAND, "bfiorR", "batch fifo idle other rr", .operands = 1 },
	{ "flock", WRAPPER_COMMAND,
	  "sxenoFw:E:", "shared exclusive nonblock close timeout=", .operands = 1 },
	{ "setpriv", WRAPPER_COMMAND, "",
	  "nnp no-new-privs ambient-caps= inh-caps= bounding-set= ruid= euid= rgid= egid= reuid= "
	  "regid= clear-groups keep-groups init-groups groups= securebits= pdeathsig= "
	  "selinux-label= apparmor-profile= reset-env:E",
	  .moving = "E" },
	{ "prlimit", WRAPPER_COMMAND, "c::d::e::f::i::l::m::n::q::r::s::t::u::v::x::y::o:",
	  "core data nice fsize sigpending memlock rss nofile msgqueue rtprio stack cpu nproc as "
	  "locks rttime output= noheadings raw verbose" },
	{ "setarch", WRAPPER_COMMAND, "3BFILRSTXZv",
	  "32bit fdpic-funcptrs short-inode addr-compat-layout addr-no-randomize whole-seconds "
	  "sticky-timeouts read-implies-exec mmap-page-zero 3gb 4gb uname-2.6 verbose",
	  .leading = "setarch" },
	{ "unshare", WRAPPER_COMMAND, "muinpUCTfrcR:w:S:G:",
	  "mount uts ipc net pid user cgroup time fork map-user= map-group= map-root-user "
	  "map-current-user map-auto map-users= map-groups= kill-child mount-proc propagation= "
	  "setgroups= keep-caps root=R wd=w setuid= setgid= monotonic= boottime=",
	  .moving = "Rw" },
	{ "exec", WRAPPER_COMMAND, "", "" },
	{ "command", WRAPPER_COMMAND, "vV", "", .final = "vV" },
	{ "xargs", WRAPPER_COMMAND, "0rtxa:d:E:I:L:n:P:s:", "null", .changes_command = true },
	{ "node nodejs", WRAPPER_INTERPRETER,
	  "cepr:C:", "no-warnings no-deprecation enable-source-maps expose-gc require= import=",
	  .final = "cep" },
	{ "python python3 python3.*", WRAPPER_INTERPRETER, "BEIOSsucmW:X:", "", .final = "cm" },
	{ "sh bash dash ash ksh zsh", WRAPPER_SHELL, "ceflnuvxo:O:", "login norc noprofile posix",
	  .final = "n" },
	{ "npx pnpx bunx", WRAPPER_PACKAGE, RUNNER_LETTERS, RUNNER_WORDS },
	{ "npm", WRAPPER_PACKAGE, RUNNER_LETTERS, RUNNER_WORDS, .verbs = "exec x" },
	{ "pnpm yarn bun", WRAPPER_PACKAGE, RUNNER_LETTERS, RUNNER_WORDS, .verbs = "dlx exec x" },
};

const struct wrapper *wrapper_named(const char *name)
{
	for (size_t i = 0; i < COUNT(wrappers); i++)
		if (text_matches(strv_split(wrappers[i].names, ' ').at, name, 0))
			return &wrappers[i];
	return NULL;
}
