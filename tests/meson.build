subdir('fake')
subdir('unit')
subdir('bench')

executable('record', 'devices/record.c',
  dependencies: [cuda_headers, cudart, system_libraries],
  build_by_default: false)

# Through env, so that Python is looked for when the tests run, and building needs no pytest.
env = find_program('env')
pytest = ['python3', '-m', 'pytest', '-q']
here = meson.current_source_dir() / 'cli'
runs = {
  'check': ['host', 'not gpu', [here / 'test_check.py']],
  'commands': ['host', 'not gpu', [here, '--ignore', here / 'test_check.py']],
  'kernels': ['gpu', 'gpu', [here]],
}
foreach name, run : runs
  test(name, env,
    args: [pytest, '-m', run[1], run[2]],
    env: {'CUDAKIT_BUILD': meson.project_build_root()},
    depends: [cudakit, fakes],
    suite: run[0],
    is_parallel: run[0] == 'host',
    priority: 1,
    timeout: 1200)
endforeach
