secrets_sources = files(
  'keys.c',
  'login.c',
  'login_renew.c',
  'named.c',
  'placeholder.c',
  'secrets.c',
  'source.c',
  'ssh.c',
  'ssh_config.c',
  'ssh_relay.c',
  'ssh_remotes.c',
)
