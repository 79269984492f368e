plan_sources = files(
  'briefing.c',
  'devices.c',
  'environment.c',
  'git.c',
  'git_carry.c',
  'git_config.c',
  'git_includes.c',
  'git_keys.c',
  'git_locate.c',
  'git_paths.c',
  'grant.c',
  'hide.c',
  'home.c',
  'inspect.c',
  'plan.c',
  'plan_json.c',
  'rules.c',
  'rules_lookup.c',
  'search_path.c',
  'toolchain.c',
  'tools.c',
  'tools_grant.c',
  'watch.c',
  'workspace.c',
)
if linux
  plan_sources += files(
    'sockets_linux.c',
    'system_linux.c',
  )
else
  plan_sources += files(
    'system_macos.c',
  )
endif
