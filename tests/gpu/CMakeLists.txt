# Tests of GPU buffers. They run on a double of the CUDA driver or, with TEST_CUDA=real, on the real
# one. With TEST_CUDA_STARTS=late they load it after MPI_Init.
file(GLOB double_sources CONFIGURE_DEPENDS double/*.c)
add_library(cuda_double SHARED ${double_sources})
target_include_directories(cuda_double PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuda_double PRIVATE Threads::Threads)
set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/double)

include_directories(${PROJECT_SOURCE_DIR}/src)
add_compile_definitions(CUDA_DOUBLE="${CMAKE_CURRENT_BINARY_DIR}/double/libcuda.so.1")
tutti_add_test_folder(${CMAKE_CURRENT_SOURCE_DIR})

add_executable(print_gpu_plan plan/print_gpu_plan.c)
target_link_libraries(print_gpu_plan PRIVATE launcher)

get_directory_property(targets BUILDSYSTEM_TARGETS)
add_custom_target(gpu_tests)
add_dependencies(gpu_tests mpiexec ${targets})
add_dependencies(test_support_gpu cuda_double)
add_dependencies(threaded_tests cuda_double)

foreach(name assignment ptx cupy)
  add_test(NAME gpu/${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(gpu/${name} PROPERTIES LABELS gpu TIMEOUT 300
    ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools:$ENV{PYTHONPATH}"
    SKIP_REGULAR_EXPRESSION "test skipped: ")
endforeach()
