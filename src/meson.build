# The library's files, by layer from the bottom up, and without their ".c".
portable = {
  'base': ['buf', 'clock', 'digest', 'document', 'error', 'fd', 'file', 'host', 'json', 'mem',
    'number', 'path', 'places', 'process', 'progress', 'strv', 'text', 'walk'],
  'ledger': ['bundle_lines', 'bundle_read', 'bundle_write', 'cell', 'db', 'ending', 'field',
    'intake', 'journal', 'ledger', 'machine', 'signature', 'verdict'],
  'policy': ['boundary', 'config', 'custody', 'environment', 'git', 'git_identity', 'gitconfig',
    'grant', 'options', 'plan', 'plan_json', 'rules', 'seat', 'settings', 'toolchain', 'vendor',
    'vendor_adapt', 'vendor_identity', 'vendor_install', 'vendor_profile', 'vendor_settings',
    'vendor_sign', 'watch'],
  'confine': ['cgroup', 'confine', 'container_arguments', 'engine', 'lease', 'limits', 'seatbelt', 'steps'],
  'egress': ['door_wire', 'address', 'allow', 'dns', 'door', 'door_dial', 'door_layout', 'door_layout_names',
    'door_listener', 'door_lookup', 'door_names', 'door_relay', 'door_server', 'door_tally',
    'door_visit', 'http', 'rung', 'rung_firewall', 'target', 'upstream'],
  'run': ['artefacts', 'deputy', 'deputy_terminal', 'keeper', 'nested', 'record', 'run', 'scratch',
    'signals', 'streams', 'supervisor', 'terminal'],
  'measure': ['choose', 'decision', 'diagnose', 'explain', 'gate', 'image', 'image_build',
    'inventory', 'measure', 'measure_job', 'measure_pool', 'measure_subjects', 'model',
    'model_listen', 'model_wire', 'probe_attempt', 'probe_book', 'probe_launch', 'probe_record',
    'probe_reply', 'probe_search', 'probe_trial', 'remedy', 'ruling', 'stale', 'trace',
    'trace_call', 'trace_read', 'turn', 'turn_lines', 'turn_stage'],
  'report': ['caveats', 'claims', 'describe', 'gaps', 'history', 'html', 'html_page', 'markdown',
    'matrix', 'probe', 'run', 'sheet', 'table'],
  'fleet': ['call', 'errand', 'link', 'queue', 'records', 'route', 'serve', 'slurm', 'tty'],
  'cli': ['decide', 'evidence', 'explain', 'export', 'flags', 'image', 'import', 'machine',
    'machine_option', 'matrix', 'measure', 'probe', 'remote', 'remote_answers', 'run', 'runs',
    'say', 'show', 'trust', 'verbs', 'verify'],
}
# These end in _linux.c and _macos.c.
on_linux = {
  'base': ['fd', 'host', 'path', 'process'],
  'ledger': ['volume'],
  'policy': ['sockets', 'system'],
  'confine': ['bubblewrap_arguments', 'bubblewrap', 'container', 'filter', 'isolate',
    'landlock_abi', 'landlock', 'launcher', 'namespaces', 'none', 'ruleset', 'sprint', 'table',
    'tree', 'view'],
  'egress': ['conduit', 'door_confine', 'door_platform'],
}
on_macos = {
  'base': ['fd', 'host', 'path', 'process'],
  'ledger': ['volume'],
  'policy': ['system'],
  'confine': ['isolate', 'seatbelt'],
  'egress': ['conduit', 'door_confine', 'door_platform'],
}

# A change to one of these layers makes every measurement stale.
boundary_layers = ['policy', 'confine', 'egress', 'run']

sources = []
boundary = linux ? files('entry/main.c') : []
foreach suffix, layers : {'.c': portable} + (linux ? {'_linux.c': on_linux} : {'_macos.c': on_macos})
  foreach layer, names : layers
    foreach name : names
      sources += files(layer / name + suffix)
      if layer in boundary_layers
        header = layer / name + '.h'
        boundary += files([layer / name + suffix] + (fs.exists(header) ? [header] : []))
      endif
    endforeach
  endforeach
endforeach
version = custom_target(output: 'version.c', input: 'base/version.c.in', capture: true,
  command: [find_program('../scripts/build/version'), '@INPUT@', meson.project_version(), boundary])

coverage = get_option('fuzzers') ? ['-fsanitize=fuzzer-no-link'] : []
core = declare_dependency(include_directories: include, dependencies: libraries,
  link_with: static_library('core', sources, version, include_directories: include,
    dependencies: [libraries, libevent], c_args: coverage, pic: false,
    override_options: ['b_staticpic=false']))

executable('cordon', 'cli/main.c', dependencies: core, install: true, install_dir: 'bin')

foreach name, helper : {
  'cordon-agent': [['agent/chat.c', 'agent/main.c', 'agent/shell.c'], libcurl],
  'cordon-door': ['egress/door_main.c', libevent],
  'cordon-model': ['measure/model_main.c', libevent],
}
  executable(name, helper[0], dependencies: [core, helper[1]], install: true, install_dir: libexec)
endforeach

# These run inside any boundary, even an image with another libc, so on Linux they are static.
inside = {'cordon-witness': ['witness/main.c', 'witness/steps.c']}
if linux
  inside += {'cordon-entry': ['entry/main.c', 'base/fd.c', 'base/fd_linux.c']}
endif
foreach name, own : inside
  executable(name, own, include_directories: include, pie: not linux,
    link_args: linux ? ['-static'] : [],
    override_options: linux ? ['b_sanitize=none', 'b_pie=false'] : [],
    install: true, install_dir: libexec)
endforeach
