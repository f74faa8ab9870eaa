# Python builds and runs these programs, and reads what `tutti where` and --profile say of them.
file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
  cmake_path(GET module STEM stem)
  string(REGEX REPLACE "^test_" "observe/" name ${stem})
  set(label observe)
  set(configurations "")
  if(stem STREQUAL test_page) # slow, so only for make test-page
    set(label browser)
    set(configurations CONFIGURATIONS browser)
  endif()
  add_test(NAME ${name} ${configurations} COMMAND Python3::Interpreter -B -m unittest -v ${stem}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(settings BUILD_DIR=${PROJECT_BINARY_DIR} SANITIZE=${TUTTI_SANITIZE}
      FORTRAN=${TUTTI_FORTRAN_VERSION} FABRIC=$<BOOL:${LIBFABRIC_INCLUDE_DIR}>)
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT "${settings}")
endforeach()
set_tests_properties(observe/page observe/python PROPERTIES SKIP_REGULAR_EXPRESSION "test skipped: ")
