vendors:
  codex: {read: a, host_port: 80}
projects:
  /: {hide: .env}
  ~/src: {env: {A: b}}
