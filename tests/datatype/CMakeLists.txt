if(TARGET mpi_abi)
  tutti_add_test_folder(${CMAKE_CURRENT_SOURCE_DIR})

  # This one calls functions that the library hides, so it has the library's objects linked in.
  target_sources(test_datatype_prefixes PRIVATE $<TARGET_OBJECTS:mpi_abi>)
  target_include_directories(test_datatype_prefixes PRIVATE ${PROJECT_SOURCE_DIR}/src)
endif()
