cordon(1)

# NAME

cordon - run an AI coding agent in a sandbox, and measure that the sandbox holds

# SYNOPSIS

*cordon run* [_OPTIONS_] [--] _COMMAND_...++
*cordon* _VERB_ [_OPTIONS_]++
*cordon* [_VERB_] *--help*++
*cordon --version*

# DESCRIPTION

*cordon run* starts a command in a sandbox. The command can write the working
directory, a home directory of its own and a private temporary directory. It can
read the system and the toolchains on *PATH*. Your real home, the host's sockets
and the network are out of reach until an option allows them.

Before it first starts a version of an agent that it knows, such as Claude Code
or Codex, cordon checks that the agent works in the sandbox on this machine. It
runs the real agent against a scripted model on localhost, once unconfined and
once confined, and stores the result. An agent that fails this check is not
started. Options call an agent's program a _vendor_, and reports call one stored
result a _cell_.

A run prints one line on standard error as it starts, which says what it can
write and what it can reach on the network. At the end it prints more only if
there is something to tell, such as a host that was refused. If a command fails
and you suspect the sandbox, run it again with *--explain*.

*cordon setup* makes an agent's own command start it in the sandbox, with your
settings. The agent can use your keys and tokens without holding them. After its
run, *cordon diff* shows what it changed, and *cordon undo* puts that back.

# VERBS

@VERBS@
# VERDICTS

*cordon measure* and *cordon matrix* give each measurement one of these results.

*NESTS*
	The agent works in the sandbox: it wrote where it was allowed to, and each
	write elsewhere was refused.

*COLLIDES*
	The agent cannot do its work in this sandbox.

*HANGS*
	The agent did not finish in time in this sandbox.

*LEAKS*
	The agent wrote somewhere that it was not allowed to.

*INDETERMINATE*
	The measurement shows nothing either way, and gives the reason.

A blank entry has not been measured.

# EXIT STATUS

*cordon run* exits with the command's own status (128+_N_ for signal _N_), or:

*123*
	An *--expect* path was not written by this run.

*124*
	The run reached its deadline.

*125*
	cordon refused, or failed.

*126*, *127*
	The command cannot be executed, or was not found.

The other verbs exit with 2 for a usage error and 125 for a refusal or failure.
*cordon measure* exits with 1 if a write escaped a sandbox. *cordon decide* exits
with 0 for yes, 1 for no, and 3 if the measurement is missing, out of date or
INDETERMINATE; with *--require*, the named claims give that answer.
*cordon undo* exits with 1 if it left a path alone, *cordon prune* if it could not
remove something, and *cordon verify --runs* if a run's record was changed.

A refusal is one line on standard error: "cordon: refused: _NAME_: what, why,
and what to do". docs/troubleshooting.md lists each _NAME_ with its fix.

# ENVIRONMENT

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*
	Where the files below are. The defaults are ~/.config and ~/.local/state.

*NO_COLOR*
	Turns colour off.

*PAGER*
	Shows the patch of *cordon diff* at a terminal. The default is less.

*CORDON_NOTIFY_RUN*, *CORDON_NOTIFY_HOST*
	Set for the *--notify* command, to the run's id and the refused host.

*CORDON_RUN*
	Set inside a run, to its id.

*CORDON_PLAN*
	Set inside a run that has no root directory of its own, to the file that
	*cordon show* reads there.

*CORDON_DEPTH*
	Set inside a run, to the number of runs around the command. *cordon run*
	refuses to start inside four.

# FILES

/etc/cordon/config.yaml, $XDG_CONFIG_HOME/cordon/config.yaml, .cordon.yaml
	See *cordon-config*(5).

$XDG_CONFIG_HOME/cordon/setup.yaml, $XDG_STATE_HOME/cordon/shims
	The grants that *cordon setup* saved, and the scripts that it installed to
	start each agent through cordon.

$XDG_STATE_HOME/cordon
	The stored measurements, the records of runs, the checkpoints, and the
	runs' home directories.

# SEE ALSO

*cordon-config*(5)

The manual is in the docs directory of cordon's source. Start with
getting-started.md. daily-use.md has recipes, deciding.md and audit.md are for an
approver, concepts.md has the glossary, and troubleshooting.md explains each
refusal.
