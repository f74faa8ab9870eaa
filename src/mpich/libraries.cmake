# The libraries that take the place of MPICH's. The headers stay in the build folder, for the tests.
set(folder ${PROJECT_BINARY_DIR}/mpich)
set(destination ${PROJECT_BINARY_DIR}/${TUTTI_MPICH_FOLDER})
file(RELATIVE_PATH prefix ${destination} ${PROJECT_BINARY_DIR})
string(REGEX REPLACE "/$" "" prefix ${prefix})

tutti_add_library(mpich_mpi mpich ${folder} ${prefix}
                  ${folder}/include/mpif.h ${folder}/generated/module_constants.c)
# clang-tidy checks a file once for each of its compile commands, so only new files have one.
set_target_properties(mpich_mpi PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_library(mpich_own OBJECT mpich/constants.c mpich/extensions.c)
target_sources(mpich_mpi PRIVATE mpich/sentinels.c $<TARGET_OBJECTS:mpich_own>)

# Fortran's procedures are in libmpi, beside the entry points that they call.
add_library(mpich_mpifort SHARED mpich/sentinels.c mpich/fortran/modules.c
            ${folder}/generated/module_constants.c)
file(CONFIGURE OUTPUT ${folder}/generated/empty.c CONTENT "")
add_library(mpich_mpicxx SHARED ${folder}/generated/empty.c)

foreach(target mpich_own mpich_mpifort)
  add_dependencies(${target} mpich_bindings)
  target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:mpich_mpi,INCLUDE_DIRECTORIES>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endforeach()
foreach(target mpich_mpifort mpich_mpicxx)
  target_link_libraries(${target} PUBLIC mpich_mpi)
  target_link_options(${target} PRIVATE LINKER:--no-as-needed LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
endforeach()

file(MAKE_DIRECTORY ${destination})
foreach(language "" fort cxx)
  set(target mpich_mpi${language})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME mpi${language} SUFFIX .so.12
                        LIBRARY_OUTPUT_DIRECTORY ${destination})
  set(debian_name ${destination}/libmpich${language}.so.12)
  file(CREATE_LINK libmpi${language}.so.12 ${debian_name} SYMBOLIC)
  install(TARGETS ${target} LIBRARY DESTINATION ${TUTTI_MPICH_FOLDER})
  install(FILES ${debian_name} DESTINATION ${TUTTI_MPICH_FOLDER})
endforeach()
add_custom_target(mpich_libraries DEPENDS mpich_mpi mpich_mpifort mpich_mpicxx)
