cordon-config(5)

# NAME

cordon-config - the configuration files of *cordon*(1)

# DESCRIPTION

cordon reads these YAML files in order, and then the flags. A later value
replaces an earlier one, except that the values of a repeatable key add up, and
that nothing overrides *bypass: never*.

. /etc/cordon/config.yaml
. $XDG_CONFIG_HOME/cordon/config.yaml, or the file that *--config* names
. .cordon.yaml in the working directory, or above it in the same repository

cordon refuses to run with a project's .cordon.yaml until you approve it with
*cordon trust*, and again after each change to it.

A relative path starts from the file's own directory (for *expect*, from the
working directory), and ~/ from the real home. A repeatable key takes one value
or a list. An unknown key, an alias, a file larger than 64 KiB and nesting
deeper than 16 levels are errors.

# KEYS

Each key goes beneath *run:*, and means the same as the flag of *cordon run* with
that name.

@KEYS@
# EXAMPLE

```
run:
  read: ~/src/library
  allow_net: [example.org, "*.example.net"]
  timeout: 2h
```

# SEE ALSO

*cordon*(1), and docs/configuration.md in cordon's source.
