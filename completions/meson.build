completion_files = []
foreach template, place : {
  'cudakit.bash.in': ['cudakit', 'bash-completion/completions'],
  '_cudakit.in': ['_cudakit', 'zsh/site-functions'],
  'cudakit.fish.in': ['cudakit.fish', 'fish/vendor_completions.d'],
}
  completion_files += custom_target(input: template, output: place[0],
    command: [generate, '@INPUT@'], capture: true,
    install: true, install_dir: get_option('datadir') / place[1])
endforeach
