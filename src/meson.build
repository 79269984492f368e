# Three static libraries, each linked only to those before it: base, sandbox, and the rest.
foreach folder : ['base', 'sandbox/journal', 'sandbox/config', 'sandbox/plan', 'sandbox/home',
    'sandbox/git',
    'sandbox/kernel', 'sandbox/confine', 'sandbox/net', 'sandbox/egress', 'sandbox/run', 'adapter', 'secrets', 'ledger', 'trace',
    'probe', 'checkpoint', 'measure', 'gate', 'report', 'fleet', 'setup', 'cli']
  subdir(folder)
endforeach

# Both scripts search the tree themselves on every build, so that a new file cannot be missed.
# The first prints nothing, or fails. Its output is named as a header so that every compilation
# waits for it.
layers = custom_target(output: 'layers_checked.h', capture: true, build_always_stale: true,
  command: [find_program('../scripts/build/layers'), meson.current_source_dir()])
version = custom_target(output: 'version.c', capture: true, build_always_stale: true,
  command: [find_program('../scripts/build/version'), meson.current_source_dir(),
    meson.project_version()])

coverage = get_option('fuzzers') ? ['-fsanitize=fuzzer-no-link'] : []
library_options = {'sources': layers, 'include_directories': include, 'c_args': coverage,
  'pic': false, 'override_options': ['b_staticpic=false']}
helper_options = {'sources': layers, 'include_directories': include, 'install': true,
  'install_dir': libexec}
# For a helper that runs inside any boundary, even an image with another libc.
static_options = not linux ? {} : {'pie': false, 'link_args': '-static',
  'override_options': ['b_sanitize=none', 'b_pie=false']}

base_libraries = [libjansson, libyaml, libsodium, system]
base_archive = static_library('base', base_sources, version, dependencies: base_libraries,
  kwargs: library_options)
base = declare_dependency(include_directories: include, link_with: base_archive,
  dependencies: base_libraries)

sandbox_archive = static_library('sandbox', journal_sources, config_sources, plan_sources,
  git_sources,
  home_sources, kernel_sources, confine_sources, net_sources, egress_sources, run_sources,
  dependencies: [base, libseccomp], kwargs: library_options)
sandbox = declare_dependency(link_with: sandbox_archive, dependencies: [base, libseccomp])

core = declare_dependency(dependencies: [sandbox, libsqlite3],
  link_with: static_library('core', adapter_sources, secrets_sources, ledger_sources, trace_sources, probe_sources,
    checkpoint_sources, measure_sources, gate_sources, report_sources, fleet_sources, setup_sources, cli_sources,
    dependencies: [sandbox, libsqlite3], kwargs: library_options))

executable('cordon', 'cli/main.c', dependencies: core, install: true, install_dir: 'bin')

# Never run. This links only while every symbol that base and sandbox use is their own, or from
# their libraries: nothing of the folders above them, of SQLite or of libevent.
if linux
  executable('sandbox-link-check', link_whole: [sandbox_archive, base_archive],
    dependencies: [base_libraries, libseccomp],
    link_args: ['-Wl,--no-gc-sections', '-Wl,--defsym=main=run_prepare'])
endif

foreach helper : ['door', 'injector', 'witness', 'model', 'agent'] + (linux ? ['entry'] : [])
  subdir('libexec' / helper)
endforeach
