subdir('fake')
subdir('unit')
subdir('bench')

executable('record', 'devices/record.c',
  dependencies: [cuda_headers, cudart, system_libraries],
  build_by_default: false)

# fuzz/run builds these with clang. Here they are only compiled, so that they keep up with the source.
fuzz_targets = static_library('fuzz', 'fuzz/npy.c', 'fuzz/values.c',
  include_directories: core_includes, build_by_default: false)

# Through env, so that Python is looked for when the tests run, and building needs no pytest.
env = find_program('env')
pytest = ['python3', '-m', 'pytest', '-q']
here = meson.current_source_dir() / 'cli'
# The host's tests go in parts of about a minute or less, so that the cores finish together.
parts = {
  'check': ['check', 'check_cards', 'check_node', 'check_peers'],
  'files and transfers': ['files', 'foreign_files', 'outputs', 'sizes', 'transfers'],
  'source and manual': ['course', 'manual', 'source', 'source_mistakes'],
  'CUDA failures': ['cuda_failures'],
  'matmul': ['matmul_batches', 'matmul_check', 'matmul_int8', 'matmul_ozaki', 'matmul_vector'],
}
runs = {}
ignored = []
foreach part, names : parts
  paths = []
  foreach name : names
    paths += here / f'test_@name@.py'
    ignored += ['--ignore', paths[-1]]
  endforeach
  runs += {part: ['host', 'not gpu', paths]}
endforeach
runs += {
  'commands': ['host', 'not gpu', [here, ignored]],
  'kernels': ['gpu', 'gpu', [here]],
}
test_env = {'CUDAKIT_BUILD': meson.project_build_root()}
if meson.is_cross_build()
  test_env += {
    'CUDAKIT_EMULATOR': ' '.join(meson.get_external_property('emulator', [])),
    'CXX': find_program('cpp').full_path(), # for --source on the CPU
  }
endif
foreach name, run : runs
  test(name, env,
    args: [pytest, '-m', run[1], run[2]],
    env: test_env,
    depends: [cudakit, fakes, time_schedules, fit_costs,
      fuzz_targets, example_objects, manual_pages, completion_files],
    suite: run[0],
    is_parallel: run[0] == 'host',
    priority: name == 'commands' ? 2 : 1, # the longest first
    timeout: run[0] == 'gpu' ? 3600 : 1200)
endforeach
