# A test for each row of runs.tsv: an example, its ranks, and its input ("-" for none, "\n" for a
# newline).
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runs.tsv)
file(STRINGS runs.tsv rows)
list(POP_FRONT rows)

if(TUTTI_SANITIZE)
  set(flags -fsanitize=${TUTTI_SANITIZE})
endif()

foreach(row IN LISTS rows)
  string(REPLACE "\t" ";" fields "${row}")
  list(POP_FRONT fields file ranks input)
  if(NOT file MATCHES "\\.c$" AND NOT TUTTI_FORTRAN_VERSION)
    continue()
  endif()
  set(name examples/${file}/${ranks})
  add_test(NAME ${name}
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/judge.py ${PROJECT_BINARY_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ranks} ${input} ${flags})
  set_tests_properties(${name} PROPERTIES LABELS examples TIMEOUT 120)
endforeach()

# Never built: it gives clang-tidy the compile commands.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(examples_lint OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(examples_lint PRIVATE mpi_abi)
