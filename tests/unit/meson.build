foreach name : ['checkers', 'dtype', 'host_limits', 'measure', 'tiling', 'values']
  test(name,
    executable(name, name + '.c', dependencies: [core, cudart], build_by_default: false),
    suite: 'host')
endforeach
