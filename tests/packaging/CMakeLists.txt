# Tests of build systems and packages. Only make test-packages runs those that download.
set(settings BUILD_DIR=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/tools)

# ARGN goes to add_test.
function(tutti_add_packaging_test name label timeout)
  add_test(NAME packaging/${name} ${ARGN} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(packaging/${name} PROPERTIES
    ENVIRONMENT "${settings}" LABELS ${label} TIMEOUT ${timeout})
endfunction()

tutti_add_packaging_test(build_systems packaging 600)
tutti_add_packaging_test(tree packaging 600)
foreach(name debian git mpi4py)
  tutti_add_packaging_test(${name} downloads 3600 CONFIGURATIONS downloads)
endforeach()
