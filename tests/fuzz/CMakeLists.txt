# Quick seeded runs of the fuzzers. FUZZ_SCALE lengthens them, as make test-fuzz does.
add_executable(fuzz_launcher launcher.c fuzz.c)
target_link_libraries(fuzz_launcher PRIVATE launcher)

add_executable(fuzz_library library.c fuzz.c $<TARGET_OBJECTS:mpi_abi>)
target_include_directories(fuzz_library PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(fuzz_library mpi_abi)

add_custom_target(fuzzers)
foreach(name launcher library)
  add_dependencies(fuzz_${name} bindings)
  add_dependencies(fuzzers fuzz_${name})
  target_include_directories(fuzz_${name} PRIVATE .. ${PROJECT_BINARY_DIR}/include)
  add_test(NAME fuzz/${name} COMMAND fuzz_${name})
  set_tests_properties(fuzz/${name} PROPERTIES LABELS "fuzz;property" TIMEOUT 3600)
endforeach()
