# Jobs whose ranks come to MPI at different times, or never. tests/world has the calls themselves.
add_executable(session_steps steps.c)
target_include_directories(session_steps PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(session_steps PRIVATE mpi_abi)

# ARGN goes before the command.
function(tutti_add_sessions_test name)
  add_test(NAME sessions/${name}
    COMMAND ${ARGN} $<TARGET_FILE:Python3::Interpreter> -B -m unittest test_absence
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(sessions/${name} PROPERTIES
    ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools"
    LABELS sessions TIMEOUT 300 SKIP_RETURN_CODE 77)
endfunction()

tutti_add_sessions_test(one_host ${CMAKE_COMMAND} -E env --unset=CLUSTER_HOSTS)
if(LIBFABRIC_INCLUDE_DIR)
  tutti_add_sessions_test(two_hosts ${PROJECT_SOURCE_DIR}/tests/cluster/with-hosts 2)
endif()
