nvcc_args = [
  '-std=c++17', '-O2', '-Wno-deprecated-gpu-targets', '-Xfatbin=-compress-all', '--threads=0',
  # Without exceptions and guarded statics, the objects need no C++ library.
  '-Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics,-Wall,-Wextra',
]
if get_option('werror')
  nvcc_args += ['-Werror=all-warnings', '-Xcompiler=-Werror']
endif
# For the thread bodies that `--device cpu` runs.
sanitizers = '@0@'.format(get_option('b_sanitize'))
foreach sanitizer : ['address', 'undefined', 'thread']
  if sanitizers.contains(sanitizer)
    nvcc_args += '-Xcompiler=-fsanitize=' + sanitizer
  endif
endforeach

archs = get_option('gpu_archs')
if archs.length() == 0
  known = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  # The Orin and Thor run no other GPU's code, and come only with Arm CPUs.
  jetsons = host_machine.cpu_family() == 'aarch64' ? ['87', '110'] : []
  foreach arch : ['75', '80', '86', '90', '100', '120'] + jetsons
    if 'sm_' + arch in known
      archs += arch
    endif
  endforeach
  archs += '90-ptx'
endif

# The kernels use nothing newer than sm_90, and sm_86 adds nothing to sm_80. Targets with the same
# instructions share one run of the compiler's front end, which is half of the work.
targets = []
mma_targets = []
f8_targets = ['-DF8_ONLY']
built_for = []
foreach arch : archs
  number = arch.split('-')[0]
  source = number.to_int() > 90 ? '90' : {'86': '80', '87': '80'}.get(number, number)
  code = arch.endswith('-ptx') ? 'compute_' + source : 'sm_' + number
  targets += f'-gencode=arch=compute_@source@,code=@code@'
  built_for += code
  # sm_86 and sm_89 run the mma code of sm_80 as well as their own, but sm_89 adds f8.
  if code == 'sm_86' and '80' in archs and '89' not in archs
    f8_targets += '-gencode=arch=compute_89,code=sm_89'
  else
    mma_targets += targets[-1]
    f8_targets += targets[-1]
  endif
endforeach

# wgmma exists only on sm_90a. A build without Hopper gets those files with no kernels in them,
# and so with helpers that nothing calls (warning 177).
hopper_targets = [targets[0], '-diag-suppress=177']
if '90' in archs
  hopper_targets = ['-gencode=arch=compute_90a,code=sm_90a', '-DWITH_SM90A']
  built_for += 'sm_90a'
endif

tuned = {
  'matmul/wgmma': hopper_targets, 'matmul/mma': mma_targets, 'matmul/simt': targets,
  'matmul/tma': hopper_targets, 'matmul/mma.f8': f8_targets, 'matmul/gemv': targets,
}
strict_nvcc = [find_program('strict_nvcc.py'), nvcc]
# These kernels use every register. A toolkit that they were never tried with may spill a few, and
# that should not keep anyone from building.
if not (get_option('werror') or toolkit_version.startswith('12.9.')
        or toolkit_version.startswith('13.0.'))
  strict_nvcc = [nvcc, '-Xptxas=-warn-spills']
endif

kernel_objects = []
foreach name : tuned.keys() + [
  'lessons', 'pause', 'inspect', 'matmul/tiled',
  'matmul/emulated', 'matmul/ozaki', 'matmul/repack', 'matmul/reduce', 'matmul/reference',
  'tensor_rate',
]
  kernel_objects += custom_target(
    input: name.split('.')[0] + '.cu',
    output: name.underscorify() + '.o',
    depfile: name.underscorify() + '.d',
    command: [
      name in tuned ? strict_nvcc : nvcc, nvcc_args,
      tuned.get(name, targets),
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
    ])
endforeach

subdir('examples')
subdir('user')
