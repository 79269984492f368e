cordon-config(5)

# NAME

cordon-config - the configuration files of *cordon*(1)

# DESCRIPTION

cordon reads these YAML files in order, and then the flags. A later value
replaces an earlier one, except that the values of a repeatable key add up, and
that nothing overrides *bypass: never* or goes below *require:*.

. /etc/cordon/config.yaml
. $XDG_CONFIG_HOME/cordon/setup.yaml, which *cordon setup* writes
. $XDG_CONFIG_HOME/cordon/config.yaml
. .cordon.yaml in the working directory, or above it in the same repository

*--config* names a file to read in place of the second and the third.

cordon refuses to run with a project's .cordon.yaml until you approve it with
*cordon trust*, and again after each change to it. The approval also covers a
linked git worktree that has the same file.

A relative path starts from the file's own directory (for *expect*, from the
working directory), and ~/ from the real home. A repeatable key takes one value
or a list. An unknown key, an alias, a file larger than 64 KiB and nesting
deeper than 16 levels are errors.

A *read* path that is missing on this machine is an error in a project's file.
In any other file cordon says so, and goes on.

# SECTIONS

Within one file, each of these sections is stronger than the one before it.

*run:*
	Keys for every run.

*vendors:*
	The name of an agent, and beneath it the keys for that agent alone. They
	also apply behind a wrapper such as *env*(1), and to *cordon decide*. A name
	that no profile has is an error.

*projects:*
	A directory, and beneath it the keys for runs in that directory, its
	subdirectories and its linked git worktrees. A relative path there starts
	from that directory. Where several match, the deepest is the strongest.
	Only your own file can have this section.

*audit:*
	With *syslog: true*, each start, end, widening and refusal goes to the
	system's log as a line of JSON. *keep* is how long journals are kept, such
	as 400d or forever; by default it is 90 days, for at most 5000 journals. The
	log is on if any file turns it on, and the longest *keep* holds. A
	workspace's file cannot have this section.

# THE FLOOR

*require:*, in /etc/cordon/config.yaml alone, sets what no flag, variable, file,
profile or *cordon allow* can lower. A default rises to it. A run that asks for
less is refused with *policy-floor*, as is every run if the file cannot be read.
The system's and the built-in profiles then win over a user's.

*confinement*, *vendors*
	The only kinds of sandbox, and the only agents, to accept.

*egress*, *gate*, *bypass*, *secrets*
	The weakest mode to accept.

*hide*
	Paths that are always hidden.

*allow_net*, *write*, *read*, *tools*
	The most that a run may be given, beside the agent's own hosts, the
	workspace and the system. These grant nothing. *localhost:*_PORT_ covers a
	host port, and ~/ is the home in the user database.

# KEYS

Each key means the same as the flag of *cordon run* with that name.

@KEYS@
# SECRETS

Outside a workspace's file, an entry of *secret* may be a map, which can take
the value from somewhere other than a variable.

*name*, *hosts*
	As in the flag.

*file* or *command*
	The value is the file's text, or the command's output. The command runs
	outside the sandbox, once for each launch, and reads *input*.

*key*
	Take only the value of the line KEY=VALUE.

*headers*, *user*
	The headers that get the value, and the user name that git sends with it.

# EXAMPLE

```
run:
  read: ~/src/library
  allow_net: [example.org, "*.example.net"]
  timeout: 2h
vendors:
  claude-code: {host_port: 8090}
projects:
  ~/src/app: {allow_net: git.corp.example}
```

# SEE ALSO

*cordon*(1), and docs/configuration.md in cordon's source.
