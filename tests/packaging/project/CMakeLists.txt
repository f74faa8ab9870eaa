# A user's project. LANGUAGES says which compilers there are.
cmake_minimum_required(VERSION 3.22)
project(Hello LANGUAGES ${LANGUAGES})
find_package(MPI 5.0 REQUIRED)
set(suffix_C c)
set(suffix_CXX cpp)
set(suffix_Fortran f90)
foreach(language IN LISTS LANGUAGES)
  add_executable(hello_${suffix_${language}} hello.${suffix_${language}})
  target_link_libraries(hello_${suffix_${language}} MPI::MPI_${language})
endforeach()
message(STATUS "launcher: ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
message(STATUS "interfaces: ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE} "
               "${MPI_Fortran_HAVE_F08_MODULE}")
