# Every tests/FOLDER/NAME.c is a program whose head comment declares its runs:
#
#   ranks: alone 2 5       a run for each job size; "alone" starts the program without mpiexec,
#                          and 6@2 puts 6 ranks on 2 hosts that cluster/with-hosts makes
#   env: NAME=VALUE ...    optional; each such line is a variant of every run, and the variant
#                          with no settings is written "env: default"
#   label: property        optional; for ctest -L, beside the folder's name. A warning fails a
#                          test unless it has the label "warned"
#   timeout: 300           optional, in seconds
#
# A C file with no "ranks:" line is linked into every test of its folder. A folder that has its own
# CMakeLists.txt does as it likes, and may call tutti_add_mpi_test.

set(TUTTI_MPIEXEC ${PROJECT_BINARY_DIR}/bin/mpiexec)
find_package(Threads REQUIRED)
add_custom_target(threaded_tests) # those with the label "threaded"
add_custom_target(core_tests) # those of the folders below, which get the label "core"
set(TUTTI_CORE_FOLDERS coll datatype op p2p rma)

# Sets `result` to the values of the "key: value" comment lines of `source`, or else to ARGN.
function(tutti_read_declaration result source key)
  set(prefix "^ ?/?\\* ${key}: +")
  file(STRINGS ${source} values REGEX ${prefix})
  list(TRANSFORM values REPLACE "${prefix}| *\\*/$" "")
  if(NOT values)
    set(values ${ARGN})
  endif()
  set(${result} ${values} PARENT_SCOPE)
endfunction()

# Builds `source` and the sources in ARGN as one program, and adds the runs that `source` declares.
function(tutti_add_mpi_test source)
  get_filename_component(source ${source} ABSOLUTE)
  cmake_path(GET source STEM stem)
  cmake_path(GET source PARENT_PATH path)
  cmake_path(GET path FILENAME folder)
  set(target test_${folder}_${stem})
  add_executable(${target} ${source} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${target} PRIVATE mpi_abi Threads::Threads m)

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  tutti_read_declaration(sizes ${source} ranks)
  tutti_read_declaration(variants ${source} env default)
  tutti_read_declaration(labels ${source} label)
  tutti_read_declaration(timeout ${source} timeout 120)
  set(unwanted "tutti: warning")
  if(warned IN_LIST labels) # it provokes warnings on purpose
    set(unwanted "")
  endif()
  if(threaded IN_LIST labels)
    add_dependencies(threaded_tests ${target})
  endif()
  if(folder IN_LIST TUTTI_CORE_FOLDERS)
    add_dependencies(core_tests ${target})
    list(APPEND labels core)
  endif()
  # The C library counts the freed blocks in a thread's cache as in use, and timing decides how many.
  file(STRINGS ${source} weighs_heap REGEX test_heap_bytes)
  if(weighs_heap)
    set(uncached GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
  endif()
  set(emulator ${CMAKE_CROSSCOMPILING_EMULATOR})
  string(REPLACE " " ";" sizes "${sizes}")
  foreach(ranks IN LISTS sizes)
    set(launcher ${emulator} ${TUTTI_MPIEXEC} -n ${ranks})
    if(ranks STREQUAL alone)
      set(launcher "")
    elseif(ranks MATCHES "(.+)@(.+)")
      if(NOT LIBFABRIC_INCLUDE_DIR)
        continue()
      endif()
      set(launcher ${PROJECT_SOURCE_DIR}/tests/cluster/with-hosts ${CMAKE_MATCH_2}
                   ${TUTTI_MPIEXEC} -host "n[1-${CMAKE_MATCH_2}]" -n ${CMAKE_MATCH_1})
    endif()
    foreach(variant IN LISTS variants)
      string(REPLACE " " ";" settings "${variant}")
      list(REMOVE_ITEM settings default)
      string(JOIN / name ${folder} ${stem} ${ranks} ${settings})
      list(APPEND settings ${uncached})
      add_test(NAME ${name} COMMAND ${launcher} ${emulator} $<TARGET_FILE:${target}>)
      set_tests_properties(${name} PROPERTIES
        ENVIRONMENT "${settings}" LABELS "${folder};${labels}" TIMEOUT ${timeout}
        SKIP_REGULAR_EXPRESSION "test skipped: " FAIL_REGULAR_EXPRESSION "${unwanted}")
    endforeach()
  endforeach()
endfunction()

function(tutti_add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  set(programs "")
  set(support "")
  foreach(source IN LISTS sources)
    tutti_read_declaration(sizes ${source} ranks)
    if(sizes)
      list(APPEND programs ${source})
    else()
      list(APPEND support ${source})
    endif()
  endforeach()
  if(support)
    cmake_path(GET folder FILENAME name)
    add_library(test_support_${name} OBJECT ${support})
    target_include_directories(test_support_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_support_${name} PRIVATE mpi_abi)
    set(support $<TARGET_OBJECTS:test_support_${name}>)
  endif()
  foreach(source IN LISTS programs)
    tutti_add_mpi_test(${source} ${support})
  endforeach()
endfunction()

file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true ${CMAKE_CURRENT_SOURCE_DIR}/*)
list(REMOVE_ITEM entries ${CMAKE_CURRENT_SOURCE_DIR}/prebuilt)
foreach(entry IN LISTS entries ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/prebuilt) # which repeats the others
  if(EXISTS ${entry}/CMakeLists.txt)
    add_subdirectory(${entry})
  elseif(IS_DIRECTORY ${entry})
    tutti_add_test_folder(${entry})
  endif()
endforeach()
