# `make conformance` runs this folder, and CTest does not. The target only lets clang-tidy see it.
add_executable(large_messages EXCLUDE_FROM_ALL large_messages.c)
target_include_directories(large_messages PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(large_messages PRIVATE mpi_abi)
