# What an installed tree has beside programs and libraries. Each file finds the tree from its own
# place, so the tree can be moved. make_packages.py turns that tree into packages.
set(share ${PROJECT_BINARY_DIR}/share)
set(pkgconfig ${PROJECT_BINARY_DIR}/lib/pkgconfig)

if(TUTTI_SANITIZE)
  set(sanitize_flag -fsanitize=${TUTTI_SANITIZE})
endif()
configure_file(tutti.pc.in ${pkgconfig}/tutti.pc @ONLY)
set(requires tutti)
foreach(name mpi mpi-c mpi-cxx) # Debian's names for whichever MPI is the default
  configure_file(alias.pc.in ${pkgconfig}/${name}.pc @ONLY)
endforeach()
if(TUTTI_FORTRAN_VERSION)
  configure_file(tutti-fort.pc.in ${pkgconfig}/tutti-fort.pc @ONLY)
  set(requires tutti-fort)
  configure_file(alias.pc.in ${pkgconfig}/mpi-fort.pc @ONLY)
endif()
install(DIRECTORY ${pkgconfig} DESTINATION lib)

configure_file(modulefile.in ${share}/modulefiles/tutti/${PROJECT_VERSION} @ONLY)
install(FILES ${share}/modulefiles/tutti/${PROJECT_VERSION} DESTINATION share/modulefiles/tutti)

install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/tutti)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/tutti
        REGEX "/(CMakeLists\\.txt|judge\\.py|__pycache__)$" EXCLUDE)
install(FILES ../api/README.md DESTINATION share/doc/tutti/api)

if(CMAKE_CROSSCOMPILING)
  message(STATUS "Cross-compiling. Left out: the man pages, which are made by running the commands")
else()
  add_custom_command(
    OUTPUT ${share}/man/man1/mpiexec.1
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/man_pages.py ${PROJECT_BINARY_DIR}
    DEPENDS man_pages.py mpiexec tutti ${PROJECT_BINARY_DIR}/bin/mpicc
    COMMENT "Writing the man pages"
    VERBATIM)
  add_custom_target(man_pages ALL DEPENDS ${share}/man/man1/mpiexec.1)
  install(DIRECTORY ${share}/man DESTINATION share)
endif()
