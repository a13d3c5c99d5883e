subdir('fake')
subdir('unit')
subdir('bench')

executable('record', 'devices/record.c',
  dependencies: [cuda_headers, cudart, system_libraries],
  build_by_default: false)

# Through env, so that Python is looked for when the tests run, and building needs no pytest.
env = find_program('env')
foreach suite, marks : {'host': 'not gpu', 'gpu': 'gpu'}
  test('commands', env,
    args: ['python3', '-m', 'pytest', '-q', '-m', marks, meson.current_source_dir() / 'cli'],
    env: {'CUDAKIT_BUILD': meson.project_build_root()},
    depends: [cudakit, fakes],
    suite: suite,
    is_parallel: suite == 'host',
    verbose: true,
    timeout: 1200)
endforeach
