# Ranks die here on purpose, so Python runs the programs and reads what mpiexec says.
add_executable(fault_scenes scenes.c)
add_executable(fault_storm storm.c reaper.c)
add_executable(fault_solver ${PROJECT_SOURCE_DIR}/examples/heat_survivor.c reaper.c)
foreach(target fault_scenes fault_storm fault_solver)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE mpi_abi Threads::Threads)
endforeach()

set(settings BUILD_DIR=${PROJECT_BINARY_DIR} HAS_FABRIC=$<BOOL:${LIBFABRIC_INCLUDE_DIR}>
    FORTRAN=${TUTTI_FORTRAN_VERSION})
set(folders ${PROJECT_SOURCE_DIR}/tests/tools ${PROJECT_SOURCE_DIR}/tests/fabric
    ${PROJECT_SOURCE_DIR}/tests/robustness)
list(JOIN folders : path)
list(APPEND settings PYTHONPATH=${path})
set(unittest Python3::Interpreter -B -m unittest)
foreach(name scenes recovery)
  add_test(NAME fault/${name} COMMAND ${unittest} test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(fault/${name} PROPERTIES ENVIRONMENT "${settings}" LABELS fault TIMEOUT 300)
endforeach()

add_test(NAME endurance/recovery CONFIGURATIONS endurance COMMAND ${unittest} test_recovery
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(endurance/recovery PROPERTIES
  ENVIRONMENT "${settings};KILLS=1000" LABELS endurance TIMEOUT 7200)
