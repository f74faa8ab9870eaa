# Tests of the commands and scripts. Their ranks are shell scripts, so they need no MPI library.
add_executable(print_binding print_binding.c)
target_link_libraries(print_binding PRIVATE launcher)

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM stem)
  string(REGEX REPLACE "^test_" "tools/" name ${stem})
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${stem}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR} LABELS tools TIMEOUT 300)
endforeach()
set_property(TEST tools/random APPEND PROPERTY LABELS property)
set_property(TEST tools/random PROPERTY TIMEOUT 3600) # FUZZ_SCALE lengthens it
