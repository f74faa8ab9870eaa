# Hostile surroundings, exhaustion and kills. docs/robustness.md says what each test holds.
add_library(work OBJECT work.c)
target_include_directories(work PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(work PUBLIC mpi_abi)
set(work $<TARGET_OBJECTS:work> $<TARGET_OBJECTS:test_support_p2p>
         $<TARGET_OBJECTS:test_support_coll>)

tutti_add_mpi_test(soak.c ${work})
