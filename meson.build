project('cordon', 'c', version: '0.1.0', license: 'MIT', meson_version: '>=0.61',
  default_options: ['c_std=gnu17', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'])

cc = meson.get_compiler('c')
fs = import('fs')
linux = host_machine.system() == 'linux'
include = include_directories('src')

# cordon finds its helpers and profiles from its own path, so these do not follow Meson's options.
libexec = 'libexec/cordon'
data = 'share/cordon'

add_project_arguments('-D_GNU_SOURCE', '-ffunction-sections', '-fdata-sections',
  '-Wshadow', '-Wconversion', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wwrite-strings',
  '-Wcast-qual', '-Wformat=2', '-Wvla', '-Wundef', '-Wno-missing-field-initializers',
  '-fstack-protector-strong', language: 'c')
if linux
  add_project_arguments(cc.get_supported_arguments('-fstack-clash-protection', '-fcf-protection'),
    '-fno-plt', language: 'c')
  add_project_link_arguments('-Wl,--gc-sections', '-Wl,-z,relro,-z,now,-z,noexecstack',
    language: 'c')
endif
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DMEM_ONE_CHUNK_EACH', language: 'c') # See src/base/mem.c.
endif
# Fortification needs the optimiser, and hides calls from the sanitizers.
if get_option('optimization') not in ['0', 'plain'] and get_option('b_sanitize') == 'none'
  add_project_arguments('-U_FORTIFY_SOURCE', '-D_FORTIFY_SOURCE=2', language: 'c')
endif

# Each shared library adds to every launch. Only the library itself is taken from its archive:
# libc stays shared, for its name services, and so does libm, which cannot be split from it.
system = [cc.find_library('m', required: false), dependency('threads')]
wanted = {
  'jansson': ['jansson', 'json_loads'],
  'yaml': ['yaml-0.1', 'yaml_parser_parse'],
  'sodium': ['libsodium', 'sodium_init'],
  'sqlite3': ['sqlite3', 'sqlite3_open'],
  'event': ['libevent', 'evhttp_new'],
} + (linux ? {'seccomp': ['libseccomp', 'seccomp_init']} : {})
libseccomp = []
foreach name, about : wanted
  library = dependency(about[0], version: name == 'seccomp' ? '>=2.5' : [])
  if get_option('static_libraries')
    archive = cc.find_library(name, static: true, required: false)
    trial = 'void @0@(void); int main(void) { @0@(); return 0; }'.format(about[1])
    if archive.found() and cc.links(trial, args: ['-fPIE', '-pie'], dependencies: [archive, system],
                                    name: name + ' from its archive')
      library = [library.partial_dependency(compile_args: true), archive]
    endif
  endif
  set_variable('lib' + name, library)
endforeach
libcurl = dependency('libcurl')

subdir('src')
install_subdir('data/vendors', install_dir: data)
install_data('data/obeyed.txt', install_dir: data)
if linux
  install_data('packaging/apparmor-profile', install_dir: data)
endif

subdir('packaging')
subdir('tests')
