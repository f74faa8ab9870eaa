tutti_add_test_folder(${CMAKE_CURRENT_SOURCE_DIR})

# This one calls functions that the library hides, so it links the library's objects instead.
set(target test_datatype_prefixes)
add_dependencies(${target} mpi_abi)
target_sources(${target} PRIVATE $<TARGET_OBJECTS:mpi_abi>)
target_include_directories(${target} PRIVATE $<TARGET_PROPERTY:mpi_abi,INCLUDE_DIRECTORIES>)
set_property(TARGET ${target} PROPERTY LINK_LIBRARIES
             $<TARGET_PROPERTY:mpi_abi,LINK_LIBRARIES> Threads::Threads m)
