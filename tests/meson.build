# One program for each unit/*_test.c, tools/*.c and fuzz/*_fuzz.c. They are found by pattern, so
# that a test cannot be written and left out; scripts/test has Meson look again each time.
matching = ['sh', '-c', 'cd "$0" && for f in $1; do [ ! -e "$f" ] || echo "$f"; done',
  meson.current_source_dir()]

cmocka = dependency('cmocka', required: get_option('tests'))
if cmocka.found()
  foreach file : run_command(matching, 'unit/*_test.c', check: true).stdout().split()
    program = executable(fs.stem(file), file, dependencies: [core, door, injector, model, cmocka],
      c_args: ['-include', meson.current_source_dir() / 'unit/matching.h'])
    test(fs.stem(file), program, workdir: meson.project_source_root())
  endforeach
  foreach file : run_command(matching, 'tools/*.c', check: true).stdout().split()
    executable(fs.stem(file), file, dependencies: [system, libseccomp],
      override_options: ['b_sanitize=none'])
  endforeach
endif

if get_option('fuzzers')
  foreach file : run_command(matching, 'fuzz/*_fuzz.c', check: true).stdout().split()
    executable(fs.stem(file), file, dependencies: [core, door, injector, model], c_args: coverage,
      link_args: '-fsanitize=fuzzer')
  endforeach
endif
