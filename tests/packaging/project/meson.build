# A user's project. Meson 1.0 prefers any Open MPI on the machine unless it is given a method.
project('hello')
foreach language, suffix : {'c': 'c', 'cpp': 'cpp', 'fortran': 'f90'}
  if add_languages(language, required: false, native: false)
    mpi = dependency('mpi', language: language, method: 'config-tool')
    executable('hello_' + suffix, 'hello.' + suffix, dependencies: mpi, install: true)
  endif
endforeach
