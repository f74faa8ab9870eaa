file(GLOB tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/api/tables/*.api)
file(GLOB generator_inputs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/api/abi/*
     ${PROJECT_SOURCE_DIR}/api/generator/*.py)
file(GLOB sources CONFIGURE_DEPENDS */*.c)

set(generated ${PROJECT_BINARY_DIR}/include/mpi.h ${PROJECT_BINARY_DIR}/generated/api.h)
foreach(table ${tables})
  get_filename_component(name ${table} NAME_WE)
  list(APPEND generated ${PROJECT_BINARY_DIR}/generated/entry_${name}.c)
endforeach()
add_custom_command(
  OUTPUT generated.stamp
  BYPRODUCTS ${generated}
  COMMAND Python3::Interpreter -B -m generator ${PROJECT_BINARY_DIR}
  COMMAND ${CMAKE_COMMAND} -E touch ${CMAKE_CURRENT_BINARY_DIR}/generated.stamp
  DEPENDS ${tables} ${generator_inputs}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/api
  COMMENT "Generating the bindings")
add_custom_target(bindings DEPENDS generated.stamp)

add_library(mpi_abi SHARED ${sources} ${generated})
add_dependencies(mpi_abi bindings)
set_target_properties(mpi_abi PROPERTIES SOVERSION 1 C_VISIBILITY_PRESET hidden)
target_include_directories(mpi_abi PUBLIC ${PROJECT_BINARY_DIR}/include
                           PRIVATE . ${PROJECT_BINARY_DIR}/generated)
# Fused multiply-adds would make a reduction's bits depend on which loop computed them.
target_compile_options(mpi_abi PRIVATE -ffp-contract=off -fno-plt)
target_link_options(mpi_abi PRIVATE LINKER:--no-undefined)

install(TARGETS mpi_abi LIBRARY DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/include/mpi.h DESTINATION include)
