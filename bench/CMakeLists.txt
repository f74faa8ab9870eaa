# Never built: it gives clang-tidy the compile commands. `compare` builds with each MPI's wrapper.
file(GLOB sweep_sources CONFIGURE_DEPENDS links/*.c load/*.c recovery/*.c sweep/*.c solvers/*.c)
add_library(bench_lint OBJECT EXCLUDE_FROM_ALL ${sweep_sources} cases.c hello.c idle.c fortran/driver.c
            io/interleaved.c hosts/pingpong.c profile/calls.c gpu.c spawn.c)
target_link_libraries(bench_lint PRIVATE mpi_abi)
if(LIBFABRIC_INCLUDE_DIR)
  target_sources(bench_lint PRIVATE hosts/bare.c)
  target_include_directories(bench_lint SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR})
endif()
